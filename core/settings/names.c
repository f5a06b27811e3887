#include "names.h"

#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>

struct name name_spelled(const char *key, enum spelling spelling)
{
    struct name name;
    if (spelling == AS_FLAG) {
        snprintf(name.text, sizeof name.text, "--%s", key + strlen("leaf."));
    } else {
        snprintf(name.text, sizeof name.text, "%s", key);
    }
    for (char *at = name.text; *at != '\0' && spelling != AS_KEY; at++) {
        if (*at == '.' || *at == '_') {
            *at = spelling == AS_FLAG ? '-' : '_';
        } else if (spelling == AS_VARIABLE) {
            /* Not toupper, which leaves i alone in a program with a Turkish locale. */
            *at = (char)(*at - 'a' + 'A');
        }
    }
    return name;
}

struct name name_before_value(const char *text)
{
    struct name name;
    size_t length = strcspn(text, "=");
    snprintf(name.text, sizeof name.text, "%.*s", (int)MIN(length, sizeof name.text - 1), text);
    return name;
}

static bool spells(const char *name, const char *key, enum spelling spelling)
{
    if (key == NULL) {
        return false;
    }
    return strcmp(name, spelling == AS_KEY ? key : name_spelled(key, spelling).text) == 0;
}

bool name_find(const char *name, enum spelling spelling, enum setting_id *id)
{
    for (*id = 0; *id < SETTING_COUNT; ++*id) {
        if (spells(name, setting_table[*id].name, spelling) ||
            spells(name, setting_table[*id].alias, spelling)) {
            return true;
        }
    }
    return false;
}

/* Levenshtein's distance, a row at a time. */
static size_t edits_between(const char *name, const struct name *known)
{
    size_t row[sizeof known->text];
    size_t length = strlen(known->text);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; name[i] != '\0' && i < sizeof known->text; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (name[i] != known->text[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

size_t name_nearest(const char *name, enum spelling spelling, struct name *nearest)
{
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < 2 * SETTING_COUNT; i++) {
        const char *key = i % 2 == 0 ? setting_table[i / 2].name : setting_table[i / 2].alias;
        if (key == NULL) {
            continue;
        }
        struct name known = name_spelled(key, spelling);
        size_t edits = edits_between(name, &known);
        if (edits < fewest) {
            fewest = edits;
            *nearest = known;
        }
    }
    return fewest;
}

/* How much of a name may be shown. After a character that no name has, such as a full-width equals
 * sign, there may come a password. */
static size_t length_to_show(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (name[length] != '\0' && strchr("._-", name[length]) != NULL)) {
        length++;
    }
    int odd_one = u8_strmblen((const uint8_t *)name + length);
    return length + (size_t)(odd_one < 0 ? 1 : odd_one);
}

leaf_status name_refuse(const char *name, enum spelling spelling, leaf_error *error)
{
    struct name shown, nearest;
    size_t length = length_to_show(name);
    snprintf(shown.text, sizeof shown.text, "%.*s", (int)MIN(length, sizeof shown.text - 1), name);
    error_set(error, LEAF_MISCONFIGURED, "unknown %s \"%s%s\"",
              spelling == AS_FLAG ? "flag" : "setting", shown.text,
              strcmp(shown.text, name) == 0 ? "" : "...");
    if (name_nearest(shown.text, spelling, &nearest) > strlen(shown.text) / 2) {
        return fail(error, LEAF_MISCONFIGURED, "%s (--help lists them)", error->message);
    }
    return fail(error, LEAF_MISCONFIGURED, "%s (did you mean \"%s\"?)", error->message,
                nearest.text);
}
