/* A data folder's claim on a pinned worker, in the worker's row. It does not lapse, since a silent
 * holder may be serving: it passes on only after a clean stop, or an operator's release.
 *
 * These are for one thread at a time, and block. */
#ifndef LEAF_CLAIM_H
#define LEAF_CLAIM_H

#include "store/workers.h"

struct claim;

/* `held` says whether the folder was the last holder, as far as it knows. One that `has_served`
 * but records no claim, as release 1.0.0 leaves it, counts as that. */
LEAF_CHECKED leaf_status claim_open(const struct config *config, bool has_served,
                                    struct claim **claim, bool *held, leaf_error *error);
void claim_close(struct claim *claim);

struct claimant {
    int64_t time_ms; /* past all that it has stamped */
    bool stamping;
    bool forgetful; /* it does not know how far this folder has stamped before */
    bool may_take;  /* the store can be trusted to know of any other holder */
};

struct claim_result {
    enum {
        CLAIM_HELD,
        CLAIM_TAKEN,
        CLAIM_FOREIGN, /* the worker is outside the lanes of the pass */
        CLAIM_UNDECIDED,
    } verdict;
    int64_t predecessor_ms; /* where the time of an earlier holder ends, if it must be heeded */
    bool was_free;          /* so that after a failure another may have the worker */
};

/* Takes, renews or puts back the claim, unless another folder has it. Once the row has been
 * read, `result` is set even if this fails. */
LEAF_CHECKED leaf_status claim_check(struct claim *claim, struct connection *connection,
                                     struct claimant claimant, struct claim_result *result,
                                     leaf_error *error);

LEAF_CHECKED leaf_status claim_release(struct claim *claim, struct connection *connection,
                                       int64_t end_ms, leaf_error *error);

#endif
