#include "tests/sim/report.h"
#include "tests/sim/schedule.h"
#include "tests/support/test.h"

#ifdef __SANITIZE_ADDRESS__
#define QUICK_SEEDS 300
#else
#define QUICK_SEEDS 2000
#endif

TEST(random_schedules_keep_every_promise)
{
    for (uint64_t seed = 1; seed <= QUICK_SEEDS; seed++) {
        schedule_run(seed);
    }
    /* A simulator that has stopped doing anything would pass too. */
    const struct totals *totals = &report.totals;
    ck_assert_int_gt(totals->ids, 500 * QUICK_SEEDS);
    ck_assert_int_gt(totals->faults, 10 * QUICK_SEEDS);
    ck_assert_int_gt(totals->doubtful_commits, QUICK_SEEDS);
    ck_assert_int_gt(totals->losses, QUICK_SEEDS / 2);
    ck_assert_int_gt(totals->skips, QUICK_SEEDS / 20);
    ck_assert_int_gt(totals->doubts, QUICK_SEEDS / 100);
    ck_assert_int_gt(totals->repeats, 3 * QUICK_SEEDS);
    ck_assert_int_gt(totals->gapless_counters, QUICK_SEEDS / 10);
    ck_assert_int_gt(totals->splits, QUICK_SEEDS / 10);
    ck_assert_int_gt(totals->killed_splits, QUICK_SEEDS / 10);
    ck_assert_int_gt(totals->offshoot_ids, 10 * QUICK_SEEDS);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        ck_assert_int_lt(totals->waived_ids[cause], totals->ids / 50);
    }
}

static char *trace_of(uint64_t seed, uint64_t *digest)
{
    char *text;
    size_t size;
    report.trace = open_memstream(&text, &size);
    *digest = schedule_run(seed);
    fclose(report.trace);
    report.trace = NULL;
    return test_keep(text);
}

TEST(a_seed_replays_exactly_whatever_ran_before_and_with_or_without_a_trace)
{
    uint64_t digests[20], digest;
    const char *traces[LENGTH(digests)];
    for (size_t seed = 0; seed < LENGTH(digests); seed++) {
        traces[seed] = trace_of(seed, &digests[seed]);
        assert_contains(traces[seed], " gets ");
    }
    for (size_t seed = LENGTH(digests) - 1; seed > 0; seed--) {
        ck_assert_uint_eq(schedule_run(seed), digests[seed]);
        ck_assert(strcmp(trace_of(seed, &digest), traces[seed]) == 0);
        ck_assert_uint_ne(digest, digests[seed - 1]);
    }
}
