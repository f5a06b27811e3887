/* What each path answers, and what it refuses. */
#include "tests/support/history.h"
#include "tests/support/wire.h"

#include <regex.h>

#define ORDERS "/api/segment/get/orders"

static struct leafd *node_with_orders(int64_t first)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", first, 1000);
    return leafd_start(.db = db, .env = ARGS("TZ=CST-8"));
}

static void assert_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    ck_assert_msg(regexec(&compiled, text, 0, NULL, 0) == 0, "%.200s is not %s", text, pattern);
    regfree(&compiled);
}

TEST(one_id_is_plain_text_with_no_newline)
{
    struct leafd *node = node_with_orders(1);
    struct reply reply = leafd_get(node, "/" ORDERS);
    ck_assert_str_eq(reply.body, "1");
    ck_assert_str_eq(reply_header(reply, "Content-Type"), "text/plain;charset=UTF-8");
    ck_assert_str_eq(reply_header(reply, "Cache-Control"), "no-store");
    ck_assert_str_eq(leafd_get(node, ORDERS "/?unknown=%%&format=text").body, "2");
    ck_assert_str_eq(leafd_get(node, ORDERS "?count=1").body, "3\n");
    ck_assert_str_eq(leafd_get(node, ORDERS "?count=2").body, "4\n5\n");
    reply = leafd_get(node, ORDERS "?format=json");
    ck_assert_str_eq(reply.body, "{\"ids\":[\"6\"]}");
    ck_assert_str_eq(reply_header(reply, "Content-Type"), "application/json");
}

TEST(one_number_is_json_for_a_caller_that_names_json_and_not_text)
{
    const char *json = "application/json", *text = "text/plain;charset=UTF-8";
    const char *const paths_accepts_and_types[][3] = {
        {ORDERS, "application/json, application/*+json", json},
        {ORDERS, "text/xml,Application/JSON ;charset=UTF-8;q=0.5, */*", json},
        {ORDERS, "text/plain; Q=0.00, application/json", json},
        {ORDERS, "text/plain, application/json, application/*+json, */*", text},
        {ORDERS, "application/json;q=0", text},
        {ORDERS, "application/json-seq, */*", text},
        {ORDERS "?count=1", json, text},
        {"/api/snowflake/get/x", json, json},
        {"/api/sequence/get/orders", json, json},
        {"/api/opaque/get/orders", json, json},
        {"/api/uuid/get", json, text},
        {"/tinyid/id/nextIdSimple?bizType=orders", json, json},
        {"/tinyid/id/nextIdSimple?bizType=orders&batchSize=2", json, text},
    };
    struct leafd *node = node_with_orders(1);
    for (size_t i = 0; i < LENGTH(paths_accepts_and_types); i++) {
        const char *const *row = paths_accepts_and_types[i];
        struct reply reply = fetch(.url = textf("%s%s", node->url, row[0]),
                                   .headers = ARGS(textf("Accept: %s", row[1])));
        ck_assert_str_eq(reply_header(reply, "Content-Type"), row[2]);
        ck_assert(row[2] == text || reply_id(reply) > 0);
    }
}

TEST(head_claims_no_length_for_ids_and_is_followed_by_nothing)
{
    struct leafd *node = node_with_orders(1);
    for (const char *const *path =
             ARGS(ORDERS, "/api/uuid/get?count=5", "/api/segment/range/orders",
                  "/tinyid/id/nextId?bizType=orders");
         *path; path++) {
        int wire = wire_connect(node->port);
        wire_send(wire, textf("HEAD %s HTTP/1.1\r\nHost: x\r\n\r\n", *path));
        const char *head = wire_read_through(wire, "\r\n\r\n");
        assert_contains(head, "HTTP/1.1 200");
        assert_contains(head, "Connection: close");
        assert_lacks(head, "Content-");
        ck_assert_str_eq(wire_read_to_end(wire), "");
        close(wire);
    }
}

static void assert_spring_health(const struct leafd *node, int status, const char *word)
{
    WAIT_UNTIL(leafd_get(node, "/readyz").status == status);
    struct reply reply = leafd_get(node, "/actuator/health");
    ck_assert_int_eq(reply.status, status);
    ck_assert_str_eq(reply.body, textf("{\"status\":\"%s\"}", word));
}

TEST(springs_health_path_follows_readiness_and_needs_no_token)
{
    const char *nowhere = textf("mysql://leaf@127.0.0.1:%d/leaf", wire_reserve_port());
    assert_spring_health(leafd_wait_listening(leafd_spawn(.args = ARGS("--db-url", nowhere))), 503,
                         "DOWN");
    struct leafd *node =
        leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--drain", "30s", "--auth-file",
                                                            temp_file("tokens", "secret *\n")));
    assert_spring_health(node, 200, "UP");
    process_signal(node->process, SIGTERM);
    assert_spring_health(node, 503, "OUT_OF_SERVICE");
}

/* A connection reuses its last response, whose length and type must follow the answer's. */
TEST(answers_on_one_connection_are_each_their_own)
{
    int wire = wire_connect(node_with_orders(97)->port);
    const char *steps[][3] = {
        {"", "text/plain", "97"},
        {"", "text/plain", "98"},
        {"?count=1", "text/plain", "99\n"},
        {"", "text/plain", "100"},
        {"?count=4", "text/plain", "101\n102\n103\n104\n"},
        {"?format=json", "application/json", "{\"ids\":[\"105\"]}"},
        {"", "text/plain", "106"},
    };
    for (size_t i = 0; i < LENGTH(steps); i++) {
        wire_send(wire, textf("GET " ORDERS "%s HTTP/1.1\r\nHost: x\r\n\r\n", steps[i][0]));
        const char *answer = wire_read_http(wire);
        assert_contains(answer, steps[i][1]);
        ck_assert_str_eq(strstr(answer, "\r\n\r\n") + 4, steps[i][2]);
    }
    close(wire);
}

TEST(every_numeric_mode_serves_every_size_in_both_formats)
{
    struct leafd *node = node_with_orders(1);
    const char *paths[] = {ORDERS, "/api/sequence/get/orders", "/api/opaque/get/orders",
                           "/api/snowflake/get"};
    struct history *history = history_new();
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const int counts[] = {1, 37, 1000, i < 2 ? 100000 : 10000};
        for (size_t j = 0; j < 2 * LENGTH(counts); j++) {
            int64_t before = history->id_count;
            history_take(
                history, node,
                textf("%s?count=%d&format=%s", paths[i], counts[j / 2], j % 2 ? "json" : "text"));
            ck_assert_int_eq(history->id_count - before, counts[j / 2]);
        }
    }
    assert_unique(history);
}

TEST(opaque_ids_and_uuids_have_the_shape_asked_for)
{
    struct leafd *node = node_with_orders(1);
    const char *shapes[][2] = {
        {"opaque/get/orders", "^[1-9][0-9]{14}$"},
        {"opaque/get/orders?digits=8&count=2", "^([1-9][0-9]{7}\n){2}$"},
        {"uuid/get", "^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"},
        {"uuid/get?version=4&dashes=false", "^[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}$"},
        {"uuid/get?count=2&format=json", "^\\{\"ids\":\\[\"[0-9a-f-]{36}\",\"[0-9a-f-]{36}\"]}$"},
        {"snowflake/get/any.thing/at/all", "^[1-9][0-9]{18}$"},
    };
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        assert_matches(leafd_get(node, "/api/%s", shapes[i][0]).body, shapes[i][1]);
    }
    struct reply many = leafd_get(node, "/api/uuid/get?count=5000&format=json&dashes=false");
    ck_assert_uint_eq(json_array_size(json_object_get(reply_json(many), "ids")), 5000);
}

TEST(a_range_names_its_ends_and_spans_the_step_by_default)
{
    struct leafd *node = node_with_orders(1);
    ck_assert_str_eq(leafd_get(node, "/api/segment/range/orders").body,
                     "{\"first\":\"1\",\"last\":\"1000\"}");
    ck_assert_str_eq(leafd_get(node, "/api/segment/range/orders?count=1").body,
                     "{\"first\":\"1001\",\"last\":\"1001\"}");
    ck_assert_int_eq(leafd_get(node, "/api/segment/range/orders?count=1000000").status, 200);
}

TEST(a_snowflake_id_is_decoded_in_both_shapes)
{
    struct leafd *node = node_with_orders(1);
    int64_t id = (INT64_C(1798911501068) - 1288834974657) << 22 | 1023 << 12 | 12;
    ck_assert_str_eq(leafd_get(node, "/api/snowflake/decode/%" PRId64, id).body,
                     textf("{\"id\":\"%" PRId64 "\",\"time\":\"2027-01-02T17:38:21.068Z\","
                           "\"unix_ms\":1798911501068,\"datacenter\":0,\"worker\":1023,"
                           "\"sequence\":12}",
                           id));
    ck_assert_str_eq(leafd_get(node, "/decodeSnowflakeId?snowflakeId=%" PRId64, id).body,
                     "{\"workerId\":\"1023\",\"sequenceId\":\"12\","
                     "\"timestamp\":\"1798911501068(2027-01-03 01:38:21.068)\"}");
}

TEST(bad_input_is_refused_and_spends_no_id)
{
    struct leafd *node = node_with_orders(1);
    const char *counts[] = {"0",  "-1",  "ten",  "",        "18446744073709551616",
                            "+1", "1.0", "1%00", "1000001", "18446744073709551617"};
    const char *modes[] = {"segment/get/orders", "segment/range/orders", "sequence/get/orders",
                           "opaque/get/orders",  "snowflake/get",        "uuid/get"};
    for (size_t i = 0; i < LENGTH(modes) * LENGTH(counts); i++) {
        assert_refused(leafd_get(node, "/api/%s?count=%s", modes[i / LENGTH(counts)],
                                 counts[i % LENGTH(counts)]),
                       400, "bad_request");
    }
    const char *others[] = {
        "/api/segment/get/orders?count=100001",
        "/api/segment/get/orders?count",
        "/api/segment/get/orders?format=xml",
        "/api/segment/get/orders%00",
        "/api/segment/get/orders%0A",
        "/api/segment/get/orders%FF",
        "/api/segment/get/orders%2",
        "/api/segment/get/",
        textf("/api/segment/get/%s", text_repeat("x", 129)),
        "/api/opaque/get/orders?digits=7",
        "/api/opaque/get/orders?digits=19",
        "/api/uuid/get?version=1",
        "/api/uuid/get?dashes=no",
        "/api/snowflake/decode/-1",
        "/api/snowflake/decode/9223372036854775808",
        "/decodeSnowflakeId",
    };
    for (size_t i = 0; i < LENGTH(others); i++) {
        assert_refused(leafd_get(node, "%s", others[i]), 400, "bad_request");
    }
    ck_assert_int_eq(leafd_id(node, ORDERS), 1);
}

TEST_EACH(each_spelling_of_a_tag_is_its_own, DB_KINDS)
{
    const char *longest = text_repeat("订", 128);
    const char *tags[][2] = {
        {"a", "a"},          {"a.b", "a.b"},
        {"a b", "a%20b"},    {"a+b", "a+b"},
        {"a/b", "a%2Fb"},    {"a%2Fb", "a%252Fb"},
        {"a/", "a%2F"},      {"a?b", "a%3Fb"},
        {"\"<'", "%22%3C'"}, {longest, url_escape(longest)},
    };
    struct db *db = db_new(_i);
    for (size_t i = 0; i < LENGTH(tags); i++) {
        db_add_tag(db, tags[i][0], (int64_t)(i + 1) * 1000, 10);
    }
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(tags); i++) {
        ck_assert_int_eq(leafd_id(node, "/api/segment/get/%s", tags[i][1]),
                         (int64_t)(i + 1) * 1000);
    }
}

TEST(head_spends_no_id_and_post_works_with_any_small_body)
{
    const char *url = textf("%s" ORDERS, node_with_orders(1)->url);
    ck_assert_int_eq(fetch(.url = url, .method = "HEAD").status, 200);
    ck_assert_int_eq(fetch(.url = textf("%s?count=0", url), .method = "HEAD").status, 400);
    ck_assert_str_eq(fetch(.url = url, .body = "").body, "1");
    const char *longest = text_repeat("x", 4096);
    ck_assert_str_eq(
        fetch(.url = url, .body = longest, .headers = ARGS("Expect: 100-continue")).body, "2");
    ck_assert_str_eq(
        fetch(.url = url, .body = "count=2", .headers = ARGS("Content-Type: text/plain")).body,
        "3");
    ck_assert_str_eq(
        fetch(.url = url, .body = "count=2", .headers = ARGS("Transfer-Encoding: chunked")).body,
        "4\n5\n");
}

TEST(what_is_missing_off_or_used_up_has_its_code)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "last", INT64_MAX - 5, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--snowflake-enable", "false"));
    struct reply unknown = leafd_get(node, "/api/segment/get/%%22new");
    assert_refused(unknown, 404, "unknown_tag");
    assert_contains(unknown.body, "leafctl tag add");
    assert_refused(leafd_get(node, "/api/snowflake/get"), 404, "disabled");
    assert_refused(leafd_get(node, "/api/nothing"), 404, "not_found");
    assert_refused(leafd_get(node, "/api/segment/get/last?count=100"), 409, "exhausted");
    struct reply wrong = fetch(.url = textf("%s/api/segment/get/last", node->url), .method = "PUT");
    assert_refused(wrong, 405, "method_not_allowed");
    ck_assert_str_eq(reply_header(wrong, "Allow"), "GET, HEAD, POST");
}

TEST(javascript_reads_the_exact_ids_from_the_json)
{
    struct leafd *node = node_with_orders(INT64_C(9007199254740993));
    const char *script = "const [list, range] = process.argv.slice(1).map(s => JSON.parse(s));"
                         "console.log(...list.ids, range.first, range.last)";
    const char *list = leafd_get(node, ORDERS "?count=2&format=json").body;
    const char *range = leafd_get(node, "/api/segment/range/orders?count=3").body;
    ck_assert_str_eq(process_run(ARGS("node", "-e", script, list, range)).output,
                     "9007199254740993 9007199254740994 9007199254740995 9007199254740997\n");
}

/* ---- Framing and size ---- */

#define POST "POST " ORDERS " HTTP/1.1\r\n"

TEST(a_request_whose_end_is_in_doubt_is_refused_and_its_connection_closed)
{
    struct leafd *node = node_with_orders(1);
    const char *heads[] = {
        POST "Host: x\r\nContent-Length: 0\r\nContent-Length: 5\r\n",
        POST "Host: x\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n",
        POST "Host: x\r\nContent-Length: -5\r\n",
        POST "Host: x\r\nContent-Length : 5\r\n",
        POST "Host: x\r\nTransfer-Encoding: gzip\r\n",
        POST "Host: x\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: gzip\r\n",
        POST "Host: x\r\nHost: y\r\n",
        POST,
        "POST " ORDERS " HTTP/1.0\r\nTransfer-Encoding: chunked\r\n",
    };
    for (size_t i = 0; i < LENGTH(heads); i++) {
        int wire = wire_connect(node->port);
        wire_send(wire, textf("%s\r\n0\r\n\r\n" POST "Host: x\r\n\r\n", heads[i]));
        const char *answers = wire_read_to_end(wire);
        /* From 1.0 on, libmicrohttpd itself answers an unknown encoding, with 501. */
        ck_assert_msg(strstr(answers, "HTTP/1.1 400") || strstr(answers, "HTTP/1.1 501"),
                      "%s got %s", heads[i], answers);
        assert_lacks(answers, "200 OK");
        close(wire);
    }
    const char zero[] = "GET " ORDERS "\0more HTTP/1.1\r\nHost: x\r\n\r\n";
    int wire = wire_connect(node->port);
    wire_send_bytes(wire, zero, sizeof zero - 1);
    assert_lacks(wire_read_to_end(wire), "200 OK");
    close(wire);
    ck_assert_int_eq(leafd_id(node, ORDERS), 1);
}

TEST(pipelined_old_and_piecemeal_requests_are_answered_in_order)
{
    int wire = wire_connect(node_with_orders(1)->port);
    wire_send(wire, POST "Host: x\r\nContent-Length: 2\r\n\r\nab"
                         "GET http://x" ORDERS " HTTP/1.1\r\nHost: x\r\n\r\n");
    for (const char *rest = "GET " ORDERS " HTTP/1.0\r\n\r\n"; *rest; rest++) {
        wire_send_bytes(wire, rest, 1);
    }
    for (int id = 1; id <= 3; id++) {
        assert_contains(wire_read_http(wire), textf("\r\n\r\n%d", id));
    }
    ck_assert_str_eq(wire_read_to_end(wire), "");
    close(wire);
}

TEST(what_is_too_large_is_refused_and_spends_no_id)
{
    struct leafd *node = node_with_orders(1);
    const char *url = textf("%s" ORDERS, node->url);
    const char *body = text_repeat("x", 4097);
    assert_refused(fetch(.url = url, .body = body), 413, "body_too_large");
    assert_refused(fetch(.url = url, .body = body, .headers = ARGS("Transfer-Encoding: chunked")),
                   413, "body_too_large");
    assert_refused(leafd_get(node, ORDERS "?%s", body), 414, "uri_too_long");
    assert_refused(fetch(.url = url, .headers = ARGS(textf("Filler: %s%s", body, body))), 431,
                   "headers_too_large");

    int wire = wire_connect(node->port);
    wire_send(wire, POST "Host: x\r\nContent-Length: 1000000000000\r\n\r\n");
    assert_contains(wire_read_to_end(wire), "body_too_large");
    close(wire);

    const char *endless[] = {
        "GET /", POST "Filler: ", POST "Host: x\r\nTransfer-Encoding: chunked\r\n\r\nfffffff\r\n"};
    for (size_t i = 0; i < LENGTH(endless); i++) {
        wire = wire_connect(node->port);
        wire_send(wire, endless[i]);
        WAIT_UNTIL(!wire_send_bytes(wire, body, strlen(body)));
        close(wire);
    }
    ck_assert_int_eq(leafd_id(node, ORDERS), 1);
}

TEST(a_head_just_inside_the_limits_is_served)
{
    struct leafd *node = node_with_orders(1);
    const char *url = textf("%s" ORDERS, node->url);
    ck_assert_int_eq(leafd_id(node, ORDERS "?%s", text_repeat("x", 4096 - sizeof ORDERS)), 1);
    const char *fillers[] = {
        textf("Filler: %s", text_repeat("x", 8000)),
        textf("Cookie: %s", text_repeat(textf("name=%s; ", text_repeat("x", 393)), 20)),
    };
    for (size_t i = 0; i < LENGTH(fillers); i++) {
        ck_assert_int_eq(reply_id(fetch(.url = url, .headers = ARGS(fillers[i]))), (int64_t)i + 2);
    }
}
