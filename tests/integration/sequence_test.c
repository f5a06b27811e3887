/* Sequence IDs: recorded histories from several nodes, checked for real-time order. */
#include "tests/support/load.h"

#define GET "/api/sequence/get/orders"

TEST_EACH(three_nodes_rise_together_with_no_gap, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db), leafd_start(.db = db), leafd_start(.db = db));
    struct history *history = load_run(.nodes = nodes, .path = GET, .clients = 12, .requests = 50);
    load_run(.history = history, .nodes = nodes, .path = GET "?count=7", .clients = 12,
             .requests = 10);
    assert_all_served(history);
    assert_rising_across_nodes(history);
    assert_gapless(history);
    ck_assert_int_eq(history->lowest, 1);
    ck_assert_uint_eq(history->run_count, history->served); /* each batch is adjacent */
    ck_assert_int_eq(db_max_id(db, "orders"), history->highest + 1);
}

TEST_EACH(an_id_is_committed_before_its_answer_and_a_crash_leaves_no_gap, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    for (int64_t id = 1; id <= 3; id++) {
        struct leafd *node = leafd_start(.db = db);
        ck_assert_int_eq(leafd_id(node, GET), id);
        leafd_kill(node);
        ck_assert_int_eq(db_max_id(db, "orders"), id + 1);
    }
}

TEST_EACH(waiting_callers_share_commits, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    proxy_delay(db->proxy, 20);
    struct history *history =
        load_run(.nodes = NODES(node), .path = GET, .clients = 64, .requests = 10);
    assert_all_served(history);
    assert_gapless(history);
    ck_assert_uint_le(proxy_statements(db->proxy, "UPDATE leaf_alloc"), history->served / 5);
}

TEST_EACH(a_late_caller_never_gets_ids_reserved_before_it_came, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct db *slow = db_behind_proxy(db);
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *held = leafd_start(.db = slow, .args = ARGS("--timeout=20s"));
    struct leafd *other = leafd_start(.db = db);

    proxy_trap(slow->proxy, PROXY_HOLD_AFTER, "UPDATE leaf_alloc", 0);
    struct load *early = load_start(.nodes = NODES(held), .path = GET, .clients = 1, .requests = 1);
    WAIT_UNTIL(db_max_id(db, "orders") == 2 && proxy_trapped(slow->proxy));
    ck_assert_int_eq(leafd_id(other, GET), 2);
    struct load *late = load_start(.nodes = NODES(held), .path = GET, .clients = 5, .requests = 1);
    proxy_release(slow->proxy);
    ck_assert_int_eq(load_finish(early)->highest, 1);
    ck_assert_int_eq(load_finish(late)->lowest, 3);
}

TEST_EACH(order_holds_through_cuts_delays_pauses_and_a_crash, DB_SERVERS)
{
    enum {
        NODE_COUNT = 3
    };
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    struct db *routes[NODE_COUNT];
    struct leafd *nodes[NODE_COUNT + 1] = {NULL};
    for (size_t i = 0; i < NODE_COUNT; i++) {
        routes[i] = db_behind_proxy(db);
        nodes[i] = leafd_start(.db = routes[i], .args = ARGS("--timeout=500ms"));
    }
    struct load *load = load_start(.nodes = nodes, .path = GET, .clients = 9, .pause_ms = 2);
    for (int round = 0; round < 30; round++) {
        size_t victim = test_random(NODE_COUNT);
        struct proxy *proxy = routes[victim]->proxy;
        proxy_delay(proxy, (int)test_random(5));
        proxy_trap(proxy, round % 2 ? PROXY_CUT_AFTER : PROXY_CUT_BEFORE, "UPDATE leaf_alloc", 0);
        WAIT_UNTIL(proxy_trapped(proxy));
        if (round % 5 == 0) {
            process_pause(nodes[victim]->process);
            sleep_ms((int64_t)test_random(200));
            process_signal(nodes[victim]->process, SIGCONT);
        }
        load_wait_served(load, 20);
    }
    leafd_kill(nodes[0]);
    load_wait_served(load, 50);
    struct history *history = load_stop(load);
    history_take(history, leafd_start(.db = db), GET);
    assert_rising_across_nodes(history);
}

TEST_EACH(order_holds_when_the_database_is_killed_and_restarted, DB_SERVERS)
{
    struct db *db = db_new_on(db_server_start_kind(_i, NULL), "leaf");
    db_add_tag(db, "orders", 1, 1000);
    struct load *load = load_start(.nodes = NODES(leafd_start(.db = db), leafd_start(.db = db),
                                                  leafd_start(.db = db)),
                                   .path = GET, .clients = 9, .pause_ms = 2);
    load_wait_served(load, 200);
    db_server_restart(db->server, NULL);
    load_wait_served(load, 200);
    assert_rising_across_nodes(load_stop(load));
}
