/* Making the reservations that counters need. A tag has at most one under way, so its results
 * arrive in order, and a locked row ties up one thread and no more. */
#include "base/error.h"
#include "modes/segment.h"
#include "modes/sequence.h"
#include "node/node.h"

#include <inttypes.h>

#define RETRY_US (100 * MILLISECOND_US)
#define GATHER_MAX_US (2 * MILLISECOND_US)

struct job {
    struct counter *counter;
    struct ask ask;
    bool retry;
    int64_t took_us;
};

static void enqueue(struct tag *tag, struct tag_queue *queue, int64_t due_us)
{
    if (tag->queue != NULL) {
        TAILQ_REMOVE(tag->queue, tag, in_queue);
    }
    tag->queue = queue;
    tag->due_us = due_us;
    if (queue != NULL) {
        TAILQ_INSERT_TAIL(queue, tag, in_queue);
    }
}

void reserve_for(leaf_node *node, struct tag *tag, bool awaited)
{
    struct backlog *fresh = &node->reserve.fresh, *failed = &node->reserve.failed;
    struct tag_queue *queue = tag->queue;
    if (queue == NULL && !tag->reserving) {
        queue = awaited ? &fresh->awaited : &fresh->ahead;
    } else if (awaited && (queue == &fresh->ahead || queue == &node->reserve.gathering)) {
        queue = &fresh->awaited;
    } else if (awaited && queue == &failed->ahead) {
        queue = &failed->awaited;
    }
    if (queue != tag->queue) {
        enqueue(tag, queue, 0);
        node_wake(node, CHORE_RESERVE);
    }
}

void reserve_for_sequence(leaf_node *node, struct tag *tag)
{
    if (tag->queue != &node->reserve.gathering || --tag->sequence_expected == 0) {
        reserve_for(node, tag, true);
    }
}

static bool is_awaited(const struct counter *counter)
{
    return !TAILQ_EMPTY(&counter->waiters) ||
           (counter->digits == 0 && !TAILQ_EMPTY(&counter->tag->sequence_waiters));
}

static struct tag_queue *place_in(struct backlog *backlog, const struct tag *tag)
{
    for (const struct counter *counter = &tag->plain; counter != NULL; counter = counter->next) {
        if (is_awaited(counter)) {
            return &backlog->awaited;
        }
    }
    return &backlog->ahead;
}

/* The tag's counters take turns. */
static struct counter *next_in_need(struct tag *tag)
{
    struct counter *counter = tag->last_reserved;
    do {
        counter = counter->next != NULL ? counter->next : &tag->plain;
        if (tag->present &&
            (is_awaited(counter) || counter->in_doubt || segment_needs_refill(counter))) {
            return counter;
        }
    } while (counter != tag->last_reserved);
    return NULL;
}

static struct tag *first_if_rested(struct tag_queue *queue, int64_t now_us, int64_t *due_us)
{
    struct tag *tag = TAILQ_FIRST(queue);
    if (tag != NULL && tag->due_us > now_us) {
        *due_us = smaller(*due_us, tag->due_us);
        return NULL;
    }
    return tag;
}

/* Queues the tags that have gathered callers for long enough, and returns when the next has. */
static int64_t end_gathering(leaf_node *node, int64_t now_us)
{
    int64_t due_us = NEVER;
    struct tag *tag;
    while ((tag = first_if_rested(&node->reserve.gathering, now_us, &due_us)) != NULL) {
        enqueue(tag, &node->reserve.fresh.awaited, 0);
    }
    return due_us;
}

/* The queues alternate, so that neither busy callers nor a backlog of spares starves the other. */
static struct tag *next_in_backlog(struct backlog *backlog, int64_t now_us, int64_t *due_us)
{
    struct tag *awaited = first_if_rested(&backlog->awaited, now_us, due_us);
    struct tag *ahead = first_if_rested(&backlog->ahead, now_us, due_us);
    return awaited == NULL || (ahead != NULL && backlog->turn++ % 2 == 1) ? ahead : awaited;
}

static bool backlog_is_empty(const struct backlog *backlog)
{
    return TAILQ_EMPTY(&backlog->awaited) && TAILQ_EMPTY(&backlog->ahead);
}

/* Leaves the job without a counter if there is nothing to do, and returns when to look again. */
static int64_t begin_job(leaf_node *node, struct job *job)
{
    int64_t now_us = clock_steady_us(), due_us = end_gathering(node, now_us);
    if (!node->attached) {
        return NEVER;
    }
    if (now_us < node->pool.retry_at_us) {
        return node->pool.retry_at_us;
    }
    /* Tags that have been failing get half of the threads at most. */
    struct tag *tag = node->reserve.retrying < RESERVE_THREADS / 2
                          ? next_in_backlog(&node->reserve.failed, now_us, &due_us)
                          : NULL;
    job->retry = tag != NULL;
    tag = job->retry ? tag : next_in_backlog(&node->reserve.fresh, now_us, &due_us);
    if (tag == NULL) {
        return due_us;
    }
    enqueue(tag, NULL, 0);
    struct counter *counter = job->counter = next_in_need(tag);
    if (counter == NULL) {
        return 0;
    }
    tag->reserving = true;
    tag->sequence_expected = 0;
    tag->last_reserved = counter;
    node->reserve.retrying += job->retry;
    /* Wake-ups merge, so each thread that finds work passes one on. */
    if (!backlog_is_empty(&node->reserve.fresh) || !backlog_is_empty(&node->reserve.failed) ||
        !TAILQ_EMPTY(&node->reserve.gathering)) {
        node_wake(node, CHORE_RESERVE);
    }

    job->ask = (struct ask){.tag = tag->name,
                            .digits = counter->digits,
                            .step_max = node->config.segment.step_max,
                            .at_least = INT64_MAX,
                            .floor = counter->floor};
    if (segment_needs_refill(counter)) {
        segment_ask(node, counter, &job->ask);
    }
    if (counter->digits == 0) {
        sequence_ask(tag, &job->ask);
        /* A sequence's reservations are tiny, so what it takes in a while stands in for them. */
        job->ask.stride =
            demand_measure(&tag->sequence_demand, counter->sequence_issued, now_us, SECOND_US);
    }
    return 0;
}

static void report(leaf_node *node, const struct ask *ask, const struct reservation *reservation)
{
    if (reservation->repaired) {
        node->stats.repairs++;
        node_log(node, LEAF_LOG_ERROR,
                 "the store has lost commits: the mark of tag \"%s\" (digits %d) was %" PRId64
                 ", below the %" PRId64 " seen before; repaired to go on from %" PRId64,
                 ask->tag, ask->digits, reservation->found_high_water, ask->floor.high_water,
                 reservation->range.first);
    } else if (reservation->lowered) {
        node_log(node, LEAF_LOG_WARN,
                 "max_id of tag \"%s\" was lowered to %" PRId64
                 "; going on from its high-water mark, %" PRId64,
                 ask->tag, reservation->max_id, reservation->range.first);
    }
}

static void explain_exhaustion(const struct ask *ask, bool outgrown, leaf_error *error)
{
    if (ask->digits == 0) {
        error_set(error, LEAF_EXHAUSTED,
                  "tag \"%s\" has too few IDs left below 2^63; use a new tag", ask->tag);
    } else {
        error_set(error, LEAF_EXHAUSTED,
                  outgrown
                      ? "the plain IDs of tag \"%s\" have reached %d digits; ask for more digits"
                      : "tag \"%s\" has too few opaque IDs of %d digits left; ask for more digits",
                  ask->tag, ask->digits);
    }
}

static void land(leaf_node *node, const struct job *job, const struct reservation *reservation)
{
    const struct ask *ask = &job->ask;
    struct counter *counter = job->counter;
    struct tag *tag = counter->tag;
    report(node, ask, reservation);
    tag->step = reservation->step;
    counter->in_doubt = false;
    counter->audited = node->audit.number;
    floors_learn(node, counter, reservation->mark);
    /* The tag may have been deleted or reset meanwhile, which leaves the range as a gap. */
    if (!tag->present || reservation->mark.generation < counter->floor.generation ||
        (counter->digits != 0 && node->opaque.conflict)) {
        counter->prefetching = false;
        waiters_retry(node, &counter->waiters);
        return;
    }

    leaf_range run = reservation->range;
    leaf_error exhausted;
    bool ran_out = run.end - run.first < capped_sum(ask->exact, ask->refill);
    if (ran_out) {
        explain_exhaustion(ask, reservation->outgrown, &exhausted);
    }
    if (counter->digits == 0) {
        run = sequence_land(node, tag, run, &exhausted);
    } else {
        secret_key_counter(node, counter);
    }
    if (ask->refill > 0) {
        segment_land(node, counter, run, ran_out ? &exhausted : NULL);
    }
}

static void end_job(leaf_node *node, const struct job *job, enum store_fault fault,
                    const leaf_error *error)
{
    struct tag *tag = job->counter->tag;
    tag->reserving = false;
    node->reserve.retrying -= job->retry;
    if (fault != STORE_FINE && fault != tag->fault && !fault_is_outage(fault)) {
        node_log(node, LEAF_LOG_WARN, "cannot reserve for tag \"%s\", and will keep trying: %s",
                 tag->name, error->message);
    }
    /* One broken connection says nothing about the tag. */
    bool failing = fault != STORE_FINE && (tag->fault != STORE_FINE || !fault_is_outage(fault));
    tag->fault = fault;
    bool needy = next_in_need(tag) != NULL;
    if (needy && failing) {
        enqueue(tag, place_in(&node->reserve.failed, tag), clock_steady_us() + RETRY_US);
    } else if (tag->sequence_expected > 1) {
        /* Callers who were just served tend to come straight back. Were the next commit to start
         * without them, they would split into two groups that each wait for the other's commit. */
        int64_t gather_us = smaller(2 * job->took_us, GATHER_MAX_US);
        enqueue(tag, &node->reserve.gathering, clock_steady_us() + gather_us);
    } else if (needy) {
        enqueue(tag, place_in(&node->reserve.fresh, tag), 0);
    }
}

int64_t reserve_chore(leaf_node *node)
{
    struct job job = {.counter = NULL};
    node_lock(node);
    int64_t due_us = begin_job(node, &job);
    node_unlock(node);
    if (job.counter == NULL) {
        return due_us;
    }

    leaf_error error;
    struct reservation reservation;
    struct loan loan = pool_borrow(node);
    leaf_status status =
        job.ask.digits != 0 ? secret_agree(node, &loan.connection, &error) : LEAF_OK;
    if (status == LEAF_OK) {
        status = ledger_reserve(&loan.connection, &job.ask, &reservation, &error);
    }
    pool_return(node, &loan, &error);

    node_lock(node);
    if (status == LEAF_OK) {
        job.took_us = clock_steady_us() - loan.since_us;
        stats_count_reservation(node, job.took_us);
        land(node, &job, &reservation);
    } else if (status == LEAF_UNKNOWN_TAG && job.counter->tag->present) {
        lookup_forget(node, job.counter->tag);
    }
    end_job(node, &job, loan.connection.fault, &error);
    node_unlock(node);
    return 0;
}
