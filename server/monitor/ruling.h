/* A copy of what the store says of a tag's rule. NULL stands for a tag with none, and no trouble.
 */
#ifndef SERVER_MONITOR_RULING_H
#define SERVER_MONITOR_RULING_H

#include "leaf.h"

struct ruling {
    leaf_rule rule;
    const char *example, *problem; /* either may be NULL */
    char text[];
};

/* The caller frees it. */
struct ruling *ruling_copy(const leaf_counter *counter);

/* Whether it has a counter for each key or period, and none of its own. */
bool ruling_has_counters(const struct ruling *ruling);

/* Whether it may serve IDs from a buffer. */
bool ruling_allows_buffers(const struct ruling *ruling);

#endif
