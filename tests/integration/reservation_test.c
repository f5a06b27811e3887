/* What a reservation costs, and whom it shares a row with. */
#include "tests/support/leafctl.h"
#include "tests/support/load.h"
#include "tests/support/many_tags.h"
#include "tests/support/released.h"

#define SEGMENT "/api/segment/get/orders"
#define SEQUENCE "/api/sequence/get/orders"

TEST_EACH(a_reservation_is_one_round_trip, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, SEQUENCE);
    const int64_t began_ms = steady_ms();
    const size_t before = proxy_statements(db->proxy, "");
    assert_gapless(load_run(.nodes = NODES(node), .path = SEQUENCE, .clients = 1, .requests = 200));
    const int64_t chores_max = 10 * (2 + (steady_ms() - began_ms) / 1000);
    ck_assert_int_le((int64_t)(proxy_statements(db->proxy, "") - before), 200 + chores_max);
}

TEST_EACH(tags_that_are_asked_for_together_share_their_round_trips, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    many_tags_add(db, "t", 2000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--timeout=30s"));
    proxy_delay(db->proxy, 10);
    ck_assert_int_eq(many_tags_take(node, "t", 2000), 1);
    ck_assert_uint_lt(proxy_statements(db->proxy, ""), 400);
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_alloc WHERE max_id = 1001"), 2000);
}

/* With release 1.0.0, this one and Java Leaf all reserving from one row at once. */
static void share_a_row(struct db *db)
{
    db_add_tag(db->kind == DB_POSTGRES ? db : old_tables(db), "orders", 1, 3);
    const char *const *args = ARGS("--segment-step-max=3", "--timeout=20s");
    struct leafd *nodes[] = {
        leafd_start(.db = db, .args = args, .program = db->kind == DB_POSTGRES ? NULL : OLD_LEAFD),
        leafd_start(.db = db, .args = args), leafd_start(.db = db, .args = args), NULL};
    const char *const paths[] = {SEQUENCE, SEGMENT, "/api/opaque/get/orders"};
    struct load *loads[LENGTH(paths)];
    for (size_t i = 0; i < LENGTH(paths); i++) {
        loads[i] = load_start(.nodes = nodes, .path = paths[i], .clients = 6, .pause_ms = 1);
    }
    struct history *all = history_new();
    for (int i = 0; i < 300; i++) {
        load_wait_served(loads[i % (int)LENGTH(paths)], 1);
        if (db->kind != DB_EMBEDDED) {
            const int64_t first = db_reserve_like_java_leaf(db, "orders");
            history_add(all, first, first + 2);
        }
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct history *history = load_stop(loads[i]);
        assert_all_served(history);
        if (i == 0) {
            assert_rising_across_nodes(history);
        }
        history_add_all(all, history);
    }
    assert_unique(all);
    for (struct leafd **node = nodes; *node; node++) {
        assert_lacks(process_log((*node)->process), "lost commits");
        assert_lacks(process_log((*node)->process), "was lowered");
    }
}

TEST_EACH(a_row_is_shared_with_the_last_release_and_with_java_leaf, DB_KINDS)
{
    share_a_row(db_new(_i));
}

TEST(a_server_that_logs_statements_is_served)
{
    struct db_server *server =
        db_server_start(ARGS("--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT"));
    struct db *db = db_new_on(server, "leaf");
    share_a_row(db);

    many_tags_add(db, "t", 1000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--timeout=20s"));
    ck_assert_int_eq(many_tags_take(node, "t", 1000), 1);
}

TEST_EACH(a_table_with_no_description_column_is_checked_listed_added_to_and_moved_into, DB_SERVERS)
{
    struct db *db = db_new(_i), *source = db_new(DB_EMBEDDED);
    db_create_tables(db);
    db_run(db, "ALTER TABLE leaf_alloc DROP COLUMN description");
    db_create_tables(source);
    leafctl_ok(source, "tag", "add", "moved", "--description", "has no place");
    leafctl_ok(source, "tag", "advance", "moved", "700");
    leafctl_ok(source, "move", db->url);

    leafctl_ok(db, "tag", "add", "orders");
    leafctl_ok(db, "tag", "add", "orders", "--if-missing");
    assert_contains(leafctl_ok(db, "tag", "list"), "orders");
    leafctl_ok(db, "check");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEGMENT), 1);
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/moved"), 700);
}

TEST_EACH(a_max_id_of_null_counts_as_one, DB_SERVERS)
{
    struct db *db = db_new(_i);
    db_create_tables(db);
    db_run(db, "ALTER TABLE leaf_alloc %s",
           _i == DB_MYSQL ? "MODIFY max_id bigint NULL"
                          : "ALTER max_id DROP NOT NULL, ALTER max_id DROP DEFAULT");
    db_run(db, "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 10), ('advanced', 10)");
    assert_contains(leafctl_ok(db, "tag", "list"), "orders");
    leafctl_ok(db, "tag", "advance", "advanced", "50");
    ck_assert_int_eq(db_max_id(db, "advanced"), 50);

    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    ck_assert_int_eq(db_max_id(db, "orders"), 2);
    db_run(db, "UPDATE leaf_alloc SET max_id = NULL");
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 2);
}
