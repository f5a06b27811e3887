#include "values.h"

#include "base/error.h"
#include "paths.h"
#include "text_file.h"
#include "url.h"

#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define expected(error, ...) fail(error, LEAF_MISCONFIGURED, "expected " __VA_ARGS__)

static const struct unit {
    const char *name;
    int64_t ms;
} units[] = {{"d", 86400000}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}, {NULL, 0}};

bool take_digits(const char **text, int64_t *number)
{
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_character(const char **text, char character)
{
    bool found = **text == character;
    *text += found;
    return found;
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

leaf_status read_text(const struct setting *setting, const char *text, int64_t *number,
                      leaf_error *error)
{
    *number = (int64_t)strlen(text);
    if (*number > setting->max || !g_utf8_validate(text, -1, NULL)) {
        return expected(error, "at most %" PRId64 " bytes of UTF-8", setting->max);
    }
    return LEAF_OK;
}

leaf_status read_path(const struct setting *setting, const char *text, int64_t *number,
                      leaf_error *error)
{
    (void)setting;
    *number = (int64_t)strlen(text);
    return path_check(text, error);
}

leaf_status read_number(const struct setting *setting, const char *text, int64_t *number,
                        leaf_error *error)
{
    if (take_digits(&text, number) && *text == '\0' && *number >= setting->min &&
        *number <= setting->max) {
        return LEAF_OK;
    }
    return expected(error, "a whole number from %" PRId64 " to %" PRId64, setting->min,
                    setting->max);
}

static const struct unit *largest_unit_of(int64_t ms)
{
    const struct unit *unit = units;
    while (unit->ms > 1 && (ms < unit->ms || ms % unit->ms != 0)) {
        unit++;
    }
    return unit;
}

leaf_status read_duration(const struct setting *setting, const char *text, int64_t *number,
                          leaf_error *error)
{
    int64_t count;
    if (take_digits(&text, &count)) {
        /* Zero is the same in any unit. Any other bare number could be seconds or milliseconds. */
        const char *name = count == 0 && *text == '\0' ? "ms" : after_blanks(text);
        for (const struct unit *unit = units; unit->name != NULL; unit++) {
            if (strcmp(name, unit->name) == 0 && !__builtin_mul_overflow(count, unit->ms, number) &&
                *number >= setting->min && *number <= setting->max) {
                return LEAF_OK;
            }
        }
    }
    const struct unit *low = largest_unit_of(setting->min);
    const struct unit *high = largest_unit_of(setting->max);
    return expected(
        error, "a whole number and a unit (ms, s, m, h or d), from %" PRId64 "%s to %" PRId64 "%s",
        setting->min / low->ms, low->name, setting->max / high->ms, high->name);
}

leaf_status read_choice(const struct setting *setting, const char *text, int64_t *number,
                        leaf_error *error)
{
    const char *choice = setting->argument;
    for (*number = 0; *choice != '\0'; ++*number) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncasecmp(text, choice, length) == 0) {
            return LEAF_OK;
        }
        choice += length;
        take_character(&choice, '|');
    }
    return expected(error, "one of %s", setting->argument);
}

/* A time of day needs its zone: nodes in different zones would disagree about a local time. */
static const char *after_time_of_day(const char *text, struct tm *fields, int64_t *ms)
{
    text = strptime(text, "T%H:%M:%S", fields);
    if (text == NULL) {
        return NULL;
    }
    if (take_character(&text, '.')) {
        for (int weight = 100; weight > 0 && isdigit((unsigned char)*text); weight /= 10) {
            *ms += (int64_t)(*text++ - '0') * weight;
        }
    }
    return strptime(text, "%z", fields);
}

static bool read_iso_date(const char *text, int64_t *unix_ms)
{
    struct tm fields = {0};
    int64_t ms = 0;
    text = strptime(text, "%Y-%m-%d", &fields);
    if (text != NULL && *text != '\0') {
        text = after_time_of_day(text, &fields, &ms);
    }
    if (text == NULL || *text != '\0') {
        return false;
    }
    /* timegm forgets the zone, and turns 30 February into a day of March. */
    struct tm as_written = fields;
    *unix_ms = ((int64_t)timegm(&fields) - as_written.tm_gmtoff) * 1000 + ms;
    return fields.tm_mday == as_written.tm_mday;
}

leaf_status read_instant(const struct setting *setting, const char *text, int64_t *number,
                         leaf_error *error)
{
    (void)setting;
    const int64_t year_10000_ms = INT64_C(253402300800000);
    const char *rest = text;
    bool known = (take_digits(&rest, number) && *rest == '\0') || read_iso_date(text, number);
    /* Unix seconds and 20240101 would both pass for the early 1970s, and be recorded for good. */
    if (known && *rest == '\0' && *number > 0 && *number < INT64_C(100000000000)) {
        return expected(error,
                        "Unix time in milliseconds rather than seconds, or a date with dashes");
    }
    if (known && *number >= 0 && *number < year_10000_ms) {
        return LEAF_OK;
    }
    return expected(error, "Unix milliseconds, a date in UTC such as 2024-01-01, or a time with "
                           "its zone such as 2024-01-01T00:00:00+08:00, in 1970 or later");
}

leaf_status read_bits(const struct setting *setting, const char *text, int64_t *number,
                      leaf_error *error)
{
    (void)setting;
    int64_t total = 0;
    *number = 0;
    for (int field = 0; field < 4; field++) {
        int64_t bits;
        bool found = take_digits(&text, &bits);
        text = after_blanks(text);
        if (!found || (field < 3 ? !take_character(&text, ',') : *text != '\0')) {
            return expected(error, "four numbers, for time, datacenter, worker and sequence");
        }
        if (bits > 63 - total) {
            return expected(error, "at most 63 bits in all, so that no ID is negative");
        }
        if (bits == 0 && (field == 0 || field == 3)) {
            return expected(error, "at least one bit each for time and sequence");
        }
        total += bits;
        *number = *number << 8 | bits;
        text = after_blanks(text);
    }
    return LEAF_OK;
}

void unpack_bits(int64_t number, struct layout *layout)
{
    layout->time_bits = (int)(number >> 24 & 0xff);
    layout->datacenter_bits = (int)(number >> 16 & 0xff);
    layout->worker_bits = (int)(number >> 8 & 0xff);
    layout->sequence_bits = (int)(number & 0xff);
}

static bool take_address(const char **text)
{
    if (strncmp(*text, "unix:", 5) == 0) {
        size_t length = strcspn(*text, ",");
        char *path = allocated(strndup(*text + 5, length - 5));
        path[length_without_trailing(path, " \t")] = '\0';
        leaf_error unused;
        bool sound = path[0] != '\0' && path_check(path, &unused) == LEAF_OK;
        free(path);
        *text += length;
        return sound;
    }
    char host[HOST_SIZE];
    int64_t port = -1;
    return take_host_and_port(text, host, &port) && port >= 0;
}

leaf_status read_addresses(const struct setting *setting, const char *text, int64_t *number,
                           leaf_error *error)
{
    (void)setting;
    for (*number = 1; take_address(&text); ++*number) {
        text = after_blanks(text);
        if (*text == '\0') {
            return LEAF_OK;
        }
        if (!take_character(&text, ',')) {
            break;
        }
        text = after_blanks(text);
    }
    return expected(error, "a comma list of host:port, [v6]:port or unix:PATH");
}

leaf_status read_store(const struct setting *setting, const char *text, int64_t *number,
                       leaf_error *error)
{
    (void)setting;
    struct db_address address;
    TRY(url_parse(text, &address, error));
    *number = address.embedded ? 0 : 1;
    return LEAF_OK;
}
