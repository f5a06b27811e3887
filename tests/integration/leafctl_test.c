/* leafctl's command line, and its commands on tags, workers and IDs. */
#include "leaf.h"
#include "server/ctl/commands.h"
#include "tests/support/history.h"
#include "tests/support/leafctl.h"

#include <unistd.h>

#define SEGMENT "/api/segment/get/t"

static int64_t mark_of(struct db *db, int digits)
{
    return db_number(db, "SELECT high_water FROM leaf_mark WHERE digits = %d", digits);
}

static int64_t tag_count(struct db *db)
{
    return db_number(db, "SELECT count(*) FROM leaf_alloc");
}

TEST(help_and_version_need_no_store)
{
    const char *help = leafctl_ok(NULL, "--help");
    assert_contains(help, "tag advance NAME N");
    assert_contains(help, "--db-url URL");
    const char *own = leafctl_ok(NULL, "tag", "add", "-h");
    assert_contains(own, "--if-missing");
    assert_lacks(own, "--json");
    ck_assert_str_eq(leafctl_ok(NULL, "--version"), "leafctl " LEAF_VERSION "\n");
}

static void assert_explains(const char *help, const char *name, const char *operands,
                            const char *meaning)
{
    const char *term = textf("%s %s", name, operands != NULL ? operands : "");
    ck_assert_str_ne(meaning, "");
    assert_contains(help, textf("\n  %-22s %s\n", term, meaning));
}

/* The manual points to it. */
TEST(help_explains_each_command_and_option)
{
    const char *help = leafctl_ok(NULL, "--help");
    for (const struct ctl_command *command = ctl_commands; command->name != NULL; command++) {
        assert_explains(help, command->name, command->operands, command->help);
    }
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        assert_explains(help, ctl_options[i].flag, ctl_options[i].argument, ctl_options[i].help);
    }
}

TEST(help_is_given_despite_a_bad_setting)
{
    struct outcome outcome = process_finish(
        process_start(ARGS("LEAF_TIMEOUT=soon"), ARGS(build_path("leafctl"), "--help")));
    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.output, "--timeout");
}

static const struct {
    const char *args[6];
    const char *cause;
} misuses[] = {
    {{NULL}, "expected one of the commands"},
    {{"tag"}, "tag add NAME..."},
    {{"mysql://leaf:SECRET@127.0.0.1/ids"}, "expected one of the commands"},
    {{"tag", "add"}, "tag add takes NAME..."},
    {{"tag", "list", "SECRET"}, "takes nothing more"},
    {{"tag", "list", "--step", "5"}, "does not take --step"},
    {{"tag", "list", "--json=yes"}, "takes no value"},
    {{"tag", "add", "t", "--step"}, "--step needs a value"},
    {{"tag", "add", "t", "--step", "2147483648"}, "from 1 to 2147483647"},
    {{"tag", "add", "t", "--start=0"}, "bad --start \"0\""},
    {{"tag", "advance", "t", "-5"}, "bad N \"-5\""},
    {{"tag", "skip", "t", "1e6"}, "bad N \"1e6\""},
    {{"tag", "reset", "t", "1"}, "--allow-duplicates"},
    {{"tag", "list", "--db-pasword=SECRET"}, "did you mean \"--db-password\""},
    {{"tag", "list", "--timeout", "3"}, "bad --timeout"},
    {{"decode", "snowflake", "9223372036854775808"}, "bad ID"},
    {{"move", "embedded"}, "must be a mysql:// or postgres:// URL"},
    {{"move", "mysql://leaf:SECRET@127.0.0.1"}, "one database"},
};

TEST_EACH(a_wrong_command_line_is_refused_before_any_store_is_made, LENGTH(misuses))
{
    const char *folder = temp_path("data");
    struct outcome outcome =
        process_run(args_join(ARGS(build_path("leafctl"), "--data-dir", folder), misuses[_i].args));
    assert_failed(outcome, 2, misuses[_i].cause);
    assert_lacks(outcome.log, "SECRET");
    ck_assert_int_ne(access(folder, F_OK), 0);
}

TEST_EACH(added_tags_are_listed_with_what_they_were_given, DB_KINDS)
{
    struct db *db = db_new(_i);
    ck_assert_str_eq(leafctl_ok(db, "tag", "list", "--json"), "[]\n");
    leafctl_ok(db, "tag", "add", "plain");
    leafctl_ok(db, "--start", "9007199254740993", "tag", "add", "--step=7", "--description",
               "it's \"?1\"; --", "--", "--x");
    struct outcome listed = leafctl(db, "tag", "list", "--json");
    ck_assert_str_eq(listed.output, "[{\"tag\":\"--x\",\"max_id\":\"9007199254740993\",\"step\":7,"
                                    "\"high_water\":\"0\",\"description\":\"it's \\\"?1\\\"; --\"},"
                                    "{\"tag\":\"plain\",\"max_id\":\"1\",\"step\":1000,"
                                    "\"high_water\":\"0\",\"description\":null}]\n");
    assert_contains(listed.log, db->kind == DB_EMBEDDED ? db->data_dir : db->name);
}

TEST_EACH(a_table_is_aligned_and_users_text_cannot_break_it, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "订单号", "--description", "two\nlines\033[2J");
    leafctl_ok(db, "tag", "add", "a", "--start", "12345678");
    ck_assert_str_eq(leafctl_ok(db, "tag", "list"),
                     "TAG     MAX_ID    STEP  HIGH_WATER  DESCRIPTION\n"
                     "a       12345678  1000  0\n"
                     "订单号  1         1000  0           two\\x0alines\\x1b[2J\n");
}

TEST_EACH(many_tags_are_added_all_together_or_not_at_all, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "t299", "--start", "50");
    const char *args[304] = {"tag", "add"};
    for (int i = 0; i < 300; i++) {
        args[i + 2] = textf("t%d", i);
    }
    assert_failed(process_finish(leafctl_spawn(db, args)), 1, "\"t299\" already exists");
    assert_failed(leafctl(db, "tag", "add", "good", "bad\n"), 2, "control character");
    assert_failed(leafctl(db, "tag", "add", "t", "--description", text_repeat("字", 257)), 2,
                  "at most 256 characters");
    ck_assert_int_eq(tag_count(db), 1);

    args[302] = "--if-missing";
    assert_contains(process_finish(leafctl_spawn(db, args)).output, "added: 299; already there: 1");
    ck_assert_int_eq(tag_count(db), 300);
    ck_assert_int_eq(db_max_id(db, "t299"), 50);
}

TEST_EACH(processes_that_add_one_tag_together_all_succeed, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct process *adders[6];
    for (size_t i = 0; i < LENGTH(adders); i++) {
        adders[i] = leafctl_spawn(db, ARGS("tag", "add", "t", "--if-missing"));
    }
    size_t added = 0;
    for (size_t i = 0; i < LENGTH(adders); i++) {
        added += text_count(assert_succeeded(process_finish(adders[i])), "added");
    }
    ck_assert_uint_eq(added, 1);
}

TEST(a_name_that_the_column_confuses_or_cannot_hold_is_refused)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "orders", 1, 10);
    db_run(db, "ALTER TABLE leaf_alloc CONVERT TO CHARACTER SET latin1");
    assert_failed(leafctl(db, "tag", "add", "Orders", "--if-missing"), 1, "collation");
    assert_failed(leafctl(db, "tag", "add", "b", "B"), 1, "\"B\" for the same as the tag \"b\"");
    assert_failed(leafctl(db, "tag", "add", "订单"), 1, "cannot hold");
    assert_failed(leafctl(db, "tag", "add", "c", "--description", "订单"), 1, "cannot hold");
    assert_failed(leafctl(db, "tag", "advance", "Orders", "5"), 1, "no tag \"Orders\"");
    ck_assert_int_eq(tag_count(db), 1);
    leafctl_ok(db, "tag", "add", "café");
    assert_contains(leafctl_ok(db, "tag", "advance", "café", "9"), "starts at 9");
    assert_contains(leafctl_ok(db, "tag", "list"), "café    9       1000  9\n");
}

TEST_EACH(an_unreachable_database_has_its_own_exit_code, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    proxy_set(db->proxy, PROXY_DOWN);
    assert_failed(leafctl(db, "tag", "list"), 3, "SQL at 127.0.0.1");
    proxy_set(db->proxy, PROXY_OPEN);
    struct outcome refused = leafctl(db, "tag", "list", "--db-password", "SECRET");
    assert_failed(refused, 1, _i == DB_MYSQL ? "Access denied" : "authentication failed");
    assert_lacks(refused.log, "SECRET");
}

TEST_EACH(advance_makes_a_running_node_drop_its_buffer_and_never_lowers, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "t", 1, 1000000);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEGMENT), 1);
    assert_contains(leafctl_ok(db, "tag", "advance", "t", "5000000"), "starts at 5000000");
    WAIT_UNTIL(leafd_id(node, SEGMENT) >= 5000000);

    leafctl_ok(db, "tag", "advance", "t", "7");
    ck_assert_int_gt(db_max_id(db, "t"), 5000000);
    ck_assert_int_eq(db_number(db, "SELECT drop_under FROM leaf_mark"), 5000000);
}

TEST_EACH(skip_after_a_restore_repeats_no_id_of_any_counter, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "t", 1, 100);
    struct leafd *node = leafd_start(.db = db);
    struct history *history = history_new();
    history_take(history, node, "/api/opaque/get/t?digits=12");
    db_back_up(db);
    /* The backup knows of neither the plain counter nor this width. */
    const char *paths[] = {SEGMENT "?count=500", "/api/opaque/get/t?count=500",
                           "/api/opaque/get/t?count=500&digits=12"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        history_take(history, node, paths[i]);
    }
    leafd_stop(node);
    db_restore(db);
    unlink(textf("%s/memory.db", node->options.data_dir));

    leafctl_ok(db, "tag", "skip", "t", "100000");
    node = leafd_start_again(node);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        history_take(history, node, paths[i]);
    }
    assert_unique(history);
}

TEST_EACH(skip_starts_from_the_mark_and_never_overflows, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "t", 1, 10);
    leafctl_ok(db, "tag", "advance", "t", "500");
    db_run(db, "UPDATE leaf_alloc SET max_id = 3");
    leafctl_ok(db, "tag", "skip", "t", "1000000000");
    ck_assert_int_eq(db_max_id(db, "t"), 1000000500);
    ck_assert_int_eq(mark_of(db, 8), 90000001);
    ck_assert_int_eq(mark_of(db, 15), 1000000001);

    assert_failed(leafctl(db, "tag", "skip", "t", "9223372036854775807"), 1, "nothing was skipped");
    ck_assert_int_eq(mark_of(db, 0), 1000000500);
    ck_assert_int_eq(mark_of(db, 15), 1000000001);
}

TEST_EACH(reset_takes_a_running_node_down_and_leaves_opaque_counters, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "t", 1, 100000);
    leafctl_ok(db, "tag", "skip", "t", "40");
    leafctl_ok(db, "tag", "advance", "t", "9000000000");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEGMENT), 9000000000);

    leafctl_ok(db, "tag", "reset", "t", "500", "--allow-duplicates");
    WAIT_UNTIL(leafd_id(node, SEGMENT) < 9000000000);
    ck_assert_int_eq(mark_of(db, 15), 41);
    leafd_stop(node);
    ck_assert_int_lt(leafd_id(leafd_start_again(node), SEGMENT), 9000000000);
}

TEST_EACH(a_worker_is_listed_as_held_until_its_node_stops, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--snowflake-lease-from=1023"));
    leafd_id(node, "/api/snowflake/get");
    json_t *worker = json_array_get(leafctl_json(db, "worker", "list"), 0);
    ck_assert_int_eq(json_integer_value(json_object_get(worker, "worker")), 1023);
    ck_assert(json_is_true(json_object_get(worker, "held")));
    assert_contains(json_text(worker, "holder"), textf("pid %d", node->process->pid));
    leafd_stop(node);
    WAIT_UNTIL(strstr(leafctl_ok(db, "worker", "list"), "1023    false") != NULL);
}

TEST(a_snowflake_is_decoded_by_the_layout_with_no_store)
{
    const char *folder = temp_path("data");
    int64_t id = INT64_C(1000) << 22 | 3 << 17 | 4 << 12 | 5;
    ck_assert_str_eq(leafctl_ok(NULL, "decode", "snowflake", textf("%" PRId64, id), "--data-dir",
                                folder, "--snowflake-bits", "41,5,5,12"),
                     "{\"id\":\"4194713605\",\"time\":\"2010-11-04T01:42:55.657Z\","
                     "\"unix_ms\":1288834975657,\"datacenter\":3,\"worker\":4,\"sequence\":5}\n");
    ck_assert_int_ne(access(folder, F_OK), 0);
}

TEST_EACH(an_opaque_id_is_decoded_to_its_position, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "t", 1, 10);
    db_add_tag(db, "other", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/opaque/get/t");
    const char *id = textf("%" PRId64, leafd_id(node, "/api/opaque/get/t"));
    ck_assert_str_eq(leafctl_ok(db, "decode", "opaque", "t", id),
                     textf("{\"id\":\"%s\",\"tag\":\"t\",\"digits\":15,\"position\":\"2\","
                           "\"reserved\":true}\n",
                           id));
    assert_contains(leafctl_ok(db, "decode", "opaque", "other", id), "\"reserved\":false");
    assert_failed(leafctl(db, "decode", "opaque", "none", id), 1, "no tag \"none\"");
    assert_failed(leafctl(db, "decode", "opaque", "t", "1234567"), 2, "8 to 18 digits");
}
