/* Every counter: those that the node has loaded, that the store lists, and that callers were
 * refused. */
#ifndef SERVER_MONITOR_CENSUS_H
#define SERVER_MONITOR_CENSUS_H

#include "catalog.h"
#include "tally.h"

/* Sorted by tag, and then by width. */
struct census {
    struct tally *tallies;
    size_t count, capacity;
};

/* The census points into `listing`. It pauses as it goes, so call it off the loops. */
void census_take(struct census *census, const struct server *server, const struct listing *listing);
void census_free(struct census *census);

/* NULL for the mode that issues nothing. */
const char *census_mode_name(leaf_mode mode);

#endif
