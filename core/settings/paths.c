#include "paths.h"

#include "base/error.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unictype.h>
#include <unistd.h>
#include <unistr.h>

#define PLAIN "a plain path, with no quotes or stray marks around it"

static const struct {
    const char *pattern, *expected;
} misreadings[] = {
    {"~*", "the path in full, since only a shell expands ~"},
    {"*[$`]*", "the path in full, since nothing here expands $ or `"},
    {"*%*%*", "the path in full, since nothing here expands %"},
    {"*[ \t][#;!]*", "a path alone; a comment needs a line of its own"},
    {"*[ \t]//*", "a path alone; a comment needs a line of its own"},
    {"*leaf.*=*", "a path alone; a setting needs a line of its own"},
    {"*[\"<>{}\\\\]*", PLAIN},
    {"*[';,]", PLAIN},
};

/* No-break and zero-width spaces come with text that is pasted from a document. */
static bool has_odd_character(const char *text)
{
    const uint8_t *start = (const uint8_t *)text;
    ucs4_t character;
    for (const uint8_t *at = start, *next; (next = u8_next(&character, at)) != NULL; at = next) {
        bool inner_space = character == ' ' && at != start && *next != '\0';
        if (uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
                                                            UC_CATEGORY_MASK_Z) &&
            !inner_space) {
            return true;
        }
    }
    return false;
}

static bool starts_like_a_path(const char *text)
{
    ucs4_t first;
    bool named = u8_next(&first, (const uint8_t *)text) != NULL &&
                 uc_is_general_category_withtable(first, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N);
    /* As in C:/ids and classpath:ids. */
    bool prefixed = text[strcspn(text, ":/")] == ':';
    return (named || strchr("/._", text[0]) != NULL) && !prefixed;
}

static const char *expected_instead(const char *text)
{
    for (size_t i = 0; i < sizeof misreadings / sizeof misreadings[0]; i++) {
        if (fnmatch(misreadings[i].pattern, text, 0) == 0) {
            return misreadings[i].expected;
        }
    }
    return starts_like_a_path(text) && !has_odd_character(text) ? NULL : PLAIN;
}

leaf_status path_check(const char *text, leaf_error *error)
{
    if (strlen(text) >= PATH_MAX) {
        return fail(error, LEAF_MISCONFIGURED, "expected a path of less than %d bytes", PATH_MAX);
    }
    const char *expected = expected_instead(text);
    bool exists = expected != NULL && access(text, F_OK) == 0;
    if (expected == NULL || (exists && text[0] == '/')) {
        return LEAF_OK;
    }
    /* Merely mending the setting would leave a store behind, and start its IDs again. */
    return fail(error, LEAF_MISCONFIGURED, "expected %s%s", expected,
                exists ? " (one of that very name is in the working directory: move it first)"
                       : "");
}
