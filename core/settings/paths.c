#include "paths.h"

#include "base/error.h"
#include "base/utf8.h"

#include <fnmatch.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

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
    const char *end = text + strlen(text);
    gunichar character;
    size_t size;
    for (const char *at = text;
         at < end && (size = utf8_read(at, (size_t)(end - at), &character)) > 0; at += size) {
        bool inner_space = character == ' ' && at != text && at + 1 < end;
        bool is_space = g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR;
        if (utf8_is_unseen(character) || (is_space && !inner_space)) {
            return true;
        }
    }
    return false;
}

static bool starts_like_a_path(const char *text)
{
    gunichar first;
    bool named = utf8_read(text, strlen(text) + 1, &first) > 0 && g_unichar_isalnum(first);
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
