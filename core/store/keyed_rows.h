/* The rows of leaf_counter and leaf_receipt, for repair and administration. */
#ifndef LEAF_KEYED_ROWS_H
#define LEAF_KEYED_ROWS_H

#include "store/ledger.h"

struct counter_row {
    const char *tag;
    int period;
    const char *key;
    int64_t next_id;
};

struct receipt_row {
    const char *tag, *idempotency_key;
    int64_t asked;
    int day;
    int64_t first_id;
};

enum {
    KEYED_ROWS_MAX = 256
};

/* Each writes up to KEYED_ROWS_MAX rows in one transaction. The first makes counters or raises
 * them, and lowers none. The second leaves a receipt that exists alone. */
LEAF_CHECKED leaf_status keyed_raise_counters(struct connection *connection,
                                              const struct counter_row *rows, size_t count,
                                              leaf_error *error);
LEAF_CHECKED leaf_status keyed_offer_receipts(struct connection *connection,
                                              const struct receipt_row *rows, size_t count,
                                              leaf_error *error);

/* Reads all of a tag's counters, a page at a time, and raises each in `target` to what was read.
 * Neither may have a transaction open. */
LEAF_CHECKED leaf_status keyed_copy_counters(struct connection *source, struct connection *target,
                                             const char *tag, leaf_error *error);

/* Moves every counter of a tag past `by` IDs of the lanes, and those yet to be made for any day up
 * to tomorrow. */
LEAF_CHECKED leaf_status keyed_skip(struct connection *connection, const char *tag, int64_t by,
                                    lane_set lanes, leaf_error *error);

#endif
