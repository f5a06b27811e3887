/* Losing commits, and deciding which repeats that may cause. It is decided from what befell the
 * processes, and from the store's rows, never from a node's own state.
 *
 * Only the very IDs that are given out again are waived, and only if the node that had them was
 * away: it had ended, or was paused, cut off or failing, and so did not check in to the hold. */
#ifndef SIM_LOSSES_H
#define SIM_LOSSES_H

#include "tests/sim/database.h"

void losses_init(void);

/* Gives the primary the replica's rows. */
void losses_go_back(void);

/* The highest mark, or the latest end of a span, that was ever committed to a row. */
int64_t losses_highest_committed(int key);

/* Whether a counter has gone on below IDs of a node that was away. */
bool losses_have_exposed(int key);

/* The store's first opaque key, or NULL if it has had none, or has had another since. */
const char *losses_only_secret(void);

/* How many IDs reservations have taken from a counter, in either store. */
int64_t losses_taken(int key);

/* Whether any commit has been lost, and whether any counter has been skipped or moved by hand. */
bool losses_have_happened(void);
bool losses_have_moved_counters(void);
void losses_note_skip(void);

/* Whether the primary has gone on without a receipt, while a node that had it was away. */
bool losses_have_forgotten(int receipt);

/* The row is about to be committed. */
void losses_note_commit(const struct session *session, const struct lock *lock);

/* The session has read a receipt, so its process now answers for those IDs too. */
void losses_note_replay(const struct session *session, int receipt);

/* For IDs that a pinned node is about to issue. */
void losses_note_pinned_run(const struct process *process, leaf_range run);

#endif
