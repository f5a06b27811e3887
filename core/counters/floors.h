/* A counter's floor is the highest mark that the node has seen, whoever reserved it. Floors are
 * saved in the data folder, and show when a store has lost commits. */
#ifndef LEAF_FLOORS_H
#define LEAF_FLOORS_H

#include "counters/tag.h"
#include "folder/memory.h"

struct floors;

/* The caller frees it. */
struct floors *floors_new(struct runtime *runtime, const struct home *home);

/* Takes in a mark that the data folder has remembered, and returns whether the floor has moved. */
bool floor_raise(struct counter *counter, struct mark mark);

/* Takes in a mark that the store has shown. */
void floors_learn(struct floors *floors, struct counter *counter, struct mark mark);

/* Saves them now rather than soon. It blocks, takes the lock itself, and returns whether
 * it could. */
bool floors_save(struct floors *floors);

#endif
