/* The receipts of orders that have idempotency keys, within the transaction that fills them. If any
 * has one already, nothing is taken, and the others are tried again without it. Two nodes that race
 * for one key meet at its row, and the loser's transaction fails whole. */
#ifndef LEAF_RECEIPTS_H
#define LEAF_RECEIPTS_H

#include "store/ledger.h"
#include "store/orders.h"

enum {
    RECEIPT_STEPS = 3
};

/* For one tag and period, in one trip. NULL holds none. */
struct receipts;

/* Includes one counter's open orders, of which the chosen take the first of `size` IDs. It makes
 * `receipts` if need be, with room for `most` orders. */
void receipts_include(struct receipts **receipts, size_t most, struct orders orders, int64_t size);

/* Each writes steps, and returns their end. Those of the first go before the counters are raised,
 * and the others after. */
struct step *receipts_check(struct receipts *receipts, const char *tag, struct step *step);
struct step *receipts_add(struct receipts *receipts, struct step *step);
struct step *receipts_add_keyed(struct receipts *receipts, int period, struct step *step);

/* After the commit: settles the orders that had receipts, and returns whether any had. */
bool receipts_replay(const struct receipts *receipts);

void receipts_free(struct receipts *receipts);

/* Deletes some that are over a day old, and says whether there may be more. */
LEAF_CHECKED leaf_status receipts_expire(struct connection *connection, bool *more,
                                         leaf_error *error);

#endif
