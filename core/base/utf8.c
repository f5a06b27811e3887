#include "base/utf8.h"

#include "base/error.h"

#include <glib.h>

size_t utf8_read(const char *text, size_t length, uint32_t *character)
{
    /* Besides being quick, this takes a zero byte for a character, which GLib does not. */
    if ((unsigned char)text[0] < 0x80) {
        *character = (unsigned char)text[0];
        return 1;
    }
    *character = g_utf8_get_char_validated(text, (gssize)length);
    return g_unichar_validate(*character) ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

void utf8_mend(char *text)
{
    for (const char *at = text; !g_utf8_validate(at, -1, &at);) {
        text[at - text] = '?';
    }
}

bool utf8_is_unseen(uint32_t character)
{
    const GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0);
}

leaf_status utf8_check_line(const char *what, const char *text, size_t length, size_t most,
                            leaf_error *error)
{
    for (size_t at = 0, characters = 1; at < length; characters++) {
        uint32_t character;
        size_t size = utf8_read(text + at, length - at, &character);
        if (size == 0) {
            return fail(error, LEAF_BAD_REQUEST, "the %s is not valid UTF-8 at byte %zu", what,
                        at + 1);
        }
        if (is_control(character)) {
            return fail(error, LEAF_BAD_REQUEST,
                        "the %s holds the control character U+%04X at byte %zu", what, character,
                        at + 1);
        }
        if (characters > most) {
            return fail(error, LEAF_BAD_REQUEST, "the %s is longer than %zu characters", what,
                        most);
        }
        at += size;
    }
    return LEAF_OK;
}
