#include "ids/stamper.h"
#include "tests/support/test.h"

static const struct layout leafs = {41, 0, 10, 12, 1288834974657, 1, 512};

/* Returns the first ID, or 0 if the stamper refuses. */
static int64_t stamp(struct stamper *stamper, int64_t count, int64_t tick)
{
    leaf_ids ids = {.mode = LEAF_SNOWFLAKE, .count = count};
    int64_t last_tick, now_ms = layout_tick_start_ms(&stamper->layout, tick);
    if (!stamper_take(stamper, count, tick, now_ms, &ids, &last_tick)) {
        return 0;
    }
    return leaf_ids_read_run(&ids, 1).first;
}

TEST(an_id_is_time_datacenter_worker_and_sequence)
{
    struct stamper stamper;
    stamper_init(&stamper, &(struct layout){41, 5, 5, 12, 1288834974657, 1, 16}, 1000);
    stamper_start(&stamper, 3, 17, 1500, 2000, 5);
    ck_assert_int_eq(stamp(&stamper, 1, 1500), INT64_C(1500) << 22 | 3 << 17 | 17 << 12 | 5);
}

TEST(nothing_is_stamped_outside_the_span)
{
    struct stamper stamper;
    stamper_init(&stamper, &leafs, 1000);
    ck_assert_int_eq(stamp(&stamper, 1, 100), 0);
    stamper_start(&stamper, 0, 1, 100, 102, 0);
    ck_assert_int_eq(stamp(&stamper, 1, 50) >> 22, 100);
    ck_assert_int_eq(stamp(&stamper, 1, 102), 0);
    ck_assert_int_eq(stamp(&stamper, 8192, 100), 0);
    ck_assert_int_ne(stamp(&stamper, 8191, 100), 0);
    stamper_extend(&stamper, 103);
    ck_assert_int_eq(stamp(&stamper, 1, 100) >> 22, 102);
    stamper_stop(&stamper);
    ck_assert_int_eq(stamp(&stamper, 1, 102), 0);
    ck_assert_int_eq(stamper_free_tick(&stamper), 103);
}

TEST(a_burst_borrows_no_more_than_allowed)
{
    struct stamper stamper;
    stamper_init(&stamper, &leafs, 10);
    stamper_start(&stamper, 0, 1, 100, 1000, 0);
    ck_assert_int_ne(stamp(&stamper, 11 * 4096, 100), 0);
    ck_assert_int_eq(stamp(&stamper, 1, 100), 0);
    ck_assert_int_eq(stamp(&stamper, 1, 101) >> 22, 111);
}

TEST(ids_rise_across_a_change_to_a_lower_worker)
{
    struct stamper stamper;
    stamper_init(&stamper, &leafs, 1000);
    stamper_start(&stamper, 0, 1023, 100, 1000, 0);
    int64_t before = stamp(&stamper, 1, 500);
    stamper_start(&stamper, 0, 512, 100, 1000, 0);
    ck_assert_int_gt(stamp(&stamper, 1, 400), before);
}

static void assert_even(const int64_t *shards, size_t count, int64_t total)
{
    for (size_t i = 0; i < count; i++) {
        ck_assert_double_eq_tol((double)shards[i] * (double)count / (double)total, 1, 0.15);
    }
}

/* A sale takes `takes` times `count` IDs, and is sharded by the first. With no ticks between sales,
 * they borrow all the while. */
static const struct {
    int64_t takes, count, ticks_between;
} rhythms[] = {{1, 1, 3},  {2, 1, 1},    {1, 2, 1},    {4, 1, 1000}, {10, 1, 4096},
               {16, 1, 7}, {1, 4096, 2}, {1, 1024, 0}, {2, 1000, 0}, {64, 1, 0}};

TEST_EACH(sales_of_any_rhythm_rise_and_spread_evenly_over_shards, LENGTH(rhythms))
{
    const int64_t sales = rhythms[_i].ticks_between > 0 ? 100000 : 1000000;
    struct stamper stamper;
    stamper_init(&stamper, &leafs, INT32_MAX);
    stamper_start(&stamper, 0, 1, 1, INT32_MAX, test_random(4096));
    int64_t of_2[2] = {0}, of_10[10] = {0}, of_16[16] = {0}, last = 0;
    bool rising = true;
    for (int64_t sale = 0; sale < sales; sale++) {
        for (int64_t take = 0; take < rhythms[_i].takes; take++) {
            int64_t id = stamp(&stamper, rhythms[_i].count, 1 + sale * rhythms[_i].ticks_between);
            rising &= id > last;
            last = id;
            of_2[id % 2] += take == 0;
            of_10[id % 10] += take == 0;
            of_16[id % 16] += take == 0;
        }
    }
    ck_assert(rising);
    assert_even(of_2, LENGTH(of_2), sales);
    assert_even(of_10, LENGTH(of_10), sales);
    assert_even(of_16, LENGTH(of_16), sales);
}

TEST(the_ends_of_a_layout_give_neither_zero_nor_a_negative_id)
{
    const struct layout layout = {51, 0, 0, 12, 0, 1, 0};
    const int64_t end = layout_end_tick(&layout);
    struct stamper stamper;
    stamper_init(&stamper, &layout, 1000);
    stamper_start(&stamper, 0, 0, 0, end, 0);
    ck_assert_int_eq(stamp(&stamper, 1, 0), 4096);
    ck_assert_int_eq(stamp(&stamper, 1, end - 1) >> 12, INT64_MAX / 4096 - 1);
    ck_assert_int_eq(stamp(&stamper, LEAF_COUNT_MAX, end - 1), 0);
    ck_assert_int_eq(stamp(&stamper, 1, end + 5), 0);
}

TEST(a_batch_is_read_tick_by_tick)
{
    struct stamper stamper;
    stamper_init(&stamper, &leafs, 1000);
    stamper_start(&stamper, 0, 7, 100, 1000, 4094);
    leaf_ids ids = {.mode = LEAF_SNOWFLAKE, .count = 3};
    int64_t last_tick, numbers[4];
    ck_assert(stamper_take(&stamper, 3, 100, leafs.epoch_ms + 100, &ids, &last_tick));
    ck_assert_uint_eq(leaf_ids_read(&ids, numbers, 4), 3);
    ck_assert_int_eq(numbers[0], 100 << 22 | 7 << 12 | 4094);
    ck_assert_int_eq(numbers[1], 100 << 22 | 7 << 12 | 4095);
    ck_assert_int_eq(numbers[2], 101 << 22 | 7 << 12);
}

TEST(the_recorded_form_of_a_layout_never_changes)
{
    char text[LAYOUT_TEXT_SIZE];
    layout_text(&leafs, text);
    ck_assert_str_eq(text, "bits=41,0,10,12 epoch=1288834974657 tick=1ms lease_from=512");
}
