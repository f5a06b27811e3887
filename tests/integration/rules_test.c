/* Tags with rules, as SQL adds them, through HTTP and libleaf. */
#include "tests/support/leafctl.h"
#include "tests/support/library.h"

#include <glib.h>

static void add(struct db *db, const char *tag, const char *columns, const char *values)
{
    db_create_tables(db);
    db_run(db, "INSERT INTO leaf_rule (biz_tag, %s) VALUES ('%s', %s)", columns, tag, values);
    db_add_tag(db, tag, 1, 1000);
}

#define assert_gives(node, path, ids) ck_assert_str_eq(leafd_get(node, "%s", path).body, ids)

TEST_EACH(patterns_are_spelled_alone_in_lines_and_in_json, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "plain", 1, 1000);
    add(db, "so", "pattern, zone", "'{{SO}}{YYYY}{MM}{DD}-{000}', 'UTC'");
    add(db, "card", "pattern, mode", "'799273987{0}{luhn}', 'sequence'");
    add(db, "coupon", "pattern, mode, digits", "'{base32}', 'opaque', 12");
    struct leafd *node = leafd_start(.db = db);
    assert_gives(node, "/api/id/plain", "1");
    assert_gives(node, "/api/id/so?date=2028-02-29", "{SO}20280229-001");
    assert_gives(node, "/api/id/so?date=2028-03-01&count=2",
                 "{SO}20280301-002\n{SO}20280301-003\n");
    assert_gives(node, "/api/id/so?date=2028-03-01&format=json",
                 "{\"ids\":[\"{SO}20280301-004\"]}");
    assert_gives(node, "/api/id/card", "79927398713");
    const char *code = leafd_get(node, "/api/id/coupon").body;
    ck_assert_uint_eq(strlen(code), 8);
    ck_assert_uint_eq(strspn(code, "0123456789ABCDEFGHJKMNPQRSTVWXYZ"), 8);
}

TEST(a_large_batch_is_whole_as_its_numbers_widen)
{
    struct db *db = db_new(DB_EMBEDDED);
    add(db, "t", "pattern, keyed", "'{key}-{000}', TRUE");
    struct reply reply =
        leafd_get(leafd_start(.db = db), "/api/id/t?key=%%22%%5C&count=100000&format=json");
    json_t *ids = json_object_get(reply_json(reply), "ids");
    ck_assert_uint_eq(json_array_size(ids), 100000);
    size_t wrong = 0;
    for (size_t i = 0; i < 100000; i++) {
        char expected[16];
        snprintf(expected, sizeof expected, "\"\\-%03zu", i + 1);
        wrong += strcmp(json_string_value(json_array_get(ids, i)), expected) != 0;
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST(patterned_text_is_labelled_as_nothing_but_text)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "plain", 1, 1000);
    add(db, "t", "pattern, keyed", "'{key}-{0}', TRUE");
    struct leafd *node = leafd_start(.db = db);
    const char *const *wants_json = ARGS("Accept: application/json");
    struct reply plain = fetch(.url = textf("%s/api/id/plain", node->url), .headers = wants_json);
    ck_assert_str_eq(reply_header(plain, "Content-Type"), "application/json");
    const char *const *counts = ARGS("", "&count=100", "&count=100000");
    for (size_t i = 0; counts[i]; i++) {
        struct reply reply =
            fetch(.url = textf("%s/api/id/t?key=%%3Chtml%%3E%s", node->url, counts[i]),
                  .headers = wants_json);
        ck_assert_str_eq(reply_header(reply, "Content-Type"), "text/plain;charset=UTF-8");
        ck_assert_pstr_eq(reply_header(reply, "X-Content-Type-Options"), "nosniff");
    }
}

TEST_EACH(a_bad_request_names_its_fault_and_spends_nothing, DB_KINDS)
{
    const char *const mistakes[][2] = {
        {"t?key=a&cuont=2", "cuont"},
        {"t?key=a&key=b", "key is given twice"},
        {"t?key=a&digits=12", "digits"},
        {"t", "key"},
        {"t?key=", "key"},
        {"t?key=a%00b", "key"},
        {"t?key=a%0Ab", "key"},
        {"t?key=%FF", "key"},
        {textf("t?key=%s", text_repeat("k", 129)), "key"},
        {textf("t?key=%s", text_repeat("k", 3000)), "key"},
        {"t?key=a&date=2027-02-29", "date"},
        {"t?key=a&date=01/02/2027", "date"},
        {"t?key=a&date=", "date"},
        {"t?key=a&count=0", "count"},
        {"plain?key=a", "key"},
        {"plain?date=2027-01-04", "date"},
    };
    struct db *db = db_new(_i);
    db_add_tag(db, "plain", 1, 1000);
    add(db, "t", "pattern, keyed, zone", "'{YY}-{0}', TRUE, 'UTC'");
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        struct reply reply = leafd_get(node, "/api/id/%s", mistakes[i][0]);
        assert_refused(reply, 400, "bad_request");
        assert_contains(reply.body, mistakes[i][1]);
    }
    const char *url = textf("%s/api/id/t?key=a&date=2027-01-04&", node->url);
    assert_refused(fetch(.url = url, .body = "key=a"), 400, "bad_request");
    assert_refused(fetch(.url = url, .body = "{\"count\":2}",
                         .headers = ARGS("Content-Type: application/json")),
                   400, "bad_request");
    assert_refused(fetch(.url = url, .headers = ARGS("Idempotency-Key: a", "Idempotency-Key: b")),
                   400, "bad_request");
    assert_refused(fetch(.url = url, .headers = ARGS("Idempotency-Key;")), 400, "bad_request");
    assert_refused(fetch(.url = url, .headers = ARGS(textf("Idempotency-Key: %0256d", 1))), 400,
                   "bad_request");
    ck_assert_int_eq(fetch(.url = url, .method = "HEAD").status, 200);
    ck_assert_str_eq(fetch(.url = url).body, "27-1");
    assert_gives(node, "/api/id/plain", "1");
}

TEST_EACH(each_key_is_its_own_text, DB_KINDS)
{
    const char *const *keys =
        ARGS("a", "A", "a ", "á", "a'; DROP TABLE leaf_counter; --", "\\", "\\'", "\"", "%s%n", "%",
             "_", "?", "$1", ":tag", "{0}", "{key}", "<script>", "a+b", "a b", "0", "00", "NULL",
             "订单", text_repeat("😀", 128));
    struct db *db = db_new(_i);
    add(db, "t", "pattern, keyed", "'{key}/{0}', TRUE");
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; keys[i]; i++) {
        const char *url = textf("%s/api/id/t?key=%s", node->url, url_escape(keys[i]));
        const char *const *once = ARGS(textf("Idempotency-Key: %.200s.", keys[i]));
        for (int repeat = 0; repeat < 2; repeat++) {
            ck_assert_str_eq(fetch(.url = url, .headers = once).body, textf("%s/1", keys[i]));
        }
        json_t *json = reply_json(fetch(.url = textf("%s&format=json", url)));
        ck_assert_str_eq(json_string_value(json_array_get(json_object_get(json, "ids"), 0)),
                         textf("%s/2", keys[i]));
    }
    assert_gives(node, "/api/id/t?key=a+b", "a b/3");
    ck_assert_str_eq(fetch(.url = textf("%s/api/id/t", node->url), .body = "key=a%2Bb").body,
                     "a+b/3");
}

TEST_EACH(a_tag_serves_its_own_mode_alone, DB_KINDS)
{
    static const char *const ways[][2] = {
        {"/api/segment/get/%s", "segment"},
        {"/api/segment/range/%s", "segment"},
        {"/tinyid/id/nextId?bizType=%s", "segment"},
        {"/tinyid/id/nextIdSimple?bizType=%s", "segment"},
        {"/tinyid/id/nextSegmentId?bizType=%s", "segment"},
        {"/tinyid/id/nextSegmentIdSimple?bizType=%s", "segment"},
        {"/api/sequence/get/%s", "sequence"},
        {"/api/opaque/get/%s?digits=12", "opaque"},
        {"/api/opaque/get/%s?digits=13", "none"},
    };
    struct db *db = db_new(_i);
    add(db, "segment", "mode", "'segment'");
    add(db, "sequence", "mode", "'sequence'");
    add(db, "opaque", "mode, digits", "'opaque', 12");
    add(db, "daily", "pattern, restart, zone", "'{YY}{MM}{DD}{0}', 'day', 'UTC'");
    struct leafd *node = leafd_start(.db = db);
    const char *const *tags = ARGS("segment", "sequence", "opaque", "daily");
    int64_t refusals = 0;
    for (size_t i = 0; i < LENGTH(ways); i++) {
        for (size_t j = 0; tags[j]; j++) {
            const char *rest = strstr(ways[i][0], "%s");
            struct reply reply = leafd_get(node, "%.*s%s%s", (int)(rest - ways[i][0]), ways[i][0],
                                           tags[j], rest + 2);
            bool is_refused = strcmp(tags[j], ways[i][1]) != 0;
            refusals += is_refused;
            bool has_ids = reply.status == 200 && reply.size > 0 && !strstr(reply.body, "null");
            ck_assert_msg(has_ids != is_refused, "%s of %s: %s", ways[i][0], tags[j], reply.body);
            if (is_refused && !strstr(ways[i][0], "tinyid")) {
                assert_refused(reply, 409, "wrong_mode");
            }
        }
    }
    ck_assert_int_eq(leafd_metric(node, "leaf_errors_total{code=\"wrong_mode\"}"), refusals);
    assert_gives(node, "/api/id/sequence", "2");
    ck_assert_uint_eq(leafd_get(node, "/api/id/opaque").size, 12);
}

TEST_EACH(the_last_id_is_given_and_none_after_it, DB_KINDS)
{
    struct db *db = db_new(_i);
    add(db, "segment", "max", "5");
    add(db, "sequence", "max, mode", "5, 'sequence'");
    add(db, "keyed", "max, keyed", "5, TRUE");
    struct leafd *node = leafd_start(.db = db);
    const char *const *paths = ARGS("segment?", "sequence?", "keyed?key=a&");
    for (size_t i = 0; paths[i]; i++) {
        assert_refused(leafd_get(node, "/api/id/%scount=6", paths[i]), 409, "exhausted");
        assert_gives(node, textf("/api/id/%scount=4", paths[i]), "1\n2\n3\n4\n");
        assert_refused(leafd_get(node, "/api/id/%scount=2", paths[i]), 409, "exhausted");
        assert_gives(node, textf("/api/id/%s", paths[i]), "5");
        assert_refused(leafd_get(node, "/api/id/%s", paths[i]), 409, "exhausted");
    }
    assert_gives(node, "/api/id/keyed?key=b", "1");
    db_run(db, "UPDATE leaf_rule SET max = 6");
    for (size_t i = 0; paths[i]; i++) {
        WAIT_UNTIL(strcmp(leafd_get(node, "/api/id/%s", paths[i]).body, "6") == 0);
    }
}

TEST_EACH(a_bad_rule_stops_its_tag_alone_until_it_is_mended, DB_KINDS)
{
    struct db *db = db_new(_i);
    add(db, "good", "pattern", "'G{0}'");
    add(db, "pattern", "pattern", "'{nonsense}{0}'");
    add(db, "zone", "pattern, zone", "'{YY}{0}', 'Mars/Olympus'");
    add(db, "mode", "mode", "'fast'");
    struct leafd *node = leafd_start(.db = db);
    static const char *const causes[][2] = {
        {"pattern", "nonsense"}, {"zone", "Mars/Olympus"}, {"mode", "fast"}};
    for (size_t i = 0; i < LENGTH(causes); i++) {
        struct reply reply = leafd_get(node, "/api/id/%s", causes[i][0]);
        assert_refused(reply, 503, "unavailable");
        assert_contains(reply.body, causes[i][1]);
        assert_refused(leafd_get(node, "/api/segment/get/%s", causes[i][0]), 503, "unavailable");
    }
    assert_gives(node, "/api/id/good", "G1");
    db_run(db, "UPDATE leaf_rule SET pattern = 'P{0}' WHERE biz_tag = 'pattern'");
    WAIT_UNTIL(strcmp(leafd_get(node, "/api/id/pattern").body, "P1") == 0);
}

TEST_EACH(an_edit_of_a_used_rule_stops_the_tag_and_so_does_adding_it_anew, DB_KINDS)
{
    struct db *db = db_new(_i);
    add(db, "buffered", "pattern", "'A1{0}'");
    add(db, "keyed", "pattern, keyed", "'A1{0}', TRUE");
    add(db, "bare", "pattern", "'1{0}'");
    struct leafd *node = leafd_start(.db = db);
    const char *const *paths = ARGS("/api/id/buffered", "/api/id/keyed?key=a", "/api/id/bare");
    for (size_t i = 0; paths[i]; i++) {
        ck_assert_int_eq(leafd_get(node, "%s", paths[i]).status, 200);
    }
    db_run(db,
           "UPDATE leaf_rule SET pattern = 'A{0}'; DELETE FROM leaf_rule WHERE biz_tag = 'bare'");
    for (size_t i = 0; paths[i]; i++) {
        struct reply reply;
        WAIT_UNTIL((reply = leafd_get(node, "%s", paths[i])).status != 200);
        assert_refused(reply, 503, "unavailable");
        assert_contains(reply.body, "1{0}");
    }
    leafd_stop(node);

    db_run(db, "DELETE FROM leaf_rule; DELETE FROM leaf_alloc");
    add(db, "buffered", "pattern", "'A{0}'");
    add(db, "keyed", "pattern", "'A1{0}'");
    db_add_tag(db, "bare", 1, 1000);
    node = leafd_start(.db = db);
    assert_refused(leafd_get(node, "/api/id/buffered"), 503, "unavailable");
    assert_refused(leafd_get(node, "/api/id/keyed"), 503, "unavailable");
    assert_refused(leafd_get(node, "/api/id/bare"), 503, "unavailable");
    db_run(db, "UPDATE leaf_rule SET keyed = TRUE WHERE biz_tag = 'keyed'");
    struct reply reply;
    WAIT_UNTIL((reply = leafd_get(node, "/api/id/keyed?key=a")).status == 200);
    ck_assert_str_ne(reply.body, "A11");
}

TEST_EACH(a_pattern_that_could_spell_a_bare_id_again_stops_a_used_tag, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "t", "--start=100", "--step=924");
    struct leafd *node = leafd_start(.db = db);
    assert_gives(node, "/api/id/t", "100");
    db_run(db, "INSERT INTO leaf_rule (biz_tag, pattern) VALUES ('t', '{base32}')");
    leafd_stop(node);
    node = leafd_start_again(node);
    const struct reply reply = leafd_get(node, "/api/id/t");
    assert_refused(reply, 503, "unavailable");
    assert_contains(reply.body, "bare numbers");
    assert_contains(leafctl(db, "check").output, "bare numbers");
    leafd_stop(node);

    db_run(db, "DELETE FROM leaf_rule; DELETE FROM leaf_alloc");
    assert_failed(leafctl(db, "tag", "add", "t", "--pattern={base32}"), 1, "bare numbers");
    leafctl_ok(db, "tag", "add", "t", "--pattern=T{base32}");
    assert_gives(leafd_start_again(node), "/api/id/t", "T100");
}

/* An answer is dated or random, so only its length is compared with the page's. */
TEST_EACH(the_recipes_work_as_they_are_printed, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_create_tables(db);
    struct leafd *node = leafd_start(.db = db);
    const char *setup = textf("leafctl() { %s --db-url '%s' --data-dir '%s' \"$@\"; }; ",
                              build_path("leafctl"), db->url, node->options.data_dir);
    size_t answers = 0;
    const char *answer = "";
    for (char *page = file_text("docs/numbers.md"), *line; (line = strsep(&page, "\n"));) {
        if (strncmp(line, "$ ", 2) == 0) {
            char **parts = g_strsplit(line + 2, "localhost:8080", 2);
            char *command = g_strjoinv(textf("127.0.0.1:%d", node->port), parts);
            answer = assert_succeeded(process_run(ARGS("sh", "-c", textf("%s%s", setup, command))));
            g_strfreev(parts);
            g_free(command);
        }
        if (strncmp(line, "$ curl", 6) == 0) {
            ck_assert_msg(strcspn(answer, "\n") == strcspn(page, "\n"), "%s: %s", line, answer);
            answers++;
        }
    }
    ck_assert_uint_ge(answers, 6);
}

TEST_EACH(the_library_numbers_by_the_rule, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "plain", 1, 1000);
    add(db, "t", "pattern, keyed", "'{key}/{00}', TRUE");
    add(db, "yearly", "pattern, restart, zone", "'{YYYY}/{0}', 'year', 'UTC'");
    leaf_node *node = open_node(db);
    char text[LEAF_TEXT_SIZE];
    assert_ok(leaf_next_text(node, "plain", NULL, NULL, text, &last_error));
    ck_assert_str_eq(text, "1");
    for (int repeat = 0; repeat < 2; repeat++) {
        assert_ok(leaf_next_text(node, "t", "a", "sale", text, &last_error));
        ck_assert_str_eq(text, "a/01");
    }
    ck_assert_int_eq(leaf_next_text(node, "t", "b", "sale", text, &last_error), LEAF_MISMATCH);
    ck_assert_int_eq(leaf_next_text(node, "t", NULL, NULL, text, &last_error), LEAF_BAD_REQUEST);

    leaf_form form;
    leaf_ids ids;
    int64_t numbers[2];
    assert_ok(leaf_await(node, &(leaf_request){.tag = "yearly", .tag_length = 6, .count = 2},
                         &(leaf_details){.date = 20261231, .form = &form}, &ids, &last_error));
    ck_assert_uint_eq(leaf_ids_read(&ids, numbers, 2), 2);
    text[leaf_form_spell(&form, numbers[1], text)] = '\0';
    ck_assert_str_eq(text, "2026/2");
    ck_assert_int_eq(leaf_next(open_handle(node, LEAF_SEGMENT, "yearly"), numbers, &last_error),
                     LEAF_WRONG_MODE);
    ck_assert_int_eq(leaf_next(open_handle(node, LEAF_SEQUENCE, "yearly"), numbers, &last_error),
                     LEAF_WRONG_MODE);
}
