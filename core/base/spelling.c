#include "base/spelling.h"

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

void spelling_sum_text(struct spelling *spelling)
{
    const leaf_form *form = spelling->form;
    spelling->last_doubled = true;
    unsigned after = luhn_sum(form->text + form->before, form->after, &spelling->last_doubled);
    for (int odd = 0; odd < 2; odd++) {
        bool doubled = spelling->last_doubled != odd;
        spelling->text_sums[odd] = after + luhn_sum(form->text, form->before, &doubled);
    }
}

char spelling_check_digit(const struct spelling *spelling, const char *digits, size_t width)
{
    bool doubled = spelling->last_doubled;
    unsigned sum = spelling->text_sums[width % 2] + luhn_sum(digits, width, &doubled);
    return (char)('0' + (10 - sum % 10) % 10);
}
