#include "system/clock.h"

#include <time.h>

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
