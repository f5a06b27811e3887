/* Counters that restart, and idempotency keys, across nodes and days. */
#include "tests/support/leafctl.h"

#include <time.h>

static struct db *store_with_daily_tag(int kind, const char *zone)
{
    struct db *db = db_new(kind);
    leafctl_ok(db, "tag", "add", "so", "--pattern", "{YYYY}{MM}{DD}-{0}", "--restart", "day",
               "--zone", zone);
    return db;
}

static void set_clock(const char *utc)
{
    struct tm parts = {0};
    ck_assert_ptr_nonnull(strptime(utc, "%F %T", &parts));
    fake_clock_set(timegm(&parts) * 1000 - unix_ms());
}

TEST_EACH(the_day_changes_at_midnight_in_the_tags_zone, DB_KINDS)
{
    static const char *const moments[][2] = {
        {"2040-02-28 22:59:30", "20400228-1"},
        {"2040-02-28 23:00:01", "20400229-1"},
        {"2040-02-28 22:59:30", "20400228-2"}, /* the clock is put back */
        {"2040-02-29 23:00:01", "20400301-1"},
        {"2040-03-24 23:00:01", "20400325-1"}, /* a day of 23 hours */
        {"2040-03-25 21:59:30", "20400325-2"},
        {"2040-03-25 22:00:01", "20400326-1"},
        {"2040-10-27 22:00:01", "20401028-1"}, /* and one of 25 */
        {"2040-10-28 22:59:30", "20401028-2"},
        {"2040-10-28 23:00:01", "20401029-1"},
    };
    struct db *db = store_with_daily_tag(_i, "Europe/Berlin");
    set_clock(moments[0][0]);
    struct leafd *node = leafd_start(.db = db, .fake_clock = true);
    for (size_t i = 0; i < LENGTH(moments); i++) {
        set_clock(moments[i][0]);
        ck_assert_str_eq(leafd_get(node, "/api/id/so").body, moments[i][1]);
    }
}

TEST_EACH(nodes_that_disagree_about_the_date_repeat_nothing, DB_KINDS)
{
    struct db *db = store_with_daily_tag(_i, "Asia/Shanghai");
    set_clock("2040-01-04 15:58:00");
    struct leafd *behind = leafd_start(.db = db, .fake_clock = true);
    const int64_t ahead_s = 2209305660 - unix_ms() / 1000; /* 2040-01-04 16:01:00 */
    const char *ahead_clock = temp_file("ahead", textf("%+" PRId64 "\n", ahead_s));
    struct leafd *ahead =
        leafd_start(.db = db, .fake_clock = true,
                    .env = ARGS(textf("FAKETIME_TIMESTAMP_FILE=%s", ahead_clock)));
    for (int number = 1; number <= 3; number++) {
        ck_assert_str_eq(leafd_get(ahead, "/api/id/so").body, textf("20400105-%d", number));
        ck_assert_str_eq(leafd_get(behind, "/api/id/so").body, textf("20400104-%d", number));
    }
    ck_assert_str_eq(leafd_get_once(behind, "/api/id/so", "sale").body, "20400104-4");
    ck_assert_str_eq(leafd_get_once(ahead, "/api/id/so", "sale").body, "20400104-4");
    ck_assert_str_eq(leafd_get(ahead, "/api/id/so?date=2040-01-04").body, "20400104-5");

    set_clock("2040-01-04 16:00:01");
    ck_assert_str_eq(leafd_get_once(behind, "/api/id/so", "sale").body, "20400104-4");
    ck_assert_str_eq(leafd_get(behind, "/api/id/so").body, "20400105-4");
}

TEST_EACH(a_repeat_gets_the_same_ids_from_any_node_and_takes_nothing, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "plain");
    leafctl_ok(db, "tag", "add", "dressed", "--mode", "sequence", "--pattern", "D{0}");
    leafctl_ok(db, "tag", "add", "keyed", "--keyed");
    struct leafd *first = leafd_start(.db = db), *second = leafd_start(.db = db);
    static const char *const ways[][3] = {
        {"/api/sequence/get/plain?", "1\n2\n", "3"},
        {"/api/id/dressed?", "D1\nD2\n", "D3"},
        {"/api/id/keyed?key=a&", "1\n2\n", "3"},
    };
    for (size_t i = 0; i < LENGTH(ways); i++) {
        const char *two = textf("%scount=2", ways[i][0]);
        ck_assert_str_eq(leafd_get_once(first, two, "sale").body, ways[i][1]);
        ck_assert_str_eq(leafd_get_once(second, two, "sale").body, ways[i][1]);
        ck_assert_str_eq(leafd_get_once(first, two, "sale").body, ways[i][1]);
        assert_refused(leafd_get_once(second, ways[i][0], "sale"), 422, "mismatch");
        ck_assert_str_eq(leafd_get_once(second, ways[i][0], "Sale").body, ways[i][2]);
    }
    assert_refused(leafd_get_once(first, "/api/id/keyed?key=b&count=2", "sale"), 422, "mismatch");
    ck_assert_str_eq(leafd_get_once(first, "/api/id/keyed?key=a&count=2&format=json", "sale").body,
                     "{\"ids\":[\"1\",\"2\"]}");
    ck_assert_int_eq(leafd_id(first, "/api/id/keyed?key=b"), 1);
}

TEST_EACH(a_repeat_for_another_date_is_refused, DB_KINDS)
{
    struct leafd *node = leafd_start(.db = store_with_daily_tag(_i, "UTC"));
    ck_assert_str_eq(leafd_get_once(node, "/api/id/so?date=2026-12-31", "sale").body, "20261231-1");
    assert_refused(leafd_get_once(node, "/api/id/so?date=2026-12-30", "sale"), 422, "mismatch");
    ck_assert_str_eq(leafd_get(node, "/api/id/so?date=2026-12-30").body, "20261230-1");
}

TEST_EACH(the_last_id_can_be_asked_for_again, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "one", "--mode", "sequence", "--max", "1");
    leafctl_ok(db, "tag", "add", "each", "--keyed", "--max", "1");
    struct leafd *node = leafd_start(.db = db);
    const char *const *paths = ARGS("/api/id/one", "/api/id/each?key=a");
    for (size_t i = 0; paths[i]; i++) {
        ck_assert_str_eq(leafd_get_once(node, paths[i], "sale").body, "1");
        assert_refused(leafd_get_once(node, paths[i], "another"), 409, "exhausted");
        ck_assert_str_eq(leafd_get_once(node, paths[i], "sale").body, "1");
    }
}

TEST_EACH(repeats_that_race_on_two_nodes_share_one_id, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "t", "--keyed");
    struct leafd *nodes[] = {leafd_start(.db = db), leafd_start(.db = db)};
    for (int sale = 1; sale <= 5; sale++) {
        const char *urls[2];
        for (size_t i = 0; i < LENGTH(urls); i++) {
            urls[i] = textf("%s/api/id/t?key=a&count=1", nodes[i]->url);
        }
        struct process *curl = process_start(
            NULL, ARGS("curl", "-s", "--parallel", "--parallel-immediate", "-H",
                       textf("Idempotency-Key: %d", sale), urls[0], urls[1], urls[0], urls[1]));
        ck_assert_str_eq(process_finish(curl).output, text_repeat(textf("%d\n", sale), 4));
    }
}

TEST(other_modes_ignore_an_idempotency_key)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "t", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    const char *const *paths =
        ARGS("/api/id/t", "/api/segment/get/t", "/api/opaque/get/t", "/api/snowflake/get");
    const char *too_long = text_repeat("k", 300);
    for (size_t i = 0; paths[i]; i++) {
        const int64_t first = reply_id(leafd_get_once(node, paths[i], "sale"));
        ck_assert_int_ne(reply_id(leafd_get_once(node, paths[i], "sale")), first);
        ck_assert_int_ne(reply_id(leafd_get_once(node, paths[i], too_long)), first);
    }
}
