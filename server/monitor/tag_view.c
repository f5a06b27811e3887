#include "tag_view.h"

#include "base/error.h"
#include "monitor.h"

#include <math.h>
#include <string.h>

const char *const tag_order_names[ORDER_COUNT] = {
    [ORDER_CONCERN] = "concern", [ORDER_NAME] = "name", [ORDER_RATE] = "rate",
    [ORDER_RUNWAY] = "runway",   [ORDER_USED] = "used",
};

struct sorting {
    const char *filter;
    enum tag_order order;
};

/* The lower comes first. */
static double rank(const struct tally *tally, enum tag_order order)
{
    switch (order) {
    case ORDER_CONCERN:
        /* Among equals a real tag comes first, and then the fuller or the one in use. */
        return -(4 * (int)tally->concern + 2 * tally->known +
                 (tally->concern != CONCERN_NONE ? tally->used : tally->loaded));
    case ORDER_RATE:
        return -tally->counter.buffered_per_second - tally->counter.sequence_per_second -
               tally->refused.per_second;
    case ORDER_RUNWAY:
        return tally->runway_s;
    case ORDER_USED:
        return -tally->used;
    default:
        return 0;
    }
}

static int likeness(const struct tally *tally, const char *filter)
{
    return strcasecmp(tally->counter.tag, filter) != 0 ? 0
           : strcmp(tally->counter.tag, filter) != 0   ? 1
                                                       : 2;
}

static int compare(const void *first, const void *second, void *context)
{
    const struct tally *one = *(const struct tally *const *)first;
    const struct tally *other = *(const struct tally *const *)second;
    const struct sorting *sorting = context;
    const int closer = likeness(other, sorting->filter) - likeness(one, sorting->filter);
    if (closer != 0) {
        return closer;
    }
    double one_rank = rank(one, sorting->order), other_rank = rank(other, sorting->order);
    if (one_rank != other_rank) {
        return one_rank < other_rank ? -1 : 1;
    }
    return (one > other) - (one < other); /* the census is sorted by name */
}

static bool matches(const struct tally *tally, const char *filter)
{
    return strcasestr(tally->counter.tag, filter) ||
           (tally->description && strcasestr(tally->description, filter));
}

/* Each place keeps the more pressing of the two, and passes the other on. */
static void note_pressing(struct tag_view *view, const struct tally *tally)
{
    for (size_t i = 0; tally && i < PRESSING_MAX; i++) {
        const struct tally *held = view->pressing[i];
        if (!held || compare(&tally, &held, &(struct sorting){"", ORDER_CONCERN}) < 0) {
            view->pressing[i] = tally;
            tally = held;
        }
    }
}

void tag_view_open(struct tag_view *view, const struct server *server, enum freshness freshness,
                   const char *filter, enum tag_order order)
{
    *view = (struct tag_view){.catalog = server->monitor->catalog};
    catalog_refresh(view->catalog, freshness);
    view->listing = catalog_lock(view->catalog);
    census_take(&view->census, server, view->listing);

    view->matches = allocated(calloc(view->census.count + 1, sizeof(struct tally *)));
    for (size_t i = 0; i < view->census.count; i++) {
        const struct tally *tally = &view->census.tallies[i];
        view->loaded += tally->loaded;
        view->concerns[tally->concern]++;
        if (tally->concern != CONCERN_NONE) {
            note_pressing(view, tally);
        }
        if (tally->known &&
            tally->runway_s < (view->shortest ? view->shortest->runway_s : INFINITY)) {
            view->shortest = tally;
        }
        if (matches(tally, filter)) {
            view->matches[view->match_count++] = tally;
        }
    }
    qsort_r(view->matches, view->match_count, sizeof(struct tally *), compare,
            &(struct sorting){filter, order});
}

void tag_view_close(struct tag_view *view)
{
    free(view->matches);
    census_free(&view->census);
    catalog_unlock(view->catalog);
}
