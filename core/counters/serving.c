#include "counters/serving.h"

#include "base/error.h"
#include "base/number.h"

#include <string.h>

_Static_assert(sizeof((leaf_ids){0}).runs == sizeof((struct buffer){0}).runs,
               "a batch may take from every run of a buffer");

/* Callers who keep asking must not each cost the store a commit. */
#define REFUSAL_US (300 * MILLISECOND_US)

static bool is_buffered(leaf_mode mode)
{
    return mode != LEAF_SEQUENCE && mode != LEAF_HIGHEST;
}

static int64_t count_wanted(const leaf_request *request, const struct tag *tag)
{
    return request->mode == LEAF_HIGHEST ? 0
           : request->count != 0         ? request->count
                                         : smaller(tag->step, LEAF_COUNT_MAX);
}

static void add_key(const struct counter *counter, leaf_ids *ids)
{
    if (counter->digits != PLAIN) {
        memcpy(ids->with.key, counter->key, sizeof counter->key);
    }
}

bool serving_take(struct tag *tag, const leaf_request *request, leaf_ids *ids)
{
    struct counter *counter = tag_find_counter(tag, request->digits);
    if (!is_buffered(request->mode) || counter == NULL || request->count == 0 ||
        !buffer_take_run(&counter->buffer, request->count, &ids->runs[0])) {
        return false;
    }
    add_key(counter, ids);
    return true;
}

/* The buffer is paused. */
static bool take_buffered(struct counter *counter, const leaf_request *request, leaf_ids *ids)
{
    int64_t count = count_wanted(request, counter->tag);
    add_key(counter, ids);
    if (request->mode == LEAF_RANGE) {
        ids->runs[0] = buffer_take(&counter->buffer, count);
        ids->count = ids->runs[0].end - ids->runs[0].first;
        return ids->count > 0;
    }
    return buffer_take_batch(&counter->buffer, count, ids->runs);
}

static leaf_status check_secret(const struct serving *serving, int digits, leaf_error *error)
{
    if (digits != PLAIN && secret_is_disputed(serving->secret)) {
        return fail(error, LEAF_UNAVAILABLE,
                    "the store's opaque key is not the one that this node remembers, and two keys "
                    "would repeat IDs; the log says what to do");
    }
    return LEAF_OK;
}

static leaf_status check_refusal(const struct counter *counter, leaf_error *error)
{
    if (counter->refusal == NULL || clock_steady_us() >= counter->refusal->until_us) {
        return LEAF_OK;
    }
    *error = counter->refusal->error;
    return error->status;
}

leaf_status serving_admit(const struct serving *serving, struct tag *tag,
                          const leaf_request *request, leaf_ids *ids, struct queue **queue,
                          leaf_error *error)
{
    TRY(check_secret(serving, request->digits, error));
    tag->asked = true;
    if (tag->activity == TAG_IDLE) {
        tags_set_activity(serving->tags, tag, TAG_ACTIVE);
    }
    if (!is_buffered(request->mode)) {
        TRY(check_refusal(&tag->plain, error));
        schedule_add_sequence(serving->schedule, tag);
        *queue = &tag->sequence_waiters;
        return LEAF_PENDING;
    }
    struct counter *counter = tag_get_counter(tag, request->digits);
    buffer_pause(&counter->buffer);
    const bool taken = take_buffered(counter, request, ids);
    const bool needs_refill = !taken || counter_needs_refill(counter);
    buffer_resume(&counter->buffer);
    TRY(taken ? LEAF_OK : check_refusal(counter, error));
    if (needs_refill) {
        schedule_add(serving->schedule, tag, !taken);
    }
    *queue = &counter->waiters;
    return taken ? LEAF_OK : LEAF_PENDING;
}

/* Includes the queue's waiters in the reservation, and returns how many IDs they want. */
static int64_t include(struct queue *queue, const struct tag *tag, struct reservation *reservation)
{
    int64_t total = 0;
    struct waiter *waiter;
    TAILQ_FOREACH (waiter, &queue->waiters, in_queue) {
        const int64_t count = count_wanted(&waiter->request, tag);
        waiter->in_reservation = true;
        total += count;
        reservation->at_least = smaller(reservation->at_least, count > 0 ? count : INT64_MAX);
    }
    return total;
}

struct reservation serving_ask(const struct serving *serving, struct counter *counter)
{
    const struct config *config = &serving->runtime->config;
    const int64_t now_us = clock_steady_us();
    struct tag *tag = counter->tag;
    struct reservation reservation = {tag->name, counter->digits, .at_least = INT64_MAX,
                                      .floor = counter->floor};
    counter->refilling = counter_needs_refill(counter);
    if (counter->refilling) {
        /* Sized by what was really used, so it grows quickly under load, and a restart skips no
         * more than a small multiple of that. */
        int64_t recent = demand_measure(&counter->demand, buffer_issued(&counter->buffer), now_us,
                                        config->segment.reserve_for_ms * MILLISECOND_US);
        reservation.size = larger(smaller(larger(recent, tag->step), config->segment.step_max),
                                  include(&counter->waiters, tag, &reservation));
        reservation.at_least = 1;
    }
    if (counter->digits == PLAIN) {
        reservation.size =
            capped_sum(reservation.size, include(&tag->sequence_waiters, tag, &reservation));
        /* A sequence's reservations are tiny, so what it takes in a while stands in for them. */
        reservation.stride =
            demand_measure(&tag->sequence_demand, counter->sequence_issued, now_us, SECOND_US);
    }
    return reservation;
}

static void explain_exhaustion(const struct reservation *reservation, leaf_error *error)
{
    if (reservation->digits == PLAIN) {
        error_set(error, LEAF_EXHAUSTED,
                  "tag \"%s\" has too few IDs left below 2^63; use a new tag", reservation->tag);
    } else {
        error_set(error, LEAF_EXHAUSTED,
                  reservation->outgrown
                      ? "the plain IDs of tag \"%s\" have reached %d digits; ask for more digits"
                      : "tag \"%s\" has too few opaque IDs of %d digits left; ask for more digits",
                  reservation->tag, reservation->digits);
    }
}

static void refuse_as_exhausted(const struct serving *serving, struct waiter *waiter,
                                const struct reservation *reservation)
{
    leaf_error error;
    explain_exhaustion(reservation, &error);
    parking_refuse(serving->parking, waiter, &error);
}

/* Takes from the start of `run`. */
static int64_t deal_sequence(const struct serving *serving, struct tag *tag,
                             const struct reservation *reservation, leaf_range *run)
{
    int64_t served = 0;
    struct waiter *waiter;
    while ((waiter = TAILQ_FIRST(&tag->sequence_waiters.waiters)) && waiter->in_reservation) {
        const int64_t count = count_wanted(&waiter->request, tag);
        if (count > run->end - run->first) {
            refuse_as_exhausted(serving, waiter, reservation);
            continue;
        }
        /* LEAF_HIGHEST is told the ID before the run. */
        waiter->ids.count = larger(count, 1);
        run->first += count;
        waiter->ids.runs[0] = (leaf_range){run->first - waiter->ids.count, run->first};
        tag->plain.sequence_issued += count;
        served++;
        parking_grant(serving->parking, waiter);
    }
    return served;
}

static void deal_buffered(const struct serving *serving, struct counter *counter,
                          const struct reservation *reservation, leaf_range run)
{
    const bool ran_out = reservation->range.end - reservation->range.first < reservation->size;
    /* Paused throughout, so that those who waited come before those who arrive now. */
    buffer_pause(&counter->buffer);
    buffer_add(&counter->buffer, run, ALL_LANES);
    counter->prefetching = !ran_out;
    for (struct waiter *waiter = TAILQ_FIRST(&counter->waiters.waiters), *next; waiter != NULL;
         waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        if (take_buffered(counter, &waiter->request, &waiter->ids)) {
            parking_grant(serving->parking, waiter);
        } else if (ran_out && waiter->in_reservation) {
            refuse_as_exhausted(serving, waiter, reservation);
        }
    }
    buffer_resume(&counter->buffer);
}

int64_t serving_deal(const struct serving *serving, struct counter *counter,
                     const struct reservation *reservation)
{
    struct tag *tag = counter->tag;
    tag->step = reservation->step;
    counter->needs_mending = false;
    floors_learn(serving->floors, counter, reservation->mark);
    /* The tag may have been deleted or reset meanwhile, which leaves the range as a gap. */
    if (tag->activity == TAG_GONE || reservation->mark.generation < counter->floor.generation) {
        return 0;
    }
    leaf_error error;
    if (check_secret(serving, counter->digits, &error) != LEAF_OK) {
        serving_stop_buffering(counter);
        parking_refuse_queue(serving->parking, &counter->waiters, &error);
        return 0;
    }

    leaf_range run = reservation->range;
    int64_t served = 0;
    if (counter->digits == PLAIN) {
        served = deal_sequence(serving, tag, reservation, &run);
    } else {
        secret_key_counter(serving->secret, counter);
    }
    if (counter->refilling) {
        deal_buffered(serving, counter, reservation, run);
    }
    return served;
}

void serving_refuse(const struct serving *serving, struct counter *counter, const leaf_error *error)
{
    counter->refusal = allocated(realloc(counter->refusal, sizeof *counter->refusal));
    *counter->refusal = (struct refusal){clock_steady_us() + REFUSAL_US, *error};
    counter->prefetching = counter->needs_mending = false;
    parking_refuse_queue(serving->parking, &counter->waiters, error);
    if (counter->digits == PLAIN) {
        parking_refuse_queue(serving->parking, &counter->tag->sequence_waiters, error);
    }
}

void serving_stop_buffering(struct counter *counter)
{
    counter->prefetching = false;
    buffer_clear(&counter->buffer);
}

leaf_status refuse_unknown_tag(const char *name, size_t length, leaf_error *error)
{
    return fail(error, LEAF_UNKNOWN_TAG,
                "there is no tag \"%.*s\"; add it with `leafctl tag add`, or insert its row into "
                "leaf_alloc",
                (int)length, name);
}

void serving_forget(const struct serving *serving, struct tag *tag)
{
    if (tag->activity == TAG_GONE) {
        return;
    }
    runtime_log(serving->runtime, LEAF_LOG_INFO,
                "tag \"%s\" has been deleted, and is no longer served", tag->name);
    leaf_error error;
    refuse_unknown_tag(tag->name, tag->length, &error);
    parking_refuse_queue(serving->parking, &tag->sequence_waiters, &error);
    FOR_EACH_COUNTER (counter, tag) {
        serving_stop_buffering(counter);
        parking_refuse_queue(serving->parking, &counter->waiters, &error);
    }
    tags_set_activity(serving->tags, tag, TAG_GONE);
}
