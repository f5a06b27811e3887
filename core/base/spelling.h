/* Spells numbers in a form. What all its IDs have in common is worked out once. */
#ifndef LEAF_SPELLING_H
#define LEAF_SPELLING_H

#include "leaf.h"

struct spelling {
    const leaf_form *form;
    /* For the check digit: what the form's own digits add, by whether the number's width is odd,
     * and whether the number's last digit is doubled. */
    unsigned text_sums[2];
    bool last_doubled;
};

/* `form` outlives the spelling. */
struct spelling spelling_of(const leaf_form *form);

/* How many characters the number takes, and the first number that takes more, or INT64_MAX. */
size_t spelling_width(const leaf_form *form, int64_t number);
int64_t spelling_width_end(const leaf_form *form, size_t width);

/* The length of a whole ID whose number has that width. */
static inline size_t spelling_length(const leaf_form *form, size_t width)
{
    return (size_t)form->before + width + form->after + form->luhn;
}

/* An ID is written in two steps, so that a copy of one needs only the second to become another of
 * the same width. Both take the ID's start. */
void spelling_put_text(const leaf_form *form, size_t width, char *id);
void spelling_put_number(const struct spelling *spelling, int64_t number, size_t width, char *id);

#endif
