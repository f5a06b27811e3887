#include "ids/zone.h"

#include "base/error.h"
#include "base/units.h"
#include "ids/date.h"
#include "system/fork_guard.h"

#include <errno.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    DATE_BITS = 27,
    MISREAD_SECONDS = 2 * 3600,
};

struct zone {
    GTimeZone *rules;
    _Atomic uint64_t latest; /* a second, and below it that second's date, so that they agree */
};

/* Beside the zones lie files that are none, or that differ from host to host: localtime,
 * posixrules, right/ and some tables. Unlike the zones, they start with a small letter. */
static bool is_spelled_as_a_zone(const char *name)
{
    const size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-");
    return g_ascii_isupper(name[0]) && name[length] == '\0' && length <= ZONE_NAME_BYTES_MAX &&
           strstr(name, "//") == NULL && name[length - 1] != '/' && strcmp(name, "Factory") != 0;
}

/* GLib prints a warning about any other file. */
static bool holds_a_zone(const char *path)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        /* Its cache has a zone that is in use, so a want of descriptors need not stop a tag. */
        return errno == EMFILE || errno == ENFILE;
    }
    char head[44];
    const bool holds = fread(head, sizeof head, 1, file) == 1 && memcmp(head, "TZif", 4) == 0;
    fclose(file);
    return holds;
}

/* By its path, or GLib would read a name such as UTC+8 as a POSIX rule, for 8 hours west. */
static GTimeZone *load(const char *folder, const char *name)
{
    char *path = g_canonicalize_filename(name, folder);
    fork_delay_begin();
    GTimeZone *rules = holds_a_zone(path) ? g_time_zone_new_identifier(path) : NULL;
    fork_delay_end();
    g_free(path);
    return rules;
}

static int interval_at(GTimeZone *rules, int64_t second)
{
    return g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, second);
}

/* Ireland's rule has winter for its daylight time, with an offset of 0, which GLib takes for none
 * given. So after 2037 it puts those winters at +2, and ends them two hours early. */
static bool is_misread_winter(GTimeZone *rules, int64_t second)
{
    const int interval = interval_at(rules, second);
    return g_time_zone_get_offset(rules, interval) == MISREAD_SECONDS &&
           strcmp(g_time_zone_get_abbreviation(rules, interval), "GMT") == 0;
}

static int offset_at(GTimeZone *rules, int64_t second)
{
    return is_misread_winter(rules, second) || is_misread_winter(rules, second - MISREAD_SECONDS)
               ? 0
               : g_time_zone_get_offset(rules, interval_at(rules, second));
}

static int remember_date(struct zone *zone, int64_t second)
{
    const int date = date_at(second + offset_at(zone->rules, second));
    atomic_store_explicit(&zone->latest, (uint64_t)second << DATE_BITS | (uint64_t)date,
                          memory_order_relaxed);
    return date;
}

leaf_status zone_open(const char *name, struct zone **zone, leaf_error *error)
{
    const char *folder = getenv("TZDIR");
    if (folder == NULL || folder[0] != '/') {
        folder = "/usr/share/zoneinfo";
    }
    GTimeZone *rules = is_spelled_as_a_zone(name) ? load(folder, name) : NULL;
    if (rules == NULL) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the zone \"%s\" is not among this host's IANA time zones; give a name such as "
                    "Asia/Shanghai or UTC, with its capitals, or else install a current tzdata",
                    name);
    }
    *zone = allocated(calloc(1, sizeof **zone));
    (*zone)->rules = rules;
    remember_date(*zone, 0);
    return LEAF_OK;
}

void zone_close(struct zone *zone)
{
    if (zone != NULL) {
        fork_delay_begin();
        g_time_zone_unref(zone->rules);
        fork_delay_end();
        free(zone);
    }
}

int zone_date(struct zone *zone, int64_t unix_us)
{
    const int64_t second = unix_us / SECOND_US;
    const uint64_t latest = atomic_load_explicit(&zone->latest, memory_order_relaxed);
    return latest >> DATE_BITS == (uint64_t)second ? (int)(latest & ((1U << DATE_BITS) - 1))
                                                   : remember_date(zone, second);
}
