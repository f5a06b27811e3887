/* Reserving ranges of counters: many in one transaction, and that in one round trip. */
#ifndef LEAF_RESERVATION_H
#define LEAF_RESERVATION_H

#include "store/marks.h"

enum outcome {
    OUTCOME_FAILED, /* or not yet tried; it may or may not have been committed */
    OUTCOME_RESERVED,
    OUTCOME_NO_TAG,
    OUTCOME_IN_DOUBT,    /* the counter may have gone back in time, and awaits an operator */
    OUTCOME_RENAMED,     /* not tried: it may be an opaque counter that goes by a new name */
    OUTCOME_PASSED_OVER, /* another transaction holds the row, and nothing was taken */
};

struct reservation {
    /* What is wanted. With a size of 0 it still puts right a lowered max_id or a forgotten mark. */
    const char *tag;
    int digits;
    int64_t size;
    int64_t at_least; /* near the limit, reserve nothing rather than fewer */
    int64_t stride;   /* what this node takes in a while, for others to size a repair by */
    int64_t from;     /* the lowest start */
    struct mark floor;

    /* What came of it. The rest is set for OUTCOME_RESERVED, and `mark` for any repair begun. */
    enum outcome outcome;
    leaf_range range; /* shorter than wanted, or empty, only at the limit or when outgrown */
    struct mark mark; /* as it now stands */
    int64_t step;
    bool outgrown;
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
