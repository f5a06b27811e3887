/* The counters that a report shows: a census, summed up, filtered and sorted. */
#ifndef SERVER_MONITOR_TAG_VIEW_H
#define SERVER_MONITOR_TAG_VIEW_H

#include "census.h"

enum tag_order {
    ORDER_CONCERN, /* those of concern, then the loaded, then the rest */
    ORDER_NAME,
    ORDER_RATE,
    ORDER_RUNWAY,
    ORDER_USED,
    ORDER_COUNT,
};

extern const char *const tag_order_names[ORDER_COUNT];

enum {
    PRESSING_MAX = 3
};

struct tag_view {
    struct catalog *catalog;
    const struct listing *listing;
    struct census census;
    size_t loaded, concerns[CONCERN_COUNT];     /* how many of all are so */
    const struct tally *pressing[PRESSING_MAX]; /* of all that have a concern; NULL for the rest */
    const struct tally *shortest;               /* by runway; NULL if no buffer is in demand */
    const struct tally **matches;               /* in the order asked for, and then by name */
    size_t match_count;
};

/* `filter` is sought in names and descriptions, ignoring the case of ASCII letters, and a tag of
 * that very name comes first. It waits only a moment for the store. Call it off the loops. */
void tag_view_open(struct tag_view *view, const struct server *server, enum freshness freshness,
                   const char *filter, enum tag_order order);
void tag_view_close(struct tag_view *view);

#endif
