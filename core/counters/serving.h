/* The modes that serve a tag's counters: what each asks of a reservation, and how it is dealt out.
 *
 * Segment and opaque IDs come from a buffer that is refilled ahead of need. sequence.h has the
 * callers who wait for a commit of their own. */
#ifndef LEAF_SERVING_H
#define LEAF_SERVING_H

#include "counters/floors.h"
#include "counters/journal.h"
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
    struct journal *journal;
    struct schedule *schedule;
};

/* Takes buffered IDs if that can be done with no lock. */
bool serving_take(struct tag *tag, const leaf_request *request, leaf_ids *ids);

/* The same for a request with details, which needs the table of tags to be held for reading. */
bool serving_take_with(struct tag *tag, leaf_request *request, const leaf_details *details,
                       leaf_ids *ids);

/* A request on its way in. Its tag's rule may set its mode and digits. */
struct admission {
    leaf_request *request;
    const leaf_details *details; /* may be NULL */
    leaf_ids *ids;
    /* If it must wait: where, which is NULL until the tag's rule is fixed, and for which date. */
    struct queue *queue;
    int date;
};

/* Takes the IDs, refuses, or returns LEAF_PENDING. */
LEAF_CHECKED leaf_status serving_admit(const struct serving *serving, struct tag *tag,
                                       struct admission *admission, leaf_error *error);

/* What the counter's buffer needs now. Those who wait for it are then included. */
struct reservation serving_ask(const struct serving *serving, struct counter *counter);

/* Takes in a reservation, and deals out its run. Returns false if none of it may be used. */
bool serving_deal(const struct serving *serving, struct counter *counter,
                  const struct reservation *reservation);

void serving_refuse_as_exhausted(const struct serving *serving, struct waiter *waiter,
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
