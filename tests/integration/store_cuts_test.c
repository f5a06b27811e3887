/* Connections that break at every point of their work. */
#include "tests/support/load.h"

#define GET "/api/segment/get/orders"

static const enum proxy_fault cuts[] = {PROXY_CUT_BEFORE, PROXY_CUT_AFTER};
static const char *const modes[] = {"segment", "sequence", "opaque"};

/* Each round has a new tag, so the cut falls on its look-up, on its first reservation or a later
 * one. A second node on a sound connection would take again whatever was used but not committed. */
TEST_EACH(a_cut_at_any_statement_of_a_reservation_leaves_a_gap_at_worst,
          LENGTH(cuts) * LENGTH(modes) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_new(kind);
    struct db *fragile = db_behind_proxy(db);
    const char *const *args = ARGS("--segment-step-max=2", "--snowflake-enable=false");
    struct leafd *node = leafd_start(.db = fragile, .args = args);
    struct leafd *witness = leafd_start(.db = db, .args = args);

    int commits_cut = 0;
    for (int nth = 0; nth < 6 || commits_cut == 0; nth++) {
        db_add_tag(db, textf("tag%c", 'a' + nth), 1, 2);
        const char *path = textf("/api/%s/get/tag%c?count=2", modes[variant / 2], 'a' + nth);
        struct history *history = history_new();
        proxy_trap(fragile->proxy, cuts[variant % 2], db_tag_as_sent(db, textf("tag%c", 'a' + nth)),
                   nth);
        WAIT_UNTIL((history_try(history, node, path), proxy_trapped(fragile->proxy)));
        commits_cut += text_count(proxy_trapped(fragile->proxy), "INSERT INTO leaf_mark") > 0;
        for (int i = 0; i < 3; i++) {
            history_take(history, witness, path);
            history_take(history, node, path);
        }
        assert_all_served(history);
        assert_unique(history);
    }
}

TEST_EACH(a_cut_at_any_statement_of_a_first_start_is_survived, LENGTH(cuts) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    for (int nth = 0;; nth++) {
        struct db *db = db_new(kind);
        struct db *fragile = db_behind_proxy(db);
        proxy_trap(fragile->proxy, cuts[variant], "", nth);
        struct leafd *node = leafd_start(.db = fragile, .args = ARGS("--threads=1"));
        int64_t id = leafd_id(node, "/api/snowflake/get");
        ck_assert_int_gt(db_number(db,
                                   "SELECT reserved_until_ms FROM leaf_worker WHERE worker = %d",
                                   (int)snowflake_worker(id)),
                         snowflake_unix_ms(id));
        leafd_stop(node);
        if (!proxy_trapped(fragile->proxy)) {
            ck_assert_int_gt(nth, 5);
            break;
        }
    }
}

TEST_EACH(a_cut_while_the_opaque_key_is_made_leaves_one_key, LENGTH(cuts) * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_new(kind);
    struct db *fragile = db_behind_proxy(db);
    db_add_tag(db, "orders", 1, 10);
    const char *path = "/api/opaque/get/orders?digits=8&count=50000";
    struct leafd *node = leafd_start(.db = fragile, .args = ARGS("--snowflake-enable=false"));
    proxy_trap(fragile->proxy, cuts[variant], "INTO leaf_meta", 0);
    struct history *history = history_new();
    history_take(history, node, path);
    ck_assert_ptr_nonnull(proxy_trapped(fragile->proxy));
    history_take(history, leafd_start(.db = db), path);
    assert_unique(history);
}

TEST_EACH(a_failed_prefetch_is_tried_again_with_no_further_request, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, GET), 1);
    ck_assert_int_eq(db_max_id(db, "orders"), 1001);

    proxy_trap(db->proxy, PROXY_CUT_BEFORE, "UPDATE leaf_alloc", 0);
    ck_assert_int_eq(leafd_get(node, GET "?count=200").status, 200);
    WAIT_UNTIL(proxy_trapped(db->proxy));
    WAIT_WITHIN(3000, db_max_id(db, "orders") > 1001);
}

/* Fails each INSERT or UPDATE of a mark, as a full disk would. */
static void fill_disk(struct db *db, const char *write)
{
    if (db->kind == DB_POSTGRES) {
        db_run(db,
               "CREATE FUNCTION disk_full() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE "
               "disk_full; END';"
               "CREATE TRIGGER disk_full BEFORE %s ON leaf_mark FOR EACH ROW EXECUTE FUNCTION "
               "disk_full()",
               write);
        return;
    }
    db_run(db,
           "CREATE TRIGGER disk_full BEFORE %s ON leaf_mark FOR EACH ROW SIGNAL"
           " SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'",
           write);
}

/* In the second run reads still work, which must not pass for a recovery. */
TEST_EACH(a_dead_database_is_retried_with_backoff_and_logged_briefly, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_behind_proxy(db_new(kind));
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=100ms"));
    if (variant == 0) {
        proxy_set(db->proxy, PROXY_DOWN);
    } else {
        fill_disk(db, "INSERT");
    }
    int64_t began_ms = steady_ms();
    struct history *history =
        load_run(.nodes = NODES(node), .path = GET, .clients = 20, .requests = 20, .pause_ms = 20);
    ck_assert_uint_eq(history->failed, 400);
    ck_assert_int_le((int64_t)proxy_connections(db->proxy), 30 + (steady_ms() - began_ms) / 50);
    ck_assert_uint_le(text_count(process_log(node->process), "\n"), 40);
    assert_lacks(history->first_failure, db->server->password);
    ck_assert_int_eq(leafd_get(node, "/readyz").status, 200);
}

TEST_EACH(a_database_that_answers_only_reads_is_logged_as_failing_until_it_writes, DB_SERVERS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 1000);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, GET);
    fill_disk(db, "UPDATE");
    ck_assert_int_eq(leafd_get(node, GET "?count=200").status, 200);
    int64_t audits = leafd_metric(node, "leaf_store_audits_total");
    WAIT_UNTIL(leafd_metric(node, "leaf_store_audits_total") > audits + 8);
    const char *recovered = "the store is answering again";
    size_t recoveries = text_count(process_log(node->process), recovered);
    ck_assert_uint_le(recoveries, 1);

    db_run(db, "DROP TRIGGER disk_full%s", _i == DB_POSTGRES ? " ON leaf_mark" : "");
    WAIT_UNTIL(text_count(process_log(node->process), recovered) > recoveries);
}

/* Counts the tries at a tag by itself. */
static size_t mark_updates(struct db *db, const char *tag_in_hex)
{
    return proxy_statements(db->proxy, textf("(_utf8mb4 X'%s') ON DUPLICATE", tag_in_hex));
}

/* Ahead of the caller's tag stand spares that take a second each, longer than its timeout in all.
 * After the first run the caller arrives during the outage, and sees another attempt fail. In the
 * third it waits for one counter of the tag while another needs a spare. */
TEST_EACH(after_an_outage_a_caller_waits_for_no_other_tags_spare, 3)
{
    enum {
        SPARES = 32
    };
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "a", 1, 1000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=10s"));
    leafd_id(node, "/api/segment/get/a");
    leafd_id(node, "/api/opaque/get/a");
    for (int i = 0; i < SPARES; i++) {
        db_add_tag(db, textf("s%02d", i), 1, 1000);
        leafd_id(node, "/api/segment/get/s%02d", i);
    }
    fill_disk(db, "UPDATE");
    for (int i = 0; i < SPARES; i++) {
        ck_assert_int_eq(leafd_get(node, "/api/segment/get/s%02d?count=200", i).status, 200);
    }
    for (int i = 0; i < SPARES; i++) {
        WAIT_UNTIL(mark_updates(db, textf("733%d3%d", i / 10, i % 10)) >= 2);
    }
    db_run(db_second_session(db), "BEGIN; SELECT 1 FROM leaf_alloc WHERE biz_tag > 's' FOR UPDATE");
    ck_assert_int_eq(leafd_get(node, "/api/segment/get/a?count=200").status, 200);
    WAIT_UNTIL(mark_updates(db, "61") >= 2);

    const char *path = _i < 2 ? "/api/sequence/get/a" : "/api/opaque/get/a?count=5000";
    struct load_options caller = {.nodes = NODES(node), .path = path, .clients = 1, .requests = 1};
    struct load *early = NULL;
    if (_i > 0) {
        size_t updates = mark_updates(db, "61");
        early = load_start_with(caller);
        WAIT_UNTIL(mark_updates(db, "61") > updates);
    }
    db_run(db, "DROP TRIGGER disk_full");
    assert_all_served(load_finish(early != NULL ? early : load_start_with(caller)));
}
