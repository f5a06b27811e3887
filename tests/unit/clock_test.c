#include "system/clock.h"
#include "tests/support/test.h"

/* The bursts end at every point of a round of calls. */
TEST(a_hasty_thread_is_told_the_true_time_after_a_pause)
{
    for (int burst = 0; burst < 64; burst += 7) {
        for (int i = 0; i < 20000 + burst; i++) {
            clock_steady_lately_us();
        }
        clock_sleep_us(25 * MILLISECOND_US);
        const int64_t before_us = clock_steady_us(), lately_us = clock_steady_lately_us();
        ck_assert_int_ge(lately_us, before_us);
        ck_assert_int_le(lately_us, clock_steady_us());
    }
}

TEST(a_thread_in_no_haste_is_always_told_the_true_time)
{
    for (int i = 0; i < 3000; i++) {
        const int64_t next_us = clock_steady_us() + 2;
        while (clock_steady_us() < next_us) {
        }
        ck_assert_int_ge(clock_steady_lately_us(), next_us);
    }
}
