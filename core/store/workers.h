/* Reserving spans of snowflake workers' time. */
#ifndef LEAF_WORKERS_H
#define LEAF_WORKERS_H

#include "store/ledger.h"

/* In leaf_worker.held_by, before the ID of a listed node. Release 1.0.0 lists none. */
#define HOLDER_NODE " node "

/* One worker's time from `from_ms` up to but not including `until_ms`. */
struct span {
    int64_t datacenter, worker, token, from_ms, until_ms;
};

/* Records the layout if the store has none, and refuses another. `meta` is as last read. */
LEAF_CHECKED leaf_status ledger_agree_layout(struct connection *connection, struct meta *meta,
                                             leaf_error *error);

/* Reserves the span for a worker in the pass's lanes whose last ended by `free_by_ms`, and fills in
 * that worker, or -1 if there is none. The search starts at a worker that follows from the
 * connection's epoch, so unrelated stores use unrelated workers, and one whose lease a store has
 * forgotten is seldom next. */
LEAF_CHECKED leaf_status ledger_lease(struct connection *connection, struct span *span,
                                      int64_t free_by_ms, leaf_error *error);

/* A worker's row. Where it has none, the span has only its datacenter and worker. */
struct worker_row {
    bool exists;
    struct span span;
};

LEAF_CHECKED leaf_status ledger_read_worker(struct connection *connection, int64_t datacenter,
                                            int64_t worker, struct worker_row *row,
                                            leaf_error *error);

/* Writes `span` over the row, and fails with STORE_BUSY unless that is still as it was read. */
LEAF_CHECKED leaf_status ledger_replace_worker(struct connection *connection,
                                               const struct worker_row *row,
                                               const struct span *span, leaf_error *error);

enum lease_state {
    LEASE_HELD,
    LEASE_RESTORED,  /* held, but the store had forgotten some of it */
    LEASE_SUCCEEDED, /* another node has later time, so the span cannot grow */
    LEASE_LOST,      /* another node has some of the same time */
};

/* Checks a span against the store and, if it is held, makes it last until `until_ms`. */
LEAF_CHECKED leaf_status ledger_extend(struct connection *connection, const struct span *span,
                                       int64_t until_ms, enum lease_state *state,
                                       leaf_error *error);

/* Frees the span from `end_ms` on, unless another node has the worker by now. The row
 * gets `token`. */
LEAF_CHECKED leaf_status ledger_give_back(struct connection *connection, const struct span *span,
                                          int64_t end_ms, int64_t token, leaf_error *error);

#endif
