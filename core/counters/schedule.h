/* Which tags get a reservation next, and which of them share a transaction.
 *
 * A tag has at most one under way, so its results arrive in order. Tags that are locked or failing
 * are tried apart, and never have all the threads. */
#ifndef LEAF_SCHEDULE_H
#define LEAF_SCHEDULE_H

#include "counters/tag.h"
#include "store/reservation.h"

enum {
    RESERVE_THREADS = 4,
    BATCH_MAX = 256,
};

struct batch {
    struct counter *counters[BATCH_MAX]; /* of different tags */
    size_t count;
    bool wait; /* for a locked row */
    /* The rest is private. */
    bool apart, stuck;
};

struct schedule;

/* `reserver` is woken when there is work. The caller frees the result. */
struct schedule *schedule_new(struct chore *reserver);

/* Queues a tag that needs a reservation. `awaited` says that a request waits for it. */
void schedule_add(struct schedule *schedule, struct tag *tag, bool awaited);

/* The same for a sequence caller, who may wait up to 2 ms for others to join. */
void schedule_add_sequence(struct schedule *schedule, struct tag *tag);

/* Fills the batch, which may come out empty, and returns when to look again. */
int64_t schedule_begin(struct schedule *schedule, struct batch *batch);

struct ending {
    enum outcome outcome;
    enum store_fault fault; /* for OUTCOME_FAILED */
    bool sent;              /* the store was reached, so a tag may be to blame */
    int64_t took_us, callers_served;
};

/* The first is for each of the batch's tags, and the second follows. */
void schedule_end_tag(struct schedule *schedule, const struct batch *batch, struct tag *tag,
                      struct ending ending);
void schedule_end(struct schedule *schedule, const struct batch *batch);

#endif
