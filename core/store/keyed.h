/* Filling orders from the counters of tags that are keyed or restart: rows of leaf_counter, each
 * made at its first use. As for any reservation, many share one transaction of one round trip. */
#ifndef LEAF_KEYED_H
#define LEAF_KEYED_H

#include "store/reservation.h"

/* As ledger_reserve, for reservations that have only orders, sorted by period and key. Some may
 * stay open, even after OUTCOME_RESERVED. */
LEAF_CHECKED leaf_status keyed_reserve(struct connection *connection,
                                       struct reservation *reservations, size_t count,
                                       leaf_error *error);

#endif
