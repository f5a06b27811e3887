#include "base/error.h"

#include <unictype.h>
#include <unistr.h>

leaf_status leaf_tag_check(const char *tag, size_t length, leaf_error *error)
{
    if (length == 0) {
        return fail(error, LEAF_BAD_REQUEST, "the tag is empty; name a row of leaf_alloc");
    }
    size_t characters = 0;
    for (size_t at = 0; at < length;) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, (const uint8_t *)tag + at, length - at);
        if (size < 0) {
            return fail(error, LEAF_BAD_REQUEST, "the tag is not valid UTF-8 at byte %zu", at + 1);
        }
        if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc)) {
            return fail(error, LEAF_BAD_REQUEST, "the tag holds the control character U+%04X",
                        character);
        }
        if (++characters > LEAF_TAG_CHARACTERS_MAX) {
            return fail(error, LEAF_BAD_REQUEST, "the tag is longer than %d characters",
                        LEAF_TAG_CHARACTERS_MAX);
        }
        at += (size_t)size;
    }
    return LEAF_OK;
}
