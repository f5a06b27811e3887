/* Snowflake IDs from the real programs, with nothing going wrong. */
#include "tests/support/load.h"

#define GET "/api/snowflake/get"

static const struct layout_case {
    int time_bits, datacenter_bits, worker_bits, sequence_bits;
    int64_t epoch_ms, tick_ms, datacenter;
} layouts[] = {
    {41, 0, 10, 12, 1288834974657, 1, 0}, /* Leaf's */
    {41, 5, 5, 12, 1288834974657, 1, 19}, /* Twitter's */
    {28, 0, 22, 13, 0, 1000, 0},          /* UidGenerator's, which lasts 8 years from its epoch */
    {39, 0, 6, 8, 1767225600000, 10, 0},  /* 53 bits, for JavaScript */
};

static int64_t field(int64_t id, int shift, int bits)
{
    return id >> shift & ((INT64_C(1) << bits) - 1);
}

static int64_t decoded(json_t *parts, const char *name)
{
    ck_assert_msg(json_is_integer(json_object_get(parts, name)), "no %s", name);
    return json_integer_value(json_object_get(parts, name));
}

static void check_layout(struct db *db, struct layout_case layout, int64_t pinned)
{
    layout.epoch_ms = layout.epoch_ms ? layout.epoch_ms : unix_ms() / 1000 * 1000 - 86400000;
    const char *const *args =
        ARGS(textf("--snowflake-bits=%d,%d,%d,%d", layout.time_bits, layout.datacenter_bits,
                   layout.worker_bits, layout.sequence_bits),
             textf("--snowflake-epoch=%" PRId64, layout.epoch_ms),
             textf("--snowflake-tick=%" PRId64 "ms", layout.tick_ms),
             textf("--snowflake-datacenter=%" PRId64, layout.datacenter),
             pinned < 0 ? NULL : textf("--snowflake-worker=%" PRId64, pinned));
    struct leafd *node = leafd_start(.db = db, .args = args);
    int64_t before_ms = unix_ms();
    int64_t id = leafd_id(node, GET);

    int datacenter_shift = layout.sequence_bits + layout.worker_bits;
    int time_shift = datacenter_shift + layout.datacenter_bits;
    int64_t time_ms = layout.epoch_ms + (id >> time_shift) * layout.tick_ms;
    int64_t worker = pinned < 0 ? db_number(db, "SELECT worker FROM leaf_worker") : pinned;
    ck_assert(pinned >= 0 || worker >> (layout.worker_bits - 1) == 1);
    /* A new pin leaves out the second that an unknown predecessor may have borrowed. */
    int64_t ahead_ms = pinned < 0 ? 0 : 1000;
    ck_assert_int_eq(id >> time_shift >> layout.time_bits, 0);
    ck_assert_int_ge(time_ms, before_ms - layout.tick_ms - 100);
    ck_assert_int_le(time_ms, unix_ms() + ahead_ms + layout.tick_ms + 100);
    ck_assert_int_eq(field(id, datacenter_shift, layout.datacenter_bits), layout.datacenter);
    ck_assert_int_eq(field(id, layout.sequence_bits, layout.worker_bits), worker);

    json_t *parts = reply_json(leafd_get(node, "/api/snowflake/decode/%" PRId64, id));
    ck_assert_int_eq(decoded(parts, "unix_ms"), time_ms);
    ck_assert_int_eq(decoded(parts, "datacenter"), layout.datacenter);
    ck_assert_int_eq(decoded(parts, "worker"), worker);
    ck_assert_int_eq(decoded(parts, "sequence"), field(id, 0, layout.sequence_bits));

    struct history *history =
        load_run(.nodes = NODES(node), .path = GET "?count=500", .clients = 4, .requests = 5);
    assert_all_served(history);
    assert_rising_on_each_node(history);
    ck_assert_int_gt(history->lowest, id);
}

TEST_EACH(a_leased_worker_stamps_each_known_layout, LENGTH(layouts) * DB_KINDS)
{
    check_layout(db_new(_i % DB_KINDS), layouts[_i / DB_KINDS], -1);
}

TEST_EACH(a_pinned_worker_stamps_each_known_layout, LENGTH(layouts))
{
    check_layout(db_new(_i % DB_KINDS), layouts[_i], 5);
}

TEST_EACH(leased_and_pinned_nodes_never_meet, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct history *history =
        load_run(.nodes = NODES(leafd_start(.db = db), leafd_start(.db = db),
                                leafd_start(.db = db, .args = ARGS("--snowflake-worker=0"))),
                 .path = GET "?count=1000", .clients = 9, .requests = 20);
    assert_all_served(history);
    assert_rising_on_each_node(history);
}

TEST(a_burst_borrows_no_further_ahead_than_allowed)
{
    struct leafd *node =
        leafd_start(.db = db_new(DB_MYSQL),
                    .args = ARGS("--snowflake-bits=41,0,10,4", "--snowflake-borrow=200ms"));
    struct history *history = history_new();
    for (int i = 0; i < 10; i++) {
        int64_t last = history_take(history, node, GET "?count=1600");
        ck_assert_int_le((last >> 14) + layouts[0].epoch_ms, unix_ms() + 200 + 5);
    }
    assert_rising_on_each_node(history);
}

TEST(slow_callers_spread_evenly_over_shards)
{
    enum {
        COUNT = 1024
    };
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED));
    int of_16[16] = {0};
    int of_1024[1024] = {0};
    int shards_hit = 0;
    for (int i = 0; i < COUNT; i++) {
        int64_t id = leafd_id(node, GET);
        of_16[id % 16]++;
        shards_hit += of_1024[id % 1024]++ == 0;
        sleep_ms(2);
    }
    /* Bounds that even uniformly random IDs would meet. */
    for (size_t i = 0; i < LENGTH(of_16); i++) {
        ck_assert_msg(of_16[i] > 20 && of_16[i] < 120, "shard %zu has %d", i, of_16[i]);
    }
    ck_assert_int_gt(shards_hit, 550);
}
