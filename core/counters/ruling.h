/* Keeping a tag's rule as the store has it, and having it fixed there before the tag's first ID. */
#ifndef LEAF_RULING_H
#define LEAF_RULING_H

#include "counters/serving.h"

/* It may read the system's zone data, so it is called without the lock. The caller clears it. */
struct ruling ruling_read(const struct tag_row *row);

/* Gives the tag that ruling, and may leave its old one in its place. Whoever waits under a rule
 * that has changed goes to `queue`, to be admitted anew. */
void ruling_adopt(const struct serving *serving, struct tag *tag, struct ruling *ruling,
                  struct queue *queue);

/* Records the tag's rule as fixed, unless another is, which the next read shows. It blocks, takes
 * the lock itself, and fails only in an outage: other trouble refuses the tag's callers. */
LEAF_CHECKED leaf_status ruling_fix(const struct serving *serving, struct tag *tag,
                                    struct connection *connection, leaf_error *error);

#endif
