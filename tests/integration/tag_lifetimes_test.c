/* Tags that come and go. Most of these tests say more under the sanitizers. */
#include "tests/support/history.h"
#include "tests/support/library.h"
#include "tests/support/many_tags.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>

TEST(the_memory_of_deleted_tags_returns)
{
    const char *sanitizer = getenv("SANITIZE"); /* which would hold on to what is freed */
    const bool measured = !sanitizer || !*sanitizer;
    const int count = measured ? 20000 : 2000;
    struct db *db = db_new(DB_MYSQL);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--timeout=30s"));
    const int64_t empty_kib = process_resident_kib(node->process);
    int64_t full_kib = 0;
    for (int round = 0; round < 3; round++) {
        const char *prefix = textf("%d-", round);
        many_tags_add(db, prefix, count);
        ck_assert_int_eq(many_tags_take(node, prefix, count), 1);
        full_kib = round == 0 ? process_resident_kib(node->process) : full_kib;
        db_run(db, "TRUNCATE leaf_alloc");
        WAIT_UNTIL(leafd_metric(node, "leaf_tag_counters") == 0);
    }
    WAIT_UNTIL(!measured || process_resident_kib(node->process) < (empty_kib + full_kib) / 2);
}

static void wait_for_audits(leaf_node *node, int count)
{
    leaf_node_stats before, now;
    leaf_stats(node, &before);
    WAIT_UNTIL((leaf_stats(node, &now), now.audits >= before.audits + count));
}

TEST(a_handle_outlives_its_tag_and_its_node)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000000);
    leaf_settings *settings = settings_for(db);
    leaf_node *node;
    assert_ok(leaf_open(settings, NULL, &node, &last_error));
    leaf_settings_free(settings);
    leaf_handle *handle = open_handle(node, LEAF_SEGMENT, "orders");
    int64_t id;
    assert_ok(leaf_next(handle, &id, &last_error));

    db_run(db, "DELETE FROM leaf_alloc");
    WAIT_WITHIN(5000, leaf_next(handle, &id, &last_error) == LEAF_UNKNOWN_TAG);
    wait_for_audits(node, 2);
    ck_assert_int_eq(leaf_next(handle, &id, &last_error), LEAF_UNKNOWN_TAG);
    db_add_tag(db, "orders", 1, 1000000);
    WAIT_WITHIN(1000, leaf_next(handle, &id, &last_error) == LEAF_OK);
    ck_assert_int_eq(id, 1000001);
    leaf_close(node);
}

enum {
    CHURNED = 100
};

struct taker {
    pthread_t thread;
    leaf_node *node;
    leaf_mode mode;
    atomic_bool *stop;
    _Atomic int64_t served, unknown;
    int64_t last[CHURNED];
};

/* Check writes down every assertion that passes, which would be millions. */
static void take_one(struct taker *taker, leaf_handle *handle, int64_t *last)
{
    int64_t id;
    const leaf_status status = leaf_next(handle, &id, &last_error);
    if (status == LEAF_UNKNOWN_TAG) {
        taker->unknown++;
    } else if (status != LEAF_OK) {
        ck_abort_msg("%s", last_error.message);
    } else if (id <= *last && taker->mode != LEAF_OPAQUE) {
        ck_abort_msg("%" PRId64 " came after %" PRId64, id, *last);
    } else {
        *last = id;
        taker->served++;
    }
}

static void *take_from_every_tag(void *argument)
{
    struct taker *taker = argument;
    for (int i = 0; !*taker->stop; i = (i + 1) % CHURNED) {
        char tag[16];
        snprintf(tag, sizeof tag, "t%d", i);
        leaf_handle *handle;
        if (leaf_handle_open(taker->node, taker->mode, tag, 0, &handle, &last_error) != LEAF_OK) {
            ck_abort_msg("%s", last_error.message);
        }
        take_one(taker, handle, &taker->last[i]); /* finds the tag by its name */
        take_one(taker, handle, &taker->last[i]); /* has it already */
        leaf_handle_close(handle);
    }
    return NULL;
}

static void ignore_answer(void *context, const leaf_ids *ids, const leaf_error *error)
{
    (void)context, (void)ids, (void)error;
}

/* It never comes to the node's lock, which would order it with the freeing of tags. */
static void *take_by_name(void *argument)
{
    const struct taker *taker = argument;
    const leaf_request request = {LEAF_SEGMENT, 0, "busy", 4, 1, .done = ignore_answer};
    for (leaf_ids ids;
         !*taker->stop && leaf_take(taker->node, &request, &ids, &last_error) == LEAF_OK;) {
    }
    return NULL;
}

static void add_one(void *total, const leaf_counter_stats *counters, size_t count)
{
    (void)counters, (void)count;
    ++*(int *)total;
}

static bool has_one_tag(leaf_node *node)
{
    int total = 0;
    leaf_counter_stats_visit(node, &(size_t){0}, add_one, &total);
    return total == 1;
}

static leaf_node *open_with_busy_tag(struct db *db)
{
    db_add_tag(db, "busy", 1, INT32_MAX);
    leaf_node *node = open_node(db);
    assert_ok(leaf_next(open_handle(node, LEAF_SEGMENT, "busy"), &(int64_t){0}, &last_error));
    return node;
}

TEST_EACH(tags_are_freed_while_threads_take_from_them, DB_SERVERS)
{
    struct db *db = db_new(_i);
    leaf_node *node = open_with_busy_tag(db);
    atomic_bool stop = false;
    struct taker searcher = {.node = node, .stop = &stop};
    pthread_create(&searcher.thread, NULL, take_by_name, &searcher);
    struct taker takers[] = {{.mode = LEAF_SEGMENT},
                             {.mode = LEAF_SEGMENT},
                             {.mode = LEAF_OPAQUE},
                             {.mode = LEAF_SEQUENCE}};
    for (struct taker *taker = takers; taker < takers + LENGTH(takers); taker++) {
        taker->node = node;
        taker->stop = &stop;
        pthread_create(&taker->thread, NULL, take_from_every_tag, taker);
    }
    for (int round = 0; round < 3; round++) {
        many_tags_add(db, "t", CHURNED);
        for (struct taker *taker = takers; taker < takers + LENGTH(takers); taker++) {
            const int64_t served = taker->served;
            WAIT_UNTIL(taker->served > served + 2 * (int64_t)CHURNED);
        }
        db_run(db, "DELETE FROM leaf_alloc WHERE biz_tag <> 'busy'");
        WAIT_UNTIL(has_one_tag(node));
        wait_for_audits(node, 2);
    }
    stop = true;
    pthread_join(searcher.thread, NULL);
    for (struct taker *taker = takers; taker < takers + LENGTH(takers); taker++) {
        pthread_join(taker->thread, NULL);
        ck_assert_int_gt(taker->unknown, 0);
    }
}

/* With more threads than processors, some are always descheduled while they search the table. */
TEST(threads_that_never_stop_searching_for_a_tag_let_a_new_one_in)
{
    struct db *db = db_new(DB_EMBEDDED);
    many_tags_add(db, "t", 3);
    atomic_bool stop = false;
    struct taker shared = {.node = open_with_busy_tag(db), .stop = &stop};
    int64_t id;
    pthread_t threads[128];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_create(&threads[i], NULL, take_by_name, &shared);
    }
    for (int i = 0; i < 3; i++) {
        assert_ok(
            leaf_next(open_handle(shared.node, LEAF_SEGMENT, textf("t%d", i)), &id, &last_error));
    }
    /* At a tenth of the buffer they would all have come to the node's lock, and so made way. */
    assert_ok(leaf_next(open_handle(shared.node, LEAF_SEGMENT, "busy"), &id, &last_error));
    stop = true;
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
    }
    ck_assert_int_lt(id, INT32_MAX / 10);
}

/* What SQLite has given the audit's thread. */
static _Atomic int64_t audited_rows, most_rows_at_once;

static int note_event(unsigned event, void *context, void *statement, void *detail)
{
    (void)context, (void)detail;
    static _Thread_local int64_t rows;
    char thread[16];
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    if (event == SQLITE_TRACE_STMT) {
        rows = strcmp(sqlite3_sql(statement), "COMMIT") == 0 ? 0 : rows;
    } else if (strcmp(thread, "leaf-audit") == 0) {
        audited_rows++;
        most_rows_at_once = ++rows > most_rows_at_once ? rows : most_rows_at_once;
    }
    return 0;
}

static int trace_connection(sqlite3 *sqlite, char **error, const void *api)
{
    (void)error, (void)api;
    return sqlite3_trace_v2(sqlite, SQLITE_TRACE_STMT | SQLITE_TRACE_ROW, note_event, NULL);
}

TEST(the_audit_of_a_large_embedded_store_comes_in_small_transactions)
{
    const int count = 5000;
    struct db *db = db_new(DB_EMBEDDED);
    many_tags_add(db, "t", count);
    sqlite3_auto_extension((void (*)(void))trace_connection);
    leaf_node *node = open_node(db);
    for (int i = 0; i < count; i++) {
        const char *tag = textf("t%d", i);
        const leaf_request request = {LEAF_SEGMENT, 0, tag, strlen(tag), 1, .done = ignore_answer};
        leaf_ids ids;
        ck_assert_int_eq(leaf_take(node, &request, &ids, &last_error), LEAF_PENDING);
    }
    WAIT_UNTIL(audited_rows >= 2 * (int64_t)count);
    ck_assert_int_lt(most_rows_at_once, count / 10);
}
