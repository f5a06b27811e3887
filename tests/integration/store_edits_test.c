/* What an operator can do to leaf_alloc by hand. */
#include "tests/support/load.h"

#include <sqlite3.h>
#include <stdio.h>

#define GET "/api/segment/get/orders"

static const char *const lowerings[] = {
    "UPDATE leaf_alloc SET max_id = 1",
    "DELETE FROM leaf_alloc; INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 10)",
};

TEST_EACH(a_lowered_or_reinserted_row_never_repeats_an_id, LENGTH(lowerings) * DB_KINDS)
{
    struct db *db = db_new(_i % DB_KINDS);
    db_add_tag(db, "orders", 1, 10);
    struct history *history = history_new();
    struct leafd *node = leafd_start(.db = db);
    history_take(history, node, GET "?count=100");
    db_run(db, "%s", lowerings[_i / DB_KINDS]);
    WAIT_UNTIL(history_try(history, node, GET "?count=1000"));
    process_wait_log(node->process, "high-water mark");
    leafd_kill(node);

    /* With the node's memory gone too, only the store can know. */
    db_run(db, "%s", lowerings[_i / DB_KINDS]);
    remove(textf("%s/memory.db", node->options.data_dir));
    history_take(history, leafd_start_again(node), GET "?count=100");
    assert_rising_across_nodes(history);
}

TEST_EACH(a_row_that_comes_back_after_its_deletion_was_noticed_goes_on_above, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    struct history *history = history_new();
    struct leafd *node = leafd_start(.db = db);
    history_take(history, node, GET);
    db_run(db, "DELETE FROM leaf_alloc");
    WAIT_UNTIL(!history_try(history, node, GET));
    db_add_tag(db, "orders", 1, 1000);
    WAIT_WITHIN(1000, history_try(history, node, GET));
    assert_rising_on_each_node(history);
}

TEST_EACH(the_last_ids_below_2_to_the_63_are_served_then_exhausted, 2 * DB_KINDS)
{
    struct db *db = db_new(_i % DB_KINDS);
    db_add_tag(db, "orders", INT64_MAX - 5, INT32_MAX);
    const char *path = _i / DB_KINDS ? "/api/sequence/get/orders" : GET;
    struct leafd *node = leafd_start(.db = db);
    assert_refused(leafd_get(node, "%s?count=6", path), 409, "exhausted");
    for (int64_t id = INT64_MAX - 5; id < INT64_MAX; id++) {
        ck_assert_int_eq(leafd_id(node, "%s", path), id);
    }
    assert_refused(leafd_get(node, "%s", path), 409, "exhausted");
    assert_refused(leafd_get(node, "/api/segment/range/orders"), 409, "exhausted");
    assert_refused(leafd_get(leafd_start(.db = db), "%s", path), 409, "exhausted");
    ck_assert_int_eq(db_max_id(db, "orders"), INT64_MAX);
}

TEST_EACH(a_step_of_zero_or_less_counts_as_one, DB_KINDS)
{
    const int steps[] = {0, -1, INT32_MIN};
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(steps); i++) {
        db_add_tag(db, textf("tag%zu", i), 1, steps[i]);
        for (int64_t id = 1; id <= 10; id++) {
            ck_assert_int_eq(leafd_id(node, "/api/segment/get/tag%zu", i), id);
        }
        ck_assert_str_eq(leafd_get(node, "/api/segment/range/tag%zu", i).body,
                         "{\"first\":\"11\",\"last\":\"11\"}");
    }
    ck_assert_int_eq(db_number(db, "SELECT MAX(step) FROM leaf_alloc"), 0);
}

TEST_EACH(an_emptied_table_makes_every_tag_unknown_within_five_seconds, DB_KINDS)
{
    const char *paths[] = {"/api/segment/get/a", "/api/opaque/get/b", "/api/sequence/get/c"};
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        db_add_tag(db, basename(paths[i]), 1, 100000);
        leafd_id(node, "%s", paths[i]);
    }
    db_run(db, "%s leaf_alloc", _i == DB_EMBEDDED ? "DELETE FROM" : "TRUNCATE");
    WAIT_WITHIN(5000, leafd_get(node, "%s", paths[0]).status == 404 &&
                          leafd_get(node, "%s", paths[1]).status == 404 &&
                          leafd_get(node, "%s", paths[2]).status == 404);
}

TEST(the_memory_refuses_a_width_or_a_key_that_a_node_could_not_use)
{
    const char *const edits[] = {
        "INSERT INTO floor VALUES ('embedded', 'orders', 7, 1, 0, 0)",
        "INSERT INTO floor VALUES ('embedded', 'orders', 19, 1, 0, 0)",
        "INSERT INTO opaque_key VALUES ('embedded', 'abc')",
        textf("INSERT INTO opaque_key VALUES ('embedded', '%s')", text_repeat("A", 64)),
    };
    struct db *db = db_new(DB_EMBEDDED);
    leafd_stop(leafd_start(.db = db));
    sqlite3 *memory;
    ck_assert_int_eq(sqlite3_open(textf("%s/memory.db", db->data_dir), &memory), SQLITE_OK);
    for (size_t i = 0; i < LENGTH(edits); i++) {
        ck_assert_int_eq(sqlite3_exec(memory, edits[i], NULL, NULL, NULL), SQLITE_CONSTRAINT);
    }
    sqlite3_close(memory);
}
