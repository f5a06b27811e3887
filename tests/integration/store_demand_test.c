/* More demand than one reservation covers. */
#include "tests/support/load.h"
#include "tests/support/wire.h"

#define GET "/api/segment/get/orders"

TEST_EACH(a_thousand_clients_with_a_step_of_ten_and_a_distant_database_all_get_ids, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    proxy_delay(db->proxy, 50);
    struct history *history =
        load_run(.nodes = NODES(node), .path = GET, .clients = 1000, .requests = 5);
    assert_all_served(history);
    assert_rising_on_each_node(history);
    /* Reservations that stayed at the step would number 500. */
    ck_assert_uint_le(proxy_statements(db->proxy, "UPDATE leaf_alloc"), 20);
}

TEST_EACH(five_hundred_first_requests_make_one_look_up, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 100000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=20s", "--threads=1"));
    const char *tag = db_tag_as_sent(db, "orders");
    proxy_trap(db->proxy, PROXY_HOLD_AFTER, tag, 0);
    int wires[500];
    for (size_t i = 0; i < LENGTH(wires); i++) {
        wires[i] = wire_connect(node->port);
        wire_send(wires[i], "GET " GET " HTTP/1.1\r\nHost: leafd\r\n\r\n");
    }
    /* The node's one thread comes to this after the others. */
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    WAIT_UNTIL(proxy_trapped(db->proxy));
    ck_assert_uint_eq(proxy_statements(db->proxy, tag), 1);
    proxy_release(db->proxy);

    struct history *history = history_new();
    for (size_t i = 0; i < LENGTH(wires); i++) {
        int64_t id = strtoll(strrchr(wire_read_http(wires[i]), '\n'), NULL, 10);
        history_add(history, id, id);
        close(wires[i]);
    }
    assert_gapless(history);
    ck_assert_uint_eq(proxy_statements(db->proxy, "UPDATE leaf_alloc"), 1);
}

TEST_EACH(a_batch_larger_than_the_step_and_the_buffer_is_served_whole, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db), leafd_start(.db = db, .args = ARGS("--segment-step-max=20")));
    struct history *history = load_run(.nodes = nodes, .path = GET, .clients = 2, .requests = 1);
    load_run(.history = history, .nodes = nodes, .path = GET "?count=100000", .clients = 4,
             .requests = 2);
    assert_all_served(history);
    assert_rising_on_each_node(history);
    ck_assert_int_eq(history->id_count, 2 + 8 * 100000);
}

TEST_EACH(twenty_nodes_on_one_tag_fail_no_request, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    /* How long twenty processes queue for one row depends on the machine. */
    const char *const *args = ARGS("--threads=1", "--timeout=20s");
    struct leafd *nodes[20 + 1] = {NULL};
    for (size_t i = 0; i < 20; i++) {
        nodes[i] = leafd_start(.db = db, .args = args);
    }
    struct history *history = load_run(.nodes = nodes, .path = GET, .clients = 40, .requests = 50);
    assert_all_served(history);
    assert_rising_on_each_node(history);
}
