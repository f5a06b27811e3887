#include "java_leaf.h"

#include "base/error.h"
#include "names.h"
#include "values.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *key;
    bool gives_workers;
} unneeded[] = {
    {"leaf.snowflake.zk.address", true},
    {"leaf.snowflake.local.workIdMap", true},
    {"leaf.snowflake.mode", false},
    {"leaf.snowflake.port", false},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Spring's two keys, either of which may come first, make the default of leaf.listen. */
static leaf_status listen_as_spring(leaf_settings *settings, const char *key, const char *value,
                                    leaf_error *error)
{
    if (value[0] == '\0') {
        return LEAF_OK;
    }
    struct java_leaf java = settings->java;
    bool is_port = strcmp(key, "server.port") == 0;
    char *field = is_port ? java.port : java.address;
    size_t size = is_port ? sizeof java.port : sizeof java.address;
    bool bare_v6 = value[0] != '[' && strchr(value, ':') != NULL;
    bool fits = snprintf(field, size, bare_v6 ? "[%s]" : "%s", value) < (int)size;

    char listen[sizeof java.address + sizeof java.port];
    snprintf(listen, sizeof listen, "%s:%s", java.address[0] != '\0' ? java.address : "0.0.0.0",
             java.port[0] != '\0' ? java.port : "8080");
    int64_t count;
    if (!fits || read_addresses(NULL, listen, &count, error) != LEAF_OK || count != 1) {
        return fail(error, LEAF_MISCONFIGURED, "bad %s \"%.100s\": expected %s", key, value,
                    is_port ? "a port up to 65535" : "one host name or IP address");
    }
    settings->java = java;
    setting_default(settings, SET_LISTEN, listen, count);
    return LEAF_OK;
}

leaf_status java_leaf_set(leaf_settings *settings, const char *key, const char *value,
                          leaf_error *error)
{
    if (strcmp(key, "server.port") == 0 || strcmp(key, "server.address") == 0) {
        return listen_as_spring(settings, key, value, error);
    }
    if (starts_with(key, "spring.") || starts_with(key, "logging.")) {
        settings_warn(settings, "%.100s is skipped: it is for Spring", key);
        return LEAF_OK;
    }
    for (size_t i = 0; i < sizeof unneeded / sizeof unneeded[0]; i++) {
        if (strcmp(key, unneeded[i].key) != 0) {
            continue;
        }
        if (value[0] != '\0') {
            settings_warn(settings, "%s is not needed: snowflake workers come from the store", key);
            if (unneeded[i].gives_workers) {
                settings->java.worker_source = unneeded[i].key;
            }
        }
        return LEAF_OK;
    }
    return name_refuse(key, AS_KEY, error);
}

leaf_status java_leaf_check(const leaf_settings *settings, leaf_error *error)
{
    const struct setting_value *values = settings->values;
    if (settings->java.worker_source != NULL && values[SET_SNOWFLAKE_ENABLE].number != 0 &&
        !values[SET_DB_URL].given && values[SET_WORKER].text == NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s is not used, so every node with these settings would take the same "
                    "snowflake worker; set leaf.db.url to a database that they share, or give each "
                    "its own leaf.snowflake.worker",
                    settings->java.worker_source);
    }
    return LEAF_OK;
}
