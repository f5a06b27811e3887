#include "ids/id_clock.h"
#include "system/clock.h"
#include "tests/support/test.h"

#define TRUTH_US (1800000000 * SECOND_US)
#define HOUR_US (3600 * SECOND_US)
#define YEAR_US (365 * 24 * HOUR_US)

struct machine {
    struct id_clock clock;
    int64_t steady_us;
};

/* Runs with the wall clock off by `error_us`, and returns how far off the ID clock then is. */
static int64_t run(struct machine *machine, int seconds, int64_t error_us)
{
    for (int i = 0; i < seconds; i++) {
        int64_t before_us = id_clock_us(&machine->clock, machine->steady_us);
        machine->steady_us += SECOND_US;
        id_clock_steer(&machine->clock, machine->steady_us,
                       TRUTH_US + machine->steady_us + error_us);
        ck_assert_int_ge(id_clock_us(&machine->clock, machine->steady_us),
                         before_us + SECOND_US / 2);
    }
    return id_clock_us(&machine->clock, machine->steady_us) - TRUTH_US - machine->steady_us;
}

static void boot(struct machine *machine, int64_t error_us, int64_t not_before_us)
{
    machine->steady_us = 0;
    id_clock_init(&machine->clock, 0, TRUTH_US + error_us, TRUTH_US - YEAR_US);
    id_clock_skip_to(&machine->clock, 0, not_before_us);
}

TEST(a_step_back_is_worked_off_at_half_speed)
{
    struct machine machine;
    boot(&machine, 0, 0);
    ck_assert_int_eq(run(&machine, 1, -60 * SECOND_US), 0);
    ck_assert_int_eq(run(&machine, 60, -60 * SECOND_US), -30 * SECOND_US);
    ck_assert_int_eq(run(&machine, 100, -60 * SECOND_US), -60 * SECOND_US);
}

TEST(a_small_step_forward_is_followed_at_once)
{
    struct machine machine;
    boot(&machine, 0, 0);
    ck_assert_int_eq(run(&machine, 1, 9 * SECOND_US), 9 * SECOND_US);
}

TEST(a_long_step_forward_is_followed_after_five_minutes)
{
    struct machine machine;
    boot(&machine, 0, 0);
    ck_assert_int_eq(run(&machine, 300, HOUR_US), 0);
    ck_assert_int_eq(run(&machine, 1, HOUR_US), HOUR_US);
}

TEST(brief_wrong_dates_do_not_add_up)
{
    struct machine machine;
    boot(&machine, 0, 0);
    ck_assert_int_eq(run(&machine, 200, YEAR_US), 0);
    ck_assert_int_eq(run(&machine, 1, 0), 0);
    ck_assert_int_eq(run(&machine, 200, YEAR_US), 0);
    ck_assert_int_eq(run(&machine, 200, 2 * YEAR_US), 0);
}

TEST(a_clock_from_before_the_epoch_is_corrected_at_once)
{
    struct machine machine;
    boot(&machine, -TRUTH_US, 0);
    ck_assert_int_eq(run(&machine, 1, 0), 0);
}

TEST(it_starts_where_a_pinned_worker_left_off)
{
    struct machine machine;
    boot(&machine, -HOUR_US, TRUTH_US);
    ck_assert_int_eq(run(&machine, 0, -HOUR_US), 0);
    ck_assert_int_eq(run(&machine, 2, -HOUR_US), -SECOND_US);
}
