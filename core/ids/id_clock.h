/* The time that goes into IDs: the wall clock, without its steps.
 *
 * It is the higher of two lines over the steady clock. One follows the wall clock. The other rises
 * at half speed from the last reading, and carries the time on after a step back until the wall
 * clock has caught up. Any thread may read it, and one at a time may steer. */
#ifndef LEAF_ID_CLOCK_H
#define LEAF_ID_CLOCK_H

#include "base/number.h"

#include <stdatomic.h>

struct id_clock {
    _Atomic int64_t wall_offset_us, slow_offset_us;
    int64_t trusted_from_us;
    struct {
        int64_t offset_us, since_us;
    } leap; /* a step forward that has not lasted long enough yet */
};

/* While the clock reads less than `trusted_from_us` it is plainly wrong, and follows any step
 * forward at once. */
void id_clock_init(struct id_clock *clock, int64_t steady_us, int64_t wall_us,
                   int64_t trusted_from_us);

/* Moves it on to `time_us`, unless it is past that. */
void id_clock_skip_to(struct id_clock *clock, int64_t steady_us, int64_t time_us);

/* Compares it with the wall clock. Call it about once a second. */
void id_clock_steer(struct id_clock *clock, int64_t steady_us, int64_t wall_us);

/* Unix time. A reading that races with steering can be slightly early, so the order of IDs rests on
 * their positions and not on this. */
static inline int64_t id_clock_us(struct id_clock *clock, int64_t steady_us)
{
    int64_t wall_us = steady_us + atomic_load(&clock->wall_offset_us);
    return larger(wall_us, steady_us / 2 + atomic_load(&clock->slow_offset_us));
}

#endif
