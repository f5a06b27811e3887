#include "ids/id_clock.h"

#include "base/units.h"

#include <stdlib.h>

/* Time that IDs have spent cannot be won back, so a long step forward must first prove itself. */
#define LEAP_US (10 * SECOND_US)
#define LEAP_PROOF_US (300 * SECOND_US)

static void set(struct id_clock *clock, int64_t steady_us, int64_t wall_us, int64_t not_before_us)
{
    /* In this order, a reader who sees the wall clock's step back also sees what makes up
     * for it. */
    atomic_store(&clock->slow_offset_us, not_before_us - steady_us / 2);
    atomic_store(&clock->wall_offset_us, wall_us - steady_us);
    clock->leap.since_us = NEVER;
}

void id_clock_init(struct id_clock *clock, int64_t steady_us, int64_t wall_us,
                   int64_t trusted_from_us)
{
    clock->trusted_from_us = trusted_from_us;
    set(clock, steady_us, wall_us, 0);
}

void id_clock_skip_to(struct id_clock *clock, int64_t steady_us, int64_t time_us)
{
    atomic_store(&clock->slow_offset_us, larger(clock->slow_offset_us, time_us - steady_us / 2));
}

void id_clock_steer(struct id_clock *clock, int64_t steady_us, int64_t wall_us)
{
    int64_t now_us = id_clock_us(clock, steady_us), offset_us = wall_us - steady_us;
    if (wall_us - now_us > LEAP_US && now_us >= clock->trusted_from_us) {
        if (clock->leap.since_us == NEVER || llabs(offset_us - clock->leap.offset_us) > LEAP_US) {
            clock->leap.offset_us = offset_us;
            clock->leap.since_us = steady_us;
        }
        if (steady_us - clock->leap.since_us < LEAP_PROOF_US) {
            return;
        }
    }
    set(clock, steady_us, wall_us, now_us);
}
