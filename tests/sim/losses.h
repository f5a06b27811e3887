/* Losing commits, and deciding which losses the repair must cover. It is decided from what the
 * database and the data folder have told a node, never from the node's own state.
 *
 * - A counter is covered if the first node to reserve from it afterwards had been shown a mark
 * above the restored one, and the highest mark of all lies within COVERED_STRIDES strides of that.
 * - A worker is covered unless another lease takes its forgotten time before its holder restores
 * it.
 * - The opaque key is covered unless a node that never had it makes a new one first.
 *
 * An ID space that is not covered is waived, and the rest are checked as always. */
#ifndef SIM_LOSSES_H
#define SIM_LOSSES_H

#include "tests/sim/queries.h"

/* What a process has been shown. */
struct witness {
    struct mark marks[TAGS_MAX][WIDTHS];
    bool has_reserved[TAGS_MAX][WIDTHS];
    bool has_secret;
};

void losses_init(void);

/* Restarts the primary with the replica's rows. */
void losses_promote_replica(void);

/* The highest mark, or the latest end of a span, that was ever committed to a row. */
int64_t losses_highest_committed(int key);

/* The store's first opaque key, or NULL if it has had none, or has had another since. */
const char *losses_only_secret(void);

/* `process` is NULL for an operator. The commit is about to be applied. */
void losses_note_commit(struct process *process, int key, const struct row *row);
void losses_note_reply(struct process *process, const struct reply *reply);
void losses_note_start(struct process *process);
void losses_note_recall(struct process *process, int tag, int digits, struct mark floor);
void losses_note_failed_recall(struct process *process);

#endif
