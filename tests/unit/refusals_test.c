/* The table of refused demand, and what a tally makes of it. */
#include "server/monitor/tally.h"
#include "tests/support/test.h"

#include <stdio.h>

static void refuse_tag(struct refusals *refusals, const char *tag, leaf_mode mode, int64_t count)
{
    const leaf_request request = {mode, .tag = tag, .tag_length = strlen(tag), .count = count};
    refusals_note(refusals, &request, FAULT_UNAVAILABLE);
}

struct seen {
    size_t entries;
    struct refused orders;
};

static void see(void *context, const char *tag, int digits, const struct refused *refused)
{
    struct seen *seen = context;
    seen->entries++;
    if (strcmp(tag, "orders") == 0 && digits == 0) {
        seen->orders = *refused;
    }
}

static struct seen look(struct refusals *refusals)
{
    struct seen seen = {0};
    refusals_visit(refusals, see, &seen);
    return seen;
}

TEST(a_flood_of_invented_names_neither_grows_the_table_nor_hides_a_tag)
{
    struct refusals *refusals = refusals_new();
    refuse_tag(refusals, "orders", LEAF_SEGMENT, 70);
    refusals_know(refusals, (const char *[]){"orders"}, 1);
    for (int i = 0; i < 100000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        refuse_tag(refusals, name, LEAF_SEGMENT, 1);
    }
    refuse_tag(refusals, "orders", LEAF_SEQUENCE, 1);
    const struct seen seen = look(refusals);
    ck_assert_uint_eq(seen.entries, 1 + REFUSALS_UNKNOWN_MAX);
    ck_assert_int_eq(seen.orders.requests, 2);
    ck_assert_int_eq(seen.orders.batch, 70);
    refusals_free(refusals);
}

TEST(a_callers_own_mistakes_are_not_refused_demand)
{
    struct refusals *refusals = refusals_new();
    refuse_tag(refusals, "a\nb", LEAF_SEGMENT, 1);
    refuse_tag(refusals, "\xff", LEAF_SEGMENT, 1);
    refuse_tag(refusals, text_repeat("x", 129), LEAF_SEGMENT, 1);
    refusals_note(refusals, &(leaf_request){.tag = "a", .tag_length = 1}, FAULT_UNKNOWN_TAG);
    refusals_note(refusals, &(leaf_request){.mode = LEAF_SNOWFLAKE}, FAULT_OVERLOADED);
    ck_assert_uint_eq(look(refusals).entries, 0);
    refusals_free(refusals);
}

static struct tally after_a_batch_of_70(double seconds_ago, int64_t held, bool store_down)
{
    struct tally tally = {
        .counter = {.current_left = held, .buffered_per_second = 0.01, .limit = INT64_MAX},
        .refused = {.requests = 1,
                    .batch = 70,

                    .buffered = true,
                    .code = FAULT_UNAVAILABLE,
                    .seconds_ago = seconds_ago}};
    tally_assess(&tally, &(struct circumstances){.store_down = store_down});
    return tally;
}

TEST(a_tag_has_run_out_for_as_long_as_its_last_batch_would_be_refused_again)
{
    ck_assert_int_eq(after_a_batch_of_70(600, 69, true).concern, CONCERN_FAILING);
    ck_assert_double_eq(after_a_batch_of_70(600, 69, true).runway_s, 0);
    ck_assert_int_eq(after_a_batch_of_70(600, 70, true).concern, CONCERN_NONE);
    ck_assert_int_eq(after_a_batch_of_70(600, 69, false).concern, CONCERN_NONE);
    ck_assert_int_eq(after_a_batch_of_70(1, 1000, false).concern, CONCERN_FAILING);
    ck_assert_double_gt(after_a_batch_of_70(1, 1000, false).runway_s, 0);
}
