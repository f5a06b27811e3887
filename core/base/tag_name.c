#include "base/error.h"
#include "base/utf8.h"

leaf_status leaf_tag_check(const char *tag, size_t length, leaf_error *error)
{
    if (length == 0) {
        return fail(error, LEAF_BAD_REQUEST, "the tag is empty; name a row of leaf_alloc");
    }
    return utf8_check_line("tag", tag, length, LEAF_TAG_CHARACTERS_MAX, error);
}
