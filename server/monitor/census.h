/* A copy of the node's counters, with what they mean for the supply of IDs. */
#ifndef SERVER_MONITOR_CENSUS_H
#define SERVER_MONITOR_CENSUS_H

#include "server/net/server.h"

enum concern {
    CONCERN_NONE,
    CONCERN_SPACE,  /* four fifths of the IDs are gone */
    CONCERN_RUNWAY, /* the buffers last less than a tenth of leaf.segment.reserve_for */
};

struct tally {
    leaf_counter_stats counter;
    bool loaded;             /* false for a tag that this node has not been asked for */
    const char *description; /* may be NULL */
    double runway_s;         /* infinite while the buffers are not being drawn on */
    double used;             /* the share of the ID space that is reserved, from 0 to 1 */
    enum concern concern;
};

/* It starts zeroed. */
struct census {
    struct tally *tallies;
    size_t count, capacity;
    double short_runway_s;
};

/* Adds the loaded counters. It pauses as it goes, so call it off the loops. */
void census_take(struct census *census, const struct server *server);

void census_free(struct census *census);

/* The first completes a loaded counter from its tag's row, and the second adds a tag that is not
 * loaded. The row's text must outlive the census. */
void census_note_row(struct tally *tally, const leaf_tag *row);
void census_add_row(struct census *census, const leaf_tag *row);

/* NULL for the mode that issues nothing. */
const char *census_mode_name(leaf_mode mode);

#endif
