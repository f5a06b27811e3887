/* Spells numbers in a form. What all its IDs have in common is worked out once, and the rest is
 * inline because every ID that is served passes through it. */
#ifndef LEAF_SPELLING_H
#define LEAF_SPELLING_H

#include "base/digits.h"
#include "leaf.h"

struct spelling {
    const leaf_form *form;
    /* For the check digit: what the form's own digits add, by whether the number's width is odd,
     * and whether the number's last digit is doubled. */
    unsigned text_sums[2];
    bool last_doubled;
};

/* For the functions below. */
void spelling_sum_text(struct spelling *spelling);
char spelling_check_digit(const struct spelling *spelling, const char *digits, size_t width);

/* `form` outlives the spelling. */
static inline void spelling_start(struct spelling *spelling, const leaf_form *form)
{
    spelling->form = form;
    if (form->luhn) {
        spelling_sum_text(spelling);
    }
}

/* How many characters the number takes, and the first number that takes more, or INT64_MAX. */
static inline size_t spelling_width(const leaf_form *form, int64_t number)
{
    size_t least = form->width > 0 ? form->width : 1;
    return form->base32 ? base32_width(number, least) : decimal_width(number, least);
}

static inline int64_t spelling_width_end(const leaf_form *form, size_t width)
{
    return form->base32 ? base32_width_end(width) : decimal_width_end(width);
}

/* The length of a whole ID whose number has that width. */
static inline size_t spelling_length(const leaf_form *form, size_t width)
{
    return (size_t)form->before + width + form->after + form->luhn;
}

/* An ID is written in two steps, so that a copy of one needs only the second to become another of
 * the same width. Both take the ID's start. */
static inline void spelling_put_text(const leaf_form *form, size_t width, char *id)
{
    if (form->patterned) {
        memcpy(id, form->text, form->before);
        memcpy(id + form->before + width, form->text + form->before, form->after);
    }
}

static inline void spelling_put_number(const struct spelling *spelling, int64_t number,
                                       size_t width, char *id)
{
    const leaf_form *form = spelling->form;
    char *digits = id + form->before;
    char *end =
        form->base32 ? put_base32(digits, number, width) : put_decimal(digits, number, width);
    if (form->luhn) {
        end[form->after] = spelling_check_digit(spelling, digits, width);
    }
}

#endif
