/* An opaque counter that has no mark may have issued IDs all the same: under another name, or
 * before a backup was restored. This looks into that before the counter is started. */
#ifndef LEAF_FIRST_USE_H
#define LEAF_FIRST_USE_H

#include "store/link.h"
#include "store/reservation.h"

struct first_use;

struct first_use *first_use_new(struct runtime *runtime);
void first_use_free(struct first_use *first_use);

/* Gives each such reservation its start, or the outcome that refuses it. It blocks, and takes the
 * lock itself. */
LEAF_CHECKED leaf_status first_use_vet(struct first_use *first_use, struct loan *loan,
                                       struct reservation *reservations, size_t count,
                                       leaf_error *error);

#endif
