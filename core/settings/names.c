#include "names.h"

#include "base/error.h"
#include "base/utf8.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum {
    NAMES_EACH = 1 + sizeof setting_table[0].aliases / sizeof setting_table[0].aliases[0],
    NAME_COUNT = NAMES_EACH * SETTING_COUNT,
    NEAR_EDITS = 3, /* the bytes of a full-width mark */
};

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
            *at = g_ascii_toupper(*at);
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

/* Each setting has its own name and then its aliases, which may be NULL. */
static const char *known_name(size_t index)
{
    const struct setting *setting = &setting_table[index / NAMES_EACH];
    return index % NAMES_EACH == 0 ? setting->name : setting->aliases[index % NAMES_EACH - 1];
}

bool name_find(const char *name, enum spelling spelling, enum setting_id *id)
{
    for (size_t i = 0; i < NAME_COUNT; i++) {
        const char *key = known_name(i);
        if (key != NULL &&
            strcmp(name, spelling == AS_KEY ? key : name_spelled(key, spelling).text) == 0) {
            *id = (enum setting_id)(i / NAMES_EACH);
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

/* Gives the known name that the fewest edits turn `name` into, and returns how many. */
static size_t find_nearest(const char *name, enum spelling spelling, struct name *nearest)
{
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < NAME_COUNT; i++) {
        const char *key = known_name(i);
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

bool name_is_near(const char *name, enum spelling spelling, struct name *nearest)
{
    return find_nearest(name, spelling, nearest) <= NEAR_EDITS;
}

bool name_is_plain(const char *name)
{
    return name[strspn(name, NAME_CHARACTERS)] == '\0';
}

struct name name_cut_short(const char *name)
{
    size_t length = strspn(name, NAME_CHARACTERS);
    uint32_t odd_one;
    size_t size = utf8_read(name + length, strlen(name + length) + 1, &odd_one);
    length += MAX(size, 1);
    struct name shown;
    snprintf(shown.text, sizeof shown.text, "%.*s", (int)MIN(length, sizeof shown.text - 1), name);
    return shown;
}

leaf_status name_refuse(const char *name, enum spelling spelling, leaf_error *error)
{
    struct name shown = name_cut_short(name);
    error_set(error, LEAF_MISCONFIGURED, "unknown %s \"%s%s\"",
              spelling == AS_FLAG ? "flag" : "setting", shown.text,
              strcmp(shown.text, name) == 0 ? "" : "...");
    struct name nearest;
    if (find_nearest(shown.text, spelling, &nearest) <= strlen(shown.text) / 3) {
        return fail(error, LEAF_MISCONFIGURED, "%s (did you mean \"%s\"?)", error->message,
                    nearest.text);
    }
    return fail(error, LEAF_MISCONFIGURED, "%s%s", error->message,
                spelling == AS_FLAG ? " (--help lists them)" : "");
}
