/* Beginning and ending a hold, for nodes and operators alike. Each write is conditional on the
 * survey that it is given, and `won` says whether it took effect. If so, the survey is brought up
 * to date. */
#ifndef LEAF_HOLD_H
#define LEAF_HOLD_H

#include "store/skipping.h"
#include "store/standing.h"

/* Time for every running node to notice a hold, in case the store's list of them is stale too. */
#define HOLD_MIN_US (1200 * MILLISECOND_US)

/* Whether the store is not on the site that it records. */
bool hold_is_due(const struct survey *survey);

/* Whether a hold is under way, or the next node will begin one. */
bool hold_is_pending(const struct survey *survey);

/* Whether any counter awaits an operator. */
bool hold_left_doubt(const struct standing *standing);

/* Begins a new epoch on the present site. A store that no node has used needs no hold, unless
 * `evidence` says otherwise. */
LEAF_CHECKED leaf_status hold_begin(struct connection *connection, struct survey *survey,
                                    int64_t evidence, bool *won, leaf_error *error);

struct attendance {
    int64_t listed;
    int64_t absent; /* nodes that may have taken IDs, and have not checked in; at least that many */
};

LEAF_CHECKED leaf_status hold_count(struct connection *connection, const struct survey *survey,
                                    struct attendance *attendance, leaf_error *error);

/* Moves the counters as `skip` says, if it is not NULL, and then ends the hold: in doubt after
 * SKIP_DOUBT, and otherwise open. */
LEAF_CHECKED leaf_status hold_end(struct connection *connection, struct survey *survey,
                                  struct skip *skip, bool *won, leaf_error *error);

#endif
