#include "ids/lanes.h"
#include "tests/support/test.h"

static bool is_owned(lane_set lanes, int64_t value)
{
    return lanes >> value / 1000000 % 10 & 1;
}

static int64_t count_by_blocks(lane_set lanes, leaf_range range)
{
    int64_t count = 0;
    for (int64_t at = range.first, step; at < range.end; at += step) {
        step = 1000000 - at % 1000000;
        step = step < range.end - at ? step : range.end - at;
        count += is_owned(lanes, at) ? step : 0;
    }
    return count;
}

/* Often at or next to the end of a block, and at times near the end of all. */
static int64_t some_value(void)
{
    const int64_t block = (int64_t)test_random(40) + (test_random(4) ? 1 : 9223372036000);
    return block * 1000000 + (int64_t)test_random(test_random(2) ? 3 : 1000000) - 1;
}

TEST(counting_and_advancing_agree_with_the_millions_digit)
{
    for (int round = 0; round < 20000; round++) {
        const lane_set lanes = (lane_set)(1 + test_random(ALL_LANES));
        const int64_t from = some_value(), count = 1 + some_value() % 20000000;
        const leaf_range range = {from, lanes_advance(lanes, from, count)};
        ck_assert(count_by_blocks(lanes, range) == count && lanes_count(lanes, range) == count &&
                  is_owned(lanes, range.end - 1));
    }
}

TEST(a_stretch_is_the_first_that_is_long_enough)
{
    const lane_set lanes = 1 | 1 << 1 | 1 << 5 | 1 << 9;
    const struct {
        int64_t from, count, first, end;
    } cases[] = {{1, 1, 1, 2000000},
                 {1999999, 1, 1999999, 2000000},
                 {1999999, 2, 5000000, 6000000},
                 {2000000, 1000000, 5000000, 6000000},
                 {5000001, 1000000, 9000000, 12000000}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const leaf_range stretch = lanes_stretch(lanes, cases[i].from, cases[i].count);
        ck_assert_int_eq(stretch.first, cases[i].first);
        ck_assert_int_eq(stretch.end, cases[i].end);
    }
}

TEST(every_set_is_read_back_from_its_text)
{
    char text[LEAF_LANES_SIZE];
    for (unsigned lanes = 1; lanes <= ALL_LANES; lanes++) {
        ck_assert_uint_eq(lanes_read(leaf_lanes_text(lanes, text)), lanes);
    }
    ck_assert_str_eq(leaf_lanes_text(lanes_read("9,0,1,2-4,3,7-7"), text), "0-4,7,9");
    const char *const wrong[] = {"", "10", "5-", "-5", "9-5", "5,", ",5", "5-9,x", "1-2-3", "5 6"};
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        ck_assert_msg(lanes_read(wrong[i]) == 0, "%s", wrong[i]);
    }
}

/* The millions digit of 2^63 - 1 is 4. */
TEST(nothing_passes_the_highest_value)
{
    ck_assert_int_eq(lanes_stretch(1 << 4, INT64_MAX - 5, 5).first, INT64_MAX - 5);
    ck_assert_int_eq(lanes_stretch(1 << 4, INT64_MAX - 5, 6).first, INT64_MAX);
    ck_assert_int_eq(lanes_stretch(1 << 5, INT64_MAX - 5, 1).first, INT64_MAX);
    ck_assert_int_eq(lanes_advance(1 << 4, INT64_MAX - 5, 4), INT64_MAX - 1);
    ck_assert_int_eq(lanes_advance(1 << 5, INT64_MAX - 5, 1), INT64_MAX);
    ck_assert_int_eq(lanes_advance(1, 1, INT64_MAX), INT64_MAX);
}
