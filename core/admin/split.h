/* Handing some of a store's lanes to a new one.
 *
 * The target is claimed first, and owns no lanes until it has everything. The source gives them up
 * in one write, which names the target and waits for every reservation under way. So the marks
 * that are read afterwards are final, and wherever this stops, no lane has two owners. */
#ifndef LEAF_SPLIT_H
#define LEAF_SPLIT_H

#include "admin/carry.h"
#include "store/standing.h"

/* leaf_store_split, on two connections that have no transaction open. It uses nothing else. */
LEAF_CHECKED leaf_status split_run(struct connection *source, struct connection *target,
                                   lane_set lanes, bool confirmed, leaf_moved *moved,
                                   leaf_error *error);

/* ---- For its own files ----------------------------------------------------------------------- */

struct split {
    struct connection *source, *target;
    lane_set lanes;
    /* The rest is as last read. */
    struct survey survey; /* of the source */
    struct carry carry;
    struct meta source_meta, target_meta;
    char origin[META_SIZE]; /* what the target's row of that name says, once it is claimed */
    enum {
        TARGET_EMPTY,
        TARGET_CLAIMED,
        TARGET_COMPLETE,
    } target_state;
};

/* Reads both stores, and refuses a split that would be unsafe. It changes nothing. From then on,
 * unless the target is complete, the source's connection fails if it may have lost a commit. */
LEAF_CHECKED leaf_status split_examine(struct split *split, leaf_error *error);

/* The part of that which reads the source's lanes, and refuses any that are a third store's. */
LEAF_CHECKED leaf_status split_examine_lanes(struct split *split, leaf_error *error);

#endif
