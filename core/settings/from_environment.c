/* Settings from LEAF_ variables. */
#include "base/error.h"
#include "java_leaf.h"
#include "placeholders.h"
#include "text_file.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static bool matches_any(const char *variable, const char *const *patterns)
{
    while (*patterns != NULL && fnmatch(*patterns, variable, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* An unknown variable is no error, since it may be another program's. */
static void pass_over(struct reading *reading, const char *name, const char *variable)
{
    /* What Kubernetes sets for each service whose name starts with "leaf". */
    static const char *const service_links[] = {"*_SERVICE_HOST=*", "*_SERVICE_PORT*=*",
                                                "*_PORT=*p://*", "*_PORT_[0-9]*=*", NULL};
    static const char *const of_a_database[] = {"LEAF_DB_*", "LEAF_JDBC_*", "*=jdbc:*",
                                                "*=*sql://*", NULL};
    if (matches_any(variable, service_links) || placeholders_used(reading, name) ||
        java_leaf_skip(reading->settings, name, strchr(variable, '=') + 1)) {
        return;
    }
    struct name nearest;
    if (name_is_near(name, AS_VARIABLE, &nearest)) {
        settings_warn(reading->settings, "%s is ignored (did you mean %s?)", name, nearest.text);
    } else {
        settings_warn(reading->settings, "%s is ignored: it is not a setting", name);
    }
    if (matches_any(variable, of_a_database)) {
        settings_expect_database(reading->settings, name, "is not a setting");
    }
}

/* A secret made with echo ends in a newline, and a line of an env file may end in CR or blanks. */
static void assign_trimmed(struct reading *reading, enum setting_id id, const char *name,
                           const char *text)
{
    const char *stray = id == SET_DB_PASSWORD ? "\r\n" : "\r\n\t ";
    text += strspn(text, stray);
    char *trimmed = allocated(strndup(text, length_without_trailing(text, stray)));
    leaf_error problem;
    reading_note(reading, reading_assign(reading, id, name, trimmed, &problem), &problem);
    free(trimmed);
}

void read_environment(struct reading *reading)
{
    memset(reading->given_as, 0, sizeof reading->given_as);
    for (char **variable = environ; variable != NULL && *variable != NULL; variable++) {
        if (fnmatch("LEAF_*=*", *variable, 0) != 0) {
            continue;
        }
        struct name name = name_before_value(*variable);
        enum setting_id id;
        if (name_find(name.text, AS_VARIABLE, &id)) {
            assign_trimmed(reading, id, name.text, strchr(*variable, '=') + 1);
        } else if (strcmp(name.text, "LEAF_CONFIG") != 0) {
            pass_over(reading, name.text, *variable);
        }
    }
}
