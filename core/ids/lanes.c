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
