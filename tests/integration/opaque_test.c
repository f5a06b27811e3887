/* Opaque IDs from the real programs. */
#include "tests/support/load.h"

#define GET "/api/opaque/get/orders"
#define KEY_ROW " leaf_meta WHERE name = 'opaque_key'"

TEST_EACH(every_width_gives_exactly_that_many_digits, DB_KINDS)
{
    struct leafd *node = leafd_start(.db = db_with_orders(_i));
    ck_assert_uint_eq(leafd_get(node, GET).size, 15);
    int64_t smallest = 10000000;
    for (int digits = 8; digits <= 18; digits++, smallest *= 10) {
        struct history *history = history_new();
        history_take(history, node, textf(GET "?digits=%d&count=1000", digits));
        assert_unique(history);
        ck_assert_int_eq(history->id_count, 1000);
        /* Spread over the whole width, which neighbours in a counter would not be. */
        ck_assert(history->lowest >= smallest && history->lowest < 2 * smallest);
        ck_assert(history->highest >= 9 * smallest && history->highest < 10 * smallest);
    }
    assert_refused(leafd_get(node, GET "?digits=7"), 400, "bad_request");
    assert_refused(leafd_get(node, GET "?digits=19"), 400, "bad_request");
}

/* Under different keys, this many IDs of 8 digits would collide a dozen times or more. */
TEST_EACH(nodes_and_restarts_agree_on_the_mapping, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    struct leafd *first = leafd_start(.db = db);
    struct leafd *second = leafd_start(.db = db);
    const char *path = GET "?digits=8&count=10000";
    struct history *history =
        load_run(.nodes = NODES(first, second), .path = path, .clients = 4, .requests = 2);
    leafd_kill(first);
    load_run(.history = history, .nodes = NODES(leafd_start_again(first), second), .path = path,
             .clients = 4, .requests = 2);
    assert_all_served(history);
    assert_unique(history);
}

TEST_EACH(ids_show_no_order_and_differ_between_tags_and_stores, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    db_add_tag(db, "users", 1, 100);
    struct leafd *node = leafd_start(.db = db);
    int64_t previous = leafd_id(node, GET);
    ck_assert_int_ne(previous, leafd_id(node, "/api/opaque/get/users"));
    ck_assert_int_ne(previous, leafd_id(leafd_start(.db = db_with_orders(_i)), GET));
    int rises = 0;
    for (int i = 0; i < 200; i++) {
        int64_t id = leafd_id(node, GET);
        rises += id > previous;
        previous = id;
    }
    ck_assert(rises > 60 && rises < 140);
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/orders"), 1);
}

TEST_EACH(a_used_up_width_is_exhausted_and_the_next_is_not, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    db_run(db, "INSERT INTO leaf_mark (biz_tag, digits, high_water) VALUES ('orders', 8, %d)",
           90000000 + 1 - 3);
    struct leafd *node = leafd_start(.db = db);
    assert_refused(leafd_get(node, GET "?digits=8&count=4"), 409, "exhausted");
    for (int i = 0; i < 3; i++) {
        ck_assert_uint_eq(strlen(textf("%" PRId64, leafd_id(node, GET "?digits=8"))), 8);
    }
    assert_refused(leafd_get(node, GET "?digits=8"), 409, "exhausted");
    leafd_id(node, GET "?digits=9");
}

TEST_EACH(a_width_that_plain_ids_have_reached_is_exhausted, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 12345678, 100);
    struct leafd *node = leafd_start(.db = db);
    assert_refused(leafd_get(node, GET "?digits=8"), 409, "exhausted");
    leafd_id(node, GET "?digits=9");
}

TEST_EACH(a_running_node_puts_back_a_key_that_the_store_forgot, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    leafd_id(leafd_start(.db = db), GET);
    const char *key = db_text(db, "SELECT value FROM" KEY_ROW);
    db_run(db, "DELETE FROM" KEY_ROW);
    WAIT_WITHIN(5000, db_text(db, "SELECT value FROM" KEY_ROW));
    ck_assert_str_eq(db_text(db, "SELECT value FROM" KEY_ROW), key);
}

TEST_EACH(a_restarted_node_puts_back_a_key_that_the_store_forgot, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, GET);
    leafd_kill(node);
    const char *key = db_text(db, "SELECT value FROM" KEY_ROW);
    db_run(db, "DELETE FROM" KEY_ROW);
    leafd_id(leafd_start_again(node), GET);
    ck_assert_str_eq(db_text(db, "SELECT value FROM" KEY_ROW), key);
}

static void store_key(struct db *db, const char *key)
{
    db_run(db, "UPDATE leaf_meta SET value = '%s' WHERE name = 'opaque_key'", key);
}

TEST_EACH(a_different_key_in_the_store_stops_opaque_ids_alone, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=1s"));
    WAIT_UNTIL(leafd_get(node, GET).status == 200);
    const char *key = db_text(db, "SELECT value FROM" KEY_ROW);
    store_key(db, text_repeat("7", strlen(key)));
    WAIT_WITHIN(5000, leafd_get(node, GET).status == 503);
    assert_lacks(process_log(node->process), key);

    leafd_stop(node);
    node = leafd_start_again(node);
    assert_refused(leafd_get(node, GET), 503, "unavailable");
    WAIT_UNTIL(leafd_get(node, "/api/segment/get/orders").status == 200);

    store_key(db, key);
    WAIT_WITHIN(5000, leafd_get(node, GET).status == 200);
}
