/* The procedures of docs/operations.md, step by step. */
#include "tests/support/dump.h"
#include "tests/support/history.h"

#include <stdio.h>
#include <unistd.h>

struct issued {
    struct history *plain, *opaque, *snowflake;
};

static void serve_and_stop(struct issued issued, struct leafd *node)
{
    history_take(issued.plain, node, "/api/segment/get/orders?count=300");
    history_take(issued.plain, node, "/api/sequence/get/orders?count=300");
    history_take(issued.opaque, node, "/api/opaque/get/orders?count=300");
    history_take(issued.snowflake, node, "/api/snowflake/get?count=300");
    leafd_stop(node);
    assert_lacks(process_log(node->process), "has lost");
}

static void restore(struct db *db, const char *backup)
{
    dump_restore(db, backup);
    if (db->kind == DB_EMBEDDED) {
        ck_assert_int_eq(unlink(textf("%s/memory.db", db->data_dir)), 0);
        ck_assert_int_eq(unlink(textf("%s/node-0", db->data_dir)), 0);
    }
}

/* The last node remembers nothing, so that the procedure is tested and not the repair. */
TEST_EACH(a_backup_restored_and_skipped_past_repeats_no_id, DB_KINDS)
{
    struct issued issued = {history_new(), history_new(), history_new()};
    struct db *db = db_with_orders(_i);
    serve_and_stop(issued, leafd_start(.db = db));
    const char *backup = dump_take(db);
    int64_t backed_up = db_max_id(db, "orders");
    serve_and_stop(issued, leafd_start(.db = db));

    restore(db, backup);
    ck_assert_int_eq(db_max_id(db_second_session(db), "orders"), backed_up);
    ck_assert_int_eq(leafctl(db, "tag", "skip", "orders", "1000000").status, 0);
    serve_and_stop(issued, leafd_start(.db = db));
    assert_unique(issued.plain);
    assert_unique(issued.opaque);
    assert_unique(issued.snowflake);
}

TEST_EACH(a_test_system_takes_a_new_layout_once_the_old_one_is_deleted, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/snowflake/get");
    leafd_stop(node);

    const char *const *short_ids =
        ARGS("--snowflake-bits=41,0,4,8", "--snowflake-epoch=2020-01-01");
    assert_contains(leafd_refusal(.db = db, .args = short_ids), "layout");
    db_run(db, "DELETE FROM leaf_meta WHERE name = 'snowflake_layout'; DELETE FROM leaf_worker");
    node = leafd_start(.db = db, .args = short_ids);
    ck_assert_int_lt(leafd_id(node, "/api/snowflake/get"), INT64_C(1) << 53);
}

TEST(every_log_line_in_the_manual_is_one_that_the_server_has)
{
    const char *row = strstr(file_text("docs/monitoring.md"), "| The line has |");
    ck_assert_ptr_nonnull(row);
    size_t checked = 0;
    while ((row = strstr(row + 1, "\n| `")) != NULL) {
        char *cell = textf("%.*s", (int)strcspn(row + 4, "|"), row + 4);
        for (char *phrase; (phrase = strsep(&cell, "`")) && cell; strsep(&cell, "`")) {
            struct outcome found = process_run(ARGS("grep", "-qF", phrase, build_path("leafd")));
            ck_assert_msg(found.status == 0, "leafd never logs \"%s\"", phrase);
            checked++;
        }
    }
    ck_assert_uint_ge(checked, 15);
}
