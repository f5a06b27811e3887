/* A rule as the store has it. One that was typed in SQL may have blank parts, spaces around its
 * words, and capitals, all of which a node passes over. */
#ifndef SERVER_COMMON_WRITTEN_RULE_H
#define SERVER_COMMON_WRITTEN_RULE_H

#include "leaf.h"

/* The text of one part, or NULL if it is left out or blank. */
const char *written_rule_part(const char *text);

/* Whether it has a counter for each key or period, and none of its own. */
bool written_rule_has_counters(const leaf_rule *rule);

/* Whether it may serve IDs from a buffer. */
bool written_rule_allows_buffers(const leaf_rule *rule);

#endif
