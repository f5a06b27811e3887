/* Moving every counter of a store that may have gone back in time, a page of tags at a time. */
#ifndef LEAF_SKIPPING_H
#define LEAF_SKIPPING_H

#include "store/marks.h"

enum skip_kind {
    SKIP_DOUBT,     /* moves nothing, and puts every counter in doubt */
    SKIP_CAUTIOUS,  /* by the estimate; one that is in doubt or has little room is left in doubt */
    SKIP_RESUME,    /* ends the doubt, unless the skip would use the counter up */
    SKIP_CONFIRMED, /* ends it even then */
};

#define SKIP_BY_ESTIMATE INT64_C(-1)

struct skip {
    enum skip_kind kind;
    bool doubted_only;
    bool doubts_keyed; /* as SKIP_CAUTIOUS always does: no estimate is safe for such counters */
    int64_t by;
    /* The estimate is ten times what the nodes seen since `rates_since_ms` would take meanwhile. */
    int64_t silence_ms, rates_since_ms;
    leaf_skipped_fn *each; /* may be NULL */
    void *context;

    /* What it has done. This starts as zero. */
    bool done;
    int64_t moved, left_in_doubt;
    int64_t unmarked_by; /* what an opaque counter that has no mark yet must leave out */
    char last_tag[LEAF_TAG_BYTES_MAX + 1];
};

LEAF_CHECKED leaf_status skip_next_page(struct connection *connection, struct skip *skip,
                                        leaf_error *error);

#endif
