/* A database, a row or a node that stops moving while its sockets stay open. */
#include "tests/support/load.h"

#define GET "/api/segment/get/orders"

TEST_EACH(a_frozen_database_spends_the_buffers_then_refuses_on_time_then_recovers, DB_SERVERS)
{
    struct db *db = db_new_on(db_server_start_kind(_i, NULL), "leaf");
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=1s"));
    struct history *history = history_new();
    WAIT_UNTIL(history_try(history, node, GET));
    leafd_id(node, "/api/snowflake/get");
    history->failed = 0;

    db_server_signal(db->server, SIGSTOP);
    /* A request that waited for the database at all would fail. */
    load_run(.history = history, .nodes = NODES(node), .path = GET, .clients = 9, .requests = 111);
    leafd_id(node, "/api/snowflake/get");
    assert_all_served(history);

    int64_t cpu_ms = process_cpu_ms(node->process);
    const char *paths[] = {GET, "/api/sequence/get/orders", "/api/segment/get/unheard-of", GET};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct reply reply = leafd_get(node, "%s", paths[i]);
        assert_refused(reply, 503, "unavailable");
        ck_assert_ptr_nonnull(reply_header(reply, "Retry-After"));
        ck_assert_int_le(reply.took_ms, with_slack_ms(1000 + 50));
    }
    ck_assert_int_lt(process_cpu_ms(node->process) - cpu_ms, 400);
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    ck_assert_int_eq(leafd_get(node, "/readyz").status, 200);

    db_server_signal(db->server, SIGCONT);
    WAIT_WITHIN(3000, history_try(history, node, GET));
    assert_rising_on_each_node(history);
}

TEST_EACH(a_connection_that_never_answers_again_is_replaced, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    proxy_trap(db->proxy, PROXY_HOLD_AFTER, "UPDATE leaf_alloc", 0);
    WAIT_WITHIN(3000, leafd_get(node, GET).status == 200);
    ck_assert_int_gt(leafd_id(node, GET), 1000); /* the range in doubt was thrown away */
}

TEST_EACH(a_node_stops_promptly_while_its_database_is_frozen, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/snowflake/get");
    proxy_trap(db->proxy, PROXY_HOLD_BEFORE, "UPDATE leaf_alloc", 0);
    struct load *load = load_start(.nodes = NODES(node), .path = GET, .clients = 1, .requests = 1);
    WAIT_UNTIL(proxy_trapped(db->proxy));
    proxy_set(db->proxy, PROXY_FROZEN);
    process_signal(node->process, SIGTERM);
    WAIT_WITHIN(10000, !process_running(node->process));
    ck_assert_int_eq(node->process->status, 0);
    assert_contains(load_finish(load)->first_failure, "503");
}

TEST_EACH(a_row_locked_by_an_operator_holds_up_no_other_tag, DB_SERVERS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    db_add_tag(db, "users", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    struct db *operator= db_second_session(db);
    db_run(operator, "BEGIN; UPDATE leaf_alloc SET step = 20 WHERE biz_tag = 'orders'");

    struct load *others = load_start(.nodes = NODES(node), .path = "/api/sequence/get/users",
                                     .clients = 2, .pause_ms = 10);
    struct history *locked =
        load_run(.nodes = NODES(node), .path = GET, .clients = 50, .requests = 1);
    struct history *history = load_stop(others);
    ck_assert_uint_eq(locked->failed, 50);
    assert_all_served(history);
    /* Taking turns with the locked row's one-second waits would allow a handful. */
    ck_assert_uint_gt(history->served, 30);

    db_run(operator, "COMMIT");
    WAIT_WITHIN(3000, leafd_get(node, GET).status == 200);
}

TEST_EACH(a_node_frozen_in_a_reservation_holds_no_row, DB_SERVERS)
{
    const char *path = "/api/sequence/get/orders";
    struct db *db = db_new(_i);
    struct db *watched = db_behind_proxy(db);
    db_add_tag(db, "orders", 1, 10);
    struct leafd *frozen = leafd_start(.db = watched, .args = ARGS("--timeout=20s"));
    struct leafd *other = leafd_start(.db = db);

    proxy_trap(watched->proxy, PROXY_HOLD_AFTER, "FOR UPDATE", 0);
    struct load *load =
        load_start(.nodes = NODES(frozen), .path = path, .clients = 1, .requests = 1);
    WAIT_UNTIL(proxy_trapped(watched->proxy));
    process_pause(frozen->process);
    proxy_release(watched->proxy);

    struct history *history = history_new();
    WAIT_UNTIL(db_max_id(db, "orders") == 2);
    history_take(history, other, path);
    process_signal(frozen->process, SIGCONT);
    history_add_all(history, load_finish(load));
    history_take(history, frozen, path);
    assert_rising_across_nodes(history);
}

TEST(an_embedded_store_locked_by_another_program_gives_503_on_time)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=500ms"));
    WAIT_UNTIL(leafd_get(node, GET).status == 200);
    db_run(db, "BEGIN EXCLUSIVE");
    struct reply reply = leafd_get(node, "/api/sequence/get/orders");
    assert_refused(reply, 503, "unavailable");
    ck_assert_int_le(reply.took_ms, with_slack_ms(500 + 50));
    ck_assert_int_eq(leafd_id(node, GET), 2);
    db_run(db, "COMMIT");
    WAIT_WITHIN(3000, leafd_get(node, "/api/sequence/get/orders").status == 200);
}
