/* Sequence callers, keyed ones too. Each is served only from a commit that began after it arrived,
 * which is what orders its IDs across nodes. All who wait for a tag share that one commit. */
#ifndef LEAF_SEQUENCE_H
#define LEAF_SEQUENCE_H

#include "counters/serving.h"

/* Includes those who wait, or the first of very many, as the reservation's orders. The caller frees
 * their list. */
void sequence_ask(struct tag *tag, struct reservation *reservation);

/* Notes the orders that are settled in the journal, and answers them. Returns how many got IDs. */
int64_t sequence_deal(const struct serving *serving, struct tag *tag,
                      const struct reservation *reservation, int64_t serial);

#endif
