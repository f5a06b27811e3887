#include "tally.h"

#include "base/number.h"

#include <math.h>
#include <sys/param.h>

enum {
    /* Longer than the usual time between scrapes, and than a caller waits. */
    JUST_NOW_S = 15,
    YEAR_S = 365 * 24 * 3600,
};

/* A split store has only its own lanes to use up. */
static double share(unsigned lanes, int64_t high_water, int64_t limit)
{
    const int64_t all = leaf_lanes_count(lanes, 1, limit);
    const int64_t left = leaf_lanes_count(lanes, MAX(high_water, 1), limit);
    return all > 0 ? (double)(all - left) / (double)all : high_water > 0;
}

static double runway_of(const struct tally *tally, int64_t held)
{
    const double demand = tally->counter.buffered_per_second +
                          (tally->refused.batch > 0 ? tally->refused.per_second : 0);
    return demand > 0 && (double)held / demand <= YEAR_S ? (double)held / demand : INFINITY;
}

void tally_assess(struct tally *tally, const struct circumstances *circumstances)
{
    const leaf_counter_stats *counter = &tally->counter;
    const struct refused *refused = &tally->refused;
    const int64_t held = counter->current_left + counter->spare_left;

    /* A few IDs in a buffer are no use to a caller who wants more, however seldom it asks. */
    const bool remembered = refused->requests > 0 && refused->seconds_ago < REFUSALS_MATTER_S;
    const bool needs_store =
        refused->code != FAULT_WRONG_MODE && (!refused->buffered || held < refused->batch);
    tally->failing = remembered && (refused->seconds_ago < JUST_NOW_S ||
                                    (needs_store && circumstances->store_down));
    tally->runway_s = !listed_rule_allows_buffers(tally->listed_rule) ? INFINITY
                      : tally->failing && held < refused->batch       ? 0
                                                                      : runway_of(tally, held);

    const int64_t plain_limit = power_of_ten(counter->digits - 1) + 1;
    const int64_t plain_high_water = counter->digits != 0 ? circumstances->plain_high_water : 0;
    const double own = share(tally->lanes, counter->high_water, counter->limit);
    const double plain = share(tally->lanes, plain_high_water, plain_limit);
    tally->used = MAX(own, plain);
    tally->used_by_plain_ids = plain > own;

    tally->unreserved = leaf_lanes_count(tally->lanes, counter->high_water, counter->limit);
    const bool exhausted = plain_high_water >= plain_limit ||
                           (counter->limit > 0 && tally->unreserved == 0 && held == 0);

    tally->concern = tally->listed_rule && tally->listed_rule->problem ? CONCERN_STOPPED
                     : tally->failing                                  ? CONCERN_FAILING
                     : exhausted                                       ? CONCERN_EXHAUSTED
                     : tally->used >= 0.95                             ? CONCERN_LAST_IDS
                     : tally->runway_s < circumstances->short_runway_s ? CONCERN_RUNWAY
                     : tally->used >= 0.8                              ? CONCERN_SPACE
                                                                       : CONCERN_NONE;
}
