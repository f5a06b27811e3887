/* What a compiled rule is made of, for rule.c, which makes it, and admission.c. */
#ifndef LEAF_RULE_PARTS_H
#define LEAF_RULE_PARTS_H

#include "ids/pattern.h"
#include "ids/rule.h"
#include "ids/zone.h"

enum restart {
    RESTART_NEVER,
    RESTART_YEAR,
    RESTART_MONTH,
    RESTART_DAY,
    RESTART_COUNT,
};

struct rule {
    bool has_mode, keyed;
    leaf_mode mode; /* segment if it has none */
    int digits;     /* 0 unless it is opaque */
    enum restart restart;
    struct zone *zone; /* NULL unless the pattern shows a date */
    struct pattern pattern;
    char mode_text[16];
    char shape_text[LEAF_PATTERN_BYTES_MAX + ZONE_NAME_BYTES_MAX + 64];
};

/* A tag with no rule has one that sets nothing. */
static inline const struct rule *rule_or_none(const struct rule *rule)
{
    static const struct rule none = {.mode = LEAF_SEGMENT};
    return rule != NULL ? rule : &none;
}

#endif
