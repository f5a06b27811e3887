#include "reading.h"

#include "base/error.h"

#include <string.h>

#define SEPARATOR " | "

enum {
    ROOM_FOR_THE_COUNT = 64
};

void reading_note(struct reading *reading, leaf_status status, const leaf_error *problem)
{
    if (status == LEAF_OK) {
        return;
    }
    const char *so_far = reading->error.message;
    bool fits = strlen(so_far) + strlen(problem->message) + ROOM_FOR_THE_COUNT <
                sizeof reading->error.message;
    if (reading->problems++ == 0 || fits) {
        error_set(&reading->error, LEAF_MISCONFIGURED, "%s%s%s", so_far,
                  so_far[0] == '\0' ? "" : SEPARATOR, problem->message);
        reading->problems_told++;
    }
}

leaf_status reading_finish(const struct reading *reading, leaf_error *error)
{
    if (reading->problems > reading->problems_told) {
        return fail(error, LEAF_MISCONFIGURED, "%s" SEPARATOR "and %zu more",
                    reading->error.message, reading->problems - reading->problems_told);
    }
    if (reading->problems > 0) {
        return fail(error, LEAF_MISCONFIGURED, "%s", reading->error.message);
    }
    return LEAF_OK;
}

/* A key that is repeated overrides itself, as in Java. But Leaf and its starter each heed a name of
 * their own, and the shipped file's "embedded" may well lie below the line that a user adds. */
static bool contradicts(const struct reading *reading, enum setting_id id, const char *name,
                        const char *text)
{
    const char *earlier_name = reading->given_as[id].text;
    const char *earlier = reading->settings->values[id].text;
    if (earlier_name[0] == '\0' || earlier == NULL || strcmp(earlier, text) == 0) {
        return false;
    }
    if (id == SET_DB_URL && strcmp(earlier, "embedded") == 0) {
        return false;
    }
    return strcmp(earlier_name, name) != 0 || (id == SET_DB_URL && strcmp(text, "embedded") == 0);
}

leaf_status reading_assign(struct reading *reading, enum setting_id id, const char *name,
                           const char *text, leaf_error *error)
{
    if (text[0] != '\0' && contradicts(reading, id, name, text)) {
        return fail(error, LEAF_MISCONFIGURED, "%s contradicts the %s before it; keep one of them",
                    name, reading->given_as[id].text);
    }
    TRY(setting_assign(reading->settings, id, name, text, error));
    if (text[0] != '\0') {
        reading->given_as[id] = name_before_value(name);
    }
    return LEAF_OK;
}
