/* Events that look like a restore but lose nothing must cost no gap and no operator. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"

#include <stdio.h>

enum {
    RECOVERY_MS = 3000
};

static void restart(struct db *db)
{
    db_server_restart(db->server, NULL);
    db->connection = NULL;
}

static void optimize(struct db *db)
{
    dump_outwait_tables(db);
    db_run(db, "%s leaf_alloc, leaf_mark, leaf_meta, leaf_node, leaf_rate, leaf_store, leaf_worker",
           db->kind == DB_MYSQL ? "OPTIMIZE TABLE" : "VACUUM FULL");
}

static void (*const events[])(struct db *) = {restart, optimize};

static struct db *store_for(int kind, void (*event)(struct db *))
{
    struct db *db =
        event == restart ? db_new_on(db_server_start_kind(kind, NULL), "ids") : db_new(kind);
    db_add_tag(db, "orders", 1, 100);
    return db;
}

static void assert_no_alarm(const struct leafd *node)
{
    assert_lacks(process_log(node->process), "lost");
    assert_lacks(process_log(node->process), "leafctl");
}

TEST_EACH(running_nodes_reserve_again_soon_and_leave_no_gap, LENGTH(events) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = store_for(kind, events[variant]);
    struct history *history = history_new();
    struct leafd *nodes[] = {leafd_start(.db = db), leafd_start(.db = db)};
    leafd_stop(leafd_start(.db = db));
    for (int round = 0; round < 2; round++) {
        history_take(history, nodes[0], SEQUENCE);
        events[variant](db);
        const int64_t began_ms = steady_ms();
        for (size_t i = 0; i < LENGTH(nodes); i++) {
            WAIT_WITHIN(RECOVERY_MS, history_try(history, nodes[i], SEQUENCE) != 0);
            assert_no_alarm(nodes[i]);
        }
        printf("# reservations went on after %" PRId64 " ms\n", steady_ms() - began_ms);
    }
    assert_gapless(history);
}

TEST_EACH(the_folder_of_a_killed_node_shows_that_nothing_was_lost, LENGTH(events) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    const struct issued issued = issued_new();
    struct db *db = store_for(kind, events[variant]);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_kill(node);
    events[variant](db);
    dump_age(db, 3600000);
    const int64_t next = db_max_id(db, "orders");
    node = leafd_start_again(node);
    ck_assert_int_eq(issued_next(issued, node), next);
    assert_no_alarm(issued_take(issued, node));
}

TEST_EACH(new_folders_need_no_operator_if_the_old_nodes_stopped_cleanly,
          LENGTH(events) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    const struct issued issued = issued_new();
    struct db *db = store_for(kind, events[variant]);
    leafd_stop(issued_take(issued, leafd_start(.db = db)));
    events[variant](db);
    dump_age(db, 3600000);
    const int64_t next = db_max_id(db, "orders");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(issued_next(issued, node), next);
    assert_no_alarm(issued_take(issued, node));
}

TEST_EACH(one_folder_vouches_for_the_nodes_that_died_with_the_server, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = store_for(_i, restart);
    struct leafd *kept = issued_take(issued, leafd_start(.db = db));
    struct leafd *gone = issued_take(issued, leafd_start(.db = db));
    const int64_t now_ms = unix_ms();
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) FROM leaf_node WHERE seen_ms > %" PRId64, now_ms) ==
               2);
    leafd_kill(kept);
    leafd_kill(gone);
    restart(db);
    const int64_t next = db_max_id(db, "orders");
    kept = leafd_start_again(kept);
    ck_assert_int_eq(issued_next(issued, kept), next);
    assert_no_alarm(issued_take(issued, kept));
}

TEST_EACH(a_database_dumped_with_its_nodes_stopped_goes_on_elsewhere_with_no_gap, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = store_for(_i, optimize), *elsewhere = db_new(_i);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_stop(node);
    dump_restore(elsewhere, dump_take(db));
    node = leafd_start(.db = elsewhere, .data_dir = node->options.data_dir);
    ck_assert_int_eq(issued_next(issued, node), db_max_id(db, "orders"));
    assert_no_alarm(issued_take(issued, node));
}

TEST(an_embedded_store_that_is_copied_after_a_clean_stop_leaves_no_gap)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(DB_EMBEDDED);
    leafd_stop(issued_take(issued, leafd_start(.db = db)));
    const char *copy = temp_path("copy");
    assert_succeeded(process_run(ARGS("cp", "-a", db->data_dir, copy)));
    struct leafd *node = leafd_start(.data_dir = copy);
    ck_assert_int_eq(issued_next(issued, node), db_max_id(db, "orders"));
    assert_no_alarm(issued_take(issued, node));
}
