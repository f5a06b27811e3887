/* The modes that serve a tag's counters: what each asks of a reservation, and how it is dealt out.
 *
 * Segment and opaque IDs come from a buffer that is refilled ahead of need. A sequence caller is
 * served only from a reservation that began after it arrived, which is what orders its IDs across
 * nodes. All who wait share that one commit. */
#ifndef LEAF_SERVING_H
#define LEAF_SERVING_H

#include "counters/floors.h"
#include "counters/schedule.h"
#include "counters/secret.h"
#include "counters/tags.h"
#include "store/link.h"

/* The parts that serving joins, and that the chores above it use. It is constant. */
struct serving {
    struct runtime *runtime;
    struct parking *parking;
    struct link *link;
    const struct home *home;
    struct tags *tags;
    struct floors *floors;
    struct secret *secret;
    struct schedule *schedule;
};

/* Takes buffered IDs if that can be done with no lock. */
bool serving_take(struct tag *tag, const leaf_request *request, leaf_ids *ids);

/* Takes the IDs, refuses, or returns LEAF_PENDING with the queue to wait in. */
LEAF_CHECKED leaf_status serving_admit(const struct serving *serving, struct tag *tag,
                                       const leaf_request *request, leaf_ids *ids,
                                       struct queue **queue, leaf_error *error);

/* What the counter needs now. Those who wait are then included in it. */
struct reservation serving_ask(const struct serving *serving, struct counter *counter);

/* Deals out what was reserved, and returns how many sequence callers got IDs. */
int64_t serving_deal(const struct serving *serving, struct counter *counter,
                     const struct reservation *reservation);

/* Refuses those who wait for the counter, and for a moment those who come. Its buffer serves on. */
void serving_refuse(const struct serving *serving, struct counter *counter,
                    const leaf_error *error);

/* Empties the buffer, and refills it only on demand. */
void serving_stop_buffering(struct counter *counter);

/* Stops serving a tag whose row has gone. */
void serving_forget(const struct serving *serving, struct tag *tag);

/* Fills `error` for a tag that has no row, and returns LEAF_UNKNOWN_TAG. */
leaf_status refuse_unknown_tag(const char *name, size_t length, leaf_error *error);

#endif
