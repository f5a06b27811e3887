/* Keyed counters and last IDs, under load and after the loss of commits. */
#include "tests/support/dump.h"
#include "tests/support/leafctl.h"
#include "tests/support/library.h"
#include "tests/support/load.h"

#include <stdatomic.h>

#define TENANT "/api/id/tenants?key="
#define RESUME "leafctl store resume"

static struct db *new_store(int kind)
{
    struct db *db = db_new(kind);
    leafctl_ok(db, "tag", "add", "orders");
    leafctl_ok(db, "tag", "add", "tenants", "--keyed");
    leafctl_ok(db, "tag", "add", "daily", "--restart=day", "--zone=UTC",
               "--pattern={YYYY}{MM}{DD}{0}");
    return db;
}

/* A hold may outlast a request. */
static struct reply outwait_hold(const struct leafd *node, const char *path, const char *header)
{
    struct reply reply;
    WAIT_UNTIL((reply = leafd_get_with(node, path, header), strstr(reply.body, "within") == NULL));
    return reply;
}

TEST_EACH(each_key_counts_from_one_in_order_across_nodes, DB_KINDS)
{
    struct db *db = new_store(_i);
    struct leafd *const *nodes = NODES(leafd_start(.db = db), leafd_start(.db = db));
    const char *const keys[] = {"a", "A", "a%20", "%C3%A1&count=3", "b"};
    struct load *loads[LENGTH(keys)];
    for (size_t i = 0; i < LENGTH(keys); i++) {
        loads[i] = load_start(.nodes = nodes, .path = textf(TENANT "%s", keys[i]), .clients = 6,
                              .requests = 30);
    }
    for (size_t i = 0; i < LENGTH(keys); i++) {
        struct history *history = load_finish(loads[i]);
        assert_all_served(history);
        assert_gapless(history);
        assert_rising_across_nodes(history);
        ck_assert_int_eq(history->lowest, 1);
    }
}

TEST_EACH(a_refused_batch_spends_none_of_the_last_ids, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "own", "--mode=sequence", "--max=100");
    leafctl_ok(db, "tag", "add", "tenants", "--keyed", "--max=100");
    struct leafd *const *nodes = NODES(leafd_start(.db = db), leafd_start(.db = db));
    for (const char *const *path = ARGS("/api/id/own?", TENANT "a&"); *path; path++) {
        struct history *history = load_run(.nodes = nodes, .path = textf("%scount=7", *path),
                                           .clients = 8, .requests = 4);
        ck_assert_int_eq(history->id_count, 98);
        assert_refused(leafd_get(nodes[0], "%scount=3", *path), 409, "exhausted");
        ck_assert_int_eq(history_take(history, nodes[1], textf("%scount=2", *path)), 100);
        assert_gapless(history);
    }
}

TEST_EACH(reservations_shrink_so_that_no_node_hoards_the_last_ids, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "users", "--start=2147483000", "--max=2147483647");
    struct leafd *idle = leafd_start(.db = db), *busy = leafd_start(.db = db);
    struct history *history = history_new();
    history_take(history, idle, "/api/segment/get/users");
    while (history_try(history, busy, "/api/segment/get/users") != 0) {
    }
    assert_refused(leafd_get(busy, "/api/segment/get/users"), 409, "exhausted");
    ck_assert_int_eq(history->highest, 2147483647);
    ck_assert_int_gt(history->id_count, 560);
    assert_unique(history);
}

TEST_EACH(a_locked_counter_holds_up_no_other_tag, DB_SERVERS)
{
    struct db *db = new_store(_i), *locker = db_second_session(db);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, TENANT "a");
    db_run(locker, "START TRANSACTION; UPDATE leaf_counter SET taken = 0");
    struct load *stuck = load_start(.nodes = NODES(node), .path = TENANT "a", .clients = 4);
    process_wait_log(node->process, "cannot reserve for tag \"tenants\"");
    assert_all_served(load_run(.nodes = NODES(node), .path = "/api/sequence/get/orders",
                               .clients = 4, .requests = 50));
    db_run(locker, "ROLLBACK");
    load_wait_served(stuck, 10);
    struct history *history = load_stop(stuck);
    assert_unique(history);
    ck_assert_int_ge(history->lowest, 2);
    /* Only a caller that timed out just as the row came free may have spent a number. */
    ck_assert_int_le(history->highest - 1 - history->id_count, (int64_t)history->failed);
}

TEST_EACH(a_running_node_puts_back_lost_counters_and_receipts_with_no_gap, DB_SERVERS)
{
    struct db *db = new_store(_i);
    struct leafd *knower = leafd_start(.db = db), *novice = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(knower, TENANT "old"), 1);
    const char *dump = dump_take(db);
    ck_assert_int_eq(leafd_id(knower, TENANT "old"), 2);
    ck_assert_int_eq(reply_id(outwait_hold(knower, TENANT "new", "Idempotency-Key: k")), 1);
    ck_assert_int_eq(leafd_id(knower, "/api/id/daily?date=2027-01-04"), 202701041);
    dump_restore(db, dump);

    ck_assert_int_eq(reply_id(outwait_hold(novice, TENANT "old", NULL)), 3);
    ck_assert_int_eq(reply_id(outwait_hold(novice, TENANT "new", "Idempotency-Key: k")), 1);
    ck_assert_int_eq(leafd_id(novice, TENANT "new"), 2);
    ck_assert_int_eq(leafd_id(novice, "/api/id/daily?date=2027-01-04"), 202701042);
    assert_contains(process_log(knower->process), "has lost commits");
}

TEST_EACH(counters_that_no_journal_reaches_refuse_until_the_store_is_resumed, DB_KINDS)
{
    struct db *db = new_store(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, TENANT "old");
    const char *dump = dump_take(db);
    ck_assert_int_eq(leafd_id(node, TENANT "old"), 2);
    ck_assert_int_eq(leafd_id(node, TENANT "new"), 1);
    leafd_stop(node);
    dump_restore(db, dump);

    node = leafd_start_again(node);
    reply_id(outwait_hold(node, "/api/sequence/get/orders", NULL));
    for (const char *const *path = ARGS(TENANT "old", TENANT "new", "/api/id/daily"); *path;
         path++) {
        assert_contains(leafd_get(node, "%s", *path).body, RESUME);
    }
    assert_contains(leafctl_ok(db, "store", "resume", "--skip=100"),
                    "\"daily\": skipped 100 for every key and period\n");
    WAIT_UNTIL(leafd_get(node, TENANT "other").status == 200);
    ck_assert_int_eq(leafd_id(node, TENANT "old"), 102);
    ck_assert_int_eq(leafd_id(node, TENANT "new"), 101);
    WAIT_UNTIL(leafd_get(node, "/api/id/daily").status == 200);
    ck_assert_int_eq(leafd_id(node, "/api/id/daily?date=2020-01-01"), 20200101101);
    ck_assert_int_eq(leafd_id(node, "/api/id/daily?date=2999-01-01"), 299901011);
}

/* Takes `next`, and loses it in a restore. */
static void lose_an_id(struct db *db, struct leafd *node, int64_t next, void (*end)(struct leafd *))
{
    const char *dump = dump_take(db);
    ck_assert_int_eq(reply_id(outwait_hold(node, TENANT "old", NULL)), next);
    end(node);
    dump_restore(db, dump);
}

TEST_EACH(a_resume_answers_for_the_nodes_that_return_but_not_for_a_later_loss, DB_KINDS)
{
    struct db *db = new_store(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, TENANT "old");
    lose_an_id(db, node, 2, leafd_kill);
    leafctl_ok(db, "store", "resume", "--skip=100");
    node = leafd_start_again(node);
    ck_assert_int_eq(reply_id(outwait_hold(node, TENANT "old", NULL)), 102);

    lose_an_id(db, node, 103, leafd_stop);
    node = leafd_start_again(node);
    assert_contains(outwait_hold(node, TENANT "old", NULL).body, RESUME);
}

static void count_answer(void *answers, const leaf_ids *ids, const leaf_error *error)
{
    (void)error;
    *(atomic_int *)answers += ids != NULL;
}

TEST(a_loss_beyond_a_running_nodes_journal_is_not_guessed_at)
{
    struct db *db = new_store(DB_MYSQL);
    leaf_node *node = open_node(db);
    char text[LEAF_TEXT_SIZE];
    const char *dump = dump_take(db), *padding = text_repeat("\xF0\x9F\x8D\x83", 120);
    assert_ok(leaf_next_text(node, "tenants", "first", NULL, text, &last_error));
    atomic_int answers = 0;
    for (int asked = 0; asked < 17000;) {
        const char *key = textf("%d%s", asked, padding);
        const leaf_request request = {LEAF_SEQUENCE, 0, "tenants", 7, 1, count_answer, &answers};
        leaf_ids ids;
        ck_assert_int_eq(leaf_take_with(node, &request,
                                        &(leaf_details){.key = key, .key_length = strlen(key)},
                                        &ids, &last_error),
                         LEAF_PENDING);
        if (++asked % 500 == 0) {
            WAIT_UNTIL(answers == asked);
        }
    }
    dump_restore(db, dump);
    WAIT_UNTIL(leaf_next_text(node, "tenants", "first", NULL, text, &last_error) == LEAF_OK ||
               strstr(last_error.message, RESUME));
    assert_contains(last_error.message, RESUME);
}

/* A server that logs statements has the node read from a snapshot. */
TEST(a_counter_that_runs_out_while_a_node_waits_for_it_repeats_nothing)
{
    struct db *db = db_new_on(
        db_server_start(ARGS("--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT")),
        "leaf");
    leafctl_ok(db, "tag", "add", "tenants", "--keyed", "--max=2");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, TENANT "a"), 1);
    struct db *rival = db_second_session(db);
    db_run(rival, "START TRANSACTION; UPDATE leaf_counter SET next_id = 3, taken = 0");
    struct load *load =
        load_start(.nodes = NODES(node), .path = TENANT "a", .clients = 1, .requests = 1);
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) FROM information_schema.processlist "
                             "WHERE info LIKE 'INSERT INTO leaf_counter%%'") > 0);
    db_run(rival, "COMMIT");
    ck_assert_int_eq(load_finish(load)->id_count, 0);
}
