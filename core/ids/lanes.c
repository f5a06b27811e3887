#include "ids/lanes.h"

#include "base/number.h"

#define CYCLE ((int64_t)LANE_COUNT * LANE_BLOCK)

static bool owns_block(lane_set lanes, int64_t block)
{
    return lanes >> block % LANE_COUNT & 1;
}

int lanes_lowest(lane_set lanes)
{
    return __builtin_ctz(lanes);
}

int leaf_lane_of_value(int64_t value)
{
    return (int)(value / LANE_BLOCK % LANE_COUNT);
}

int leaf_lane_of_worker(int64_t worker)
{
    return (int)(worker % LANE_COUNT);
}

static bool is_lane(char digit)
{
    return digit >= '0' && digit <= '9';
}

lane_set lanes_read(const char *text)
{
    for (unsigned lanes = 0; is_lane(*text);) {
        const char *last = text[1] == '-' ? text + 2 : text;
        if (!is_lane(*last) || *last < *text || (last[1] != ',' && last[1] != '\0')) {
            break;
        }
        lanes |= (2U << (*last - '0')) - (1U << (*text - '0'));
        if (last[1] == '\0') {
            return (lane_set)lanes;
        }
        text = last + 2;
    }
    return 0;
}

const char *leaf_lanes_text(unsigned lanes, char text[LEAF_LANES_SIZE])
{
    char *end = text;
    lanes &= ALL_LANES;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        const bool follows = lanes << 1 >> lane & 1, precedes = lanes >> (lane + 1) & 1;
        if ((lanes >> lane & 1) && !(follows && precedes)) {
            if (end != text) {
                *end++ = follows ? '-' : ',';
            }
            *end++ = (char)('0' + lane);
        }
    }
    *end = '\0';
    return text;
}

leaf_range lanes_stretch(lane_set lanes, int64_t from, int64_t count)
{
    leaf_range stretch = {from, lanes == ALL_LANES ? INT64_MAX : from};
    for (int64_t block = from / LANE_BLOCK; stretch.end < INT64_MAX; block++) {
        const int64_t block_end = capped_product(block + 1, LANE_BLOCK);
        if (!owns_block(lanes, block)) {
            if (stretch.end - stretch.first >= count) {
                break;
            }
            stretch.first = block_end;
        }
        stretch.end = block_end;
    }
    return stretch.end - stretch.first >= count ? stretch : (leaf_range){INT64_MAX, INT64_MAX};
}

static int64_t owned_below(lane_set lanes, int64_t value)
{
    const int64_t lane = value / LANE_BLOCK % LANE_COUNT;
    const int64_t blocks =
        value / CYCLE * __builtin_popcount(lanes) + __builtin_popcount(lanes & ((1U << lane) - 1));
    return blocks * LANE_BLOCK + (owns_block(lanes, lane) ? value % LANE_BLOCK : 0);
}

int64_t lanes_count(lane_set lanes, leaf_range range)
{
    return lanes == ALL_LANES ? range.end - range.first
                              : owned_below(lanes, range.end) - owned_below(lanes, range.first);
}

int64_t leaf_lanes_count(unsigned lanes, int64_t first, int64_t end)
{
    return first < end ? lanes_count((lane_set)lanes, (leaf_range){first, end}) : 0;
}

int64_t lanes_advance(lane_set lanes, int64_t from, int64_t count)
{
    if (lanes == ALL_LANES || count == 0) {
        return capped_sum(from, count);
    }
    const int64_t last = capped_sum(owned_below(lanes, from), count - 1);
    const int64_t per_cycle = (int64_t)__builtin_popcount(lanes) * LANE_BLOCK;
    lane_set later = lanes;
    for (int64_t passed = last % per_cycle / LANE_BLOCK; passed > 0; passed--) {
        later &= (lane_set)(later - 1);
    }
    return capped_sum(capped_product(last / per_cycle, CYCLE),
                      (int64_t)lanes_lowest(later) * LANE_BLOCK + last % LANE_BLOCK + 1);
}
