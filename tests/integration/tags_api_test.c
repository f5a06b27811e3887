/* Adding and showing tags over HTTP. */
#include "tests/support/leafctl.h"

#define ADMIN "Authorization: Bearer deploy"

static struct leafd *start(const struct db *db)
{
    const char *tokens = temp_file("tokens", "anonymous * @status\nshop *\ndeploy @admin\n");
    return leafd_start(.db = db, .args = ARGS("--auth-file", tokens));
}

static struct reply ask(const struct leafd *node, const char *method, const char *tag,
                        const char *header, const char *body)
{
    return fetch(.url = textf("%s/api/tags/%s", node->url, tag), .method = method,
                 .headers = ARGS(header), .body = body);
}

static struct reply put(const struct leafd *node, const char *tag, const char *body)
{
    return ask(node, "PUT", tag, ADMIN, body);
}

static const char *field(struct reply reply, const char *name)
{
    return json_text(reply_json(reply), name);
}

TEST_EACH(a_tag_is_added_once_and_served_at_once, DB_KINDS)
{
    struct leafd *node = start(db_new(_i));
    const char *options = "{\"pattern\":\"A-{000}\",\"start\":7,\"description\":\"<'\\u8ba2\"}";
    assert_refused(leafd_get(node, "/api/id/a%%2Fb"), 404, "unknown_tag");
    assert_refused(ask(node, "GET", "a%2Fb", ADMIN, NULL), 404, "unknown_tag");
    struct reply added = put(node, "a%2Fb", options);
    ck_assert_int_eq(added.status, 201);
    ck_assert_str_eq(leafd_get(node, "/api/id/a%%2Fb").body, "A-007");
    ck_assert_str_eq(field(added, "tag"), "a/b");
    ck_assert_str_eq(field(added, "example"), "A-007");

    ck_assert_int_eq(put(node, "a%2Fb", options).status, 200);
    struct reply other = put(node, "a%2Fb", "{\"pattern\":\"B-{000}\"}");
    assert_refused(other, 409, "tag_exists");
    assert_contains(other.body, "pattern");
    struct reply shown = ask(node, "GET", "a%2Fb", ADMIN, NULL);
    ck_assert_str_eq(field(shown, "pattern"), "A-{000}");
    ck_assert_str_eq(field(shown, "description"), "<'订");
    ck_assert_str_eq(leafd_get(node, "/api/id/a%%2Fb").body, "A-008");
}

TEST_EACH(big_numbers_are_exact_as_numbers_or_strings, DB_KINDS)
{
    struct leafd *node = start(db_new(_i));
    struct reply added =
        put(node, "big", "{\"start\":9007199254740993,\"max\":\"9007199254740995\",\"zone\":null}");
    ck_assert_str_eq(field(added, "max"), "9007199254740995");
    ck_assert_int_eq(put(node, "big", "{\"max\":9007199254740995}").status, 200);
    ck_assert_int_eq(leafd_id(node, "/api/id/big"), 9007199254740993);
}

TEST(bad_options_are_named_and_add_nothing)
{
    static const char *const mistakes[][2] = {
        {"", "{}"},
        {"[]", "JSON object"},
        {"pattern={0}", "not JSON"},
        {"{\"max\":1,\"max\":2}", "duplicate"},
        {"{\"patern\":\"{0}\"}", "no field \"patern\"; use start, step,"},
        {"{\"pattern\":5}", "pattern must be a string"},
        {"{\"keyed\":\"true\"}", "keyed must be true or false"},
        {"{\"start\":0}", "start must be a whole number"},
        {"{\"start\":1.5}", "start must be a whole number"},
        {"{\"start\":true}", "start must be a whole number"},
        {"{\"max\":\"9223372036854775808\"}", "max must be a whole number"},
        {"{\"max\":9223372036854775808}", "too big"},
        {"{\"step\":2147483648}", "step must be a whole number"},
        {"{\"digits\":4294967308}", "digits must be a whole number"},
        {"{\"mode\":\"fast\"}", "fast"},
        {"{\"pattern\":\"{0}\\u0000x\"}", "not JSON"},
        {"{\"pattern\":\"{YY}{0}\",\"zone\":\"Mars/Olympus\"}", "Mars/Olympus"},
        {"{\"pattern\":\"{key}{0}\",\"keyed\":true}", "could spell two IDs alike"},
    };
    struct db *db = db_new(DB_EMBEDDED);
    struct leafd *node = start(db);
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        struct reply reply = put(node, "t", mistakes[i][0]);
        assert_refused(reply, 400, "bad_request");
        assert_contains(field(reply, "message"), mistakes[i][1]);
    }
    assert_refused(put(node, "t?max=5", "{}"), 400, "bad_request");
    assert_refused(put(node, "a%00b", "{}"), 400, "bad_request");
    assert_refused(put(node, "", "{}"), 400, "bad_request");
    assert_refused(put(node, text_repeat("t", 600), "{}"), 400, "bad_request");
    assert_refused(put(node, "t", textf("{}%5000s", "")), 413, "body_too_large");
    struct reply posted = ask(node, "POST", "t", ADMIN, "{}");
    assert_refused(posted, 405, "method_not_allowed");
    ck_assert_str_eq(reply_header(posted, "Allow"), "GET, HEAD, PUT");
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_alloc"), 0);
}

TEST_EACH(only_a_token_with_admin_may, 2)
{
    const char *method = _i ? "PUT" : "GET", *body = _i ? "{}" : NULL;
    struct db *db = db_new(DB_EMBEDDED);
    struct leafd *node = start(db);
    assert_refused(ask(node, method, "t", "X-None: 1", body), 401, "unauthorized");
    assert_refused(ask(node, method, "t", "Authorization: Bearer shop", body), 403, "forbidden");
    assert_refused(ask(leafd_start(.db = db), method, "t", ADMIN, body), 404, "disabled");
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_alloc"), 0);
}

TEST(what_the_database_says_of_its_account_goes_to_the_log_alone)
{
    struct db *db = db_new(DB_MYSQL), *limited = db_second_session(db);
    db_create_tables(db);
    const char *user = db->name;
    db_run(db, "CREATE USER %s IDENTIFIED BY 'secret'; GRANT SELECT, UPDATE, DELETE ON %s.* TO %s",
           user, db->name, user);
    for (char *names = db_table_names(db), *table; (table = strsep(&names, ","));) {
        if (strcmp(table, "leaf_alloc") != 0) {
            db_run(db, "GRANT INSERT ON %s TO %s", table, user);
        }
    }
    limited->url = textf("mysql://%s:secret@%s", user, strchr(db->url, '@') + 1);
    struct leafd *node = start(limited);
    struct reply reply = put(node, "t", "{}");
    assert_refused(reply, 503, "unavailable");
    assert_lacks(reply.body, user);
    assert_contains(process_wait_log(node->process, "cannot reach the tag"), "denied");
}

static struct process *put_with_curl(const struct leafd *node, const char *tag)
{
    return process_start(NULL, ARGS("curl", "-s", "-w", " %{http_code}", "-XPUT", "-H", ADMIN, "-d",
                                    "{\"keyed\":true}", textf("%s/api/tags/%s", node->url, tag)));
}

TEST_EACH(of_scripts_that_race_one_adds_the_tag, DB_KINDS)
{
    struct leafd *node = start(db_new(_i));
    struct process *scripts[8];
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        scripts[i] = put_with_curl(node, "t");
    }
    const char *said = "";
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        said = textf("%s%s\n", said, process_finish(scripts[i]).output);
    }
    ck_assert_msg(text_count(said, "} 201") == 1 && text_count(said, "} 200") == 7, "%s", said);
}

TEST(a_frozen_store_holds_up_a_few_scripts_and_nobody_else)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = start(db);
    ck_assert_int_eq(leafd_id(node, "/api/id/orders"), 1);
    proxy_set(db->proxy, PROXY_FROZEN);
    struct process *scripts[24];
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        scripts[i] = put_with_curl(node, "t");
    }
    WAIT_UNTIL(leafd_metric(node, "leaf_errors_total{code=\"overloaded\"}") > 0);
    ck_assert_int_eq(leafd_id(node, "/api/id/orders"), 2);
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        const char *said = process_finish(scripts[i]).output;
        assert_contains(said, "} 503");
        assert_lacks(said, db->name);
    }
}
