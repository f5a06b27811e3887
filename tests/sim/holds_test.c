/* Stories of stores that change or go back in time, and of pins. Any repeat fails them too. */
#include "tests/sim/edits.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/schedule.h"
#include "tests/sim/script.h"
#include "tests/support/test.h"

static struct host *const a = &hosts[0], *const b = &hosts[1], *const c = &hosts[2];

/* Two nodes that have each taken an ID, and know of each other. */
static void start_two(enum company company)
{
    world.hosts = 3;
    world.company = company;
    primary.rows[tag_key(0)].max_id = 1;
    primary.rows[mark_key(0, LEAF_DIGITS_MIN)] = (struct row){.exists = false};
    start_and_wait(a);
    start_and_wait(b);
    take(a, LEAF_SEQUENCE);
    take(b, LEAF_SEQUENCE);
    fiber_sleep(2 * SECOND_US);
}

/* ---- Nothing is lost ------------------------------------------------------------------------- */

static void restart_store(void)
{
    start_two(ALONE);
    if (variant == 1) {
        stop_and_wait(b);
    } else if (variant == 2) {
        destroy(b);
        fiber_sleep(20 * SECOND_US);
    }
    database_restart(&primary);
    expect(await_phase(PHASE_OPEN) < 3 * SECOND_US, "the hold is long");
    expect(take(a, LEAF_SEQUENCE) == 3, "there is a gap");
}

TEST_EACH(a_restart_awaits_no_node_that_has_stopped_or_is_long_gone, 3)
{
    play(restart_store, _i);
}

static void restart_without_a_node(void)
{
    start_two(ALONE);
    fiber_sleep(2 * SECOND_US);
    destroy(b);
    if (variant == 1) {
        host_crash(a);
    }
    database_restart(&primary);
    start_and_wait(a);
    await_phase(PHASE_OPEN);
    expect(take(a, LEAF_SEQUENCE) == 3, "there is a gap");
}

TEST_EACH(a_restart_leaves_no_gap_if_one_node_or_its_folder_survives, 2)
{
    play(restart_without_a_node, _i);
}

static void replace_a_node(void)
{
    start_two(ALONE);
    host_crash(a);
    if (variant == 1) {
        folder_empty(a->folder);
    }
    const int64_t since_us = now_us();
    start_and_wait(a);
    take(a, LEAF_SNOWFLAKE);
    expect(take(a, LEAF_SEQUENCE) == 3, "there is a gap");
    expect(now_us() - since_us < 100 * MILLISECOND_US, "the new node is slow to serve");
}

TEST_EACH(a_killed_node_is_replaced_at_once_with_or_without_its_folder, 2)
{
    play(replace_a_node, _i);
}

static void return_after_two_days(void)
{
    start_two(ALONE);
    stop_and_wait(a);
    stop_and_wait(b);
    world.idled_us += 48 * HOUR_US;
    start_and_wait(b);
    start_and_wait(a);
    expect(await_phase(PHASE_OPEN) == 0, "a hold has begun");
}

TEST(a_node_whose_row_has_expired_reports_no_loss)
{
    play(return_after_two_days, 0);
}

/* ---- Nodes survive a loss -------------------------------------------------------------------- */

static void lose_commits_of_a_slow_node(void)
{
    start_two(FORGETFUL);
    back_up();
    take(b, LEAF_SEQUENCE);
    take(b, LEAF_OPAQUE);
    host_pause(b, 6 * SECOND_US);
    restore();
    await_phase(PHASE_OPEN);
    const int64_t next = take(a, LEAF_SEQUENCE);
    expect(next > 3 && next < LEAF_COUNT_MAX, "the counter goes on from %" PRId64, next);
    take(a, LEAF_OPAQUE);
}

TEST(a_hold_awaits_a_slow_node_and_then_skips_nothing)
{
    play(lose_commits_of_a_slow_node, 0);
}

static void lose_commits_behind_a_lock(void)
{
    start_two(FORGETFUL);
    back_up();
    take(b, LEAF_SEQUENCE);
    restore();
    struct session *session = session_open(&primary);
    session_lock(session, tag_key(0));
    if (variant == 0) {
        await_phase(PHASE_OPEN);
    } else {
        await_phase(PHASE_HELD);
        fiber_sleep(500 * MILLISECOND_US);
    }
    session_close(session);
    await_phase(PHASE_OPEN);
    host_pause(b, 2 * SECOND_US);
    expect(take(a, LEAF_SEQUENCE) > 3, "the floor was not put back");
}

TEST_EACH(a_floor_is_put_back_although_its_row_is_locked, 2)
{
    play(lose_commits_behind_a_lock, _i);
}

static void lose_commits_of_a_stopped_node(void)
{
    start_two(FORGETFUL);
    back_up();
    take(b, LEAF_OPAQUE);
    stop_and_wait(b);
    restore();
    start_and_wait(b);
    await_phase(PHASE_OPEN);
    take(a, LEAF_OPAQUE);
}

TEST(a_folder_puts_back_floors_that_its_new_node_has_not_used)
{
    play(lose_commits_of_a_stopped_node, 0);
}

static void lose_everything(void)
{
    start_two(FORGETFUL);
    restore();
    await_phase(PHASE_HELD);
    await_phase(PHASE_OPEN);
    take(a, LEAF_SEQUENCE);
}

TEST(a_store_that_goes_back_to_before_its_first_node_is_repaired)
{
    play(lose_everything, 0);
}

static void lower_a_mark_by_hand(void)
{
    start_two(FORGETFUL);
    primary.rows[tag_key(0)].max_id = primary.rows[mark_key(0, 0)].mark.high_water = 1;
    expect(take(b, LEAF_SEQUENCE) > 10, "the repair leaves no margin");
}

TEST(a_reservation_repairs_a_lowered_mark_with_a_margin)
{
    play(lower_a_mark_by_hand, 0);
}

static void lose_a_tag(void)
{
    start_two(FORGETFUL);
    const struct row row = primary.rows[tag_key(0)];
    back_up();
    replica.rows[tag_key(0)].exists = false;
    take(b, LEAF_SEQUENCE);
    restore();
    await_phase(PHASE_OPEN);
    primary.rows[tag_key(0)] = row;
    start_and_wait(c);
    take(c, LEAF_SEQUENCE);
}

TEST(a_tag_that_is_lost_and_added_again_goes_on_from_its_floor)
{
    play(lose_a_tag, 0);
}

static void put_rows_back_by_hand(void)
{
    start_two(FORGETFUL);
    primary.rows[tag_key(0)].step = 100;
    take(a, LEAF_HIGHEST);
    back_up();
    const int64_t buffered = take(b, LEAF_SEGMENT);
    losses_go_back();
    if (variant == 1) {
        database_restart(&primary);
    }
    await_phase(PHASE_HELD);
    fiber_sleep(SECOND_US);
    expect(!b->process->witness.owes_report, "the loss is not logged");
    await_phase(PHASE_OPEN);
    fiber_sleep(SECOND_US);
    expect(take(b, LEAF_SEGMENT) > buffered + 1, "the old buffer still serves");
}

TEST_EACH(a_loss_on_any_site_begins_a_hold_and_empties_the_buffers, 2)
{
    play(put_rows_back_by_hand, _i);
}

static void go_back_to_an_unused_store(void)
{
    back_up();
    start_two(FORGETFUL);
    request_and_wait(b, (struct request){LEAF_SEQUENCE, .count = 5000});
    host_pause(b, SECOND_US);
    restore();
    expect(take(a, LEAF_SEQUENCE) > 5000, "a node that misses commits opens the store at once");
}

TEST(a_store_that_goes_back_to_before_its_first_node_is_held_too)
{
    play(go_back_to_an_unused_store, 0);
}

/* ---- A node is lost with its commits --------------------------------------------------------- */

static void lose_a_node_and_its_commits(void)
{
    start_two(FORGETFUL);
    back_up();
    if (variant == 0) {
        take(a, LEAF_SEQUENCE);
        request_and_wait(b, (struct request){LEAF_SEQUENCE, .count = 500});
        destroy(b);
    } else {
        start_and_wait(c);
        take(c, LEAF_SEQUENCE);
        fiber_sleep(1100 * MILLISECOND_US);
        destroy(c);
    }
    restore();
    await_phase(PHASE_OPEN);
    expect(take(a, LEAF_SEQUENCE) > LEAF_COUNT_MAX, "the counter has not skipped");
}

TEST_EACH(counters_skip_for_a_lost_node_even_if_the_backup_does_not_list_it, 2)
{
    play(lose_a_node_and_its_commits, _i);
}

static void lose_unsaved_floors(void)
{
    start_two(FORGETFUL);
    back_up();
    take(b, LEAF_SEQUENCE);
    request_and_wait(b, (struct request){LEAF_SEQUENCE, .count = 500});
    host_crash(b);
    if (variant == 1) {
        start_and_wait(b);
        fiber_sleep(2 * SECOND_US);
    }
    restore();
    start_and_wait(b);
    await_phase(PHASE_OPEN);
    expect(take(a, LEAF_SEQUENCE) > LEAF_COUNT_MAX, "the counter has not skipped");
}

TEST_EACH(counters_skip_for_what_a_killed_node_had_not_saved, 2)
{
    play(lose_unsaved_floors, _i);
}

/* ---- Backups --------------------------------------------------------------------------------- */

static void restore_alone_after(int64_t silence_us)
{
    destroy(a);
    host_crash(b);
    world.idled_us += silence_us;
    restore();
    start_and_wait(a);
}

static void restore_a_recent_backup(void)
{
    start_two(FORGETFUL);
    const struct request wide = {LEAF_OPAQUE, .digits = LEAF_DIGITS_MAX, .count = 1};
    request_and_wait(a, wide);
    for (int tenth = 0; tenth < 300; tenth++) {
        request_and_wait(a, (struct request){LEAF_RANGE, .count = 10000});
        request_and_wait(a, (struct request){LEAF_SEQUENCE, .count = 10000});
        fiber_sleep(100 * MILLISECOND_US);
        if (tenth == 50) {
            back_up();
        }
    }
    const int64_t last = take(a, LEAF_SEQUENCE);
    restore_alone_after(0);
    await_phase(PHASE_OPEN);
    expect(take(a, LEAF_SEQUENCE) > last, "the skip falls short");
}

TEST(after_a_short_silence_a_busy_counter_skips_by_its_rate)
{
    play(restore_a_recent_backup, 0);
}

static void back_up_during_a_hold(void)
{
    start_two(FORGETFUL);
    database_restart(&primary);
    await_phase(PHASE_HELD);
    fiber_sleep(SECOND_US);
    back_up();
    await_phase(PHASE_OPEN);
    take(a, LEAF_SEQUENCE);
    restore_alone_after(0);
    await_phase(PHASE_OPEN);
    expect(take(a, LEAF_SEQUENCE) > LEAF_COUNT_MAX, "the counter has not skipped");
}

TEST(a_backup_taken_during_a_hold_vouches_for_nothing)
{
    play(back_up_during_a_hold, 0);
}

static void restore_before_a_width(void)
{
    start_two(FORGETFUL);
    request_and_wait(a, (struct request){LEAF_OPAQUE, .digits = LEAF_DIGITS_MAX, .count = 1});
    back_up();
    take(a, LEAF_OPAQUE);
    restore_alone_after(variant * HOUR_US);
    if (variant == 1) {
        await_phase(PHASE_DOUBTED);
        expect(ask(a, LEAF_OPAQUE)->status == LEAF_UNAVAILABLE, "a new counter is started");
        edit_to_resume(&primary, false);
    }
    await_phase(PHASE_OPEN);
    fiber_sleep(2 * SECOND_US);
    const struct request *request = ask(a, LEAF_OPAQUE);
    expect(request->status == LEAF_OK && request->first_position > LEAF_COUNT_MAX,
           "the counter has not skipped");
}

TEST_EACH(an_opaque_counter_that_the_backup_lacks_skips_too, 2)
{
    play(restore_before_a_width, _i);
}

static void restore_with_little_room(void)
{
    start_two(FORGETFUL);
    primary.rows[mark_key(0, LEAF_DIGITS_MIN)] =
        (struct row){true, .mark.high_water = counter_limit(LEAF_DIGITS_MIN) - 2 * LEAF_COUNT_MAX};
    take(a, LEAF_OPAQUE);
    back_up();
    restore_alone_after(0);
    await_phase(PHASE_OPEN);
    take(a, LEAF_SEQUENCE);
    expect(ask(a, LEAF_OPAQUE)->status == LEAF_UNAVAILABLE, "half of its room is skipped unasked");
    edit_to_resume(&primary, false);
    fiber_sleep(2 * SECOND_US);
    take(a, LEAF_OPAQUE);
}

TEST(a_counter_with_little_room_awaits_an_operator)
{
    play(restore_with_little_room, 0);
}

static void skip_one_tag_in_a_hold(void)
{
    start_two(FORGETFUL);
    back_up();
    take(b, LEAF_SEQUENCE);
    destroy(b);
    restore();
    edit_to_skip(0, 100);
    fiber_sleep(15 * SECOND_US);
    expect(primary.rows[STORE_KEY].store.phase == PHASE_DOUBTED, "the other tags serve again");
    take(a, LEAF_SEQUENCE);
}

TEST(the_doubt_that_an_operators_skip_leaves_is_not_lifted_by_a_node_that_misses_nothing)
{
    play(skip_one_tag_in_a_hold, 0);
}

static void restore_an_old_backup(void)
{
    start_two(FORGETFUL);
    back_up();
    take(a, LEAF_SEQUENCE);
    if (variant == 1) {
        /* What B remembers ends before the backup's last heartbeat. */
        stop_and_wait(b);
        fiber_sleep(5 * SECOND_US);
        back_up();
        take(a, LEAF_SEQUENCE);
    }
    restore_alone_after(HOUR_US);
    if (variant == 1) {
        start_and_wait(b);
    }
    await_phase(PHASE_DOUBTED);
    fiber_sleep(30 * SECOND_US);
    const int64_t asked_us = now_us();
    expect(ask(a, LEAF_SEQUENCE)->status == LEAF_UNAVAILABLE && now_us() - asked_us < SECOND_US,
           "a counter in doubt is not refused at once");
    take(a, LEAF_SNOWFLAKE);
    if (variant == 2) {
        edit_to_skip(0, LEAF_COUNT_MAX);
    } else {
        edit_to_resume(&primary, false);
    }
    fiber_sleep(2 * SECOND_US);
    expect(take(a, LEAF_SEQUENCE) > LEAF_COUNT_MAX, "the counter has not skipped");
}

TEST_EACH(after_a_long_silence_tags_await_an_operator_and_snowflakes_serve, 3)
{
    play(restore_an_old_backup, _i);
}

static void vouch_late(void)
{
    start_two(ALONE);
    destroy(a);
    host_crash(b);
    world.idled_us += HOUR_US;
    database_restart(&primary);
    start_and_wait(a);
    await_phase(PHASE_DOUBTED);
    start_and_wait(b);
    await_phase(PHASE_OPEN);
    fiber_sleep(2 * SECOND_US);
    expect(take(a, LEAF_SEQUENCE) == 3, "there is a gap");
}

TEST(a_late_folder_that_can_vouch_lifts_the_doubt)
{
    play(vouch_late, 0);
}

/* ---- Pins ------------------------------------------------------------------------------------ */

static void expect_refused(struct host *host)
{
    host_start(host);
    fiber_sleep(SECOND_US);
    expect(host->process == NULL && host->pin_refused, "a second node has the pin");
}

static void pass_a_pin_on(void)
{
    world.hosts = 2;
    a->pin = b->pin = 0;
    a->wall_error_us = 5 * SECOND_US;
    start_and_wait(a);
    const int64_t last = take(a, LEAF_SNOWFLAKE);
    if (variant == 2) {
        folder_copy(b->folder, a->folder);
    }
    expect_refused(b);
    if (variant == 0) {
        stop_and_wait(a);
    } else {
        destroy(a);
        expect_refused(b);
        edit_to_release(&primary, 0);
    }
    start_and_wait(b);
    expect(take(b, LEAF_SNOWFLAKE) > last, "the new holder starts before the old has ended");
}

TEST_EACH(a_pin_passes_on_only_after_a_clean_stop_or_a_release, 3)
{
    play(pass_a_pin_on, _i);
}

static void lose_a_claim(void)
{
    start_two(FORGETFUL);
    stop_and_wait(a);
    back_up();
    a->pin = c->pin = 0;
    start_and_wait(a);
    take(a, LEAF_SNOWFLAKE);
    restore();
    host_start(c);
    await_phase(PHASE_OPEN);
    fiber_sleep(2 * SECOND_US);
    expect(c->process == NULL && c->pin_refused, "a second node has the pin");
    take(a, LEAF_SNOWFLAKE);
}

TEST(a_lost_claim_is_put_back_before_another_node_may_take_it)
{
    play(lose_a_claim, 0);
}

static void release_a_running_pin(void)
{
    world.hosts = 2;
    a->pin = b->pin = 0;
    start_and_wait(a);
    take(a, LEAF_SNOWFLAKE);
    host_pause(a, SECOND_US);
    edit_to_release(&primary, 0);
    start_and_wait(b);
    fiber_sleep(3 * SECOND_US);
    take(b, LEAF_SNOWFLAKE);
    expect(ask(a, LEAF_SNOWFLAKE)->status == LEAF_UNAVAILABLE, "both holders stamp");
    host_crash(a);
    network.refused_until_us = NEVER;
    start_and_wait(a);
    expect(ask(a, LEAF_SNOWFLAKE)->status == LEAF_UNAVAILABLE, "the folder forgets its loss");
}

TEST(a_node_whose_pin_has_passed_on_stops_stamping_for_good)
{
    play(release_a_running_pin, 0);
}

static void outrun_the_claim(void)
{
    world.hosts = 2;
    a->pin = b->pin = 0;
    start_and_wait(a);
    a->cut_off_until_us = variant == 0 ? NEVER : 0;
    a->wall_error_us = variant * 5 * SECOND_US;
    fiber_sleep(100 * SECOND_US);
    const int64_t last = take(a, LEAF_SNOWFLAKE);
    destroy(a);
    edit_to_release(&primary, 0);
    b->wall_error_us = -HOUR_US;
    start_and_wait(b);
    expect(take(b, LEAF_SNOWFLAKE) > last, "the new holder starts before the old has ended");
}

TEST_EACH(a_released_pin_starts_after_a_holder_that_was_cut_off_or_ahead, 2)
{
    play(outrun_the_claim, _i);
}

static void start_a_copy_without_the_store(void)
{
    world.hosts = 2;
    a->pin = b->pin = 0;
    start_and_wait(a);
    take(a, LEAF_SNOWFLAKE);
    folder_copy(b->folder, a->folder);
    b->cut_off_until_us = NEVER;
    start_and_wait(b);
    expect(ask(b, LEAF_SNOWFLAKE)->status == LEAF_UNAVAILABLE, "the copy stamps");
}

TEST(a_copied_folder_stamps_nothing_without_the_store)
{
    play(start_a_copy_without_the_store, 0);
}

/* ---- Leases and keys ------------------------------------------------------------------------- */

static void lose_the_only_lease(void)
{
    world.hosts = 2;
    world.company = FORGETFUL;
    world.config.snowflake.layout.lease_from = world_top_worker();
    start_and_wait(a);
    take(a, LEAF_SNOWFLAKE);
    back_up();
    struct row *row = &replica.rows[worker_key(world_top_worker())];
    row->until_ms = variant == 0 ? row->from_ms - 1000 : world_time_ms() + 100;
    host_pause(a, variant == 0 ? 500 * MILLISECOND_US : 5 * SECOND_US);
    restore();
    start_and_wait(b);
    expect(ask(b, LEAF_SNOWFLAKE)->status == LEAF_UNAVAILABLE, "a running node's worker is taken");
}

TEST_EACH(a_new_lease_awaits_running_nodes_and_keeps_clear_of_live_workers, 2)
{
    play(lose_the_only_lease, _i);
}

static void replace_the_key(void)
{
    start_two(FORGETFUL);
    take(a, LEAF_OPAQUE);
    primary.rows[SECRET_KEY].text =
        "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    fiber_sleep(3 * SECOND_US);
    expect(ask(a, LEAF_OPAQUE)->status == LEAF_UNAVAILABLE, "a node serves beside another key");
}

TEST(a_node_serves_no_opaque_id_once_the_store_has_another_key)
{
    play(replace_the_key, 0);
}
