/* Deciding when a hold is over, and what it leaves to be done. Any node that has checked in may. */
#ifndef LEAF_VERDICT_H
#define LEAF_VERDICT_H

#include "runtime/runtime.h"
#include "store/hold.h"

/* What one node has seen of the present hold, by its own steady clock. It starts as zero. */
struct watch {
    int64_t epoch, began_us;
    int64_t revision, revised_us;
    int64_t next_count_us;
};

void watch_update(struct watch *watch, const struct standing *standing);

/* Ends the hold if it is time to, and brings the survey up to date. It blocks. */
LEAF_CHECKED leaf_status verdict_seek(const struct runtime *runtime, struct watch *watch,
                                      struct connection *connection, struct survey *survey,
                                      leaf_error *error);

#endif
