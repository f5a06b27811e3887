/* Segment IDs and ranges from the real programs, with nothing going wrong. */
#include "tests/support/load.h"

#define GET "/api/segment/get/orders"
#define RANGE "/api/segment/range/orders"

TEST_EACH(a_new_tag_counts_from_one_across_reservations, DB_KINDS)
{
    struct db *db = db_new(_i);
    ck_assert_int_eq(leafctl(db, "tag", "add", "orders", "--step", "10").status, 0);
    struct leafd *node = leafd_start(.db = db);
    for (int64_t id = 1; id <= 100; id++) {
        ck_assert_int_eq(leafd_id(node, GET), id);
    }
}

TEST_EACH(a_tag_starts_at_its_max_id_or_at_one, DB_KINDS)
{
    const int64_t starts[][2] = {
        {5000, 5000}, {0, 1}, {-7, 1}, {INT64_MIN, 1}, {9007199254740993, 9007199254740993}};
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(starts); i++) {
        const char *tag = textf("tag%zu", i);
        db_add_tag(db, tag, starts[i][0], 3);
        for (int64_t taken = 0; taken < 20; taken++) {
            ck_assert_int_eq(leafd_id(node, "/api/segment/get/%s", tag), starts[i][1] + taken);
        }
        ck_assert_int_ge(db_max_id(db, tag), starts[i][1] + 20);
    }
}

TEST_EACH(an_inserted_row_is_served_within_a_second_of_a_miss, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    assert_refused(leafd_get(node, GET), 404, "unknown_tag");
    db_add_tag(db, "orders", 1, 100);
    WAIT_WITHIN(1000, leafd_get(node, GET).status == 200);
    ck_assert_int_eq(leafd_id(node, GET), 2);
}

TEST_EACH(a_deleted_row_stops_being_served_within_five_seconds, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 100000);
    db_add_tag(db, "users", 1, 100000);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, GET);
    leafd_id(node, "/api/segment/get/users");
    db_run(db, "DELETE FROM leaf_alloc WHERE biz_tag = 'orders'");
    WAIT_WITHIN(5000, leafd_get(node, GET).status == 404);
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/users"), 2);
}

TEST_EACH(three_nodes_share_a_tag_and_each_rises, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 5);
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db), leafd_start(.db = db), leafd_start(.db = db));
    struct history *history = load_run(.nodes = nodes, .path = GET, .clients = 12, .requests = 100);
    load_run(.history = history, .nodes = nodes, .path = GET "?count=37", .clients = 12,
             .requests = 20);
    assert_all_served(history);
    assert_rising_on_each_node(history);
    ck_assert_int_eq(history->id_count, 12 * (100 + 20 * 37));
    ck_assert_int_gt(db_max_id(db, "orders"), history->highest);
    ck_assert_int_eq(db_number(db, "SELECT step FROM leaf_alloc"), 5);
}

TEST_EACH(killed_nodes_never_repeat_an_id, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 2);
    struct history *history = history_new();
    for (int round = 0; round < 8; round++) {
        struct leafd *node = leafd_start(.db = db, .args = ARGS("--segment-step-max", "4"));
        struct load *load =
            load_start(.history = history, .nodes = NODES(node), .path = GET, .clients = 4);
        load_wait_served(load, 1 + test_random(20));
        leafd_kill(node);
        load_stop(load);
    }
    assert_rising_across_nodes(history);
}

TEST_EACH(a_restart_skips_only_a_small_multiple_of_what_was_used, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    load_run(.nodes = NODES(node), .path = GET, .clients = 4, .requests = 250);
    leafd_stop(node);
    int64_t next = leafd_id(leafd_start_again(node), GET);
    ck_assert_int_gt(next, 1000);
    ck_assert_int_le(next, 5000);
}

TEST_EACH(step_max_bounds_what_a_node_holds, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--segment-step-max", "50"));
    assert_all_served(load_run(.nodes = NODES(node), .path = GET, .clients = 2, .requests = 250));
    ck_assert_int_le(db_max_id(db, "orders"), 1 + 500 + 2 * 50);
}

TEST_EACH(a_range_is_the_step_unless_a_count_is_given, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_str_eq(leafd_get(node, RANGE).body, "{\"first\":\"1\",\"last\":\"1000\"}");
    ck_assert_str_eq(leafd_get(node, RANGE "?count=1").body,
                     "{\"first\":\"1001\",\"last\":\"1001\"}");
    ck_assert_int_eq(leafd_id(node, GET), 1002);

    struct history *history = history_new();
    history_take(history, node, RANGE "?count=1000000");
    ck_assert_int_eq(history->lowest, 1003);
    ck_assert_int_le(history->id_count, 1000000);
    ck_assert_int_gt(db_max_id(db, "orders"), history->highest);
}

TEST_EACH(ranges_segments_and_sequences_of_one_tag_never_meet, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    struct leafd *const *nodes = NODES(leafd_start(.db = db), leafd_start(.db = db));
    const char *paths[] = {GET, GET "?count=25&format=json", RANGE, RANGE "?count=500",
                           "/api/sequence/get/orders?count=3"};
    struct load *loads[LENGTH(paths)];
    for (size_t i = 0; i < LENGTH(paths); i++) {
        loads[i] = load_start(.nodes = nodes, .path = paths[i], .clients = 4, .requests = 25);
    }
    struct history *all = history_new();
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct history *history = load_finish(loads[i]);
        assert_all_served(history);
        history_add_all(all, history);
    }
    assert_unique(all);
}

TEST_EACH(a_tag_is_shared_with_a_writer_that_reserves_as_java_leaf_does, DB_SERVERS)
{
    enum {
        STEP = 7
    };
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, STEP);
    const char *const *args = ARGS("--segment-step-max", "20");
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db, .args = args), leafd_start(.db = db, .args = args));
    struct load *segments = load_start(.nodes = nodes, .path = GET, .clients = 4);
    struct load *sequences =
        load_start(.nodes = nodes, .path = "/api/sequence/get/orders", .clients = 2);

    struct history *all = history_new();
    for (int64_t turns = 0, expected = 0; turns < 100;) {
        int64_t first = db_reserve_like_java_leaf(db, "orders");
        history_add(all, first, first + STEP - 1);
        turns += first != expected; /* a node reserved in between */
        expected = first + STEP;
    }
    history_add_all(all, load_stop(segments));
    history_add_all(all, load_stop(sequences));
    assert_all_served(all);
    assert_unique(all);
}
