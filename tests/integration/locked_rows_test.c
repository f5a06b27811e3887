/* Tags whose rows another transaction holds must not keep the others waiting. */
#include "tests/support/load.h"
#include "tests/support/many_tags.h"
#include "tests/support/wire.h"

#define FREE "/api/sequence/get/free"

static struct db *lock_rows(struct db *db, int count)
{
    struct db *holder = db_second_session(db);
    db_run(holder, "BEGIN");
    for (int i = 0; i < count; i++) {
        db_run(holder, "UPDATE leaf_alloc SET step = 20 WHERE biz_tag = 'locked%d'", i);
    }
    return holder;
}

static int send_commands(struct leafd *node, const char *commands)
{
    const int wire = wire_connect(leafd_port(node, "redis://"));
    wire_send(wire, commands);
    return wire;
}

TEST_EACH(forty_locked_rows_hold_up_no_other_tag, DB_SERVERS)
{
    struct db *db = db_new(_i);
    many_tags_add(db, "locked", 40);
    db_add_tag(db, "free", 1, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS));
    struct db *holder = lock_rows(db, 40);

    struct load *load =
        load_start(.nodes = NODES(node), .path = FREE, .clients = 2, .pause_ms = 10);
    ck_assert_int_eq(many_tags_take(node, "locked", 40), 0);
    load_wait_served(load, 10);
    struct history *history = load_stop(load);
    assert_all_served(history);
    assert_gapless(history);

    db_run(holder, "COMMIT");
    ck_assert_int_eq(many_tags_take(node, "locked", 40), 1);
}

/* Its first use shares a look-up with theirs, and then a transaction. */
TEST_EACH(a_tag_that_shares_a_transaction_with_locked_ones_is_served_with_no_gap, DB_SERVERS)
{
    struct db *db = db_new(_i);
    many_tags_add(db, "locked", 10);
    db_add_tag(db, "free", 1, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS));
    lock_rows(db, 10);
    const char *commands = "";
    for (int i = 0; i < 10; i++) {
        commands = textf("%sINCR locked%d\r\n", commands, i);
    }
    const int locked = send_commands(node, textf("%sINCR free\r\n", commands));
    WAIT_UNTIL(leafd_metric(node, "leaf_parked_requests_total") == 11);
    ck_assert_int_eq(leafd_id(node, FREE), 2);
    close(locked);
}

TEST_EACH(pipelines_on_a_locked_tag_leave_parking_places_for_other_tags, DB_SERVERS)
{
    struct db *db = db_new(_i);
    many_tags_add(db, "locked", 1);
    db_add_tag(db, "free", 1, 10);
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--limit-parked=64", "--timeout=60s"));
    leafd_id(node, "/api/sequence/get/locked0");
    struct db *holder = lock_rows(db, 1);

    /* Equal commands in a row would count as one request. */
    const char *commands = text_repeat("INCR locked0\r\nINCRBY locked0 2\r\n", 8);
    int wires[10];
    for (size_t i = 0; i < LENGTH(wires); i++) {
        wires[i] = send_commands(node, commands);
    }
    WAIT_UNTIL(leafd_metric(node, "leaf_parked_requests") == 64);
    assert_refused(leafd_get(node, "/api/sequence/get/locked0"), 503, "overloaded");
    assert_all_served(load_run(.nodes = NODES(node), .path = FREE, .clients = 8, .requests = 10));

    db_run(holder, "COMMIT");
    for (size_t i = 0; i < LENGTH(wires); i++) {
        for (int reply = 0; reply < 16; reply++) {
            const char *line = wire_read_through(wires[i], "\r\n");
            ck_assert_msg(line[0] == ':' || strstr(line, "leaf.limit.parked"), "%s", line);
        }
        close(wires[i]);
    }
}
