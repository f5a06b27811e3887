/* leafctl on tags with rules, with nodes to show that what it says is so. */
#include "tests/support/dump.h"
#include "tests/support/leafctl.h"

#define INVOICE "--pattern", "{key}/{YYYY}/{0000}", "--keyed", "--restart=year", "--zone=UTC"
#define ODD_KEY "a'; \"b\" 订单"

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_text(object, key);
    return text != NULL ? text : "(null)";
}

static const char *id_of(const struct leafd *node, const char *rest)
{
    struct reply reply;
    WAIT_UNTIL((reply = leafd_get(node, "/api/id/%s", rest)).status != 503);
    ck_assert_msg(reply.status == 200, "%d: %s", reply.status, reply.body);
    return reply.body;
}

static int64_t rows_in(struct db *db, const char *table)
{
    return db_number(db, "SELECT COUNT(*) FROM %s", table);
}

static struct db *with_tables(int kind)
{
    struct db *db = db_new(kind);
    db_create_tables(db);
    return db;
}

TEST_EACH(show_takes_nothing_and_tells_what_a_node_then_gives, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "invoice", INVOICE, "--start=7", "--max=9999");
    json_t *shown =
        leafctl_json(db, "tag", "show", "invoice", "--key", ODD_KEY, "--date=2026-03-04");
    ck_assert_str_eq(text_at(shown, "example"), ODD_KEY "/2026/0007");
    ck_assert_str_eq(text_at(shown, "max"), "9999");
    ck_assert_int_eq(rows_in(db, "leaf_counter") + rows_in(db, "leaf_fixed"), 0);

    struct leafd *node = leafd_start(.db = db);
    const char *asked = textf("invoice?date=2026-12-31&key=%s", url_escape(ODD_KEY));
    ck_assert_str_eq(id_of(node, asked), ODD_KEY "/2026/0007");
    ck_assert_str_eq(id_of(node, "invoice?date=2025-01-01&key=b"), "b/2025/0007");
    assert_contains(leafctl_ok(db, "tag", "show", "invoice", "--date=2025-06-01"),
                    "PERIOD      KEY  NEXT  LEFT\n2025-01-01  b    8     9992\n");
    assert_lacks(leafctl_ok(db, "tag", "show", "invoice", "--date=2025-06-01"), "订单");
    assert_contains(leafctl_ok(db, "tag", "list"), "max=9999 pattern={key}/{YYYY}/{0000} zone=UTC");

    leafctl_ok(db, "tag", "add", "coupon", "--mode=opaque", "--digits=8");
    id_of(node, "coupon");
    assert_contains(leafctl_ok(db, "tag", "show", "coupon"), "example: 12345678\n");
    assert_failed(leafctl(db, "tag", "show", "coupon", "--key=a"), 2, "not keyed");
    assert_failed(leafctl(db, "tag", "show", "Coupon"), 1, "there is no tag");
    assert_failed(leafctl(db, "tag", "show", "invoice", "--date=2026-02-30"), 2, "2026-02-30");
}

static const struct {
    const char *args[4], *cause;
} bad_rules[] = {
    {{"--pattern={key}{0}", "--keyed"}, "two IDs alike"},
    {{"--pattern={YYYY}{0}"}, "needs a zone"},
    {{"--pattern={YYYY}-{0}", "--zone=Mars/Olympus"}, "Mars/Olympus"},
    {{"--pattern="}, "--pattern needs a value"},
    {{"--keyed", "--mode=segment"}, "sequence mode"},
    {{"--max=0"}, "bad --max"},
    {{"--max=5", "--start=6"}, "past its max"},
    {{"--mode=opaque", "--digits=8", "--start=10000001"}, "more digits"},
};

TEST(a_bad_rule_adds_nothing)
{
    struct db *db = with_tables(DB_EMBEDDED);
    for (size_t i = 0; i < LENGTH(bad_rules); i++) {
        const char *const *args = args_join(ARGS("tag", "add", "t"), bad_rules[i].args);
        assert_failed(process_finish(leafctl_spawn(db, args)), 2, bad_rules[i].cause);
    }
    ck_assert_int_eq(rows_in(db, "leaf_alloc") + rows_in(db, "leaf_rule"), 0);
}

TEST_EACH(a_name_keeps_its_past_and_a_refusal_adds_none_of_the_others, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "t", "--pattern=A{0}", "--mode=sequence");
    assert_failed(leafctl(db, "tag", "add", "u", "t", "--max=9"), 1, "already exists");
    assert_lacks(
        leafctl(db, "tag", "add", "t", "--pattern=A{0}", "--mode=Sequence", "--if-missing").log,
        "other options");
    assert_failed(leafctl(db, "tag", "add", "t", "--max=9", "--if-missing"), 0, "other options");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_str_eq(id_of(node, "t"), "A1");

    db_run(db, "DELETE FROM leaf_alloc");
    assert_failed(
        leafctl(db, "tag", "add", "u", "t", "--pattern=A{0}", "--mode=sequence", "--max=9"), 1,
        "leaf_rule has the rule --mode 'sequence' --pattern 'A{0}'");
    db_run(db, "DELETE FROM leaf_rule");
    assert_failed(leafctl(db, "tag", "add", "u", "t"), 1, "has issued IDs under");
    assert_failed(leafctl(db, "tag", "add", "t", "--pattern=A{0}"), 1, "mode \"sequence\"");
    ck_assert_int_eq(rows_in(db, "leaf_alloc") + rows_in(db, "leaf_rule"), 0);
    leafctl_ok(db, "tag", "add", "t", "--pattern=A{0}", "--mode=sequence");
    ck_assert_str_eq(id_of(leafd_start(.db = db), "t"), "A2");

    leafctl_ok(db, "tag", "add", "order:", "--keyed");
    assert_failed(leafctl(db, "tag", "add", "order:eu"), 1, "one Redis key");
}

TEST_EACH(a_running_node_follows_a_new_max_and_mode, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "t", "--step=100");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/t"), 1);
    assert_failed(leafctl(db, "tag", "set", "t", "--max=5", "--step=7"), 1, "up to 100");
    ck_assert_int_eq(rows_in(db, "leaf_rule"), 0);
    ck_assert_int_eq(db_number(db, "SELECT step FROM leaf_alloc"), 100);

    leafctl_ok(db, "tag", "set", "t", "--max=101", "--step=7", "--description", ODD_KEY);
    json_t *shown = leafctl_json(db, "tag", "show", "t");
    ck_assert_str_eq(text_at(shown, "description"), ODD_KEY);
    ck_assert_int_eq(json_integer_value(json_object_get(shown, "step")), 7);
    leafctl_ok(db, "tag", "set", "t", "--mode=sequence");
    /* Plain IDs would drain the buffer, whose refill would take the last one. */
    WAIT_WITHIN(5000, strstr(leafd_get(node, "/api/opaque/get/t").body, "only sequence") != NULL);
    assert_refused(leafd_get(node, "/api/id/t?count=2"), 409, "exhausted");
    assert_refused(leafd_get(node, "/api/segment/get/t"), 409, "wrong_mode");
    ck_assert_str_eq(id_of(node, "t"), "101");
    assert_contains(leafctl_ok(db, "check"), "0 IDs left to reserve below its max of 101");

    assert_failed(leafctl(db, "tag", "set", "t", "--mode=segment"), 2, "sequence");
    assert_failed(leafctl(db, "tag", "set", "t"), 2, "give --step");
    assert_failed(leafctl(db, "tag", "set", "u", "--step=1"), 1, "there is no tag");
    leafctl_ok(db, "tag", "set", "t", "--max=none");
    struct reply reply;
    WAIT_WITHIN(5000, (reply = leafd_get(node, "/api/id/t")).status == 200);
    ck_assert_str_eq(reply.body, "102");
    leafctl_ok(db, "tag", "set", "t", "--max=5", "--yes");
}

TEST_EACH(a_counter_passes_its_max_only_when_that_is_confirmed, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "t", "--max=100");
    assert_failed(leafctl(db, "tag", "advance", "t", "101"), 1, "past the max");
    assert_failed(leafctl(db, "tag", "skip", "t", "100"), 1, "past its max");
    assert_contains(leafctl_ok(db, "tag", "advance", "t", "100"), "starts at 100");
    leafctl_ok(db, "tag", "advance", "t", "101", "--yes");
    assert_lacks(leafctl_ok(db, "tag", "show", "t"), "example");
}

TEST_EACH(keyed_counters_advance_singly_skip_together_and_never_reset, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "t", INVOICE);
    assert_failed(leafctl(db, "tag", "advance", "t", "50"), 2, "key is missing");
    leafctl_ok(db, "tag", "advance", "t", "50", "--key=a", "--date=2020-05-05");
    assert_contains(leafctl_ok(db, "tag", "advance", "t", "9", "--key=a", "--date=2020-01-01"),
                    "starts at 50");
    leafctl_ok(db, "tag", "accept", "t");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_str_eq(id_of(node, "t?key=a&date=2020-12-31"), "a/2020/0050");
    ck_assert_str_eq(id_of(node, "t?key=a&date=2021-01-01"), "a/2021/0001");
    assert_failed(leafctl(db, "tag", "set", "t", "--max=49"), 1, "up to 50");

    assert_contains(leafctl_ok(db, "tag", "skip", "t", "100"), "every counter");
    assert_contains(leafctl_ok(db, "tag", "show", "t", "--key=new", "--date=2020-01-01"),
                    "example: new/2020/0101\n");
    ck_assert_str_eq(id_of(node, "t?key=a&date=2020-12-31"), "a/2020/0151");
    ck_assert_str_eq(id_of(node, "t?key=new&date=2020-12-31"), "new/2020/0101");
    ck_assert_str_eq(id_of(node, "t?key=a&date=2999-12-31"), "a/2999/0001");
    assert_failed(leafctl(db, "tag", "reset", "t", "1", "--allow-duplicates"), 1, "never go back");
}

TEST_EACH(a_skip_ends_the_doubt_about_one_keyed_tag_after_a_restore, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "t", "u", "--keyed");
    struct leafd *node = leafd_start(.db = db);
    id_of(node, "t?key=a");
    const char *dump = dump_take(db);
    id_of(node, "t?key=a&count=9");
    id_of(node, "t?key=b&count=10");
    leafd_kill(node);
    dump_restore(db, dump);
    dump_age(db, 3600000);
    leafctl_ok(db, "store", "adopt", "--drop-floors");
    leafctl_ok(db, "tag", "skip", "t", "1000");
    node = leafd_start(.db = db);
    ck_assert_str_eq(id_of(node, "t?key=a"), "1002");
    ck_assert_str_eq(id_of(node, "t?key=b"), "1001");
    assert_contains(leafd_get(node, "/api/id/u?key=a").body, "resume");
}

TEST_EACH(check_names_each_rule_that_is_bad_edited_or_astray, DB_KINDS)
{
    struct db *db = with_tables(_i);
    leafctl_ok(db, "tag", "add", "bad", "edited", "zero", "--pattern=A{0}");
    leafctl_ok(db, "tag", "add", "full", "--keyed", "--max=100");
    leafctl_ok(db, "tag", "advance", "full", "91", "--key=k");
    id_of(leafd_start(.db = db), "edited");
    db_run(db, "UPDATE leaf_rule SET pattern = '{nope}' WHERE biz_tag = 'bad';"
               "UPDATE leaf_rule SET pattern = 'A1{0}' WHERE biz_tag = 'edited';"
               "UPDATE leaf_rule SET max = 0 WHERE biz_tag = 'zero';"
               "INSERT INTO leaf_rule (biz_tag, max) VALUES ('Astray', 5)");
    const struct outcome found = leafctl(db, "check");
    assert_failed(found, 1, "checks failed");
    assert_contains(found.output, "\"bad\" is stopped");
    assert_contains(found.output, "\"edited\" is stopped: the tag has issued IDs under");
    assert_contains(found.output, "\"zero\" is stopped: the max");
    assert_contains(found.output, "\"full\" has 10 IDs left");
    assert_contains(found.output, "\"Astray\", which is no tag");
    ck_assert_uint_eq(text_count(leafctl_ok(db, "tag", "list"), "STOPPED"), 3);
    assert_contains(text_at(leafctl_json(db, "tag", "show", "bad", "--key=k"), "problem"),
                    "{nope}");
    assert_failed(leafctl(db, "tag", "skip", "bad", "5"), 1, "stopped");
    leafctl_ok(db, "tag", "set", "zero", "--max=none");
    assert_lacks(leafctl_ok(db, "tag", "show", "zero"), "problem");
}

/* ---- move ---- */

static const char *sale(const struct leafd *node, const char *rest, int number)
{
    return leafd_get_once(node, textf("/api/id/%s", rest), textf("sale-%d", number)).body;
}

TEST_EACH(a_move_carries_rules_fixed_parts_counters_and_receipts, DB_SERVERS)
{
    struct db *source = with_tables(DB_EMBEDDED), *target = db_new(_i);
    leafctl_ok(source, "tag", "add", "t", "gone", "--keyed", "--pattern={key}-{0}", "--max=500");
    leafctl_ok(source, "tag", "add", "plain");
    struct leafd *node = leafd_start(.db = source);
    ck_assert_str_eq(sale(node, "t?key=a", 1), "a-1");
    ck_assert_str_eq(id_of(node, "gone?key=a"), "a-1");
    leafd_stop(node);
    leafctl_ok(source, "tag", "skip", "t", "10");
    db_run(source,
           "DELETE FROM leaf_alloc WHERE biz_tag = 'gone';"
           "DELETE FROM leaf_rule WHERE biz_tag = 'gone';"
           "CREATE TEMP TABLE n AS WITH RECURSIVE c(i) AS "
           "(SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 700) SELECT i FROM c;"
           "INSERT INTO leaf_counter SELECT 't', 0, 'k' || i, 77, 0 FROM n;"
           "INSERT INTO leaf_receipt SELECT 'plain', 'r' || i, 1, 0, i, %" PRId64 " FROM n",
           unix_ms());
    for (int run = 0; run < 2; run++) {
        leafctl_ok(source, "move", target->url);
        ck_assert_int_eq(rows_in(target, "leaf_counter"), 702);
        ck_assert_int_eq(rows_in(target, "leaf_receipt"), 701);
    }
    node = leafd_start(.db = target);
    ck_assert_str_eq(id_of(node, "t?key=a"), "a-12");
    ck_assert_str_eq(sale(node, "t?key=a", 1), "a-1");
    ck_assert_str_eq(id_of(node, "t?key=k700"), "k700-77");
    ck_assert_str_eq(id_of(node, "t?key=new"), "new-11");
    assert_contains(leafctl_ok(target, "tag", "show", "t"), "max: 500");
    assert_failed(leafctl(target, "tag", "add", "gone"), 1, "has issued IDs under");
    leafctl_ok(target, "tag", "add", "gone", "--keyed", "--pattern={key}-{0}");
    ck_assert_str_eq(id_of(node, "gone?key=a"), "a-2");
}

static const struct {
    const char *sql, *cause;
} conflicts[] = {
    {"INSERT INTO leaf_rule (biz_tag, pattern) VALUES ('t', 'B{0}')", "'B{0}' in the target"},
    {"INSERT INTO leaf_rule (biz_tag, max) VALUES ('plain', 5)", "no rule in the source"},
    {"INSERT INTO leaf_fixed (biz_tag, shape) VALUES ('t', 'pattern=B{0}')", "under another rule"},
    {"INSERT INTO leaf_fixed (biz_tag, mode) VALUES ('plain', 'segment')", "under another rule"},
};

TEST_EACH(a_conflict_with_the_targets_rule_is_refused_before_the_seal, DB_SERVERS)
{
    struct db *source = with_tables(DB_EMBEDDED), *target = with_tables(_i);
    leafctl_ok(source, "tag", "add", "t", "--pattern=A{0}");
    leafctl_ok(source, "tag", "add", "plain");
    for (size_t i = 0; i < LENGTH(conflicts); i++) {
        db_run(target, "DELETE FROM leaf_rule; DELETE FROM leaf_fixed; %s", conflicts[i].sql);
        assert_failed(leafctl(source, "move", target->url), 1, conflicts[i].cause);
        ck_assert_int_eq(rows_in(source, "leaf_meta WHERE name = 'sealed'"), 0);
        ck_assert_int_eq(rows_in(target, "leaf_alloc"), 0);
    }
}
