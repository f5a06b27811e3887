/* A pattern such as SO{YYYY}{MM}{DD}-{000000}, compiled. An accepted pattern spells two IDs alike
 * only if they have the same number, and agree in all else that it shows. */
#ifndef LEAF_PATTERN_H
#define LEAF_PATTERN_H

#include "leaf.h"

enum pattern_field {
    FIELD_YYYY,
    FIELD_YY,
    FIELD_MM,
    FIELD_DD,
    FIELD_LANE,
    FIELD_KEY,
    FIELD_LUHN,
    FIELD_BASE32,
    FIELD_DECIMAL,
    FIELD_COUNT,
};

/* A plain value. If it is all zeros, it spells plain numbers. */
struct pattern {
    bool shows[FIELD_COUNT];
    uint8_t width; /* the number's least */
    /* The rest is private. */
    bool key_first;
    uint8_t length, number_at, key_at, blank_count;
    struct {
        uint8_t field, at;
    } blanks[LEAF_PATTERN_BYTES_MAX / (sizeof "{YY}" - 1)];
    char text[LEAF_PATTERN_BYTES_MAX]; /* the literal text, with blanks for the date and the lane */
};

/* A fault is LEAF_BAD_REQUEST. */
LEAF_CHECKED leaf_status pattern_parse(const char *source, struct pattern *pattern,
                                       leaf_error *error);

static inline bool pattern_shows_date(const struct pattern *pattern)
{
    const bool *shows = pattern->shows;
    return shows[FIELD_YYYY] || shows[FIELD_YY] || shows[FIELD_MM] || shows[FIELD_DD];
}

/* Whether it can spell a number as another bare one: it has no character but digits. */
bool pattern_may_pass_for_number(const struct pattern *pattern);

/* Fills the details' form. If the pattern shows their key, that has at most LEAF_TAG_BYTES_MAX. */
void pattern_write_form(const struct pattern *pattern, const leaf_details *details, int date,
                        int lane);

#endif
