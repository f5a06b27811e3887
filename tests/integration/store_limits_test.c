/* Servers and proxies that will not do all that a node asks. */
#include "tests/support/leafctl.h"
#include "tests/support/load.h"
#include "tests/support/many_tags.h"

#define SEQUENCE "/api/sequence/get/orders"

static const char *const wait_points[] = {"AFTER_SYNC", "AFTER_COMMIT"};

TEST_EACH(commits_that_wait_for_a_missing_replica_do_not_pile_up, LENGTH(wait_points))
{
    struct db *db = db_new_on(db_server_start(ARGS("--log-bin=binlog", "--server-id=1")), "leaf");
    const char *role = db_install_semi_sync(db);
    many_tags_add(db, "t", 100);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=300ms"));
    db_run(db,
           "SET GLOBAL %s_timeout = 3600000; SET GLOBAL %s_wait_point = %s;"
           "SET GLOBAL %s_enabled = ON",
           role, role, wait_points[_i], role);

    /* Each of four threads gives up on a commit after 2 s, and could start another. */
    struct load *loads[20];
    for (size_t i = 0; i < LENGTH(loads); i++) {
        loads[i] = load_start(.nodes = NODES(node), .path = textf("/api/sequence/get/t%zu", i),
                              .clients = 1);
        sleep_ms(20);
    }
    const char *count_waiting = "SELECT COUNT(*) FROM information_schema.processlist"
                                " WHERE command = 'Query' AND info LIKE 'COMMIT%' AND time >= 1";
    sleep_ms(4500);
    const int64_t waiting = db_number(db, "%s", count_waiting);
    ck_assert_int_gt(waiting, 0);
    sleep_ms(4500);
    ck_assert_int_le(db_number(db, "%s", count_waiting), waiting + 1);

    db_run(db, "SET GLOBAL %s_enabled = OFF", role);
    for (size_t i = 0; i < LENGTH(loads); i++) {
        load_wait_served(loads[i], 1);
        assert_rising_across_nodes(load_stop(loads[i]));
    }
    assert_contains(process_log(node->process), "the store is failing");
}

TEST_EACH(callers_who_find_no_free_worker_cost_the_store_little, DB_SERVERS)
{
    const char *const *args = ARGS("--snowflake-lease-from=1023", "--timeout=20ms");
    struct db *db = db_behind_proxy(db_new(_i));
    db_create_tables(db);
    db_run(db, "INSERT INTO leaf_worker VALUES (0, 1023, 7, 0, %" PRId64 ", 'another')",
           unix_ms() + 3600000);
    struct leafd *node = leafd_wait_listening(leafd_spawn(.db = db, .args = args));
    WAIT_UNTIL(strstr(leafd_get(node, "/api/snowflake/get").body, "worker list"));

    const int64_t began_ms = steady_ms();
    const size_t before = proxy_statements(db->proxy, "");
    struct history *history =
        load_run(.nodes = NODES(node), .path = "/api/snowflake/get", .clients = 8, .requests = 50);
    ck_assert_uint_eq(history->served, 0);
    ck_assert_int_lt((int64_t)(proxy_statements(db->proxy, "") - before),
                     20 * (1 + (steady_ms() - began_ms) / 1000));

    db_run(db, "DELETE FROM leaf_worker");
    WAIT_WITHIN(1000, leafd_get(node, "/api/snowflake/get").status == 200);
}

/* So it is on Aurora's readers. */
TEST(a_server_whose_innodb_alone_is_read_only_is_known_as_read_only)
{
    struct db *db = db_new_on(db_server_start(NULL), "leaf");
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=500ms"));
    WAIT_UNTIL(leafd_get(node, SEQUENCE).status == 200);
    process_signal(db->server->process, SIGTERM); /* after a crash, InnoDB would have to write */
    process_wait(db->server->process);
    db_server_restart(db->server, ARGS("--innodb-read-only=1"));

    const struct outcome check = leafctl(db, "check");
    ck_assert_int_ne(check.status, 0);
    assert_contains(textf("%s%s", check.output, check.log), "read-only");
    WAIT_UNTIL(strstr(leafd_get(node, SEQUENCE).body, "read-only"));
    for (int i = 0; i < 30; i++) {
        ck_assert_int_eq(leafd_metric(node, "leaf_store_up"), 0);
        sleep_ms(50);
    }
}

static const struct {
    const char *text, *garbled, *cause;
} misunderstandings[] = {
    {"completion_type", "completion_typo", "Unknown system variable"},
    {";", " ", "SQL syntax"}, /* as a server answers that takes one statement at a time */
};

TEST_EACH(a_lasting_error_ends_a_starting_node_with_the_cause, LENGTH(misunderstandings))
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    proxy_garble(db->proxy, misunderstandings[_i].text, misunderstandings[_i].garbled);
    assert_contains(leafd_refusal(.db = db), misunderstandings[_i].cause);
}

TEST_EACH(a_lasting_error_is_told_by_a_running_node_until_it_passes, LENGTH(misunderstandings))
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=300ms"));
    proxy_garble(db->proxy, misunderstandings[_i].text, misunderstandings[_i].garbled);
    proxy_cut(db->proxy);
    WAIT_UNTIL(strstr(leafd_get(node, SEQUENCE).body, "refuses this node"));
    process_wait_log(node->process, misunderstandings[_i].cause);
    proxy_garble(db->proxy, NULL, NULL);
    WAIT_WITHIN(3000, leafd_get(node, SEQUENCE).status == 200);
}

/* ProxySQL's usual rule would send one to a replica, or refuse it. */
TEST(no_select_is_sent_outside_a_transaction)
{
    const char *const modes[] = {"segment", "sequence", "opaque"}, *tags[] = {"orders", "订单"};
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(tags); i++) {
        leafctl_ok(db, "tag", "add", tags[i]);
        for (size_t mode = 0; mode < LENGTH(modes); mode++) {
            leafd_id(node, "/api/%s/get/%s", modes[mode], url_escape(tags[i]));
        }
        leafctl_ok(db, "tag", "advance", tags[i], "5000");
    }
    leafd_id(node, "/api/snowflake/get");
    assert_refused(leafd_get(node, "/api/segment/get/%s", url_escape("无")), 404, "unknown_tag");
    const int64_t audits = leafd_metric(node, "leaf_store_audits_total");
    WAIT_UNTIL(leafd_metric(node, "leaf_store_audits_total") > audits);
    leafd_stop(node);

    leafctl_ok(db, "tag", "list");
    leafctl_ok(db, "worker", "list");
    leafctl(db, "check");
    struct db *source = db_new(DB_EMBEDDED), *target = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(source, "订单", 1, 10);
    leafctl_ok(source, "move", target->url);
    ck_assert_uint_gt(proxy_statements(db->proxy, "SELECT"), 0);
    ck_assert_uint_eq(proxy_stray_selects(db->proxy), 0);
    ck_assert_uint_eq(proxy_stray_selects(target->proxy), 0);
}
