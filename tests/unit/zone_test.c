#include "base/units.h"
#include "ids/date.h"
#include "ids/zone.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static struct zone *opened(const char *name)
{
    struct zone *zone;
    leaf_error error;
    ck_assert_msg(zone_open(name, &zone, &error) == LEAF_OK, "%s", error.message);
    return zone;
}

static int64_t utc_us(const char *text)
{
    struct tm time = {0};
    ck_assert_ptr_nonnull(strptime(text, "%Y-%m-%d %H:%M", &time));
    return timegm(&time) * SECOND_US;
}

TEST(the_date_changes_at_the_very_microsecond_and_with_a_clock_set_back)
{
    static const struct {
        const char *zone, *utc;
        int before, after;
    } changes[] = {
        {"UTC", "2027-01-01 00:00", 20261231, 20270101},
        {"Asia/Shanghai", "2027-01-03 16:00", 20270103, 20270104},
        {"Asia/Kathmandu", "2027-01-03 18:15", 20270103, 20270104},
        {"Etc/GMT+12", "1970-01-01 12:00", 19691231, 19700101},
        /* A day of 23 hours, and one of 25. */
        {"Europe/Berlin", "2027-03-27 23:00", 20270327, 20270328},
        {"Europe/Berlin", "2027-03-28 22:00", 20270328, 20270329},
        {"Europe/Berlin", "2027-10-30 22:00", 20271030, 20271031},
        {"Europe/Berlin", "2027-10-31 23:00", 20271031, 20271101},
        /* A midnight that is skipped, an hour before one that comes twice, and a whole day gone. */
        {"America/Sao_Paulo", "2018-11-04 03:00", 20181103, 20181104},
        {"America/Sao_Paulo", "2019-02-17 02:00", 20190216, 20190216},
        {"America/Sao_Paulo", "2019-02-17 03:00", 20190216, 20190217},
        {"Pacific/Apia", "2011-12-30 10:00", 20111229, 20111231},
        {"Asia/Shanghai", "2028-02-28 16:00", 20280228, 20280229},
        {"Asia/Shanghai", "2028-02-29 16:00", 20280229, 20280301},
        {"UTC", "2100-03-01 00:00", 21000228, 21000301},
        /* The files list changes up to 2037, and give a rule for the rest. */
        {"Europe/Berlin", "2038-06-30 22:00", 20380630, 20380701},
        {"Europe/Dublin", "2039-01-01 00:00", 20381231, 20390101},
        {"Europe/Dublin", "2039-03-27 00:00", 20390326, 20390327},
        {"Europe/Dublin", "2039-03-27 23:00", 20390327, 20390328},
        {"Australia/Sydney", "2127-06-30 14:00", 21270630, 21270701},
    };
    for (size_t i = 0; i < LENGTH(changes); i++) {
        struct zone *zone = opened(changes[i].zone);
        const int64_t at_us = utc_us(changes[i].utc);
        for (int round = 0; round < 2; round++) {
            ck_assert_int_eq(zone_date(zone, at_us - SECOND_US), changes[i].before);
            ck_assert_int_eq(zone_date(zone, at_us - 1), changes[i].before);
            ck_assert_int_eq(zone_date(zone, at_us), changes[i].after);
        }
        zone_close(zone);
    }
}

static void assert_agrees_with_libc(const char *name, int days)
{
    struct zone *zone = opened(name);
    setenv("TZ", textf(":%s", name), 1);
    tzset();
    for (int i = 0; i < days; i++) {
        struct tm local;
        time_t some = (time_t)(1700000000 + test_random(UINT64_C(4000000000)));
        localtime_r(&some, &local);
        const time_t midnight = some - local.tm_hour * 3600L - local.tm_min * 60L - local.tm_sec;
        for (time_t second = midnight - 1; second <= midnight; second++) {
            localtime_r(&second, &local);
            const int date = zone_date(zone, second * SECOND_US);
            if (date != date_of(local.tm_year + 1900, local.tm_mon + 1, local.tm_mday)) {
                ck_abort_msg("%s has %d at %jd", name, date, (intmax_t)second);
            }
        }
    }
    zone_close(zone);
}

TEST(every_zone_and_alias_agrees_with_the_c_library_around_midnight)
{
    int zones = 0;
    char *rest = file_text("/usr/share/zoneinfo/tzdata.zi"), name[100];
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;) {
        if ((sscanf(line, "Z %99s", name) == 1 || sscanf(line, "L %*s %99s", name) == 1) &&
            strcmp(name, "Factory") != 0 &&
            access(textf("/usr/share/zoneinfo/%s", name), R_OK) == 0) {
            assert_agrees_with_libc(name, 200);
            zones++;
        }
    }
    ck_assert_int_gt(zones, 400);
}

TEST(what_is_no_iana_name_is_refused)
{
    const char *const names[] = {"",
                                 "Z",
                                 "+08:00",
                                 "UTC+8",
                                 "GMT+8",
                                 "CST-8",
                                 "CST",
                                 "CET-1CEST,M3.5.0,M10.5.0/3",
                                 "Asia",
                                 "Asia/",
                                 "Asia//Shanghai",
                                 "Asia/Shanghai/",
                                 "Asia/../UTC",
                                 "asia/shanghai",
                                 "Asia/Beijing",
                                 "/usr/share/zoneinfo/UTC",
                                 ":UTC",
                                 "localtime",
                                 "posixrules",
                                 "right/UTC",
                                 "posix/UTC",
                                 "zone.tab",
                                 "Factory",
                                 text_repeat("A", 5000)};
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct zone *zone;
        leaf_error error;
        ck_assert_msg(zone_open(names[i], &zone, &error) == LEAF_BAD_REQUEST, "took %s", names[i]);
    }
}

TEST(a_host_without_zones_is_told_what_to_install)
{
    struct zone *zone;
    leaf_error error;
    setenv("TZDIR", temp_folder(), 1);
    ck_assert_int_eq(zone_open("Europe/Berlin", &zone, &error), LEAF_BAD_REQUEST);
    assert_contains(error.message, "tzdata");
}

TEST(a_date_is_read_in_one_spelling_and_only_if_the_calendar_has_it)
{
    static const struct {
        const char *text;
        int date;
    } good[] = {{"2026-12-31 and more", 20261231},
                {"2028-02-29", 20280229},
                {"2000-02-29", 20000229},
                {"0001-01-01", 10101},
                {"9999-12-31", 99991231}};
    static const char *const bad[] = {
        "",           "20261231",   "2026-1-31",  "2026/12/31", "2026-12-31 ",
        "+026-12-31", "2026-12-3x", "2027-02-29", "2100-02-29", "2026-04-31",
        "2026-13-01", "2026-00-10", "2026-01-00", "0000-01-01", "0000-00-00"};
    int date;
    leaf_error error;
    for (size_t i = 0; i < LENGTH(good); i++) {
        ck_assert_int_eq(leaf_date_read(good[i].text, 10, &date, &error), LEAF_OK);
        ck_assert_int_eq(date, good[i].date);
    }
    for (size_t i = 0; i < LENGTH(bad); i++) {
        ck_assert_int_eq(leaf_date_read(bad[i], strlen(bad[i]), &date, &error), LEAF_BAD_REQUEST);
        assert_contains(error.message, "the date");
    }
}

TEST(a_zone_in_use_opens_again_with_no_descriptor_to_spare)
{
    leaf_error error;
    struct zone *in_use, *again;
    ck_assert_int_eq(zone_open("Asia/Shanghai", &in_use, &error), LEAF_OK);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    const leaf_status status = zone_open("Asia/Shanghai", &again, &error);
    setrlimit(RLIMIT_NOFILE, &usual);
    ck_assert_int_eq(status, LEAF_OK);
    ck_assert_int_eq(zone_date(again, INT64_C(1798732800000000)), 20270101);
    zone_close(again);
    zone_close(in_use);
}
