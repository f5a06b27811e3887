#include "tally.h"

#include <math.h>
#include <sys/param.h>

enum {
    /* Longer than the usual time between scrapes, and than a caller waits. */
    JUST_NOW_S = 15,
    YEAR_S = 365 * 24 * 3600,
};

static int64_t smallest_id(int digits)
{
    int64_t id = 1;
    while (--digits > 0) {
        id *= 10;
    }
    return id;
}

int64_t tally_limit(int digits)
{
    return digits == 0 ? INT64_MAX : 9 * smallest_id(digits) + 1;
}

static double share(int64_t high_water, int64_t limit)
{
    return high_water >= limit ? 1 : (double)(MAX(high_water, 1) - 1) / (double)(limit - 1);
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
    const bool needs_store = !refused->buffered || held < refused->batch;
    const bool failing = remembered && (refused->seconds_ago < JUST_NOW_S ||
                                        (needs_store && circumstances->store_down));
    tally->runway_s = failing && held < refused->batch ? 0 : runway_of(tally, held);

    const int64_t plain_limit = smallest_id(counter->digits) + 1;
    const int64_t plain_high_water = counter->digits != 0 ? circumstances->plain_high_water : 0;
    const double own = share(counter->high_water, counter->limit);
    const double plain = share(plain_high_water, plain_limit);
    tally->used = MAX(own, plain);
    tally->used_by_plain_ids = plain > own;

    const bool exhausted =
        plain_high_water >= plain_limit || (counter->high_water >= counter->limit && held == 0);

    tally->concern = failing                                           ? CONCERN_FAILING
                     : exhausted                                       ? CONCERN_EXHAUSTED
                     : tally->used >= 0.95                             ? CONCERN_LAST_IDS
                     : tally->runway_s < circumstances->short_runway_s ? CONCERN_RUNWAY
                     : tally->used >= 0.8                              ? CONCERN_SPACE
                                                                       : CONCERN_NONE;
}
