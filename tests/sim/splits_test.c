/* Stories of splits. An ID that both stores issue fails them too. */
#include "tests/sim/edits.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/sales.h"
#include "tests/sim/schedule.h"
#include "tests/sim/script.h"
#include "tests/sim/splits.h"
#include "tests/support/test.h"

#define ODD_LANES 0x2aa

static struct host *const a = &hosts[0], *const b = &hosts[1], *const c = &hosts[2];
static bool killed;

static int64_t sell(const struct host *host, int tag)
{
    const struct request *request = request_await(sale_ask(
        host, sale_new((struct sale){tag, tag == FIRST_SOLD_TAG ? "acme" : NULL, .count = 1})));
    expect(request->status == LEAF_OK, "#%d is refused", request->number);
    return request->first_id;
}

static void take_each_kind(const struct host *host)
{
    take(host, LEAF_SEGMENT);
    take(host, LEAF_SEQUENCE);
    take(host, LEAF_OPAQUE);
    take(host, LEAF_SNOWFLAKE);
    sell(host, FIRST_SOLD_TAG);
}

/* Every counter stands in a lane that is to be given away. */
static void start_in_lane_1(enum company company)
{
    world.hosts = 3;
    world.company = company;
    rules_add_sold_tag(FIRST_SOLD_TAG, NUMBERING_KEYED);
    rules_add_sold_tag(FIRST_SOLD_TAG + 1, NUMBERING_DAILY_BY_LANE);
    world.given_lanes = ODD_LANES;
    primary.rows[tag_key(0)].max_id = primary.rows[tag_key(FIRST_SOLD_TAG)].max_id = LANE_BLOCK;
    primary.rows[mark_key(0, LEAF_DIGITS_MIN)] = (struct row){true, .mark.high_water = LANE_BLOCK};
    start_and_wait(a);
    take_each_kind(a);
    sell(a, FIRST_SOLD_TAG + 1);
}

static void split(void)
{
    bool unused;
    expect(splits_run(0, &unused) == LEAF_OK, "the split fails");
}

static void open_region(void)
{
    host_move(b, &offshoot);
    start_and_wait(b);
    take_each_kind(b);
}

static void kill_the_tool(void)
{
    start_in_lane_1(ALONE);
    splits_run(variant, &killed);
    /* Whatever it had locked is let go by now. */
    fiber_sleep(4 * SECOND_US);
    take_each_kind(a);
    split();
    open_region();
    take_each_kind(a);
    expect(sell(b, FIRST_SOLD_TAG + 1) == 1 && sell(a, FIRST_SOLD_TAG + 1) == 2,
           "a tag that shows its lane does not count by itself in each store");
}

TEST(a_split_that_is_killed_at_any_step_can_be_run_again)
{
    int step = 0;
    do {
        play(kill_the_tool, ++step);
    } while (killed);
    ck_assert_int_gt(step, 50);
}

static void restore_from_before_the_split(void)
{
    start_in_lane_1(FORGETFUL);
    back_up();
    split();
    open_region();
    if (variant == 1) {
        host_crash(a);
    } else if (variant == 2) {
        destroy(a);
    }
    restore();
    if (variant == 2) {
        split();
    }
    start_and_wait(a);
    await_phase(PHASE_OPEN);
    edit_to_resume(&primary, true);
    fiber_sleep(2 * SECOND_US);
    take_each_kind(a);
    take_each_kind(b);
    expect(database_lanes(&primary) == (ALL_LANES & ~ODD_LANES), "the lanes are taken back");
}

TEST_EACH(a_node_its_folder_or_the_tool_takes_the_lanes_out_of_an_older_backup, 3)
{
    play(restore_from_before_the_split, _i);
}

static void kill_the_tool_after_a_restore(void)
{
    start_in_lane_1(FORGETFUL);
    back_up();
    split();
    destroy(a);
    restore();
    start_and_wait(a);
    await_phase(PHASE_OPEN);
    const int64_t last = take(a, LEAF_SEQUENCE);
    splits_run(variant, &killed);
    fiber_sleep(4 * SECOND_US);
    split();
    expect(offshoot.rows[mark_key(0, 0)].mark.high_water > last,
           "the target is behind what the restored source has issued");
}

TEST(the_target_passes_a_restored_source_wherever_the_tool_is_killed)
{
    variant = 0;
    do {
        variant++;
        schedule_run_script(kill_the_tool_after_a_restore);
    } while (killed);
}

static void split_in_a_hold(void)
{
    start_in_lane_1(FORGETFUL);
    fiber_sleep(2 * SECOND_US);
    back_up();
    take_each_kind(a);
    host_pause(a, variant == 0 ? 500 * MILLISECOND_US : 3 * SECOND_US);
    restore();
    bool unused;
    expect((splits_run(0, &unused) == LEAF_OK) == (variant == 0), "it does not await the repair");
    await_phase(PHASE_OPEN);
    split();
    open_region();
}

TEST_EACH(a_store_is_not_split_while_it_may_lack_commits, 2)
{
    play(split_in_a_hold, _i);
}

static void split_a_restored_backup(void)
{
    start_in_lane_1(FORGETFUL);
    back_up();
    const struct request wide = {LEAF_OPAQUE, .digits = LEAF_DIGITS_MAX, .count = 1};
    request_and_wait(a, wide);
    take_each_kind(a);
    destroy(a);
    world.idled_us += HOUR_US;
    restore();
    start_and_wait(a);
    await_phase(PHASE_DOUBTED);
    expect(splits_run(0, &killed) == LEAF_MISCONFIGURED, "a store in doubt is split");
    edit_to_resume(&primary, false);
    split();
    open_region();
    expect(request_and_wait(b, wide)->first_position > 2 * LANE_BLOCK,
           "a width that the backup lacks has not skipped");
}

TEST(a_restored_store_is_split_once_resumed_and_its_skips_go_along)
{
    play(split_a_restored_backup, 0);
}

static void restore_under_the_tool(void *unused)
{
    (void)unused;
    fiber_sleep(1100 * MILLISECOND_US);
    host_pause(c, 3 * SECOND_US);
    /* A dump is loaded under sessions that stay open. */
    const int hang_ups = primary.hang_ups;
    restore();
    primary.hang_ups = hang_ups;
    host_crash(a);
    host_start(a);
}

/* One node takes the lanes out again at once, but the marks await the other. */
static void lose_commits_during_a_split(void)
{
    start_in_lane_1(FORGETFUL);
    start_and_wait(c);
    fiber_sleep(2 * SECOND_US);
    back_up();
    take_each_kind(c);
    fiber_start("restore", NULL, restore_under_the_tool, NULL);
    expect(splits_run(0, &killed) != LEAF_OK, "the target gets the marks of a backup");
    await_phase(PHASE_OPEN);
    edit_to_resume(&primary, false);
    split();
    open_region();
}

TEST(a_split_fails_if_its_source_goes_back_meanwhile)
{
    play(lose_commits_during_a_split, 0);
}

static void split_around_a_pin(void)
{
    start_in_lane_1(ALONE);
    c->pin = 1;
    start_and_wait(c);
    take(c, LEAF_SNOWFLAKE);
    expect(splits_run(0, &killed) == LEAF_MISCONFIGURED, "the lane of a pin is given away");
    stop_and_wait(c);
    split();
    host_start(c);
    fiber_sleep(SECOND_US);
    expect(c->process == NULL, "a node starts with a pin of the other store");
    b->pin = 1;
    open_region();
}

TEST(a_pin_keeps_its_lane_until_its_node_stops_and_then_goes_with_it)
{
    play(split_around_a_pin, 0);
}
