/* Stories of rules, keyed counters and receipts. Any repeat or second answer fails them too. */
#include "tests/sim/edits.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/sales.h"
#include "tests/sim/script.h"
#include "tests/support/test.h"

#define TAG_SOLD FIRST_SOLD_TAG

static struct host *const a = &hosts[0], *const b = &hosts[1], *const c = &hosts[2];

static struct sale *sale_for(const char *key)
{
    return sale_new((struct sale){TAG_SOLD, key, .count = 1, .retries = true});
}

static leaf_status try_to_sell(const struct host *host, struct sale *sale)
{
    return request_await(sale_ask(host, sale))->status;
}

static int64_t sell(const struct host *host, struct sale *sale)
{
    const struct request *request = request_await(sale_ask(host, sale));
    expect(request->status == LEAF_OK, "#%d is refused", request->number);
    return request->first_id;
}

/* Two nodes that have each made a sale, and know of each other. */
static void open_shop(enum company company, int numbering)
{
    world.hosts = 3;
    world.company = company;
    world.ruled = true;
    rules_add_sold_tag(TAG_SOLD, numbering);
    const char *key = world.numberings[TAG_SOLD]->rule.keyed ? "acme" : NULL;
    start_and_wait(a);
    start_and_wait(b);
    sell(a, sale_for(key));
    sell(b, sale_for(key));
    fiber_sleep(2 * SECOND_US);
}

static void expect_doubt_until_resumed(void)
{
    fiber_sleep(2 * SECOND_US);
    const int64_t asked_us = now_us(), before = primary.rows[FIRST_COUNTER_KEY].mark.high_water - 1;
    expect(try_to_sell(a, sale_for("acme")) == LEAF_UNAVAILABLE && now_us() - asked_us < SECOND_US,
           "a keyed counter in doubt is not refused at once");
    edit_to_resume(&primary, false);
    fiber_sleep(2 * SECOND_US);
    expect(sell(a, sale_for("acme")) > before + LEAF_COUNT_MAX, "the counter has not skipped");
    expect(sell(a, sale_for("bolt")) > LEAF_COUNT_MAX, "one that the backup lacks has not");
}

static void lose_sales_of_running_nodes(void)
{
    open_shop(FORGETFUL, variant == 0 ? NUMBERING_SHOWN_KEY : NUMBERING_DAILY_KEYED);
    back_up();
    struct sale *sale = sale_for("acme");
    sell(b, sale);
    sell(a, sale_for("bolt"));
    if (variant == 0) {
        sell(a, sale_new((struct sale){TAG_SOLD, "zenith", .count = 0}));
    }
    restore();
    await_phase(PHASE_OPEN);
    expect(sell(a, sale) == 3, "the receipt is not put back");
    expect(sell(a, sale_for("acme")) == 4 && sell(b, sale_for("bolt")) == 2, "there is a gap");
    expect(variant != 0 || sell(b, sale_for("zenith")) == 101, "the start is not put back");
}

TEST_EACH(running_nodes_put_back_counters_and_receipts_with_no_gap, 2)
{
    play(lose_sales_of_running_nodes, _i);
}

static void lose_sales_with_their_journal(void)
{
    back_up();
    sell(b, sale_for("acme"));
    sell(b, sale_for("bolt"));
    if (variant == 0) {
        stop_and_wait(b);
    } else {
        host_crash(b);
    }
    if (variant < 2) {
        start_and_wait(b);
    }
    sell(a, sale_for("zenith"));
    restore();
    await_phase(PHASE_OPEN);
}

static void lose_a_journal(void)
{
    open_shop(FORGETFUL, variant == 1 ? NUMBERING_DAILY_KEYED : NUMBERING_KEYED);
    sell(a, sale_new((struct sale){TAG_SOLD, "acme", .count = LEAF_COUNT_MAX}));
    sell(a, sale_new((struct sale){TAG_SOLD, "acme", .count = 1}));
    lose_sales_with_their_journal();
    expect_doubt_until_resumed();
}

TEST_EACH(keyed_counters_await_an_operator_if_a_journal_is_gone, 3)
{
    play(lose_a_journal, _i);
}

/* The sale falls at each moment of the node's look at the store, which saves a serial too. */
static void crash_after_a_sale(void)
{
    open_shop(FORGETFUL, NUMBERING_KEYED);
    const struct row *row = &primary.rows[b->process->witness.row];
    for (const int64_t seen_ms = row->node.seen_ms; row->node.seen_ms == seen_ms;) {
        fiber_sleep(100);
    }
    fiber_sleep(variant * 100);
    back_up();
    sell(b, sale_for("acme"));
    fiber_sleep(10 * MILLISECOND_US);
    host_crash(b);
    restore();
    start_and_wait(b);
    await_phase(PHASE_OPEN);
    expect_doubt_until_resumed();
}

TEST(a_killed_node_leaves_the_serial_of_its_last_sale)
{
    for (int moment = 0; moment < 20; moment++) {
        play(crash_after_a_sale, moment);
    }
}

static void outlast_a_second_doubt(void)
{
    open_shop(FORGETFUL, NUMBERING_KEYED);
    lose_sales_with_their_journal();
    fiber_sleep(2 * SECOND_US);
    host_crash(a);
    host_crash(b);
    world.idled_us += HOUR_US;
    database_restart(&primary);
    start_and_wait(c);
    await_phase(PHASE_DOUBTED);
    start_and_wait(a);
    start_and_wait(b);
    fiber_sleep(3 * SECOND_US);
    expect_doubt_until_resumed();
}

TEST(nodes_that_lift_one_doubt_do_not_lift_an_older_one)
{
    play(outlast_a_second_doubt, 0);
}

static void lose_a_replayed_sale(void)
{
    open_shop(FORGETFUL, NUMBERING_DAILY);
    back_up();
    struct sale *sale = sale_for(NULL);
    sell(b, sale);
    destroy(b);
    sell(a, sale);
    restore();
    await_phase(PHASE_OPEN);
    edit_to_resume(&primary, true);
    fiber_sleep(2 * SECOND_US);
    expect(sell(a, sale) == 3, "the receipt is not put back");
}

TEST(a_node_that_has_repeated_an_answer_puts_its_receipt_back)
{
    play(lose_a_replayed_sale, 0);
}

static void repeat_a_sale_across_midnight(void)
{
    open_shop(FORGETFUL, NUMBERING_DAILY);
    back_up();
    b->wall_error_us = -HOUR_US;
    struct sale *sale = sale_new((struct sale){TAG_SOLD, .count = 5, .retries = true});
    expect(sell(b, sale) == 1 && sell(a, sale) == 1, "yesterday has no counter of its own");
    restore();
    await_phase(PHASE_OPEN);
    expect(sell(a, sale_for(NULL)) == 3, "yesterday's sale has moved today's counter");
}

TEST(a_repeat_on_another_day_counts_for_the_day_of_its_receipt)
{
    play(repeat_a_sale_across_midnight, 0);
}

static void stop_a_tag_in_doubt(void)
{
    open_shop(FORGETFUL, NUMBERING_KEYED);
    primary.rows[FIRST_RULE_KEY + TAG_SOLD].rule.mode = "sequins";
    back_up();
    primary.rows[FIRST_RULE_KEY + TAG_SOLD].rule.mode = NULL;
    fiber_sleep(2 * SECOND_US);
    sell(b, sale_for("acme"));
    sell(a, sale_for("bolt"));
    destroy(b);
    restore();
    await_phase(PHASE_OPEN);
    rules_mend();
    expect_doubt_until_resumed();
}

TEST(a_tag_that_its_rule_stops_in_the_backup_stays_in_doubt)
{
    play(stop_a_tag_in_doubt, 0);
}

static void start_behind_a_refusal(void)
{
    open_shop(ALONE, NUMBERING_KEYED);
    primary.rows[FIRST_RULE_KEY + TAG_SOLD].rule.max = 200;
    fiber_sleep(2 * SECOND_US);
    const struct request *large =
        sale_ask(a, sale_new((struct sale){TAG_SOLD, "zenith", .count = 500}));
    sale_ask(a, sale_new((struct sale){TAG_SOLD, "zenith", .count = 0}));
    sale_ask(a, sale_new((struct sale){TAG_SOLD, "zenith", .count = 0}));
    expect(sell(a, sale_for("zenith")) == 101 && large->status == LEAF_EXHAUSTED,
           "the counter does not go on from its start");
}

TEST(a_counter_is_started_once_behind_a_batch_that_is_too_large)
{
    play(start_behind_a_refusal, 0);
}

static void retry_after_a_day(void)
{
    open_shop(ALONE, NUMBERING_DAILY);
    struct sale *sale = sale_for(NULL);
    sell(a, sale);
    stop_and_wait(a);
    stop_and_wait(b);
    world.idled_us += (23 + 2 * variant) * HOUR_US;
    start_and_wait(b);
    fiber_sleep(4 * SECOND_US);
    expect(sell(b, sale) == (variant == 0 ? 3 : 1), "a receipt does not last a day");
}

TEST_EACH(a_receipt_lasts_a_day, 2)
{
    play(retry_after_a_day, _i);
}

static void lower_the_max(void)
{
    world.tags = 2;
    world.ruled = true;
    primary.rows[tag_key(RULED_TAG)] = (struct row){true, .max_id = 1, .step = 1000};
    struct row *row = &primary.rows[FIRST_RULE_KEY + RULED_TAG];
    *row = (struct row){true, .rule.max = 100000};
    const struct request one = {LEAF_SEGMENT, RULED_TAG, .count = 1};
    start_and_wait(a);
    request_and_wait(a, one);
    row->rule.max = 1;
    fiber_sleep(2 * SECOND_US);
    expect(request_and_wait(a, one)->status == LEAF_EXHAUSTED, "the buffer outlasts the max");
    row->rule.max = 0;
    fiber_sleep(2 * SECOND_US);
    expect(request_and_wait(a, one)->status == LEAF_OK, "the tag stays used up");
}

TEST(a_lowered_max_empties_the_buffer_and_a_raised_one_serves_again)
{
    play(lower_the_max, 0);
}
