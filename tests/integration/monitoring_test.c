/* /metrics, /api/status and the routes of the status page. */
#include "leaf.h"
#include "tests/support/split.h"
#include "tests/support/wire.h"

#include <sys/socket.h>

static json_t *status_of(const struct leafd *node, const char *query)
{
    struct reply reply = leafd_get(node, "/api/status?%s", query);
    ck_assert_int_eq(reply.status, 200);
    return reply_json(reply);
}

static json_t *field(json_t *status, const char *part, const char *name)
{
    return json_object_get(json_object_get(status, part), name);
}

static json_t *tag_field(json_t *status, size_t index, const char *name)
{
    return json_object_get(json_array_get(json_object_get(status, "tags"), index), name);
}

static const char *tag_names(const struct leafd *node, const char *query)
{
    json_t *status = status_of(node, query);
    const char *names = "";
    for (size_t i = 0; tag_field(status, i, "tag"); i++) {
        names = textf("%s%s ", names, json_string_value(tag_field(status, i, "tag")));
    }
    return names;
}

static void wait_for_listing(const struct leafd *node)
{
    WAIT_UNTIL(json_is_true(field(status_of(node, "limit=0"), "tag_summary", "complete")));
}

static void assert_promtool_accepts(const char *metrics)
{
    struct outcome outcome = process_run(
        ARGS("sh", "-c", "promtool check metrics < \"$0\"", temp_file("metrics", metrics)));
    ck_assert_msg(outcome.status == 0, "%s%s", outcome.output, outcome.log);
}

TEST(metrics_count_what_happened_and_pass_promtool)
{
    const char *odd = "a\"b\\c} 订单";
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000);
    db_add_tag(db, odd, INT64_MAX / 2, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--name", "x\"\\y"));
    leafd_get(node, "/api/segment/get/orders?count=7");
    leafd_get(node, "/api/opaque/get/orders?count=2&digits=8");
    int64_t worker =
        snowflake_worker(strtoll(leafd_get(node, "/api/snowflake/get?count=3").body, NULL, 10));
    leafd_id(node, "/api/segment/get/%s", url_escape(odd));
    assert_refused(leafd_get(node, "/api/segment/get/mistyped"), 404, "unknown_tag");

    const char *metrics = leafd_get(node, "/metrics").body;
    assert_promtool_accepts(metrics);
    assert_contains(metrics, "\nleaf_ids_issued_total{mode=\"segment\"} 8\n");
    assert_contains(metrics, "\nleaf_ids_issued_total{mode=\"snowflake\"} 3\n");
    assert_contains(metrics, "\nleaf_errors_total{code=\"unknown_tag\"} 1\n");
    assert_contains(metrics, "\nleaf_tag_ids_issued_total{tag=\"orders\"} 7\n");
    assert_contains(metrics, "\nleaf_tag_ids_issued_total{tag=\"orders\",digits=\"8\"} 2\n");
    assert_contains(metrics, "\nleaf_tag_buffered_ids{tag=\"orders\"} 993\n");
    assert_contains(metrics, "\nleaf_tag_high_water{tag=\"orders\"} 1001\n");
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"a\\\"b\\\\c} 订单\"} 0.5\n");
    assert_contains(metrics, textf("\nleaf_snowflake_worker %" PRId64 "\n", worker));
    assert_lacks(metrics, "mistyped");
    ck_assert_int_ge(leafd_metric(node, "leaf_reservation_duration_seconds_count"), 3);
}

TEST(a_row_whose_name_is_no_tag_gets_no_series)
{
    struct db *db = db_new(DB_EMBEDDED);
    for (const char *const *name = ARGS("orders", "x\nforged 1", "\xff", ""); *name; name++) {
        db_add_tag(db, *name, 1, 10);
    }
    struct leafd *node = leafd_start(.db = db);
    wait_for_listing(node);
    const char *metrics = leafd_get(node, "/metrics").body;
    assert_promtool_accepts(metrics);
    assert_contains(metrics, "\nleaf_tag_high_water{tag=\"orders\"} 1\n");
    ck_assert_uint_eq(text_count(metrics, "\nleaf_tag_high_water{"), 1);
}

/* Asserts that each name that starts with `lead` in `text` is in `other`, between those marks. */
static void assert_names_appear(const char *text, const char *lead, const char *other,
                                const char *before, const char *after)
{
    ck_assert_ptr_nonnull(strstr(text, lead));
    while ((text = strstr(text, lead))) {
        text += strlen(lead);
        int length = (int)strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_");
        assert_contains(other, textf("%s%.*s%s", before, length, text, after));
    }
}

TEST(the_manual_and_the_alerts_name_the_real_metrics)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "orders", "--max", "2147483647");
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/segment/get/orders");
    const char *metrics = leafd_get(node, "/metrics").body;
    const char *manual = file_text("docs/monitoring.md"), *alerts = file_text("conf/alerts.yml");
    assert_names_appear(metrics, "# TYPE leaf_", manual, "`leaf_", "`");
    /* The log's table, which follows, names tables of the store. */
    manual = textf("%.*s", (int)(strstr(manual, "\n## The log") - manual), manual);
    assert_names_appear(manual, "`leaf_", metrics, "# HELP leaf_", " ");
    assert_names_appear(alerts, "alert: Leaf", manual, "`Leaf", "`");
    assert_names_appear(manual, "`Leaf", alerts, "alert: Leaf", "\n");
    assert_names_appear(alerts, "leaf_", metrics, "\nleaf_", "");
}

TEST(alerts_fire_when_they_should_and_only_then)
{
    struct outcome outcome =
        process_run(ARGS("promtool", "test", "rules", "tests/integration/alerts_test.yml"));
    ck_assert_msg(outcome.status == 0, "%s%s", outcome.output, outcome.log);
}

TEST_EACH(status_lists_tags_that_nobody_has_asked_for_with_exact_numbers, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "Big", INT64_MAX - 2, 1);
    db_add_tag(db, "a-spare", 5, 1);
    db_add_tag(db, "orders", 1, 1000);
    db_run(db, "UPDATE leaf_alloc SET description = 'For Checkout' WHERE biz_tag = 'orders'");
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/segment/get/orders");
    wait_for_listing(node);

    ck_assert_str_eq(tag_names(node, ""), "Big orders a-spare ");
    ck_assert_str_eq(tag_names(node, "order=name"), "Big a-spare orders ");
    ck_assert_str_eq(tag_names(node, "order=name&offset=1&limit=1"), "a-spare ");
    ck_assert_str_eq(tag_names(node, "filter=checkout"), "orders ");
    ck_assert_str_eq(tag_names(node, "offset=3"), "");
    json_t *status = status_of(node, "");
    ck_assert_str_eq(json_string_value(tag_field(status, 0, "high_water")), "9223372036854775805");
    ck_assert_str_eq(json_string_value(tag_field(status, 0, "concern")), "space");
    ck_assert_str_eq(json_string_value(tag_field(status, 1, "current_left")), "999");
    ck_assert_int_eq(leafd_metric(node, "leaf_tag_counters"), 1);
}

TEST(a_description_that_is_not_utf8_is_spelled_out)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1);
    db_run(db, "UPDATE leaf_alloc SET description = CAST(x'41ff' AS TEXT)");
    struct leafd *node = leafd_start(.db = db);
    wait_for_listing(node);
    ck_assert_str_eq(json_string_value(tag_field(status_of(node, ""), 0, "description")), "A\\xff");
}

TEST(a_bad_status_query_is_refused)
{
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED));
    const char *queries[] = {"limit=10001", "offset=-1", "order=size", "filter=%00",
                             textf("filter=%s", text_repeat("x", 513))};
    for (size_t i = 0; i < LENGTH(queries); i++) {
        assert_refused(leafd_get(node, "/api/status?%s", queries[i]), 400, "bad_request");
    }
}

static double number_of(const struct leafd *node, const char *name)
{
    return json_number_value(tag_field(status_of(node, ""), 0, name));
}

TEST(the_runway_is_the_buffer_over_a_rate_that_outlasts_a_lull)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000000);
    struct leafd *node = leafd_start(.db = db);
    leafd_get(node, "/api/segment/range/orders?count=50000");
    WAIT_UNTIL(number_of(node, "buffered_per_second") > 0);
    json_t *status = status_of(node, "");
    double rate = json_number_value(tag_field(status, 0, "buffered_per_second"));
    ck_assert_double_eq_tol(json_number_value(tag_field(status, 0, "runway_seconds")) * rate,
                            950000, 100);
    WAIT_UNTIL(number_of(node, "buffered_per_second") < rate);
    ck_assert_double_gt(number_of(node, "runway_seconds"), 0);
}

TEST(refused_demand_counts_and_invented_names_get_no_series)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "orders", 1, 100);
    db_add_tag(db, "unused", 1, 100);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout", "500ms"));
    WAIT_UNTIL(leafd_get(node, "/api/segment/get/orders").status == 200);
    WAIT_UNTIL(leafd_metric(node, "leaf_tag_listing_time_seconds") > 0);
    proxy_set(db->proxy, PROXY_DOWN);
    assert_refused(leafd_get(node, "/api/segment/get/orders?count=700"), 503, "unavailable");
    assert_refused(leafd_get(node, "/api/opaque/get/unused"), 503, "unavailable");
    assert_refused(leafd_get(node, "/api/segment/get/invented"), 503, "unavailable");

    const char *metrics = leafd_get(node, "/metrics").body;
    assert_promtool_accepts(metrics);
    assert_contains(metrics, "\nleaf_tag_buffered_ids{tag=\"orders\"} 99\n");
    assert_contains(metrics, "\nleaf_tag_runway_seconds{tag=\"orders\"} 0\n");
    assert_contains(metrics, "\nleaf_tag_failing{tag=\"orders\"} 1\n");
    assert_contains(metrics, "\nleaf_tag_refused_total{tag=\"unused\",digits=\"15\"} 1\n");
    assert_lacks(metrics, "invented");
    ck_assert_str_eq(tag_names(node, ""), "orders unused invented ");
}

TEST_EACH(counters_that_this_node_has_not_served_are_measured, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "coupons", 1, 10);
    db_add_tag(db, "outgrown", 1, 10);
    struct leafd *other = leafd_start(.db = db);
    leafd_id(other, "/api/opaque/get/coupons?digits=8");
    leafd_id(other, "/api/opaque/get/outgrown?digits=8");
    leafd_stop(other);
    db_run(db, "UPDATE leaf_mark SET high_water = 89100001 WHERE digits = 8");
    db_run(db, "UPDATE leaf_alloc SET max_id = 10000001 WHERE biz_tag = 'outgrown'");
    struct leafd *node = leafd_start(.db = db);
    WAIT_UNTIL(leafd_metric(node, "leaf_tag_listing_time_seconds") > 0);

    const char *metrics = leafd_get(node, "/metrics").body;
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"coupons\",digits=\"8\"} 0.99\n");
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"outgrown\",digits=\"8\"} 1\n");
    ck_assert_str_eq(json_string_value(tag_field(status_of(node, ""), 0, "concern")), "exhausted");

    /* The limits that the monitor works out are the ones that the node keeps to. */
    const char *limit = json_string_value(tag_field(status_of(node, "filter=coupons"), 0, "limit"));
    leafd_id(node, "/api/opaque/get/coupons?digits=8");
    ck_assert_str_eq(json_string_value(tag_field(status_of(node, "filter=coupons"), 0, "limit")),
                     limit);
    assert_refused(leafd_get(node, "/api/opaque/get/outgrown?digits=8"), 409, "exhausted");
}

static const char *text_of_tag(const struct leafd *node, const char *tag, const char *name)
{
    const char *text =
        json_string_value(tag_field(status_of(node, textf("filter=%s", tag)), 0, name));
    return text ? text : "null";
}

TEST_EACH(the_used_share_is_measured_against_the_last_id, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "users", "--max", "2147483647", "--start", "2147483000");
    leafctl_ok(db, "tag", "add", "early", "--max", "1000", "--start", "801");
    struct leafd *node = leafd_start(.db = db);
    wait_for_listing(node);
    const char *metrics = leafd_get(node, "/metrics").body;
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"users\"} 0.9999996");
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"early\"} 0.8\n");
    assert_contains(metrics, "\nleaf_tag_ids_left{tag=\"users\"} 648\n");
    ck_assert_str_eq(text_of_tag(node, "early", "concern"), "space");

    ck_assert_int_eq(leafd_get(node, "/api/sequence/get/users?count=648").status, 200);
    ck_assert_str_eq(text_of_tag(node, "users", "concern"), "exhausted");
    leafctl_ok(db, "tag", "set", "users", "--max", "4294967295");
    WAIT_UNTIL(strcmp(text_of_tag(node, "users", "concern"), "null") == 0);
    ck_assert_str_eq(text_of_tag(node, "users", "limit"), "4294967296");
}

TEST(a_split_store_is_measured_by_its_own_lanes)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "users", "--max", "9999999");
    split(db, db_new(DB_MYSQL), "5-9");
    leafctl_ok(db, "tag", "advance", "users", "4999990");
    leafctl_ok(db, "tag", "add", "bills", "--keyed", "--max", "9999999", "--start", "6000000",
               "--pattern", "{lane}-{0}");
    assert_contains(leafctl(db, "check").output, "\"users\" has 10 IDs left");
    struct leafd *node = leafd_start(.db = db);
    wait_for_listing(node);
    const char *metrics = leafd_get(node, "/metrics").body;
    assert_contains(metrics, "\nleaf_tag_ids_left{tag=\"users\"} 10\n");
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"users\"} 0.99999");
    ck_assert_str_eq(text_of_tag(node, "bills", "unreserved"), "4000000");
    ck_assert_int_eq(leafd_get(node, "/api/sequence/get/users?count=10").status, 200);
    ck_assert_str_eq(text_of_tag(node, "users", "concern"), "exhausted");
}

TEST_EACH(a_keyed_tag_has_no_buffer_and_no_series_for_a_key, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "bills", "--keyed", "--max", "100", "--pattern", "{key}\"{000}");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_get(node, "/api/id/bills?key=acme&count=90").status, 200);
    ck_assert_int_eq(leafd_get(node, "/api/id/bills?key=globex").status, 200);
    assert_refused(leafd_get(node, "/api/id/bills?key=acme&count=11"), 409, "exhausted");
    wait_for_listing(node);

    const char *metrics = leafd_get(node, "/metrics").body;
    assert_promtool_accepts(metrics);
    assert_contains(metrics, "\nleaf_tag_space_used_ratio{tag=\"bills\"} 0.9\n");
    assert_contains(metrics, "\nleaf_tag_ids_issued_total{tag=\"bills\"} 91\n");
    for (const char *const *part = ARGS("acme", "runway_seconds{", "buffered_ids{", "ids_left{");
         *part; part++) {
        assert_lacks(metrics, *part);
    }
    ck_assert(json_is_false(tag_field(status_of(node, ""), 0, "has_buffers")));
    assert_contains(text_of_tag(node, "bills", "example"), "\"0");
}

TEST(a_rule_that_was_typed_loosely_is_reported_as_nodes_read_it)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "blank", "loose", "--max", "1000000");
    db_run(db, "UPDATE leaf_rule SET restart = ' ' WHERE biz_tag = 'blank';"
               "UPDATE leaf_rule SET mode = ' Sequence' WHERE biz_tag = 'loose'");
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/id/blank");
    leafd_id(node, "/api/id/loose");
    wait_for_listing(node);
    const char *metrics = leafd_get(node, "/metrics").body;
    assert_contains(metrics, "\nleaf_tag_runway_seconds{tag=\"blank\"}");
    assert_lacks(metrics, "\nleaf_tag_runway_seconds{tag=\"loose\"}");
    json_t *shown = leafctl_json(db, "tag", "show", "blank");
    ck_assert(json_is_null(json_object_get(shown, "restart")));
    ck_assert_uint_eq(json_array_size(json_object_get(shown, "counters")), 1);
}

TEST_EACH(a_tag_that_its_rule_has_stopped_is_named_with_the_cause, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "bad", "edited", "fine", "--pattern", "A{0}");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_get(node, "/api/id/edited").status, 200);
    db_run(db, "UPDATE leaf_rule SET pattern = '{oops}' WHERE biz_tag = 'bad';"
               "UPDATE leaf_rule SET pattern = 'B{0}' WHERE biz_tag = 'edited'");
    WAIT_UNTIL(json_integer_value(field(status_of(node, ""), "tag_summary", "stopped")) == 2);
    assert_contains(text_of_tag(node, "bad", "problem"), "{oops}");
    assert_contains(text_of_tag(node, "edited", "problem"), "A{0}");
    ck_assert_str_eq(text_of_tag(node, "edited", "concern"), "stopped");
    ck_assert_int_eq(leafd_metric(node, "leaf_tag_stopped{tag=\"bad\"}"), 1);
    ck_assert_int_eq(leafd_metric(node, "leaf_tag_stopped{tag=\"fine\"}"), 0);
}

TEST(a_request_in_the_wrong_mode_counts_as_refused_and_not_as_demand)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "orders", "--mode", "segment");
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/segment/get/orders");
    assert_refused(leafd_get(node, "/api/opaque/get/orders?count=9000"), 409, "wrong_mode");
    const char *metrics = leafd_get(node, "/metrics").body;
    assert_contains(metrics, "\nleaf_tag_refused_total{tag=\"orders\"} 1\n");
    assert_contains(metrics, "\nleaf_tag_failing{tag=\"orders\"} 1\n");
    assert_lacks(metrics, "leaf_tag_runway_seconds{tag=\"orders\"} 0\n");
    assert_lacks(metrics, "digits=");
}

TEST(past_the_limit_on_series_a_counter_of_concern_keeps_its_own)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "zz", INT64_MAX - 5, 1);
    db_run(db, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 11500) "
               "INSERT INTO leaf_alloc (biz_tag, step) SELECT i, 1 FROM n");
    struct leafd *node = leafd_start(.db = db);
    WAIT_UNTIL(leafd_metric(node, "leaf_tag_counters_omitted") == 501);
    ck_assert(strstr(leafd_get(node, "/metrics").body, "space_used_ratio{tag=\"zz\"} 1\n"));
}

TEST(the_leafctl_line_takes_no_secret_from_flags_or_the_environment)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    proxy_set(db->proxy, PROXY_DOWN);
    const char *url = textf("mysql://127.0.0.1:%d/ids", proxy_port(db->proxy));
    struct leafd *node =
        leafd_wait_listening(leafd_spawn(.args = ARGS("--db-url", url, "--db-user", "o'neil"),
                                         .env = ARGS("LEAF_DB_PASSWORD=hunter2")));
    json_t *line = field(status_of(node, ""), "node", "leafctl");
    const char *command = json_text(line, "command");
    assert_contains(command, "LEAF_DB_PASSWORD=\"${LEAF_DB_PASSWORD:?}\" /");
    assert_contains(command, textf("/leafctl --db-url %s --db-user 'o'\\''neil' ", url));
    assert_lacks(command, "hunter2");
}

TEST_EACH(the_nodes_and_the_identity_of_a_database_are_shown_even_with_tags_off, DB_SERVERS)
{
    struct db *db = db_new(_i);
    leafd_kill(leafd_start(.db = db));
    db_run(db, "UPDATE leaf_node SET stopped = 1");
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--segment-enable", "false", "--snowflake-worker", "7"));
    WAIT_UNTIL(json_array_size(json_object_get(status_of(node, ""), "nodes")) == 2);
    json_t *status = status_of(node, ""),
           *self = json_array_get(json_object_get(status, "nodes"), 0);
    ck_assert_str_eq(json_text(self, "state"), "running");
    ck_assert_str_eq(json_text(self, "version"), leaf_version());

    const char *identity = db_meta(db, "identity");
    ck_assert_str_eq(json_string_value(field(status, "store", "identity")), identity);
    ck_assert_int_eq(leafd_metric(node, textf("leaf_store_info{identity=\"%s\"}", identity)), 1);
    ck_assert_int_eq(leafd_metric(node, "leaf_store_nodes{state=\"stopped\"}"), 1);
}

TEST(a_database_that_could_lose_commits_is_reported)
{
    struct db_server *server =
        db_server_start(ARGS("--innodb-flush-log-at-trx-commit=2", "--skip-log-bin"));
    struct leafd *node = leafd_start(.db = db_new_on(server, "ids"));
    WAIT_UNTIL(leafd_metric(node, "leaf_store_at_risk{risk=\"unflushed\"}") == 1);
    ck_assert_int_eq(leafd_metric(node, "leaf_store_at_risk{risk=\"asynchronous\"}"), 0);
    json_t *risks = field(status_of(node, ""), "store", "risks");
    assert_contains(json_string_value(json_array_get(risks, 0)), "innodb_flush_log_at_trx_commit");
}

TEST_EACH(reports_keep_coming_while_the_database_is_frozen, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 1000);
    db_add_tag(db, "unused", 1, 1000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout", "60s"));
    leafd_id(node, "/api/segment/get/orders");
    wait_for_listing(node);

    /* The next listing hangs for as long as the test lasts. */
    proxy_trap(db->proxy, PROXY_HOLD_BEFORE, "a.description", 0);
    WAIT_UNTIL(status_of(node, "") && proxy_trapped(db->proxy));
    size_t listings = proxy_statements(db->proxy, "a.description");
    for (int i = 0; i < 10; i++) {
        ck_assert_str_eq(tag_names(node, ""), "orders unused ");
    }
    ck_assert_uint_eq(proxy_statements(db->proxy, "a.description"), listings);
    proxy_set(db->proxy, PROXY_FROZEN);
    ck_assert_int_lt(leafd_get(node, "/metrics").took_ms, with_slack_ms(300));
    ck_assert_int_lt(leafd_get(node, "/api/status").took_ms, with_slack_ms(300));

    proxy_set(db->proxy, PROXY_DOWN);
    WAIT_UNTIL(leafd_metric(node, "leaf_store_up") == 0);
    ck_assert(json_is_string(field(status_of(node, ""), "store", "problem")));
    assert_lacks(leafd_get(node, "/api/status").body, db->server->password);
}

TEST_EACH(a_status_request_creates_no_store_and_no_table, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--log-level", "debug"));
    const char *file = _i == DB_EMBEDDED ? textf("%s/" DB_EMBEDDED_FILE, db->data_dir) : NULL;
    if (file) {
        ck_assert_int_eq(unlink(file), 0);
    } else {
        db_run(db, "DROP TABLE leaf_alloc");
    }
    ck_assert(json_is_false(field(status_of(node, ""), "tag_summary", "complete")));
    process_wait_log(node->process, "cannot list the tags");
    ck_assert(file ? access(file, F_OK) != 0 : !strstr(db_table_names(db), "leaf_alloc"));
}

TEST(readers_who_do_not_read_hold_a_bounded_amount)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_create_tables(db);
    db_run(db,
           "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500) "
           "INSERT INTO leaf_alloc (biz_tag, step, description) SELECT i, 1, '%s' FROM n",
           text_repeat("x", 12000));
    struct leafd *node = leafd_start(.db = db);
    wait_for_listing(node);

    /* Each answer is 6 MB. A fixed receive buffer keeps the kernel from taking all of that. */
    int wires[8];
    size_t served = 0;
    for (size_t i = 0; i < LENGTH(wires); i++) {
        wires[i] = wire_connect(node->port);
        ck_assert_int_eq(setsockopt(wires[i], SOL_SOCKET, SO_RCVBUF, &(int){65536}, sizeof(int)),
                         0);
        wire_send(wires[i], "GET /api/status HTTP/1.1\r\nHost: x\r\n\r\n");
        served += strstr(wire_read_through(wires[i], "\r\n"), " 200 ") != NULL;
    }
    ck_assert_uint_eq(served, 6);
    assert_refused(leafd_get(node, "/api/status"), 503, "overloaded");
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/1"), 1);
    for (size_t i = 0; i < LENGTH(wires); i++) {
        wire_reset(wires[i]);
    }
    WAIT_UNTIL(leafd_get(node, "/metrics").status == 200);
}

TEST(every_report_needs_the_status_grant)
{
    const char *tokens = temp_file("tokens", "token-of-the-watcher @status\n"
                                             "token-of-the-service * @snowflake @uuid\n");
    struct leafd *node =
        leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--auth-file", tokens));
    const char *paths[] = {"/metrics", "/api/status", "/api/status/decode/1"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const char *url = textf("%s%s", node->url, paths[i]);
        assert_refused(fetch(.url = url), 401, "unauthorized");
        assert_refused(
            fetch(.url = url, .headers = ARGS("Authorization: Bearer token-of-the-service")), 403,
            "forbidden");
        struct reply reply =
            fetch(.url = url, .headers = ARGS("Authorization: Bearer token-of-the-watcher"));
        ck_assert_int_eq(reply.status, 200);
        assert_contains(fetch(.url = url).headers, "WWW-Authenticate: Basic");
        url = textf("http://:token-of-the-watcher@127.0.0.1:%d%s", node->port, paths[i]);
        ck_assert_int_eq(fetch(.url = url).status, 200);
    }
    ck_assert_int_eq(leafd_get(node, "/").status, 200);
}

TEST(the_page_has_a_strict_policy_and_leafs_addresses_lead_to_it)
{
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED));
    const char *policy = reply_header(leafd_get(node, "/"), "Content-Security-Policy");
    assert_contains(policy, "default-src 'none'");
    assert_lacks(policy, "unsafe");
    ck_assert_str_eq(reply_header(leafd_get(node, "/cache"), "Location"), "/");
    ck_assert_str_eq(reply_header(leafd_get(node, "/db/"), "Location"), "/");
    assert_refused(leafd_get(node, "/web/missing.js"), 404, "not_found");
}

TEST(a_row_with_no_name_is_left_out_of_the_lists)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "t", 1, 10);
    db_run(db, "ALTER TABLE leaf_alloc DROP PRIMARY KEY, MODIFY biz_tag varchar(128) NULL UNIQUE;"
               "INSERT INTO leaf_alloc (biz_tag, step) VALUES (NULL, 10)");
    struct leafd *node = leafd_start(.db = db);
    WAIT_UNTIL(strcmp(tag_names(node, ""), "t ") == 0);
    ck_assert_int_eq(leafctl(db, "tag", "list").status, 0);
}
