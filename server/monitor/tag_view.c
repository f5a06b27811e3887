#include "tag_view.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

const char *const tag_order_names[ORDER_COUNT] = {
    [ORDER_CONCERN] = "concern", [ORDER_NAME] = "name", [ORDER_RATE] = "rate",
    [ORDER_RUNWAY] = "runway",   [ORDER_USED] = "used",
};

static int find_name(const void *name, const void *row)
{
    return strcmp(name, ((const leaf_tag *)row)->name);
}

/* Gives the loaded counters their descriptions, and adds the rows that have no counter. */
static void join(struct census *census, const struct listing *listing)
{
    if (listing->count == 0) {
        return;
    }
    bool *loaded = allocated(calloc(listing->count, sizeof *loaded));
    for (size_t i = 0; i < census->count; i++) {
        const leaf_tag *row = bsearch(census->tallies[i].counter.tag, listing->rows, listing->count,
                                      sizeof *row, find_name);
        if (row) {
            census_note_row(&census->tallies[i], row);
            loaded[row - listing->rows] = true;
        }
    }
    for (size_t i = 0; i < listing->count; i++) {
        if (!loaded[i]) {
            census_add_row(census, &listing->rows[i]);
        }
    }
    free(loaded);
}

/* The lower comes first. */
static double rank(const struct tally *tally, enum tag_order order)
{
    switch (order) {
    case ORDER_CONCERN:
        return -(2 * (int)tally->concern + tally->loaded);
    case ORDER_RATE:
        return -tally->counter.buffered_per_second - tally->counter.sequence_per_second;
    case ORDER_RUNWAY:
        return tally->runway_s;
    case ORDER_USED:
        return -tally->used;
    default:
        return 0;
    }
}

static int compare(const void *first, const void *second, void *context)
{
    const struct tally *one = *(const struct tally *const *)first;
    const struct tally *other = *(const struct tally *const *)second;
    const enum tag_order *order = context;
    double one_rank = rank(one, *order), other_rank = rank(other, *order);
    if (one_rank != other_rank) {
        return one_rank < other_rank ? -1 : 1;
    }
    int names = strcmp(one->counter.tag, other->counter.tag);
    return names != 0 ? names : one->counter.digits - other->counter.digits;
}

static bool matches(const struct tally *tally, const char *filter)
{
    return strcasestr(tally->counter.tag, filter) ||
           (tally->description && strcasestr(tally->description, filter));
}

void tag_view_open(struct tag_view *view, const struct server *server,
                   const struct listing *listing, const char *filter, enum tag_order order)
{
    *view = (struct tag_view){0};
    census_take(&view->census, server);
    view->loaded = view->census.count;
    join(&view->census, listing);

    view->matches = allocated(calloc(view->census.count + 1, sizeof(struct tally *)));
    for (size_t i = 0; i < view->census.count; i++) {
        const struct tally *tally = &view->census.tallies[i];
        view->concerns[tally->concern]++;
        if (tally->runway_s < (view->shortest ? view->shortest->runway_s : INFINITY)) {
            view->shortest = tally;
        }
        if (matches(tally, filter)) {
            view->matches[view->match_count++] = tally;
        }
    }
    qsort_r(view->matches, view->match_count, sizeof(struct tally *), compare, &order);
}

void tag_view_close(struct tag_view *view)
{
    free(view->matches);
    census_free(&view->census);
}
