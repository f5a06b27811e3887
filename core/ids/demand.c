#include "ids/demand.h"

#include "base/number.h"
#include "base/units.h"

#define RATE_PERIOD_MIN_US (900 * MILLISECOND_US)
#define RATE_FALL_S 15

struct demand demand_start(int64_t now_us)
{
    return (struct demand){{now_us, 0}, {now_us, 0}};
}

static int64_t gain_within(struct checkpoint since, int64_t total, int64_t now_us,
                           int64_t stretch_us)
{
    int64_t gain = total - since.total, elapsed_us = now_us - since.at_us;
    return elapsed_us <= stretch_us ? gain : (int64_t)((__int128)gain * stretch_us / elapsed_us);
}

int64_t demand_measure(struct demand *demand, int64_t total, int64_t now_us, int64_t stretch_us)
{
    /* The newer checkpoint shows a burst that the older would average away after a quiet spell. */
    int64_t recent = larger(gain_within(demand->older, total, now_us, stretch_us),
                            gain_within(demand->newer, total, now_us, stretch_us));
    if (now_us - demand->newer.at_us >= stretch_us) {
        demand->older = demand->newer;
        demand->newer = (struct checkpoint){now_us, total};
    }
    return recent;
}

struct rate rate_start(int64_t total, int64_t now_us)
{
    return (struct rate){{now_us, total}, 0};
}

void rate_update(struct rate *rate, int64_t total, int64_t now_us)
{
    if (now_us - rate->last.at_us < RATE_PERIOD_MIN_US) {
        return;
    }
    const double seconds = (double)(now_us - rate->last.at_us) / SECOND_US;
    const double rise = (double)(total - rate->last.total) / seconds - rate->per_second;
    rate->per_second += rise >= 0 ? rise : rise * seconds / (seconds + RATE_FALL_S);
    rate->last = (struct checkpoint){now_us, total};
}
