#include "census.h"

#include "base/error.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    PAUSE_US = 20,
    YEAR_S = 365 * 24 * 3600,
};

static double runway_of(const leaf_counter_stats *counter)
{
    if (counter->buffered_per_second <= 0) {
        return INFINITY;
    }
    double seconds =
        (double)(counter->current_left + counter->spare_left) / counter->buffered_per_second;
    return seconds <= YEAR_S ? seconds : INFINITY;
}

static void assess(struct tally *tally, double short_runway_s)
{
    const leaf_counter_stats *counter = &tally->counter;
    tally->runway_s = runway_of(counter);
    tally->used = (double)(MAX(counter->high_water, 1) - 1) / (double)(counter->limit - 1);
    tally->concern = tally->runway_s < short_runway_s ? CONCERN_RUNWAY
                     : tally->used >= 0.8             ? CONCERN_SPACE
                                                      : CONCERN_NONE;
}

static struct tally *add(struct census *census, const leaf_counter_stats *counter)
{
    if (census->count == census->capacity) {
        census->capacity = 2 * census->capacity + 16;
        census->tallies =
            allocated(reallocarray(census->tallies, census->capacity, sizeof *census->tallies));
    }
    struct tally *tally = &census->tallies[census->count++];
    *tally = (struct tally){.counter = *counter};
    return tally;
}

/* A tag has a plain counter even if it is asked for opaque IDs alone. */
static bool is_placeholder(const leaf_counter_stats *counter, const leaf_counter_stats *next)
{
    return counter->digits == 0 && counter->issued == 0 && next->digits != 0;
}

static void add_loaded(void *context, const leaf_counter_stats *counters, size_t count)
{
    struct census *census = context;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !is_placeholder(&counters[i], &counters[i + 1])) {
            struct tally *tally = add(census, &counters[i]);
            tally->counter.tag = allocated(strdup(counters->tag));
            tally->loaded = true;
            assess(tally, census->short_runway_s);
        }
    }
}

void census_take(struct census *census, const struct server *server)
{
    census->short_runway_s =
        (double)leaf_settings_number(server->settings, "leaf.segment.reserve_for") / 1000 / 10;
    size_t position = 0;
    while (leaf_counter_stats_visit(server->node, &position, add_loaded, census)) {
        /* The node's lock is not fair: taken again at once, it would shut out those who wait. */
        usleep(PAUSE_US);
    }
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count && census->tallies[i].loaded; i++) {
        free((char *)census->tallies[i].counter.tag);
    }
    free(census->tallies);
}

void census_note_row(struct tally *tally, const leaf_tag *row)
{
    tally->description = row->description;
    if (tally->counter.digits == 0 && tally->counter.high_water == 0) {
        tally->counter.high_water = MAX(row->max_id, row->high_water);
        assess(tally, 0);
    }
}

void census_add_row(struct census *census, const leaf_tag *row)
{
    const leaf_counter_stats counter = {.tag = row->name, .step = row->step, .limit = INT64_MAX};
    census_note_row(add(census, &counter), row);
}

const char *census_mode_name(leaf_mode mode)
{
    static const char *const names[LEAF_MODE_COUNT] = {
        [LEAF_SEGMENT] = "segment", [LEAF_RANGE] = "range",         [LEAF_SEQUENCE] = "sequence",
        [LEAF_OPAQUE] = "opaque",   [LEAF_SNOWFLAKE] = "snowflake", [LEAF_UUID7] = "uuid7",
        [LEAF_UUID4] = "uuid4",
    };
    return names[mode];
}
