/* Finding out whether a tag has a row, and its rule. All names that wait share one query, and
 * queries are spaced out, so a flood of unknown tags costs the store little and holds up no known
 * one. */
#ifndef LEAF_LOOKUP_H
#define LEAF_LOOKUP_H

#include "counters/serving.h"

struct lookup;

struct lookup *lookup_new(const struct serving *serving);
void lookup_free(struct lookup *lookup);

/* As serving_admit, for a tag by its name. One that the node does not have waits for a look-up.
 * `details` are the admission's, which get the key if its tag holds one. */
LEAF_CHECKED leaf_status lookup_admit(struct lookup *lookup, struct admission *admission,
                                      leaf_details *details, leaf_error *error);

/* As ruling_adopt, and it then admits the tag's waiters anew. */
void lookup_adopt_ruling(struct lookup *lookup, struct tag *tag, struct ruling *ruling);

/* Forgets that a tag had no row. */
void lookup_expect(struct lookup *lookup, const char *name);

void lookup_stats(const struct lookup *lookup, leaf_node_stats *stats);

#endif
