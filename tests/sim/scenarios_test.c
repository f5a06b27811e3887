/* Stories that take too long, or too much luck, for a random schedule. */
#include "tests/sim/answers.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/schedule.h"
#include "tests/sim/script.h"
#include "tests/support/test.h"

#define YEAR_US (365 * 24 * HOUR_US)

static struct host *const host = &hosts[0];

/* Takes a snowflake ID each second for a while, and each is that far ahead of the true time. */
static void expect_stamps_ahead_by(int64_t ahead_us, int seconds)
{
    for (int second = 0; second < seconds; second++) {
        int64_t stamp_us =
            (snowflake_time_ms(take(host, LEAF_SNOWFLAKE)) - START_MS) * MILLISECOND_US;
        int64_t error_us = stamp_us - ahead_us - now_us();
        expect(llabs(error_us) < SECOND_US, "a timestamp is %" PRId64 " us off", error_us);
        fiber_sleep(SECOND_US);
    }
}

static void crash_every_second(void)
{
    for (int crashes = 0; crashes < 2000; crashes++) {
        start_and_wait(host);
        expect_stamps_ahead_by(0, 1);
        host_crash(host);
    }
}

TEST(two_thousand_crashes_one_a_second_never_use_up_32_workers)
{
    schedule_run_script(crash_every_second);
    ck_assert_int_eq(report.totals.ids, 2000);
}

static void restart_at_once(void)
{
    for (int restarts = 0; restarts < 10 * LEASES_MAX; restarts++) {
        start_and_wait(host);
        take(host, LEAF_SNOWFLAKE);
        stop_and_wait(host);
    }
    expect(now_us() < 10 * SECOND_US, "the restarts waited for spans to pass");
}

TEST(a_clean_stop_frees_its_worker)
{
    schedule_run_script(restart_at_once);
}

static bool pinned;

static void run_for_a_while(void)
{
    host->pin = pinned ? 0 : -1;
    start_and_wait(host);
    expect_stamps_ahead_by(0, 5);
}

static void leap_and_return(void)
{
    run_for_a_while();
    host->wall_error_us = YEAR_US;
    expect_stamps_ahead_by(0, 240);
    host->wall_error_us = 0;
    expect_stamps_ahead_by(0, 400);
    /* Nor has the wrong date reached the store or the data folder. */
    host_crash(host);
    fiber_sleep(2 * SECOND_US);
    run_for_a_while();
}

TEST_EACH(a_clock_that_jumps_a_year_ahead_and_is_corrected_leaves_timestamps_true, 2)
{
    pinned = _i == 1;
    schedule_run_script(leap_and_return);
}

static void leap_and_stay(void)
{
    run_for_a_while();
    host->wall_error_us = YEAR_US;
    expect_stamps_ahead_by(0, 295);
    fiber_sleep(10 * SECOND_US);
    expect_stamps_ahead_by(YEAR_US, 5);
}

TEST_EACH(a_clock_that_stays_a_year_ahead_is_followed_after_five_minutes, 2)
{
    pinned = _i == 1;
    schedule_run_script(leap_and_stay);
}

static void step_back(void)
{
    run_for_a_while();
    host->wall_error_us = -HOUR_US;
    for (int second = 0; second < 5; second++) {
        fiber_sleep(SECOND_US);
        take(host, LEAF_SNOWFLAKE);
    }
    host_crash(host);
    network.refused_until_us = pinned ? NEVER : 0;
    start_and_wait(host);
    take(host, LEAF_SNOWFLAKE);
}

TEST_EACH(a_clock_set_back_an_hour_stops_no_snowflake_before_or_after_a_crash, 2)
{
    pinned = _i == 1;
    schedule_run_script(step_back);
}

static void lease_a_forgotten_worker_again(void)
{
    struct host *const other = &hosts[1];
    world.hosts = 2;
    world.company = FORGETFUL;
    world.config.snowflake.layout.lease_from = world_top_worker();
    start_and_wait(host);
    take(host, LEAF_SNOWFLAKE);
    host_pause(host, 3 * SECOND_US);
    losses_go_back();
    database_restart(&primary);
    start_and_wait(other);
    request_and_wait(other, (struct request){LEAF_SNOWFLAKE, .count = 1});
    fiber_sleep(4 * SECOND_US);

    const struct request one = {LEAF_SNOWFLAKE, .count = 1};
    expect(request_and_wait(other, one)->status == LEAF_OK, "the new holder does not stamp");
    expect(request_and_wait(host, one)->status == LEAF_UNAVAILABLE, "both holders stamp");
}

TEST(a_node_whose_forgotten_span_another_has_leased_stops_stamping)
{
    schedule_run_script(lease_a_forgotten_worker_again);
}

static void delete_behind_a_reservation(void)
{
    struct row *row = &primary.rows[tag_key(0)];
    const struct mark *mark = &primary.rows[mark_key(0, 0)].mark;
    const struct request one = {LEAF_SEGMENT, .count = 1};
    row->step = 100;
    start_and_wait(host);
    /* In some rounds the audit hears of the deletion before the reply to the commit arrives. */
    for (int round = 0; round < 50; round++) {
        take(host, LEAF_HIGHEST);
        world.latency_us = SECOND_US;
        request_send(host, one);
        for (int64_t before = mark->high_water; mark->high_water == before;) {
            fiber_sleep(MILLISECOND_US);
        }
        world.latency_us = MILLISECOND_US;
        row->exists = false;
        fiber_sleep(5 * SECOND_US);
        expect(request_and_wait(host, one)->status == LEAF_UNKNOWN_TAG, "a deleted tag is served");
        row->exists = true;
        fiber_sleep(SECOND_US);
    }
}

TEST(a_range_that_arrives_after_its_tag_was_deleted_is_not_served)
{
    schedule_run_script(delete_behind_a_reservation);
}

static void lose_the_store(void)
{
    start_and_wait(host);
    for (int second = 0; second < 600; second++) {
        take(host, LEAF_SEGMENT);
        expect_stamps_ahead_by(0, 1);
    }
    network.refused_until_us = NEVER;
    for (int second = 0; second < 240; second++) {
        take(host, LEAF_SEGMENT);
        expect_stamps_ahead_by(0, 1);
    }
}

TEST(a_node_that_has_served_ten_minutes_rides_out_an_outage_of_four)
{
    schedule_run_script(lose_the_store);
}

static void call_in_loops(void)
{
    enum {
        CALLERS = 8,
        REQUESTS = 800
    };
    const struct request *last[CALLERS] = {NULL};
    start_and_wait(host);
    /* The callers take turns, so that they never arrive together. */
    for (int turn = 0, sent = 0; sent < REQUESTS; turn++) {
        const struct request **caller = &last[turn % CALLERS];
        if (*caller == NULL || (*caller)->status != LEAF_PENDING) {
            *caller = request_send(host, (struct request){LEAF_SEQUENCE, .count = 1});
            sent++;
        }
        fiber_sleep(50);
    }
    leaf_node_stats stats;
    leaf_stats(host->process->node, &stats);
    expect(stats.reservations < REQUESTS / (CALLERS - 2), "it took %" PRId64 " commits",
           stats.reservations);
}

TEST(sequence_callers_who_come_straight_back_all_share_each_commit)
{
    schedule_run_script(call_in_loops);
}
