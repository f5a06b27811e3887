/* A dump is restored, and some node or folder remembers what it lacks. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"
#include "tests/support/load.h"

#define LOSS "has lost"

TEST_EACH(a_node_that_is_new_to_the_tag_asks_first_and_repeats_nothing, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(_i);
    struct leafd *knower = leafd_start(.db = db), *novice = leafd_start(.db = db);
    const char *dump = dump_take(db);
    issued_take(issued, knower);
    process_pause(knower->process);
    dump_restore(db, dump);

    assert_refused(leafd_get(novice, SEQUENCE), 503, "unavailable");
    process_signal(knower->process, SIGCONT);
    issued_take(issued, novice);
    issued_take(issued, knower);
    assert_contains(process_log(knower->process), LOSS);
    ck_assert_int_lt(issued.plain->highest, 1000000);
}

TEST_EACH(a_node_that_the_dump_does_not_list_is_awaited_too, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(_i);
    leafd_stop(leafd_start(.db = db));
    const char *dump = dump_take(db);
    struct leafd *knower = issued_take(issued, leafd_start(.db = db));
    dump_restore(db, dump);
    issued_take(issued, leafd_start(.db = db));
    assert_contains(process_log(knower->process), LOSS);
}

/* From afar, a restore leaves the nodes time to act between its statements. */
TEST_EACH(dumps_restored_under_load_load_whole_and_repeat_nothing, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_with_orders(kind);
    const char *const *args = ARGS("--segment-step-max=100");
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db, .args = args), leafd_start(.db = db, .args = args));
    const char *const paths[] = {SEQUENCE, OPAQUE "?count=10", SNOWFLAKE};
    struct load *loads[LENGTH(paths)];
    for (size_t i = 0; i < LENGTH(paths); i++) {
        loads[i] = load_start(.nodes = nodes, .path = paths[i], .clients = 2, .pause_ms = 1);
        load_wait_served(loads[i], 10);
    }
    const char *dump = dump_take(db);
    struct db *distant = db_behind_proxy(db);
    proxy_delay(distant->proxy, 30 * variant);
    for (int round = 0; round < 2 - variant; round++) {
        load_wait_served(loads[0], 50);
        dump_restore(distant, dump);
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        load_wait_served(loads[i], 50);
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        assert_unique(load_stop(loads[i]));
    }
}

TEST_EACH(a_folder_alone_repairs_a_restore, 2 * DB_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(_i % DB_KINDS);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    const char *dump = dump_take(db);
    issued_take(issued, node);
    history_take(issued.plain, node, SEQUENCE "?count=10000");
    (_i < DB_KINDS ? leafd_stop : leafd_kill)(node);
    dump_restore(db, dump);

    node = issued_take(issued, leafd_start_again(node));
    assert_contains(process_log(node->process), LOSS);
}

TEST_EACH(a_tag_that_the_dump_lacks_goes_on_above_its_ids_when_it_is_added_again, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    const char *dump = dump_take(db);
    leafctl_ok(db, "tag", "add", "orders");
    issued_take(issued, node);
    dump_restore(db, dump);
    process_wait_log(node->process, "reservations go on");
    leafd_stop(node);

    leafctl_ok(db, "tag", "add", "orders");
    issued_take(issued, leafd_start(.db = db));
}

TEST_EACH(a_database_that_is_dropped_and_made_again_under_a_node_repeats_nothing, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(_i);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    const char *dump = dump_take(db);
    issued_take(issued, node);
    db_make_anew(db);
    leafd_get(node, SEQUENCE);
    dump_restore(db, dump);
    issued_take(issued, leafd_start(.db = db));
    issued_take(issued, node);
}

TEST_EACH(folders_that_return_after_a_resume_cost_no_second_skip, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(_i);
    struct leafd *nodes[] = {leafd_start(.db = db), leafd_start(.db = db)};
    const char *dump = dump_take(db);
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        leafd_stop(issued_take(issued, nodes[i]));
    }
    dump_restore(db, dump);
    leafctl_ok(db, "store", "resume", "--skip=100000");
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        issued_take(issued, leafd_start_again(nodes[i]));
    }
    ck_assert_int_lt(issued.plain->highest, 1000000);
}
