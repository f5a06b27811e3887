/* One ID as text, for programs that use the library. */
#include "base/spelling.h"

size_t leaf_form_spell(const leaf_form *form, int64_t number, char text[LEAF_TEXT_SIZE])
{
    struct spelling spelling;
    spelling_start(&spelling, form);
    const size_t width = spelling_width(form, number);
    spelling_put_text(form, width, text);
    spelling_put_number(&spelling, number, width, text);
    return spelling_length(form, width);
}
