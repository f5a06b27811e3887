#include "census.h"

#include "base/error.h"
#include "monitor.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum {
    PAUSE_US = 20
};

/* ---- Gathering, which gives a counter one tally from each source that has it ----------------- */

static struct tally *add(struct census *census, const char *tag, int digits)
{
    if (census->count == census->capacity) {
        census->capacity = 2 * census->capacity + 16;
        census->tallies =
            allocated(reallocarray(census->tallies, census->capacity, sizeof *census->tallies));
    }
    struct tally *tally = &census->tallies[census->count++];
    *tally = (struct tally){.counter = {.tag = allocated(strdup(tag)), .digits = digits},
                            .lanes = LEAF_ALL_LANES};
    return tally;
}

static void add_loaded(void *census, const leaf_counter_stats *counters, size_t count)
{
    /* A tag has a plain counter even if it is asked for opaque IDs alone. */
    for (size_t i = count > 1 && counters[0].issued == 0; i < count; i++) {
        struct tally *tally = add(census, counters[i].tag, counters[i].digits);
        const char *tag = tally->counter.tag;
        tally->counter = counters[i];
        tally->counter.tag = tag;
        tally->known = tally->loaded = true;
    }
}

static void add_stored(struct census *census, const struct stored_counter *row)
{
    struct tally *tally = add(census, row->tag, row->digits);
    tally->known = true;
    tally->description = row->description;
    tally->listed_rule = row->listed_rule;
    tally->counter.limit = row->limit;
    tally->lanes = row->lanes;
    tally->counter.step = row->step;
    tally->counter.high_water = row->high_water;
}

static void add_refused(void *census, const char *tag, int digits, const struct refused *refused)
{
    add(census, tag, digits)->refused = *refused;
}

static void gather(struct census *census, const struct server *server,
                   const struct listing *listing)
{
    size_t position = 0;
    while (leaf_counter_stats_visit(server->node, &position, add_loaded, census)) {
        /* The node's lock is not fair: taken again at once, it would shut out those who wait. */
        usleep(PAUSE_US);
    }
    for (size_t i = 0; i < listing->count; i++) {
        add_stored(census, &listing->rows[i]);
    }
    const char **tags = allocated(calloc(census->count + 1, sizeof *tags));
    for (size_t i = 0; i < census->count; i++) {
        tags[i] = census->tallies[i].counter.tag;
    }
    refusals_know(server->monitor->refusals, tags, census->count);
    free(tags);
    refusals_visit(server->monitor->refusals, add_refused, census);
}

/* ---- Joining --------------------------------------------------------------------------------- */

static bool share_a_tag(const struct tally *one, const struct tally *other)
{
    return strcmp(one->counter.tag, other->counter.tag) == 0;
}

/* Of one counter's tallies, the one that says most comes first. */
static int by_counter(const void *first, const void *second)
{
    const struct tally *one = first, *other = second;
    int order = strcmp(one->counter.tag, other->counter.tag);
    order = order != 0 ? order : one->counter.digits - other->counter.digits;
    return order != 0 ? order : (other->loaded + other->known) - (one->loaded + one->known);
}

static void join(struct census *census)
{
    size_t count = 0;
    for (size_t i = 0; i < census->count; i++) {
        const struct tally *next = &census->tallies[i];
        struct tally *last = count > 0 ? &census->tallies[count - 1] : NULL;
        if (!last || last->counter.digits != next->counter.digits || !share_a_tag(last, next)) {
            census->tallies[count++] = *next;
            continue;
        }
        last->counter.high_water = listed_rule_has_counters(next->listed_rule)
                                       ? next->counter.high_water
                                       : MAX(last->counter.high_water, next->counter.high_water);
        last->description = next->description ? next->description : last->description;
        last->listed_rule = next->listed_rule ? next->listed_rule : last->listed_rule;
        /* A node that has left a tag idle does not know of a new last ID. */
        last->counter.limit = next->known ? next->counter.limit : last->counter.limit;
        last->lanes &= next->lanes;
        last->refused = next->refused.requests > 0 ? next->refused : last->refused;
        free((char *)next->counter.tag);
    }
    census->count = count;
}

/* ---- Assessing ------------------------------------------------------------------------------- */

/* `tallies` are those of one tag. */
static void assess_tag(struct tally *tallies, size_t count, struct circumstances circumstances)
{
    bool known = false;
    for (size_t i = 0; i < count; i++) {
        known = known || tallies[i].known;
    }
    if (tallies[0].counter.digits == 0) {
        circumstances.plain_high_water = tallies[0].counter.high_water;
    }
    for (size_t i = 0; i < count; i++) {
        tallies[i].known = known;
        tallies[i].description = tallies[0].description;
        tallies[i].listed_rule = tallies[0].listed_rule;
        tally_assess(&tallies[i], &circumstances);
    }
}

static bool is_worth_showing(const struct tally *tally, bool has_widths,
                             const struct listing *listing)
{
    if (!tally->known) {
        const double listed_s_ago = difftime(time(NULL), listing->listed_at_ms / 1000);
        const bool disproved = listing->complete && listed_s_ago < tally->refused.seconds_ago;
        return tally->concern == CONCERN_FAILING && !disproved;
    }
    /* A tag that is used for opaque IDs alone needs no line for its plain ones. */
    return tally->counter.digits != 0 || !has_widths || tally->loaded ||
           tally->counter.high_water > 1 || tally->refused.requests > 0;
}

void census_take(struct census *census, const struct server *server, const struct listing *listing)
{
    *census = (struct census){0};
    gather(census, server, listing);
    if (census->count > 0) {
        qsort(census->tallies, census->count, sizeof *census->tallies, by_counter);
    }
    join(census);

    leaf_node_stats stats;
    leaf_stats(server->node, &stats);
    leaf_store_view store;
    leaf_view_store(server->node, &store);
    const struct circumstances circumstances = {
        .store_down = stats.store_problem != NULL || store.held,
        .short_runway_s =
            (double)leaf_settings_number(server->settings, "leaf.segment.reserve_for") / 1000 / 10};
    struct tally *tallies = census->tallies;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < census->count; first = end) {
        while (end < census->count && share_a_tag(&tallies[first], &tallies[end])) {
            end++;
        }
        assess_tag(tallies + first, end - first, circumstances);
        for (size_t i = first; i < end; i++) {
            if (is_worth_showing(&tallies[i], end - first > 1, listing)) {
                tallies[kept++] = tallies[i];
            } else {
                free((char *)tallies[i].counter.tag);
            }
        }
    }
    census->count = kept;
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count; i++) {
        free((char *)census->tallies[i].counter.tag);
    }
    free(census->tallies);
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
