/* Requests that wait: each is in one queue of the part that will serve it, and has a deadline. */
#ifndef LEAF_PARKING_H
#define LEAF_PARKING_H

#include "runtime/timer.h"

TAILQ_HEAD(waiter_list, waiter);

struct queue {
    struct waiter_list waiters;
    int64_t length;
};

struct waiter {
    struct callback answer;
    TAILQ_ENTRY(waiter) in_queue, by_deadline;
    struct queue *queue;
    leaf_request request; /* its tag points below, as does the text of the details */
    leaf_details details;
    int date; /* that its IDs are for, once it has been admitted */
    int64_t arrived_us;
    bool in_reservation; /* the one under way began after it arrived, and includes it */
    size_t order;        /* its place there, in sequence mode */
    leaf_ids ids;
    leaf_status status;
    char *message;
    char tag[];
};

struct parking;

/* Fills `error` for a waiter whose time is up. */
typedef void explain_fn(void *context, const struct waiter *waiter, leaf_error *error);

/* The caller frees it, once it is empty. */
struct parking *parking_new(struct runtime *runtime, struct timer *timer, explain_fn *explain,
                            void *context);

void queue_init(struct queue *queue);

/* Parks a request at the end of `queue` and returns LEAF_PENDING. When all places are taken, it
 * gets one from a longer queue or is refused, so no tag can keep the others out. `details` may
 * be NULL. */
LEAF_CHECKED leaf_status parking_add(struct parking *parking, struct queue *queue,
                                     const leaf_request *request, const leaf_details *details,
                                     int date, leaf_error *error);

void parking_move(struct parking *parking, struct waiter *waiter, struct queue *queue);

/* These end waits. The callers are told once the lock is released. */
void parking_grant(struct parking *parking, struct waiter *waiter);
void parking_refuse(struct parking *parking, struct waiter *waiter, const leaf_error *error);
void parking_refuse_queue(struct parking *parking, struct queue *queue, const leaf_error *error);
void parking_refuse_all(struct parking *parking, const leaf_error *error);

void parking_stats(const struct parking *parking, leaf_node_stats *stats);

#endif
