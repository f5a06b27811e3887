#include "runtime/parking.h"

#include "base/error.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

struct parking {
    struct runtime *runtime;
    struct timer *timer;
    explain_fn *explain;
    void *context;
    /* All wait equally long, so the order of arrival is the order of deadlines. */
    struct waiter_list parked;
    struct waiter_list ousted;   /* for the timer to tell: a caller's thread runs no callback */
    const struct queue *longest; /* as far as is known; NULL if that one is empty */
    int64_t count, total;
};

void queue_init(struct queue *queue)
{
    TAILQ_INIT(&queue->waiters);
    queue->length = 0;
}

/* A little short of the timeout, so that the answer arrives within it. */
static int64_t deadline_us(const struct parking *parking, const struct waiter *waiter)
{
    int64_t timeout_us = parking->runtime->config.timeout_ms * MILLISECOND_US;
    return waiter->arrived_us + timeout_us - smaller(timeout_us / 20, 50 * MILLISECOND_US);
}

static void answer(struct callback *callback)
{
    struct waiter *waiter = (struct waiter *)callback;
    if (waiter->status == LEAF_OK) {
        waiter->request.done(waiter->request.context, &waiter->ids, NULL);
    } else {
        leaf_error error = {.status = waiter->status};
        memcpy(error.message, waiter->message, strlen(waiter->message) + 1);
        waiter->request.done(waiter->request.context, NULL, &error);
    }
    free(waiter->message);
    free(waiter);
}

static void note_if_longest(struct parking *parking, const struct queue *queue)
{
    if (parking->longest == NULL || queue->length > parking->longest->length) {
        parking->longest = queue;
    }
}

static void join(struct parking *parking, struct waiter *waiter, struct queue *queue)
{
    waiter->queue = queue;
    TAILQ_INSERT_TAIL(&queue->waiters, waiter, in_queue);
    queue->length++;
    note_if_longest(parking, queue);
}

static void leave(struct parking *parking, struct waiter *waiter)
{
    TAILQ_REMOVE(&waiter->queue->waiters, waiter, in_queue);
    /* An empty queue may be freed. */
    if (--waiter->queue->length == 0 && parking->longest == waiter->queue) {
        parking->longest = NULL;
    }
}

static void unpark(struct parking *parking, struct waiter *waiter)
{
    leave(parking, waiter);
    TAILQ_REMOVE(&parking->parked, waiter, by_deadline);
    parking->count--;
}

static void set_refusal(struct waiter *waiter, const leaf_error *error)
{
    waiter->status = error->status;
    waiter->message = allocated(strdup(error->message));
}

static leaf_status make_room(struct parking *parking, const struct queue *queue, leaf_error *error)
{
    error_set(error, LEAF_OVERLOADED,
              "too many requests are waiting (leaf.limit.parked is %" PRId64
              "); try again, or try another node",
              parking->runtime->config.parked_max);
    note_if_longest(parking, TAILQ_FIRST(&parking->parked)->queue);
    if (parking->longest->length <= queue->length + 1) {
        return LEAF_OVERLOADED;
    }
    struct waiter *last = TAILQ_LAST(&parking->longest->waiters, waiter_list);
    unpark(parking, last);
    set_refusal(last, error);
    TAILQ_INSERT_TAIL(&parking->ousted, last, by_deadline);
    timer_run_by(parking->timer, 0);
    return LEAF_OK;
}

/* Points `text` at a terminated copy, and returns where the next may go. */
static char *keep_text(char *to, const char **text, size_t length)
{
    if (*text == NULL) {
        return to;
    }
    *text = memcpy(to, *text, length);
    to[length] = '\0';
    return to + length + 1;
}

leaf_status parking_add(struct parking *parking, struct queue *queue, const leaf_request *request,
                        const leaf_details *details, int date, leaf_error *error)
{
    if (parking->count >= parking->runtime->config.parked_max) {
        TRY(make_room(parking, queue, error));
    }
    const leaf_details given = details != NULL ? *details : (leaf_details){.key = NULL};
    struct waiter *waiter =
        allocated(malloc(sizeof *waiter + request->tag_length + 1 + given.key_length + 1 +
                         given.idempotency_key_length + 1));
    *waiter = (struct waiter){.answer.run = answer,
                              .request = *request,
                              .details = given,
                              .date = date,
                              .arrived_us = clock_steady_us(),
                              .ids = {request->mode, request->digits, .count = request->count}};
    char *text = keep_text(waiter->tag, &waiter->request.tag, request->tag_length);
    text = keep_text(text, &waiter->details.key, given.key_length);
    keep_text(text, &waiter->details.idempotency_key, given.idempotency_key_length);

    join(parking, waiter, queue);
    TAILQ_INSERT_TAIL(&parking->parked, waiter, by_deadline);
    parking->count++;
    parking->total++;
    timer_run_by(parking->timer, deadline_us(parking, waiter));
    return LEAF_PENDING;
}

void parking_move(struct parking *parking, struct waiter *waiter, struct queue *queue)
{
    leave(parking, waiter);
    waiter->in_reservation = false;
    join(parking, waiter, queue);
}

void parking_grant(struct parking *parking, struct waiter *waiter)
{
    unpark(parking, waiter);
    runtime_defer(parking->runtime, &waiter->answer);
}

void parking_refuse(struct parking *parking, struct waiter *waiter, const leaf_error *error)
{
    set_refusal(waiter, error);
    parking_grant(parking, waiter);
}

void parking_refuse_queue(struct parking *parking, struct queue *queue, const leaf_error *error)
{
    while (queue->length > 0) {
        parking_refuse(parking, TAILQ_FIRST(&queue->waiters), error);
    }
}

static void tell_ousted(struct parking *parking)
{
    struct waiter *waiter;
    TAILQ_FOREACH (waiter, &parking->ousted, by_deadline) {
        runtime_defer(parking->runtime, &waiter->answer);
    }
    TAILQ_INIT(&parking->ousted);
}

void parking_refuse_all(struct parking *parking, const leaf_error *error)
{
    tell_ousted(parking);
    while (parking->count > 0) {
        parking_refuse(parking, TAILQ_FIRST(&parking->parked), error);
    }
}

static int64_t expire(void *context)
{
    struct parking *parking = context;
    tell_ousted(parking);
    const int64_t now_us = clock_steady_us();
    struct waiter *waiter;
    while ((waiter = TAILQ_FIRST(&parking->parked)) && deadline_us(parking, waiter) <= now_us) {
        leaf_error error;
        parking->explain(parking->context, waiter, &error);
        parking_refuse(parking, waiter, &error);
    }
    return waiter != NULL ? deadline_us(parking, waiter) : NEVER;
}

struct parking *parking_new(struct runtime *runtime, struct timer *timer, explain_fn *explain,
                            void *context)
{
    struct parking *parking = allocated(malloc(sizeof *parking));
    *parking = (struct parking){runtime, timer, explain, .context = context};
    TAILQ_INIT(&parking->parked);
    TAILQ_INIT(&parking->ousted);
    timer_add(timer, expire, parking);
    return parking;
}

void parking_stats(const struct parking *parking, leaf_node_stats *stats)
{
    stats->parked = parking->count;
    stats->parked_total = parking->total;
}
