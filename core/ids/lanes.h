/* IDs fall in ten lanes: a counter's value by its millions digit, a worker by its last. A store
 * issues only from those that it owns. A stretch is as many adjacent values as it owns. */
#ifndef LEAF_LANES_H
#define LEAF_LANES_H

#include "leaf.h"

/* A bit for each lane, and never none. */
typedef uint16_t lane_set;

enum {
    LANE_COUNT = LEAF_LANES,
    ALL_LANES = LEAF_ALL_LANES,
    LANE_BLOCK = 1000000,
};

static inline bool lanes_have(lane_set lanes, int lane)
{
    return lanes >> lane & 1;
}

int lanes_lowest(lane_set lanes);

/* Reads a list such as "0-4,7". It returns 0 for anything else. */
lane_set lanes_read(const char *text);

/* The first stretch, or what is left of one, that has `count` values from `from` up. `count` is 1
 * to LANE_BLOCK. If there is none, it is empty and at INT64_MAX. */
leaf_range lanes_stretch(lane_set lanes, int64_t from, int64_t count);

/* How many values of the range are owned. */
int64_t lanes_count(lane_set lanes, leaf_range range);

/* Where the range from `from` that holds `count` owned values ends, or INT64_MAX. */
int64_t lanes_advance(lane_set lanes, int64_t from, int64_t count);

#endif
