/* A copy of a tag's rule, as the store lists it. NULL stands for no rule and no problem. */
#ifndef SERVER_MONITOR_LISTED_RULE_H
#define SERVER_MONITOR_LISTED_RULE_H

#include "leaf.h"

struct listed_rule {
    leaf_rule rule;
    const char *example, *problem; /* either may be NULL */
    char text[];
};

/* The caller frees it. */
struct listed_rule *listed_rule_copy(const leaf_counter *counter);

/* As in written_rule.h. */
bool listed_rule_has_counters(const struct listed_rule *listed);
bool listed_rule_allows_buffers(const struct listed_rule *listed);

#endif
