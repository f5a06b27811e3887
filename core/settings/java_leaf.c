#include "java_leaf.h"

#include "base/error.h"
#include "names.h"
#include "values.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

#define WORKERS "is not needed: snowflake workers come from the store"
#define POOL(names) "leaf@(jdbc|segment|datasource)*@(" names ")"
#define TUNING "is skipped: it is for Java's driver and pool"

/* Patterns of names in small letters with no punctuation, since Spring takes any spelling. A key
 * that would change what callers get, such as a table's name or server.ssl.*, is never here. */
static const struct {
    const char *pattern, *verdict;
    bool gives_workers;
} unneeded[] = {
    {"leafsnowflake@(address|zkaddress|localworkidmap)", WORKERS, true},
    {"leafsnowflake@(mode|port|zk*)", WORKERS, false},
    {POOL("driver|driverclass|driverclassname|filters|preparedstatement*"), TUNING, false},
    {POOL("initialsize|poolsize|minidle|minimumidle|maxidle|maxactive|maxtotal"), TUNING, false},
    {POOL("maxwait|maxlifetime|timeout|millis|keepalive|removeabandoned"), TUNING, false},
    {POOL("validationquery|testquery|testwhileidle|testonborrow|testonreturn"), TUNING, false},
    {"@(spring|logging|management|mybatis|servertomcat)?*", "is skipped: it is for Spring", false},
};

bool java_leaf_is_listen_key(const char *key)
{
    return strcmp(key, "server.port") == 0 || strcmp(key, "server.address") == 0;
}

/* Either key may come first. */
leaf_status java_leaf_listen(leaf_settings *settings, const char *key, const char *value,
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

static void squeeze(const char *name, char *squeezed, size_t size)
{
    size_t length = 0;
    for (; *name != '\0' && length + 1 < size; name++) {
        if (strchr("._-", *name) == NULL) {
            squeezed[length++] = g_ascii_tolower(*name);
        }
    }
    squeezed[length] = '\0';
}

bool java_leaf_skip(leaf_settings *settings, const char *name, const char *value)
{
    /* A word alone, such as Spring_2027, may be a password that has wrapped. */
    if (strchr(name, '.') == NULL && strncmp(name, "LEAF_", strlen("LEAF_")) != 0) {
        return false;
    }
    char squeezed[128];
    squeeze(name, squeezed, sizeof squeezed);
    for (size_t i = 0; i < sizeof unneeded / sizeof unneeded[0]; i++) {
        if (fnmatch(unneeded[i].pattern, squeezed, FNM_EXTMATCH) != 0) {
            continue;
        }
        if (value[0] == '\0') {
            return true;
        }
        struct name shown = name_cut_short(name);
        settings_warn(settings, "%s %s", shown.text, unneeded[i].verdict);
        if (unneeded[i].gives_workers) {
            snprintf(settings->java.worker_source, sizeof settings->java.worker_source, "%s",
                     shown.text);
        }
        if (strncmp(value, "jdbc:", strlen("jdbc:")) == 0) {
            settings_expect_database(settings, shown.text, "is not read");
        }
        return true;
    }
    return false;
}

leaf_status java_leaf_check(const leaf_settings *settings, leaf_error *error)
{
    const struct setting_value *values = settings->values;
    if (settings->java.worker_source[0] != '\0' && values[SET_SNOWFLAKE_ENABLE].number != 0 &&
        !values[SET_DB_URL].given && values[SET_WORKER].text == NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s is not used, so every node with these settings would take the same "
                    "snowflake worker; set leaf.db.url to a database that they share, or give each "
                    "its own leaf.snowflake.worker",
                    settings->java.worker_source);
    }
    return LEAF_OK;
}
