/* Settings from a properties file. */
#include "base/error.h"
#include "java_leaf.h"
#include "placeholders.h"
#include "properties.h"
#include "text_file.h"

#include <fnmatch.h>
#include <string.h>

enum {
    FILE_BYTES_MAX = 1024 * 1024
};

struct file {
    struct reading *reading;
    const char *path;
    size_t settings, problems;
    size_t secret_line; /* the last that may hold a secret, which may have wrapped onto the next */
};

/* What is not shaped like a key may be a stray password, so it is never shown. */
static bool may_be_shown(const struct file *file, const struct property *entry)
{
    struct name nearest;
    if (name_is_near(name_cut_short(entry->key).text, AS_KEY, &nearest)) {
        return true;
    }
    bool dotted = fnmatch("[a-z]*.*", entry->key, 0) == 0 && name_is_plain(entry->key);
    bool ours = strncmp(entry->key, "leaf.", strlen("leaf.")) == 0;
    return dotted && (entry->line > file->secret_line + 1 || (ours && entry->value[0] != '\0'));
}

static leaf_status refuse_key(const struct file *file, const struct property *entry,
                              leaf_error *error)
{
    enum setting_id id;
    if (name_find(entry->key, AS_VARIABLE, &id)) {
        return fail(error, LEAF_MISCONFIGURED, "in a file, %s is spelled %s", entry->key,
                    setting_table[id].name);
    }
    if (may_be_shown(file, entry)) {
        return name_refuse(entry->key, AS_KEY, error);
    }
    return fail(error, LEAF_MISCONFIGURED, "not a setting (has the line before it wrapped?)");
}

/* What is skipped may have placeholders that only Spring can fill in. */
static bool skip(struct reading *reading, const struct property *entry)
{
    char *value;
    leaf_error unused;
    bool expanded = placeholders_expand(reading, entry->value, &value, &unused) == LEAF_OK;
    bool skipped = java_leaf_skip(reading->settings, entry->key, expanded ? value : entry->value);
    free(value);
    return skipped;
}

static leaf_status set_expanded(struct file *file, const char *key, const char *value,
                                leaf_error *error)
{
    if (fnmatch("ENC(*)", value, 0) == 0 || fnmatch("{cipher}*", value, 0) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s is encrypted for Spring; give it in plain text, or in a variable", key);
    }
    file->settings += value[0] != '\0';
    enum setting_id id;
    if (name_find(key, AS_KEY, &id)) {
        return reading_assign(file->reading, id, key, value, error);
    }
    return java_leaf_listen(file->reading->settings, key, value, error);
}

static leaf_status set_entry(struct file *file, const struct property *entry, leaf_error *error)
{
    if (entry->key == NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "\\u must be followed by a character's four hex digits; for a backslash "
                    "itself, write two");
    }
    enum setting_id id;
    bool known = name_find(entry->key, AS_KEY, &id);
    if (!known && !java_leaf_is_listen_key(entry->key)) {
        return skip(file->reading, entry) ? LEAF_OK : refuse_key(file, entry, error);
    }
    /* Java Leaf's files keep a blank line for each key that is not in use. */
    if (known && entry->value[0] == '\0' && strcmp(entry->key, setting_table[id].name) != 0) {
        return LEAF_OK;
    }
    char *value;
    leaf_status status = placeholders_expand(file->reading, entry->value, &value, error);
    if (status == LEAF_OK) {
        status = set_expanded(file, entry->key, value, error);
    } else {
        error_set(error, status, "bad %s: %s", entry->key, error->message);
    }
    free(value);
    return status;
}

static void take_entry(void *context, const struct property *entry)
{
    struct file *file = context;
    leaf_error problem;
    leaf_status status = set_entry(file, entry, &problem);
    if (status != LEAF_OK) {
        bool first = file->problems++ == 0;
        error_set(&problem, status, "%s%s%zu: %s", first ? file->path : "line", first ? ":" : " ",
                  entry->line, problem.message);
        reading_note(file->reading, status, &problem);
    }
    if (entry->key == NULL || strchr(entry->key, '.') == NULL || strcasestr(entry->key, "pass") ||
        strcasestr(entry->key, "url")) {
        file->secret_line = entry->line;
    }
}

void read_file(struct reading *reading, const char *path)
{
    memset(reading->given_as, 0, sizeof reading->given_as);
    struct file file = {.reading = reading, .path = path};
    char *text = allocated(malloc(FILE_BYTES_MAX + 1));
    leaf_error problem;
    leaf_status status =
        text_file_read("the settings file", path, text, FILE_BYTES_MAX + 1, &problem);
    if (status == LEAF_OK) {
        properties_parse(text, take_entry, &file);
    }
    /* A full disk or a template that failed leaves such a file. */
    if (status == LEAF_OK && file.settings + file.problems == 0) {
        status = fail(&problem, LEAF_MISCONFIGURED,
                      "the settings file %s holds no setting; it should name leaf.db.url at least",
                      path);
    }
    reading_note(reading, status, &problem);
    free(text);
}
