#include "ruling.h"

#include "base/error.h"

#include <string.h>

struct ruling *ruling_copy(const leaf_counter *counter)
{
    struct ruling head = {*counter->rule, counter->example, counter->problem};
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
    struct ruling *ruling = allocated(malloc(size));
    char *end = ruling->text;
    for (size_t i = 0; i < count; i++) {
        const char *text = *texts[i];
        if (text) {
            *texts[i] = end;
            end = mempcpy(end, text, strlen(text) + 1);
        }
    }
    memcpy(ruling, &head, sizeof head);
    return ruling;
}

bool ruling_has_counters(const struct ruling *ruling)
{
    return ruling && (ruling->rule.keyed || ruling->rule.restart);
}

bool ruling_allows_buffers(const struct ruling *ruling)
{
    return !ruling || !(ruling_has_counters(ruling) ||
                        (ruling->rule.mode && strcmp(ruling->rule.mode, "sequence") == 0));
}
