/* The shares of sequence callers in a commit. Those of one counter are filled in turn, with
 * adjacent IDs, and all that a trip includes or none: so a receipt can be written before its ID is
 * known. */
#ifndef LEAF_ORDERS_H
#define LEAF_ORDERS_H

#include "ids/lanes.h"

enum order_state {
    ORDER_OPEN,
    ORDER_DEFERRED, /* it repeats another's idempotency key, so it waits for that receipt */
    ORDER_FILLED,
    ORDER_TOO_LARGE,
    ORDER_MISMATCHED, /* its receipt is for other parameters */
};

struct order {
    int64_t count; /* 0 only reads the counter */
    int period;
    const char *key;
    int64_t start; /* if it is not 0, a keyed counter that is missing is made with this next ID */
    const char *idempotency_key; /* NULL for none */
    int64_t asked;
    int day; /* a receipt replaces it */

    enum order_state state;
    int64_t first; /* or for a read the next ID, which is 0 if a keyed counter is not yet used */
    bool chosen;   /* for the trip under way */
    bool replayed; /* from its receipt */
};

struct orders {
    struct order *list;
    size_t count;
};

/* Where a counter stands. Unless that was `read` in the last trip, it may be further on. */
struct room {
    int64_t next, limit;
    lane_set lanes;
    bool read;
};

/* Chooses as many open orders as fit together, and returns how many IDs they want. It refuses those
 * that cannot fit even alone, if the room was read. */
int64_t orders_choose(struct orders orders, struct room room);

/* Fills those that were chosen from `first` up, and returns the end. */
int64_t orders_fill(struct orders orders, int64_t first);

bool orders_are_settled(struct orders orders);

#endif
