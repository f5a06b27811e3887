/* The only place that reads the machine's clocks. */
#ifndef LEAF_CLOCK_H
#define LEAF_CLOCK_H

#include "base/units.h"

/* Never steps, and counts the time that the machine spends suspended. */
int64_t clock_steady_us(void);

/* The same, but for a thread that has long been asking millions of times a second. That gets the
 * same answer for a few dozen calls, within one tick of the kernel (1 to 10 ms). */
int64_t clock_steady_lately_us(void);

/* Unix time, which may step either way. */
int64_t clock_wall_us(void);

/* The instant `wait_us` from now, for waits on CLOCK_MONOTONIC. */
struct timespec clock_timeout(int64_t wait_us);

void clock_sleep_us(int64_t duration_us);

#endif
