/* Carrying all that one store has reserved to another, and lowering nothing there. */
#ifndef LEAF_ADMIN_CARRY_H
#define LEAF_ADMIN_CARRY_H

#include "admin/rules.h"

/* Set the connections, and leave the rest zero. */
struct carry {
    struct connection *source, *target;
    /* The source goes on beside the target, which has lanes and receipts of its own, and starts the
     * counters afresh whose IDs show the lane. */
    bool splits;
    /* What was last read of the source. Each row is a statement's arguments. */
    struct rows meta, tags, marks, workers;
    struct stored_rules rules;
};

LEAF_CHECKED leaf_status carry_read(struct carry *carry, leaf_error *error);

/* Makes the target's tables, and writes what was read in a transaction that stays open. It refuses
 * a target whose key, layout or rules differ. */
LEAF_CHECKED leaf_status carry_write(struct carry *carry, leaf_error *error);

/* Commits what is too long for that transaction, a page at a time: the keyed and restarting
 * counters, and the receipts. It must come first, so that no tag arrives without them. If there
 * are rules, it fences the target. */
LEAF_CHECKED leaf_status carry_counters(struct carry *carry, leaf_error *error);

/* Fences the target if what was read needs that. No transaction may be open. */
LEAF_CHECKED leaf_status carry_fence(struct carry *carry, leaf_error *error);

/* Commits the source's standing.opaque_skipped. */
LEAF_CHECKED leaf_status carry_skip(struct connection *target, int64_t opaque_skipped,
                                    leaf_error *error);

void carry_clear(struct carry *carry);

#endif
