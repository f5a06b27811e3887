/* libleaf as a program uses it, through leaf.h alone. */
#include "tests/support/library.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct db *db_with_order_tag(int kind)
{
    struct db *db = db_new(kind);
    db_add_tag(db, "order", 1, 100);
    return db;
}

static int64_t next(leaf_handle *handle)
{
    int64_t id;
    assert_ok(leaf_next(handle, &id, &last_error));
    return id;
}

TEST_EACH(every_mode_gives_ids, DB_KINDS)
{
    leaf_node *node = open_node(db_with_order_tag(_i));
    leaf_handle *sequence = open_handle(node, LEAF_SEQUENCE, "order");
    ck_assert_int_eq(next(open_handle(node, LEAF_HIGHEST, "order")), 0);
    ck_assert_int_eq(next(sequence), 1);
    ck_assert_int_eq(next(sequence), 2);
    ck_assert_int_eq(next(open_handle(node, LEAF_HIGHEST, "order")), 2);

    leaf_handle *segment = open_handle(node, LEAF_SEGMENT, "order");
    ck_assert_int_eq(next(segment), 3);
    ck_assert_int_eq(next(segment), 4);
    leaf_range range;
    assert_ok(leaf_next_range(segment, 5, &range, &last_error));
    ck_assert(range.first == 5 && range.end == 10);

    ck_assert_uint_eq(strlen(textf("%" PRId64, next(open_handle(node, LEAF_OPAQUE, "order")))), 15);

    int64_t before_ms = unix_ms();
    int64_t stamped_ms = (next(open_handle(node, LEAF_SNOWFLAKE, NULL)) >> 22) + 1288834974657;
    ck_assert(stamped_ms >= before_ms - 1000 && stamped_ms <= unix_ms() + 1000);
}

TEST_EACH(a_node_that_stamps_nothing_takes_no_worker, DB_KINDS)
{
    struct db *db = db_with_order_tag(_i);
    ck_assert_int_eq(next(open_handle(open_node(db), LEAF_SEGMENT, "order")), 1);
    ck_assert_int_eq(db_number(db, "SELECT count(*) FROM leaf_worker"), 0);
}

TEST(a_store_that_the_server_has_hung_up_on_for_idling_still_works)
{
    struct db *db = db_with_order_tag(DB_MYSQL);
    leaf_settings *settings = settings_for(db);
    leaf_store *store;
    assert_ok(leaf_store_open(settings, &store, &last_error));
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) FROM information_schema.processlist"
                             " WHERE db = DATABASE() AND id <> CONNECTION_ID()") == 0);
    int64_t next_id;
    assert_ok(leaf_store_advance_tag(store, "order", 500, &next_id, &last_error));
    ck_assert_int_eq(db_max_id(db, "order"), 500);
    leaf_store_close(store);
    leaf_settings_free(settings);
}

TEST(misuse_is_refused_and_spends_nothing)
{
    leaf_node *node = open_node(db_with_order_tag(DB_EMBEDDED));
    leaf_handle *handle, *segment = open_handle(node, LEAF_SEGMENT, "order");
    int64_t id;
    leaf_range range;
    ck_assert_int_eq(leaf_handle_open(node, LEAF_SEGMENT, NULL, 0, &handle, &last_error),
                     LEAF_BAD_REQUEST);
    ck_assert_int_eq(leaf_handle_open(node, LEAF_OPAQUE, "order", 7, &handle, &last_error),
                     LEAF_BAD_REQUEST);
    ck_assert_int_eq(leaf_handle_open(node, LEAF_UUID4, NULL, 0, &handle, &last_error),
                     LEAF_BAD_REQUEST);
    ck_assert_int_eq(leaf_fill(segment, &id, 0, &last_error), LEAF_BAD_REQUEST);
    ck_assert_int_eq(leaf_fill(segment, &id, SIZE_MAX, &last_error), LEAF_BAD_REQUEST);
    ck_assert_int_eq(
        leaf_fill(open_handle(node, LEAF_HIGHEST, "order"), (int64_t[2]){0}, 2, &last_error),
        LEAF_BAD_REQUEST);
    ck_assert_int_eq(
        leaf_next_range(open_handle(node, LEAF_OPAQUE, "order"), 1, &range, &last_error),
        LEAF_BAD_REQUEST);
    ck_assert_int_eq(leaf_next(open_handle(node, LEAF_SEGMENT, "Order"), &id, &last_error),
                     LEAF_UNKNOWN_TAG);
    assert_contains(last_error.message, "leafctl tag add");
    ck_assert_int_eq(next(segment), 1);
}

enum {
    THREADS = 6,
    IDS_EACH = 20000,
};

enum way {
    ONE_BY_ONE,
    BY_FILL,
    BY_CURSOR,
};

struct taker {
    pthread_t thread;
    leaf_handle *handle;
    enum way way;
    size_t count;
    int64_t *ids;
    leaf_status status;
};

static void *take_ids(void *argument)
{
    struct taker *taker = argument;
    leaf_cursor cursor = leaf_cursor_open(taker->handle);
    for (size_t done = 0; done < taker->count && taker->status == LEAF_OK;) {
        int64_t *id = &taker->ids[done];
        taker->status = taker->way == BY_FILL     ? leaf_fill(taker->handle, id, 50, &last_error)
                        : taker->way == BY_CURSOR ? leaf_cursor_next(&cursor, id, &last_error)
                                                  : leaf_next(taker->handle, id, &last_error);
        done += taker->way == BY_FILL ? 50 : 1;
    }
    return NULL;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool rise(const int64_t *ids, size_t count)
{
    size_t i = 1;
    while (i < count && ids[i] > ids[i - 1]) {
        i++;
    }
    return i == count && ids[0] > 0;
}

static const leaf_mode numeric_modes[] = {LEAF_SEGMENT, LEAF_SEQUENCE, LEAF_OPAQUE, LEAF_SNOWFLAKE};

TEST_EACH(threads_on_two_nodes_never_share_an_id, DB_KINDS *LENGTH(numeric_modes))
{
    const leaf_mode mode = numeric_modes[_i / DB_KINDS];
    const size_t each = mode == LEAF_SEQUENCE ? 100 : IDS_EACH;
    struct db *db = db_with_order_tag(_i % DB_KINDS);
    leaf_handle *handles[] = {open_handle(open_node(db), mode, "order"),
                              open_handle(open_node(db), mode, "order")};
    int64_t *ids = test_alloc(THREADS * each * sizeof *ids);
    struct taker takers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        takers[i] = (struct taker){.handle = handles[i / 3],
                                   .way = (enum way)(i % (mode == LEAF_SEGMENT ? 3 : 2)),
                                   .count = each,
                                   .ids = &ids[i * each]};
        ck_assert_int_eq(pthread_create(&takers[i].thread, NULL, take_ids, &takers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(takers[i].thread, NULL);
        ck_assert_int_eq(takers[i].status, LEAF_OK);
        ck_assert(mode == LEAF_OPAQUE || rise(takers[i].ids, each));
    }
    qsort(ids, THREADS * each, sizeof *ids, compare_ids);
    ck_assert(rise(ids, THREADS * each));
    ck_assert(mode != LEAF_SEQUENCE || ids[THREADS * each - 1] == (int64_t)(THREADS * each));
}

TEST(uuids_follow_rfc_9562)
{
    leaf_node *node = open_node(db_new(DB_EMBEDDED));
    const size_t count = 300000; /* more than one millisecond's counter holds */
    leaf_uuid *ordered = test_alloc(count * sizeof *ordered), unordered[1000];
    int64_t before_ms = unix_ms();
    assert_ok(leaf_fill_uuids(node, LEAF_UUID7, ordered, count - 1, &last_error));
    assert_ok(leaf_fill_uuids(node, LEAF_UUID7, &ordered[count - 1], 1, &last_error));
    assert_ok(leaf_fill_uuids(node, LEAF_UUID4, unordered, LENGTH(unordered), &last_error));

    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += ordered[i].bytes[6] >> 4 != 7 || ordered[i].bytes[8] >> 6 != 2 ||
                 (i > 0 && memcmp(&ordered[i - 1], &ordered[i], 9) >= 0);
    }
    ck_assert_uint_eq(wrong, 0);
    char text[37] = "";
    leaf_uuid_text(&ordered[0], false, text);
    text[12] = '\0';
    ck_assert(strtoll(text, NULL, 16) >= before_ms - 1000 &&
              strtoll(text, NULL, 16) <= unix_ms() + 1000);

    /* Of version 4's bits, all but the version and the variant vary. */
    leaf_uuid always, ever = {{0}};
    memset(&always, 0xff, sizeof always);
    for (size_t i = 0; i < LENGTH(unordered) * 16; i++) {
        always.bytes[i % 16] &= unordered[i / 16].bytes[i % 16];
        ever.bytes[i % 16] |= unordered[i / 16].bytes[i % 16];
    }
    leaf_uuid_text(&always, true, text);
    ck_assert_str_eq(text, "00000000-0000-4000-8000-000000000000");
    leaf_uuid_text(&ever, true, text);
    ck_assert_str_eq(text, "ffffffff-ffff-4fff-bfff-ffffffffffff");
}

TEST(a_uuid_is_spelled_in_lower_case_hexadecimal)
{
    leaf_uuid uuid;
    char text[33] = "", expected[33];
    for (size_t byte = 0; byte < 256; byte++) {
        uuid.bytes[byte % 16] = (uint8_t)byte;
        snprintf(&expected[2 * (byte % 16)], 3, "%02zx", byte);
        if (byte % 16 == 15) {
            ck_assert_uint_eq(leaf_uuid_text(&uuid, false, text), 32);
            ck_assert_str_eq(text, expected);
        }
    }
}

struct inheritance {
    leaf_settings *settings;
    leaf_node *node;
    leaf_handle *segment, *snowflake;
    leaf_cursor cursor;
};

struct child_report {
    bool all_refused;
    int64_t id;
    leaf_uuid uuid;
};

static struct child_report live_as_child(struct inheritance *from_parent)
{
    struct child_report report = {.id = 0};
    int64_t id;
    report.all_refused =
        leaf_next(from_parent->segment, &id, &last_error) == LEAF_FORKED &&
        leaf_fill(from_parent->snowflake, &id, 1, &last_error) == LEAF_FORKED &&
        leaf_cursor_next(&from_parent->cursor, &id, &last_error) == LEAF_FORKED &&
        leaf_fill_uuids(from_parent->node, LEAF_UUID7, &report.uuid, 1, &last_error) == LEAF_FORKED;
    leaf_close(from_parent->node);

/* ThreadSanitizer cannot follow threads that start after a fork. */
#ifndef __SANITIZE_THREAD__
    leaf_node *node;
    leaf_handle *handle;
    if (leaf_open(from_parent->settings, NULL, &node, &last_error) != LEAF_OK ||
        leaf_handle_open(node, LEAF_SEGMENT, "order", 0, &handle, &last_error) != LEAF_OK ||
        leaf_next(handle, &report.id, &last_error) != LEAF_OK ||
        leaf_fill_uuids(node, LEAF_UUID4, &report.uuid, 1, &last_error) != LEAF_OK) {
        _exit(1);
    }
#else
    report.id = INT64_MAX;
#endif
    return report;
}

static struct child_report fork_child(struct inheritance *inheritance)
{
    int ends[2], status;
    ck_assert_int_eq(pipe(ends), 0);
    struct child_report report;
    pid_t child = fork();
    if (child == 0) {
        report = live_as_child(inheritance);
        _exit(write(ends[1], &report, sizeof report) == sizeof report ? 0 : 1);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert_int_eq(read(ends[0], &report, sizeof report), sizeof report);
    close(ends[0]);
    close(ends[1]);
    return report;
}

TEST_EACH(a_forked_child_gets_none_of_its_parents_ids, DB_KINDS)
{
    struct db *db = db_with_order_tag(_i);
    leaf_node *node = open_node(db);
    struct inheritance inheritance = {settings_for(db), node,
                                      open_handle(node, LEAF_SEGMENT, "order"),
                                      .snowflake = open_handle(node, LEAF_SNOWFLAKE, NULL)};
    inheritance.cursor = leaf_cursor_open(inheritance.segment);
    int64_t id;
    leaf_uuid uuid;
    assert_ok(leaf_fill_uuids(node, LEAF_UUID4, &uuid, 1, &last_error));
    assert_ok(leaf_cursor_next(&inheritance.cursor, &id, &last_error));
    assert_ok(leaf_cursor_next(&inheritance.cursor, &id, &last_error));
    ck_assert_int_eq(next(inheritance.segment), 4);
    next(inheritance.snowflake);
    int64_t span_end_ms = db_number(db, "SELECT reserved_until_ms FROM leaf_worker");

    struct child_report child = fork_child(&inheritance);
    ck_assert(child.all_refused);
    ck_assert_int_gt(child.id, 100);
    assert_ok(leaf_fill_uuids(node, LEAF_UUID4, &uuid, 1, &last_error));
    ck_assert_mem_ne(&uuid, &child.uuid, sizeof uuid);
    ck_assert_int_ge(db_number(db, "SELECT reserved_until_ms FROM leaf_worker"), span_end_ms);
    ck_assert_int_eq(next(inheritance.segment), 5);
    ck_assert_int_gt(next(open_handle(node, LEAF_SEQUENCE, "order")), 100);
    leaf_settings_free(inheritance.settings);
}

/* AddressSanitizer's allocator can itself deadlock in a child that was forked among
 * busy threads. */
#ifndef __SANITIZE_ADDRESS__
struct churn {
    leaf_handle *sequence;
    _Atomic bool done;
};

static void *reserve_without_rest(void *argument)
{
    struct churn *churn = argument;
    int64_t id;
    while (!churn->done && leaf_next(churn->sequence, &id, &last_error) == LEAF_OK) {
    }
    return NULL;
}

TEST(a_child_forked_during_a_reservation_can_use_the_embedded_store)
{
    struct db *db = db_with_order_tag(DB_EMBEDDED);
    leaf_node *node = open_node(db);
    leaf_handle *segment = open_handle(node, LEAF_SEGMENT, "order");
    struct inheritance inheritance = {settings_for(db), node, segment, segment,
                                      leaf_cursor_open(segment)};
    struct churn churn = {.sequence = open_handle(node, LEAF_SEQUENCE, "order")};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, reserve_without_rest, &churn), 0);
    for (int i = 0; i < 10; i++) {
        ck_assert_int_gt(fork_child(&inheritance).id, 0);
    }
    churn.done = true;
    pthread_join(thread, NULL);
    leaf_settings_free(inheritance.settings);
}
#endif
