/* Where settings come from: a file, the environment and flags. */
#include "base/error.h"
#include "names.h"
#include "properties.h"
#include "settings.h"
#include "text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_BYTES_MAX = 1024 * 1024,
    NEAR_MISS_EDITS = 2,
};

static leaf_status set_property(void *settings, const char *key, const char *value,
                                leaf_error *error)
{
    return leaf_settings_set(settings, key, value, error);
}

leaf_status leaf_settings_read_file(leaf_settings *settings, const char *path, leaf_error *error)
{
    char *text = allocated(malloc(FILE_BYTES_MAX + 1));
    size_t line;
    leaf_status status = text_file_read("the settings file", path, text, FILE_BYTES_MAX + 1, error);
    if (status == LEAF_OK &&
        properties_parse(text, set_property, settings, &line, error) != LEAF_OK) {
        status = fail(error, LEAF_MISCONFIGURED, "%s:%zu: %s", path, line, error->message);
    }
    free(text);
    return status;
}

/* A secret made with echo ends in a newline, and a line of an env file may end in CR or blanks. */
static leaf_status assign_trimmed(leaf_settings *settings, enum setting_id id, const char *name,
                                  const char *text, leaf_error *error)
{
    const char *stray = id == SET_DB_PASSWORD ? "\r\n" : "\r\n\t ";
    text += strspn(text, stray);
    size_t length = strlen(text);
    while (length > 0 && strchr(stray, text[length - 1]) != NULL) {
        length--;
    }
    char *trimmed = allocated(strndup(text, length));
    leaf_status status = setting_assign(settings, id, name, trimmed, error);
    free(trimmed);
    return status;
}

static leaf_status read_environment(leaf_settings *settings, leaf_error *error)
{
    for (char **variable = environ; variable != NULL && *variable != NULL; variable++) {
        const char *equals = strchr(*variable, '=');
        if (strncmp(*variable, "LEAF_", 5) != 0 || equals == NULL) {
            continue;
        }
        struct name name = name_before_value(*variable);
        struct name nearest;
        enum setting_id id;
        /* An unknown one is no error: Kubernetes sets LEAF_PORT and more for a service "leaf". */
        if (name_find(name.text, AS_VARIABLE, &id)) {
            TRY(assign_trimmed(settings, id, name.text, equals + 1, error));
        } else if (name_nearest(name.text, AS_VARIABLE, &nearest) <= NEAR_MISS_EDITS) {
            settings_warn(settings, "%s is ignored (did you mean %s?)", name.text, nearest.text);
        }
    }
    return LEAF_OK;
}

/* Reads the value of `--flag=VALUE` or `--flag VALUE` at `*at`, and moves to its last word. */
static leaf_status take_value(int argc, char **argv, int *at, bool may_be_empty, const char **value,
                              leaf_error *error)
{
    struct name name = name_before_value(argv[*at]);
    const char *equals = strchr(argv[*at], '=');
    *value = equals == NULL ? NULL : equals + 1;
    if (equals == NULL && *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0) {
        *value = argv[++*at];
    }
    if (*value == NULL || (**value == '\0' && !may_be_empty)) {
        return fail(error, LEAF_MISCONFIGURED, "%s needs a value", name.text);
    }
    return LEAF_OK;
}

static bool is_config_flag(const char *argument)
{
    return strcmp(name_before_value(argument).text, "--config") == 0;
}

static leaf_status read_files(leaf_settings *settings, int argc, char **argv, leaf_error *error)
{
    const char *path = NULL;
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (is_config_flag(argv[at])) {
            TRY(take_value(argc, argv, &at, false, &path, error));
            TRY(leaf_settings_read_file(settings, path, error));
        }
    }
    const char *by_variable = getenv("LEAF_CONFIG");
    if (path == NULL && by_variable != NULL && by_variable[0] != '\0') {
        return leaf_settings_read_file(settings, by_variable, error);
    }
    return LEAF_OK;
}

static leaf_status take_flags(leaf_settings *settings, int *argc, char **argv, leaf_error *error)
{
    int kept = 1;
    bool past_flags = false;
    for (int at = 1; at < *argc; at++) {
        past_flags |= strcmp(argv[at], "--") == 0;
        struct name name = name_before_value(argv[at]);
        bool is_flag = !past_flags && argv[at][0] == '-';
        enum setting_id id;
        const char *value;
        if (is_flag && is_config_flag(argv[at])) {
            TRY(take_value(*argc, argv, &at, false, &value, error));
        } else if (is_flag && name_find(name.text, AS_FLAG, &id)) {
            TRY(take_value(*argc, argv, &at, id == SET_DB_PASSWORD, &value, error));
            TRY(setting_assign(settings, id, name.text, value, error));
        } else {
            argv[kept++] = argv[at];
        }
    }
    if (kept < *argc) {
        argv[kept] = NULL;
        *argc = kept;
    }
    return LEAF_OK;
}

/* The file may be a pipe, which can be read only once. One that cannot be read at all is left for
 * whoever needs the password to report. */
static leaf_status keep_password(leaf_settings *settings, leaf_error *error)
{
    const char *name = setting_table[SET_DB_PASSWORD_FILE].name;
    const char *path = settings->values[SET_DB_PASSWORD_FILE].text;
    char password[sizeof((struct db_address){0}).password];
    if (path == NULL ||
        text_file_read_line(name, path, password, sizeof password, error) != LEAF_OK) {
        return LEAF_OK;
    }
    return setting_assign(settings, SET_DB_PASSWORD, name, password, error);
}

leaf_status leaf_settings_load(leaf_settings *settings, int *argc, char **argv, leaf_error *error)
{
    TRY(read_files(settings, argc == NULL ? 0 : *argc, argv, error));
    TRY(read_environment(settings, error));
    if (argc != NULL) {
        TRY(take_flags(settings, argc, argv, error));
    }
    return keep_password(settings, error);
}

leaf_status leaf_settings_refuse_flag(const char *argument, leaf_error *error)
{
    return name_refuse(name_before_value(argument).text, AS_FLAG, error);
}

char *leaf_settings_help(void)
{
    char *text = NULL;
    size_t size;
    FILE *help = allocated(open_memstream(&text, &size));
    fputs("  --config PATH\n      a file of settings, which the environment and flags override\n",
          help);
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        fprintf(help, "  %s %s", name_spelled(row->name, AS_FLAG).text, row->argument);
        if (row->fallback != NULL) {
            fprintf(help, "  (default: %s)", row->fallback);
        }
        fprintf(help, "\n      %s\n", row->help);
    }
    fputs("\n--db-password-file is LEAF_DB_PASSWORD_FILE in the environment and "
          "leaf.db.password_file\nin a file, and likewise the others. A duration reads 250ms, 3s, "
          "10m, 24h or 7d.\n",
          help);
    fclose(help);
    return allocated(text);
}
