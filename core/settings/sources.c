/* The sources of settings in their order, and the last of them: flags. */
#include "base/error.h"
#include "reading.h"
#include "settings.h"
#include "text_file.h"

#include <stdio.h>
#include <string.h>

leaf_status leaf_settings_read_file(leaf_settings *settings, const char *path, leaf_error *error)
{
    struct reading reading = {.settings = settings};
    read_file(&reading, path);
    return reading_finish(&reading, error);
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

static void read_files(struct reading *reading, int argc, char **argv)
{
    bool by_flag = false;
    for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
        const char *path;
        leaf_error told_with_the_flags;
        if (is_config_flag(argv[at]) &&
            take_value(argc, argv, &at, false, &path, &told_with_the_flags) == LEAF_OK) {
            read_file(reading, path);
            by_flag = true;
        }
    }
    const char *by_variable = by_flag ? NULL : getenv("LEAF_CONFIG");
    if (by_variable != NULL && by_variable[0] == '\0') {
        settings_expect_database(reading->settings, "LEAF_CONFIG", "is empty");
    } else if (by_variable != NULL) {
        read_file(reading, by_variable);
    }
}

static void take_flags(struct reading *reading, int *argc, char **argv)
{
    int kept = 1;
    bool past_flags = false;
    for (int at = 1; at < *argc; at++) {
        past_flags |= strcmp(argv[at], "--") == 0;
        struct name name = name_before_value(argv[at]);
        bool is_flag = !past_flags && argv[at][0] == '-';
        enum setting_id id;
        const char *value;
        leaf_error problem;
        leaf_status status = LEAF_OK;
        if (is_flag && is_config_flag(argv[at])) {
            status = take_value(*argc, argv, &at, false, &value, &problem);
        } else if (is_flag && name_find(name.text, AS_FLAG, &id)) {
            status = take_value(*argc, argv, &at, id == SET_DB_PASSWORD, &value, &problem);
            if (status == LEAF_OK) {
                status = setting_assign(reading->settings, id, name.text, value, &problem);
            }
        } else {
            argv[kept++] = argv[at];
        }
        reading_note(reading, status, &problem);
    }
    if (kept < *argc) {
        argv[kept] = NULL;
        *argc = kept;
    }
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
    if (password[0] == '\0') {
        settings_warn(settings, "%s %.200s is empty, so no password is sent", name, path);
    }
    return setting_assign(settings, SET_DB_PASSWORD, name, password, error);
}

leaf_status leaf_settings_load(leaf_settings *settings, int *argc, char **argv, leaf_error *error)
{
    struct reading reading = {.settings = settings};
    read_files(&reading, argc == NULL ? 0 : *argc, argv);
    read_environment(&reading);
    if (argc != NULL) {
        take_flags(&reading, argc, argv);
    }
    TRY(reading_finish(&reading, error));
    /* The "embedded" may be only the shipped file's. */
    const struct setting_value *url = &settings->values[SET_DB_URL];
    const char *sign = settings_sign_of_database(settings);
    if (sign != NULL && url->given && strcmp(url->text, "embedded") == 0) {
        settings_warn(settings, "%s, but leaf.db.url is embedded, which serves one host", sign);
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
