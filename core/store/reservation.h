/* Reserving ranges of counters: many in one transaction, and that in one round trip. */
#ifndef LEAF_RESERVATION_H
#define LEAF_RESERVATION_H

#include "store/marks.h"
#include "store/orders.h"

enum outcome {
    OUTCOME_FAILED, /* or not yet tried; it may or may not have been committed */
    OUTCOME_RESERVED,
    OUTCOME_NO_TAG,
    OUTCOME_IN_DOUBT,    /* the counter may have gone back in time, and awaits an operator */
    OUTCOME_RENAMED,     /* not tried: it may be an opaque counter that goes by a new name */
    OUTCOME_PASSED_OVER, /* another transaction holds the row, and nothing was taken */
};

/* What a node last knew of a tag whose counters are rows of leaf_counter. It starts as all zero. */
struct keyed_tag {
    int64_t start, skipped, skipped_through;
    int64_t period, next; /* of the counter last used, if it has no key */
};

struct reservation {
    /* What is wanted: the orders' IDs, and then a run for the buffer. With neither it still puts
     * right a lowered max_id or a forgotten mark. */
    const char *tag;
    int digits;
    struct orders orders;
    int64_t size, at_least; /* the run's; as the last ID nears, it shrinks towards the second */
    int64_t stride;         /* what this node takes in a while, for others to size a repair by */
    int64_t from;           /* the lowest start */
    int64_t max;            /* the tag's last ID, or 0 */
    lane_set lanes;         /* the store's, in which a repair's margin is counted too */
    bool ignores_lanes;     /* so whoever sets those gives it all ten */
    struct mark floor;
    struct keyed_tag keyed; /* for keyed_reserve, which brings it up to date */

    /* What came of it. Orders that are settled stay so, whatever the outcome. The rest is set for
     * OUTCOME_RESERVED, and `mark` for any repair begun. */
    enum outcome outcome;
    leaf_range range; /* the run, of which only what the lanes own may be used */
    struct mark mark; /* as it now stands */
    int64_t step;
    bool ran_out, outgrown; /* no ID is left after the run; and that is why */
    bool lowered, repaired; /* max_id was below the mark; the mark was below the floor */
    int64_t found;          /* the value that was too low */
};

/* Reserves for each, unless it has an outcome already, a range that starts at or above max_id, the
 * mark and the floor. Such a range is committed, and no other caller will ever receive any of it.
 * That holds even if this fails, as a repair or a counter's last IDs take further round trips.
 *
 * With `wait`, it waits up to a second for locked rows rather than passing over them. */
LEAF_CHECKED leaf_status ledger_reserve(struct connection *connection,
                                        struct reservation *reservations, size_t count, bool wait,
                                        leaf_error *error);

#endif
