#include "written_rule.h"

#include <string.h>
#include <strings.h>

static const char *past_spaces(const char *text)
{
    return text ? text + strspn(text, " \t\r\n") : "";
}

const char *written_rule_part(const char *text)
{
    return *past_spaces(text) != '\0' ? text : NULL;
}

bool written_rule_has_counters(const leaf_rule *rule)
{
    return rule->keyed || written_rule_part(rule->restart);
}

bool written_rule_allows_buffers(const leaf_rule *rule)
{
    return !written_rule_has_counters(rule) &&
           strncasecmp(past_spaces(rule->mode), "sequence", strlen("sequence")) != 0;
}
