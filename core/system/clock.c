#include "system/clock.h"

#include <time.h>

enum {
    /* A hasty thread makes so many calls in so long, so many times in a row. */
    HASTE_CALLS = 64,
    HASTE_US = 8,
    HASTE_ROUNDS = 16,
};

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_US + (uint32_t)now.tv_nsec / 1000;
}

int64_t clock_steady_us(void)
{
    return read_us(CLOCK_BOOTTIME);
}

/* The coarse clock costs a fifth as much, and shows whether the thread has paused. */
int64_t clock_steady_lately_us(void)
{
    static _Thread_local struct {
        unsigned calls, hasty_rounds;
        int64_t round_us, coarse_us;
    } thread;
    if (++thread.calls % HASTE_CALLS == 0) {
        thread.coarse_us = read_us(CLOCK_MONOTONIC_COARSE);
        const int64_t now_us = clock_steady_us();
        thread.hasty_rounds = now_us - thread.round_us <= HASTE_US ? thread.hasty_rounds + 1 : 0;
        return thread.round_us = now_us;
    }
    return thread.hasty_rounds >= HASTE_ROUNDS &&
                   read_us(CLOCK_MONOTONIC_COARSE) == thread.coarse_us
               ? thread.round_us
               : clock_steady_us();
}

int64_t clock_wall_us(void)
{
    return read_us(CLOCK_REALTIME);
}

struct timespec clock_timeout(int64_t wait_us)
{
    int64_t at_us = read_us(CLOCK_MONOTONIC) + wait_us;
    return (struct timespec){.tv_sec = at_us / SECOND_US, .tv_nsec = at_us % SECOND_US * 1000};
}

void clock_sleep_us(int64_t duration_us)
{
    struct timespec left = {duration_us / SECOND_US, duration_us % SECOND_US * 1000};
    while (nanosleep(&left, &left) != 0) {
    }
}
