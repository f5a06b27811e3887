/* Tags with rules on the Redis port, and the keys that they claim. */
#include "tests/support/leafctl.h"
#include "tests/support/redis.h"

#define PATIENT "--timeout", "30s"

static struct db *with_orders(int kind)
{
    struct db *db = db_new(kind);
    leafctl_ok(db, "tag", "add", "order:", "--keyed");
    return db;
}

static void insert_keyed(struct db *db, const char *tag)
{
    db_run(db, "INSERT INTO leaf_rule (biz_tag, keyed) VALUES (%s, TRUE)", db_quote(tag));
    db_add_tag(db, tag, 1, 1);
}

static void delete_tag(struct db *db, const char *tag)
{
    db_run(db,
           "DELETE FROM leaf_alloc WHERE biz_tag = %s; DELETE FROM leaf_rule WHERE biz_tag = %s",
           db_quote(tag), db_quote(tag));
}

TEST_EACH(a_claimed_key_a_field_and_a_key_over_http_are_one_counter, DB_KINDS)
{
    struct leafd *node = START(with_orders(_i), PATIENT);
    int wire = dial(node);
    assert_answer(wire, "GET order:7\nEXISTS order:7\nTTL order:7\nHGET order: 7\n",
                  "$-1\r\n:0\r\n:-2\r\n$-1\r\n");
    assert_answer(wire, "INCR order:7\nHINCRBY order: 7 4\nINCRBY order:7 5\nINCR order:a:b\n",
                  ":1\r\n:5\r\n:10\r\n:1\r\n");
    ck_assert_int_eq(leafd_id(node, "/api/id/order:?key=7"), 11);
    assert_answer(wire, "LEAF.NEXT id order: KEY 7\nGET order:7\nHGET order: a:b\n",
                  "$2\r\n12\r\n$2\r\n12\r\n$1\r\n1\r\n");
    assert_answer(wire, "EXISTS order:7\nPTTL order:7\n", ":1\r\n:-1\r\n");
    assert_answer(wire,
                  "HINCRBY \"\\xac\\xed\\x00\\x05t\\x00\\x06order:\" "
                  "\"\\xac\\xed\\x00\\x05t\\x00\\x017\" 1\n",
                  ":13\r\n");
    assert_answer(wire, "MULTI\nINCR order:8\nEXPIRE order:8 -1\nINCR order:8\nEXEC\n",
                  "+OK\r\n+QUEUED\r\n+QUEUED\r\n+QUEUED\r\n*3\r\n:1\r\n:1\r\n:2\r\n");
    ck_assert_str_eq(ask(wire, textf("INCR order:%s", text_repeat("订", 128))), ":1\r\n");
}

TEST_EACH(setting_a_new_key_starts_it_once, DB_KINDS)
{
    int wire = dial(START(with_orders(_i), PATIENT));
    assert_answer(wire, "SETNX order:a 41\nSETNX order:a 99\nINCR order:a\nSETNX order:a x\n",
                  ":1\r\n:0\r\n:42\r\n:0\r\n");
    assert_answer(wire, "SET order:b 0 EX 5 NX\nSET order:b 7 NX\nGET order:b\nINCR order:b\n",
                  "+OK\r\n$-1\r\n$1\r\n0\r\n:1\r\n");
    assert_contains(ask(wire, "SETNX order:c -1"), "-BAD_REQUEST a new counter's value");
    ck_assert_str_eq(ask(wire, "EXISTS order:c"), ":0\r\n");
}

TEST(expire_and_its_kin_answer_as_a_real_redis_does)
{
    const int port = wire_reserve_port();
    struct process *redis =
        process_start(NULL, ARGS("redis-server", "--bind", "127.0.0.1", "--port", textf("%d", port),
                                 "--dir", temp_folder(), "--logfile", "/dev/stderr"));
    process_wait_log(redis, "Ready to accept");
    const int real = wire_connect(port), wire = dial(START(with_orders(DB_EMBEDDED), PATIENT));
    ck_assert_str_eq(ask(wire, "INCR order:used"), ":1\r\n");
    const char *const *commands = ARGS("EXPIRE", "pexpire", "EXPIREAT", "PEXPIREAT");
    const char *const *arguments =
        ARGS("60", "0", "-1", "60 NX", "60 xx", "60 GT", "60 LT", "60 XX LT", "60 NX NX",
             "60 NX GT", "60 GT LT", "x SOON", "x", "''", "-", "060", "+1", "-0", "1.5",
             "9223372036854775", "9223372036854776", "-9223372036854776", "9223372036854775807",
             "9223372036854775808", "-9223372036854775808");
    for (const char *const *key = ARGS("order:used", "order:new"); *key; key++) {
        for (const char *const *command = commands; *command; command++) {
            for (const char *const *argument = arguments; *argument; argument++) {
                const char *line = textf("%s %s %s", *command, *key, *argument);
                ask(real, "SET order:used 1");
                ck_assert_str_eq(textf("%s %s", line, ask(wire, line)),
                                 textf("%s %s", line, ask(real, line)));
            }
        }
        ask(real, "SET order:used 1");
        for (const char *const *command =
                 ARGS("TTL", "PTTL", "EXPIRETIME", "PEXPIRETIME", "PERSIST", "EXISTS");
             *command; command++) {
            const char *line = textf("%s %s", *command, *key);
            ck_assert_str_eq(ask(wire, line), ask(real, line));
        }
    }
    ck_assert_str_eq(ask(wire, "INCR order:used"), ":2\r\n");
    process_kill(redis);
}

TEST(leaf_next_id_spells_the_pattern)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "bill", "--keyed", "--restart", "year", "--zone", "UTC",
               "--pattern", "{key}/{YYYY}/{00}");
    leafctl_ok(db, "tag", "add", "box", "--pattern", "B{0}", "--start", "9");
    leafctl_ok(db, "tag", "add", "bare");
    int wire = dial(START(db, PATIENT));
    assert_answer(wire,
                  "LEAF.NEXT id bill KEY é DATE 2026-12-31 COUNT 2\n"
                  "leaf.next ID bill date 2025-01-01 key é\n"
                  "LEAF.NEXT id box\nLEAF.NEXT id box\nLEAF.NEXT id bare\n",
                  "*2\r\n$10\r\né/2026/01\r\n$10\r\né/2026/02\r\n$10\r\né/2025/01\r\n"
                  "$2\r\nB9\r\n$3\r\nB10\r\n$1\r\n1\r\n");
    wire_send(wire, "LEAF.NEXT id box COUNT 20000\nLEAF.NEXT id bare\n");
    assert_reply(wire, "*20000\r\n");
    for (int id = 11; id <= 20010; id++) {
        const char *text = textf("B%d", id);
        assert_reply(wire, textf("$%zu\r\n%s\r\n", strlen(text), text));
    }
    assert_reply(wire, "$1\r\n2\r\n");
}

TEST(a_bad_key_or_way_of_asking_gets_its_code_and_spends_nothing)
{
    struct db *db = with_orders(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "plain-tag", "plain:");
    leafctl_ok(db, "tag", "add", "fast", "--mode", "segment");
    leafctl_ok(db, "tag", "add", "unclaiming", "--keyed");
    const char *const commands_and_errors[][2] = {
        {"INCR order:", "-WRONG_MODE "},
        {"INCR \"order:a\\x00b\"", "control character"},
        {"INCR \"order:\\xff\"", "UTF-8"},
        {textf("INCR order:%s", text_repeat("x", 129)), "128"},
        {textf("INCR order:%s", text_repeat("x", 9000)), "128"},
        {textf("INCR other:%s", text_repeat("x", 129)), "128"},
        {"INCR ORDER:1", "-UNKNOWN_TAG "},
        {"INCR plain:1", "-UNKNOWN_TAG "},
        {"INCR unclaiming1", "-UNKNOWN_TAG "},
        {"LEAF.NEXT sequence order:1", "-UNKNOWN_TAG "},
        {"HINCRBY order: '' 1", "-BAD_REQUEST "},
        {"HINCRBY order: 1 0", "1 to 1000000"},
        {"HINCRBY plain-tag 1 1", "-BAD_REQUEST "},
        {"INCR fast", "-WRONG_MODE "},
        {"EXPIRE plain-tag 60", "-ERR EXPIRE"},
        {"LEAF.NEXT id order: KEY 1 KEY 2", "syntax error"},
        {"LEAF.NEXT id order: KEY 1 DIGITS 9", "syntax error"},
        {"LEAF.NEXT id order: KEY 1 DATE 2027-02-29", "-BAD_REQUEST "},
        {"LEAF.NEXT id order: KEY 1 DATE 2027-02-28", "-BAD_REQUEST "},
        {"LEAF.NEXT sequence order: KEY 1", "syntax error"},
    };
    int wire = dial(START(db, PATIENT));
    for (size_t i = 0; i < LENGTH(commands_and_errors); i++) {
        assert_contains(ask(wire, commands_and_errors[i][0]), commands_and_errors[i][1]);
    }
    assert_answer(wire, "INCR order:1\nSETNX plain-tag 5\nINCR plain-tag\n", ":1\r\n:0\r\n:1\r\n");
}

TEST(a_grant_covers_the_keys_that_its_tag_claims_and_no_other_tag)
{
    struct db *db = with_orders(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "plain:", "plain:1");
    leafctl_ok(db, "tag", "add", "plain:keyed:", "--keyed");
    const char *tokens = temp_file("tokens", "first order: plain:\nsecond order:1 plain:1\n");
    int wire = dial(START(db, "--auth-file", tokens));
    assert_answer(wire, "AUTH first\nINCR order:1\nINCR plain:\n", "+OK\r\n:1\r\n:1\r\n");
    const char *refusal = ask(wire, "INCR other:1");
    assert_contains(refusal, "-NOPERM ");
    for (const char *const *key = ARGS("plain:1", "plain:none", "plain:keyed:1"); *key; key++) {
        ck_assert_str_eq(ask(wire, textf("INCR %s", *key)), refusal);
    }
    assert_answer(wire, "AUTH second\nINCR plain:1\n", "+OK\r\n:1\r\n");
    ck_assert_str_eq(ask(wire, "INCR order:1"), refusal);
}

static void assert_names_both(const char *error, const char *one, const char *other)
{
    assert_contains(error, textf("\"%s\"", one));
    assert_contains(error, textf("\"%s\"", other));
}

TEST_EACH(a_key_that_two_tags_could_claim_is_refused_even_once_one_is_gone, DB_KINDS)
{
    struct db *db = with_orders(_i);
    leafctl_ok(db, "tag", "add", "old%_!1");
    struct leafd *node = START(db, PATIENT);
    int wire = dial(node);
    assert_answer(wire, "INCR order:eu:1\nINCR order:5\nINCR old%_!1\n", ":1\r\n:1\r\n:1\r\n");

    /* Tags that are new to the node never serve on what it read before. */
    db_add_tag(db, "order:5", 1, 1);
    insert_keyed(db, "order:eu:");
    insert_keyed(db, "old%_!");
    db_add_tag(db, "old%_!2", 1, 1);
    assert_names_both(ask(wire, "INCR old%_!2"), "old%_!", "old%_!2");
    assert_names_both(ask(wire, "INCR order:5"), "order:", "order:5");
    assert_names_both(ask(wire, "GET order:eu:1"), "order:", "order:eu:");
    assert_answer(wire, "INCR order:6\nINCR old%_!3\nHINCRBY order: 5 1\n", ":1\r\n:1\r\n:2\r\n");

    delete_tag(db, "order:");
    delete_tag(db, "old%_!1");
    leafd_stop(node);
    wire = dial(leafd_start_again(node));
    assert_names_both(ask(wire, "INCR order:5"), "order:", "order:5");
    assert_names_both(ask(wire, "INCR order:eu:1"), "order:", "order:eu:");
    assert_names_both(ask(wire, "INCR old%_!1"), "old%_!", "old%_!1");
    assert_contains(ask(wire, "INCR order:6"), "-UNKNOWN_TAG there is no tag \"order:\"");
}

TEST(a_tag_loaded_over_http_does_not_serve_a_key_that_was_claimed_meanwhile)
{
    struct db *db = with_orders(DB_EMBEDDED);
    struct leafd *node = START(db, PATIENT);
    int wire = dial(node);
    ck_assert_str_eq(ask(wire, "INCR order:1"), ":1\r\n");
    insert_keyed(db, "new:");
    db_add_tag(db, "new:1", 1, 1);
    leafd_id(node, "/api/sequence/get/new:1");
    assert_names_both(ask(wire, "INCR new:1"), "new:", "new:1");

    /* And a rival that nobody asks for is noticed too. */
    db_add_tag(db, "order:1", 1, 1);
    WAIT_WITHIN(1000, ask(wire, "INCR order:1")[0] == '-');
}

TEST(a_new_keyed_tag_serves_its_keys_at_once)
{
    struct db *db = with_orders(DB_EMBEDDED);
    int wire = dial(START(db, PATIENT));
    ck_assert_str_eq(ask(wire, "INCR order:1"), ":1\r\n");
    leafctl_ok(db, "tag", "add", "bill/", "--keyed");
    ck_assert_str_eq(ask(wire, "INCR bill/1"), ":1\r\n");
}

TEST(no_spelling_overtakes_a_key_that_waits_for_the_claims)
{
    struct db *db = db_behind_proxy(with_orders(DB_MYSQL));
    db_add_tag(db, "a-b", 1, 1);
    int wire = dial(START(db, PATIENT));
    assert_answer(wire, "HINCRBY order: 1 1\nLEAF.NEXT sequence a-b\n", ":1\r\n$1\r\n1\r\n");
    proxy_delay(db->proxy, 10);
    assert_answer(
        wire, "INCR order:1\nHINCRBY order: 1 1\nHGET order: 1\nINCR a-b\nLEAF.NEXT sequence a-b\n",
        ":2\r\n:3\r\n$1\r\n3\r\n:2\r\n$1\r\n3\r\n");
}

TEST(thousands_of_keys_share_commits_and_look_ups_and_an_idle_node_reads_no_claims)
{
    enum {
        KEYS = 700,
        COMMANDS = 2500
    };
    struct db *db = db_behind_proxy(with_orders(DB_MYSQL));
    struct leafd *node = START(db, PATIENT);
    int wire = dial(node);
    ck_assert_str_eq(ask(wire, "INCR order:first"), ":1\r\n");
    const int64_t lookups = leafd_metric(node, "leaf_store_lookups_total");
    const size_t commits = proxy_statements(db->proxy, "COMMIT");
    int64_t counts[KEYS] = {0}, expected[COMMANDS];
    for (size_t i = 0; i < COMMANDS; i++) {
        const size_t key = test_random(KEYS);
        expected[i] = ++counts[key];
        wire_send(wire, test_random(2) ? textf("INCR order:%zu\n", key)
                                       : textf("HINCRBY order: %zu 1\n", key));
    }
    for (size_t i = 0; i < COMMANDS; i++) {
        ck_assert_int_eq(read_id(wire), expected[i]);
    }
    ck_assert_uint_lt(proxy_statements(db->proxy, "COMMIT") - commits, COMMANDS / 2);
    ck_assert_int_lt(leafd_metric(node, "leaf_store_lookups_total") - lookups, KEYS / 10);
    ck_assert_int_eq(leafd_metric(node, "leaf_tag_counters"), 1);

    const size_t reads = proxy_statements(db->proxy, "WHERE keyed");
    sleep_ms(1500);
    ck_assert_uint_le(proxy_statements(db->proxy, "WHERE keyed") - reads, 1);
}

TEST(keys_that_fail_in_an_outage_count_under_their_tag)
{
    struct db *db = db_behind_proxy(with_orders(DB_MYSQL));
    struct leafd *node = START(db, "--timeout", "600ms");
    int wire = dial(node);
    WAIT_UNTIL(ask(wire, "INCR order:1")[0] == ':');
    const int64_t before = leafd_metric(node, "leaf_tag_refused_total{tag=\"order:\"}");
    proxy_set(db->proxy, PROXY_DOWN);
    for (int key = 0; key < 3; key++) {
        assert_contains(ask(wire, textf("INCR order:private%d", key)), "-UNAVAILABLE ");
    }
    ck_assert_int_eq(leafd_metric(node, "leaf_tag_refused_total{tag=\"order:\"}"), before + 3);
    assert_lacks(leafd_get(node, "/api/status").body, "private");
    proxy_set(db->proxy, PROXY_OPEN);
    WAIT_UNTIL(ask(wire, "INCR order:2")[0] == ':');
}
