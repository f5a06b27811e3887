/* A node's connections to its store, and whether the store is answering.
 *
 * The most recently used connection goes out first, so a quiet node keeps one alive and closes the
 * rest. */
#ifndef LEAF_LINK_H
#define LEAF_LINK_H

#include "ids/lanes.h"
#include "runtime/runtime.h"
#include "store/driver.h"

struct link;

struct link *link_new(struct runtime *runtime);
void link_free(struct link *link);

/* Has `chore` woken whenever the store becomes usable, at first or again. */
void link_watch(struct link *link, struct chore *chore);

/* What the node knows of its store, and so may do there. */
struct clearance {
    int64_t node, epoch; /* 0 until it has checked in */
    bool held;           /* no reservation may be made */
    bool doubted;        /* no counter may be started */
    int64_t opaque_skipped;
    int64_t lease_horizon_ms; /* a worker to lease must have been free by then; -1 for none */
    lane_set lanes;           /* a write takes effect only while they are the store's */
};

/* The store is attached from now until its tables vanish. A pass that fails withdraws the
 * clearance. */
void link_clear(struct link *link, struct clearance clearance);
void link_withdraw(struct link *link);
struct clearance link_clearance(const struct link *link);
bool link_is_attached(const struct link *link);

/* The serial of the node's last commit. `remember` is called with each new one, outside
 * the lock. */
void link_track_serial(struct link *link, int64_t serial,
                       void (*remember)(void *context, int64_t serial), void *context);
void link_raise_serial(struct link *link, int64_t serial);
int64_t link_serial(const struct link *link);

/* After a failure the store is left alone until the first time. The second is the same, but NEVER
 * without a clearance. */
int64_t link_retry_at_us(const struct link *link);
int64_t link_usable_at_us(const struct link *link);

struct loan {
    struct connection connection;
    int64_t since_us;
    int64_t serial;             /* the node's at that time */
    struct clearance clearance; /* that its pass was made from */
};

/* These two take the lock themselves. A loan made without a clearance can do nothing. The second
 * learns from how the use ended, and reads `error` if it failed. */
struct loan link_borrow(struct link *link);
void link_return(struct link *link, struct loan *loan, const leaf_error *error);

/* For giving back and signing off, which a change of lanes must not prevent. */
struct loan link_borrow_to_leave(struct link *link);

/* Whether the clearance of a loan still stands. If not, what it reserved may have been missed when
 * the node put back what it had, and must be thrown away. */
bool link_honours(const struct link *link, const struct loan *loan);

/* STORE_FINE unless the store as a whole is failing or held. */
enum store_fault link_fault(const struct link *link);

void link_stats(const struct link *link, leaf_node_stats *stats);

/* Whether a fault concerns the whole store rather than one row. */
bool fault_is_outage(enum store_fault fault);

/* The cause in words that any caller may be shown. */
const char *fault_text(enum store_fault fault);

#endif
