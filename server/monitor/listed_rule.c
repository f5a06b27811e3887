#include "listed_rule.h"

#include "base/error.h"
#include "server/common/written_rule.h"

#include <string.h>

struct listed_rule *listed_rule_copy(const leaf_counter *counter)
{
    struct listed_rule head = {*counter->rule, counter->example, counter->problem};
    leaf_rule *rule = &head.rule;
    const char **texts[] = {&rule->mode,    &rule->pattern, &rule->zone,
                            &rule->restart, &head.problem,  &head.example};
    const size_t count = sizeof texts / sizeof texts[0];
    if (!rule->mode && !rule->pattern && !rule->restart && !rule->keyed && rule->max == 0 &&
        !head.problem) {
        return NULL;
    }
    size_t size = sizeof head;
    for (size_t i = 0; i < count; i++) {
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    }
    struct listed_rule *listed = allocated(malloc(size));
    char *end = listed->text;
    for (size_t i = 0; i < count; i++) {
        const char *text = *texts[i];
        if (text) {
            *texts[i] = end;
            end = mempcpy(end, text, strlen(text) + 1);
        }
    }
    memcpy(listed, &head, sizeof head);
    return listed;
}

bool listed_rule_has_counters(const struct listed_rule *listed)
{
    return listed && written_rule_has_counters(&listed->rule);
}

bool listed_rule_allows_buffers(const struct listed_rule *listed)
{
    return !listed || written_rule_allows_buffers(&listed->rule);
}
