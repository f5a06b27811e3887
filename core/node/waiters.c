#include "node/waiters.h"

#include "base/error.h"
#include "modes/snowflake.h"
#include "node/node.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A little short of the timeout, so that the answer arrives within it. */
static int64_t deadline_us(const leaf_node *node, const struct waiter *waiter)
{
    int64_t timeout_us = node->config.timeout_ms * MILLISECOND_US;
    return waiter->arrived_us + timeout_us - smaller(timeout_us / 20, 50 * MILLISECOND_US);
}

static void join(leaf_node *node, struct waiter *waiter, struct waiter_queue *queue)
{
    waiter->queue = queue;
    waiter->covered = false;
    TAILQ_INSERT_TAIL(queue, waiter, in_queue);
    node->lookup.waiting += queue == &node->lookup.queue;
}

static void leave(leaf_node *node, struct waiter *waiter)
{
    TAILQ_REMOVE(waiter->queue, waiter, in_queue);
    node->lookup.waiting -= waiter->queue == &node->lookup.queue;
}

leaf_status waiters_park(leaf_node *node, const struct claim *claim, struct waiter_queue *queue,
                         leaf_error *error)
{
    /* A flood of unknown tags may fill half of the room and no more. */
    int64_t most = node->config.parked_max;
    if (node->stats.parked >= most ||
        (queue == &node->lookup.queue && node->lookup.waiting >= (most + 1) / 2)) {
        return fail(error, LEAF_OVERLOADED,
                    "too many requests are waiting (leaf.limit.parked is %" PRId64
                    "); try again, or try another node",
                    most);
    }

    size_t length = claim->request.tag_length;
    struct waiter *waiter = allocated(malloc(sizeof *waiter + length + 1));
    *waiter = (struct waiter){
        .request = claim->request, .arrived_us = claim->arrived_us, .ids = *claim->ids};
    if (length > 0) {
        memcpy(waiter->tag, claim->request.tag, length);
    }
    waiter->tag[length] = '\0';
    waiter->request.tag = waiter->tag;

    join(node, waiter, queue);
    /* All wait equally long, so the order of arrival is the order of deadlines. */
    TAILQ_INSERT_TAIL(&node->parked, waiter, by_deadline);
    node->stats.parked++;
    node->stats.parked_total++;
    timer_call_by(node, deadline_us(node, waiter));
    return LEAF_PENDING;
}

void waiter_grant(leaf_node *node, struct waiter *waiter)
{
    leave(node, waiter);
    TAILQ_REMOVE(&node->parked, waiter, by_deadline);
    node->stats.parked--;
    join(node, waiter, &node->finished);
}

void waiter_refuse(leaf_node *node, struct waiter *waiter, const leaf_error *error)
{
    waiter->status = error->status;
    waiter->message = allocated(strdup(error->message));
    waiter_grant(node, waiter);
}

bool waiter_retry(leaf_node *node, struct waiter *waiter)
{
    struct claim claim = {waiter->request, waiter->arrived_us, .ids = &waiter->ids};
    struct waiter_queue *queue = NULL;
    leaf_error error;
    leaf_status status = node_admit(node, &claim, &queue, &error);
    if (status == LEAF_OK) {
        waiter_grant(node, waiter);
    } else if (status != LEAF_PENDING) {
        waiter_refuse(node, waiter, &error);
    } else if (queue != waiter->queue) {
        leave(node, waiter);
        join(node, waiter, queue);
    } else {
        return false;
    }
    return true;
}

void waiters_retry(leaf_node *node, struct waiter_queue *queue)
{
    for (struct waiter *waiter = TAILQ_FIRST(queue), *next; waiter != NULL; waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        waiter_retry(node, waiter);
    }
}

static void explain_timeout(leaf_node *node, const struct waiter *waiter, leaf_error *error)
{
    if (waiter->request.mode == LEAF_SNOWFLAKE && snowflake_explain_wait(node, error)) {
        return;
    }
    const struct tag *tag = tags_find(&node->tags, waiter->tag, waiter->request.tag_length);
    enum store_fault fault =
        node->pool.fault == STORE_FINE && tag != NULL ? tag->fault : node->pool.fault;
    error_set(error, LEAF_UNAVAILABLE,
              "no ID could be reserved within %" PRId64 " ms: %s; try again, or try another node",
              node->config.timeout_ms, fault_text(fault));
}

int64_t waiters_expire(leaf_node *node, int64_t now_us)
{
    struct waiter *waiter;
    while ((waiter = TAILQ_FIRST(&node->parked)) != NULL && deadline_us(node, waiter) <= now_us) {
        leaf_error error;
        explain_timeout(node, waiter, &error);
        waiter_refuse(node, waiter, &error);
    }
    return waiter != NULL ? deadline_us(node, waiter) : NEVER;
}

void waiters_deliver(struct waiter_queue *finished)
{
    for (struct waiter *waiter = TAILQ_FIRST(finished), *next; waiter != NULL; waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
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
}
