/* Putting back every floor that the node and its data folder remember, where the store has fallen
 * below it. */
#ifndef LEAF_PUT_BACK_H
#define LEAF_PUT_BACK_H

#include "counters/reserve.h"

/* `lost` says whether commits are known to be lost, and is set if a floor shows it. It blocks, and
 * takes the lock itself. */
LEAF_CHECKED leaf_status put_back_floors(const struct serving *serving, struct reserver *reserver,
                                         struct connection *connection, bool *lost,
                                         leaf_error *error);

#endif
