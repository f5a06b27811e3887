/* Holding the settings' values: giving them, and reading them back. */
#include "base/error.h"
#include "host_defaults.h"
#include "java_leaf.h"
#include "names.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void hold(struct setting_value *value, const char *text, int64_t number, bool given)
{
    char *copy = text == NULL ? NULL : allocated(strdup(text));
    free(value->text);
    value->text = copy;
    value->number = number;
    value->given = given;
}

leaf_status setting_assign(leaf_settings *settings, enum setting_id id, const char *spelling,
                           const char *text, leaf_error *error)
{
    /* Empty text takes nothing away, so that a variable that a script failed to fill in cannot turn
     * a node from its database to the embedded store. */
    if (text == NULL || text[0] == '\0') {
        settings->values[id].left_empty = true;
        if (id == SET_DB_URL) {
            settings_expect_database(settings, spelling, "is empty");
        }
        return LEAF_OK;
    }
    const struct setting *setting = &setting_table[id];
    int64_t number = -1;
    if (setting->none != NULL && strcmp(text, setting->none) == 0) {
        text = NULL;
    } else if (setting->read(setting, text, &number, error) != LEAF_OK) {
        /* With = or @, it may have run into a password's line, or be a URL that holds one. */
        if (setting->secret || strpbrk(text, "=@") != NULL) {
            return fail(error, LEAF_MISCONFIGURED, "bad %s: %s", spelling, error->message);
        }
        return fail(error, LEAF_MISCONFIGURED, "bad %s \"%.100s\": %s", spelling, text,
                    error->message);
    }
    hold(&settings->values[id], text, number, true);
    /* These two are one setting in two forms, so the later overrides the earlier. */
    if (id == SET_DB_PASSWORD || id == SET_DB_PASSWORD_FILE) {
        enum setting_id other = id == SET_DB_PASSWORD ? SET_DB_PASSWORD_FILE : SET_DB_PASSWORD;
        hold(&settings->values[other], NULL, -1, false);
    }
    return LEAF_OK;
}

void setting_default(leaf_settings *settings, enum setting_id id, const char *text, int64_t number)
{
    if (!settings->values[id].given) {
        hold(&settings->values[id], text, number, false);
    }
}

void settings_expect_database(leaf_settings *settings, const char *name, const char *is)
{
    snprintf(settings->database_expected, sizeof settings->database_expected, "%s %s", name, is);
}

const char *settings_sign_of_database(const leaf_settings *settings)
{
    const struct setting_value *values = settings->values;
    if (settings->database_expected[0] != '\0') {
        return settings->database_expected;
    }
    bool account = values[SET_DB_USER].given || values[SET_DB_PASSWORD].given ||
                   values[SET_DB_PASSWORD_FILE].given;
    return account ? "a database user or password is set" : NULL;
}

void settings_warn(const leaf_settings *settings, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (settings->log != NULL) {
        settings->log(settings->context, LEAF_LOG_WARN, message);
    }
}

leaf_settings *leaf_settings_new(leaf_log_fn *log, void *context)
{
    leaf_settings *settings = allocated(calloc(1, sizeof *settings));
    settings->log = log;
    settings->context = context;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        leaf_error error;
        settings->values[id].number = -1;
        if (setting_assign(settings, id, "", setting_table[id].fallback, &error) != LEAF_OK) {
            abort();
        }
        settings->values[id].given = settings->values[id].left_empty = false;
    }
    host_defaults_apply(settings);
    return settings;
}

void leaf_settings_free(leaf_settings *settings)
{
    for (size_t id = 0; settings != NULL && id < SETTING_COUNT; id++) {
        free(settings->values[id].text);
    }
    free(settings);
}

leaf_status leaf_settings_set(leaf_settings *settings, const char *name, const char *value,
                              leaf_error *error)
{
    enum setting_id id;
    if (name_find(name, AS_KEY, &id)) {
        return setting_assign(settings, id, name, value, error);
    }
    value = value == NULL ? "" : value;
    if (java_leaf_is_listen_key(name)) {
        return java_leaf_listen(settings, name, value, error);
    }
    return java_leaf_skip(settings, name, value) ? LEAF_OK : name_refuse(name, AS_KEY, error);
}

static const struct setting_value *value_named(const leaf_settings *settings, const char *name)
{
    enum setting_id id;
    if (!name_find(name, AS_KEY, &id)) {
        abort();
    }
    return &settings->values[id];
}

const char *leaf_settings_text(const leaf_settings *settings, const char *name)
{
    return value_named(settings, name)->text;
}

int64_t leaf_settings_number(const leaf_settings *settings, const char *name)
{
    return value_named(settings, name)->number;
}

bool leaf_settings_name_a_store(const leaf_settings *settings)
{
    return settings->values[SET_DB_URL].given;
}
