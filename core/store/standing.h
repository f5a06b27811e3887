/* How a store stands: whether reservations may go on, and which nodes use it.
 *
 * A store's site is the run of its server and the age of its tables. Commits can be lost only when
 * that changes, or by hand. Either begins a new epoch with a hold, which hold.h ends. */
#ifndef LEAF_STANDING_H
#define LEAF_STANDING_H

#include "store/ledger.h"

#define HEARTBEAT_MS INT64_C(4000)
/* A node that has been silent for longer has no commit that a failover could lose. */
#define LATELY_MS INT64_C(15000)

enum {
    SITE_SIZE = SERVER_SIZE + 32
};

/* These two are stored, so their values never change. */
enum phase {
    PHASE_OPEN = 0,
    PHASE_HELD = 1,     /* while the nodes put back what they remember */
    PHASE_SETTLING = 2, /* while one of them, or an operator, moves the counters */
    PHASE_DOUBTED = 3,  /* it may be a restored backup, and only counters skipped by hand serve */
};

enum evidence {
    EVIDENCE_VOUCHED = 1,       /* a node remembers the store's last moments, and misses nothing */
    EVIDENCE_LOST = 2,          /* a node misses commits */
    EVIDENCE_INCOMPLETE = 4,    /* and was killed, perhaps before it had saved its last floors */
    EVIDENCE_SOME_IN_DOUBT = 8, /* the hold is over, but for counters with no room to skip */
    EVIDENCE_ALL_IN_DOUBT = 16, /* all have been put in doubt since the store was last open */
    EVIDENCE_UNJOURNALED = 32, /* a node misses commits from before its journal of keyed counters */
    EVIDENCE_OLDER_DOUBT = 64, /* some were in doubt before this hold, which no node can lift */
};

/* The row of leaf_store. */
struct standing {
    int64_t revision;
    char site[SITE_SIZE];
    int64_t epoch, open_epoch; /* the present one, and the last in which the store was open */
    enum phase phase;
    int64_t evidence;
    int64_t silent_since_ms; /* the last heartbeat before the hold */
    /* How often nodes have begun to serve, and the most that any remembers. A shortfall shows that
     * a node which the list lacks may have taken IDs. */
    int64_t starts, starts_known;
    int64_t opaque_skipped; /* positions that an opaque counter with no mark must leave out */
    int64_t resumed_starts; /* `starts` as of the last resume that skipped the counters */
};

/* A row of leaf_node. */
struct member {
    int64_t id, serial, starts, epoch, seen_ms;
    bool stopped;
    int64_t datacenter, worker;
    const char *host, *listeners, *version;
};

struct survey {
    int64_t now_ms;       /* by the database's clock */
    char site[SITE_SIZE]; /* as it is now */
    struct standing standing;
    struct member own; /* up to `stopped`; all zero if the node has no row */
};

LEAF_CHECKED leaf_status standing_survey(struct connection *connection, int64_t node,
                                         struct survey *survey, leaf_error *error);

/* Replaces the row unless another has done so since it was read, and says which in `won`. It gives
 * `standing` the new revision. */
LEAF_CHECKED leaf_status standing_write(struct connection *connection, struct standing *standing,
                                        bool *won, leaf_error *error);

/* A number for a new epoch: above the last, and unlike any that a copy of the store may have. */
int64_t standing_next_epoch(const struct survey *survey);

/* How fast a node draws on a counter. */
struct counter_rate {
    char *tag;
    int digits;
    int64_t per_second;
};

/* Writes a node's row and rates, and adds `new_starts` to the store's. */
LEAF_CHECKED leaf_status standing_put_member(struct connection *connection,
                                             const struct member *member, int64_t new_starts,
                                             const struct counter_rate *rates, size_t rate_count,
                                             leaf_error *error);

typedef void member_fn(void *context, const struct member *member, int64_t now_ms);
LEAF_CHECKED leaf_status standing_list_members(struct connection *connection, member_fn *each,
                                               void *context, leaf_error *error);

/* Deletes the nodes last seen before a time, and their rates. */
LEAF_CHECKED leaf_status standing_expire_members(struct connection *connection, int64_t before_ms,
                                                 leaf_error *error);

#endif
