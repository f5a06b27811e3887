#include "base/spelling.h"

#include "base/digits.h"

/* Luhn's sum, which doubles every other digit from the right. `doubled` says whether it doubles the
 * last digit here, and is left saying so of the digit before these. */
static unsigned luhn_sum(const char *text, size_t length, bool *doubled)
{
    static const uint8_t worth[2][10] = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9},
                                         {0, 2, 4, 6, 8, 1, 3, 5, 7, 9}};
    unsigned sum = 0, row = *doubled;
    while (length > 0) {
        unsigned digit = (unsigned)(text[--length] - '0');
        if (digit < 10) {
            sum += worth[row][digit];
            row ^= 1;
        }
    }
    *doubled = row;
    return sum;
}

struct spelling spelling_of(const leaf_form *form)
{
    struct spelling spelling = {.form = form, .last_doubled = true};
    if (form->luhn) {
        unsigned after = luhn_sum(form->text + form->before, form->after, &spelling.last_doubled);
        for (int odd = 0; odd < 2; odd++) {
            bool doubled = spelling.last_doubled != odd;
            spelling.text_sums[odd] = after + luhn_sum(form->text, form->before, &doubled);
        }
    }
    return spelling;
}

size_t spelling_width(const leaf_form *form, int64_t number)
{
    size_t least = form->width > 0 ? form->width : 1;
    return form->base32 ? base32_width(number, least) : decimal_width(number, least);
}

int64_t spelling_width_end(const leaf_form *form, size_t width)
{
    return form->base32 ? base32_width_end(width) : decimal_width_end(width);
}

void spelling_put_text(const leaf_form *form, size_t width, char *id)
{
    memcpy(id, form->text, form->before);
    memcpy(id + form->before + width, form->text + form->before, form->after);
}

void spelling_put_number(const struct spelling *spelling, int64_t number, size_t width, char *id)
{
    const leaf_form *form = spelling->form;
    char *digits = id + form->before;
    char *end =
        form->base32 ? put_base32(digits, number, width) : put_decimal(digits, number, width);
    if (form->luhn) {
        bool doubled = spelling->last_doubled;
        unsigned sum = spelling->text_sums[width % 2] + luhn_sum(digits, width, &doubled);
        end[form->after] = (char)('0' + sum * 9 % 10);
    }
}
