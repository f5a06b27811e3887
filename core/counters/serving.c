#include "counters/serving.h"

#include "base/error.h"
#include "base/number.h"

#include <inttypes.h>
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
    return request->count != 0 ? request->count : smaller(tag->step, LEAF_COUNT_MAX);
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

static leaf_status apply_rule(const struct tag *tag, struct admission *admission, leaf_error *error)
{
    const struct ruling *ruling = &tag->ruling;
    const leaf_details *details = admission->details;
    TRY(rule_admit(ruling->rule, ruling->max, admission->request, details, &admission->date,
                   error));
    admission->ids->mode = admission->request->mode;
    admission->ids->digits = admission->request->digits;
    if (details != NULL && details->form != NULL && is_buffered(admission->request->mode)) {
        rule_write_form(ruling->rule, details, admission->date, ruling->lane);
    }
    return LEAF_OK;
}

bool serving_take_with(struct tag *tag, leaf_request *request, const leaf_details *details,
                       leaf_ids *ids)
{
    leaf_error error;
    return (details->form != NULL || is_buffered(request->mode)) &&
           apply_rule(tag, &(struct admission){request, details, .ids = ids}, &error) == LEAF_OK &&
           serving_take(tag, request, ids);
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
                          struct admission *admission, leaf_error *error)
{
    tag->asked = true;
    if (tag->activity == TAG_IDLE) {
        tags_set_activity(serving->tags, tag, TAG_ACTIVE);
    }
    if (tag->ruling.problem != NULL) {
        return fail(error, LEAF_UNAVAILABLE, "%s", tag->ruling.problem);
    }
    TRY(apply_rule(tag, admission, error));
    const leaf_request *request = admission->request;
    TRY(check_secret(serving, request->digits, error));
    const bool issues =
        request->mode != LEAF_HIGHEST || (admission->details != NULL && admission->details->starts);
    if (tag->awaits_fixing || (tag->ruling.unfixed && issues)) {
        TRY(check_refusal(&tag->plain, error));
        tag->awaits_fixing = true;
        admission->queue = NULL;
        return LEAF_PENDING;
    }
    if (!is_buffered(request->mode)) {
        TRY(check_refusal(&tag->plain, error));
        schedule_add_sequence(serving->schedule, tag);
        admission->queue = &tag->sequence_waiters;
        return LEAF_PENDING;
    }
    struct counter *counter = tag_get_counter(tag, request->digits);
    buffer_pause(&counter->buffer);
    const bool taken = take_buffered(counter, request, admission->ids);
    const bool needs_refill = !taken || counter_needs_refill(counter);
    buffer_resume(&counter->buffer);
    TRY(taken ? LEAF_OK : check_refusal(counter, error));
    if (needs_refill) {
        schedule_add(serving->schedule, tag, !taken);
    }
    admission->queue = &counter->waiters;
    return taken ? LEAF_OK : LEAF_PENDING;
}

/* Includes the counter's waiters in the reservation, and returns how many IDs they want. */
static int64_t include(struct counter *counter)
{
    int64_t total = 0;
    struct waiter *waiter;
    TAILQ_FOREACH (waiter, &counter->waiters.waiters, in_queue) {
        waiter->in_reservation = true;
        total += count_wanted(&waiter->request, counter->tag);
    }
    return total;
}

struct reservation serving_ask(const struct serving *serving, struct counter *counter)
{
    const struct config *config = &serving->runtime->config;
    struct tag *tag = counter->tag;
    struct reservation reservation = {tag->name, counter->digits, .max = tag->ruling.max,
                                      .floor = counter->floor};
    counter->refilling = counter_needs_refill(counter);
    if (counter->refilling) {
        /* Sized by what was really used, so it grows quickly under load, and a restart skips no
         * more than a small multiple of that. */
        int64_t recent =
            demand_measure(&counter->demand, buffer_issued(&counter->buffer), clock_steady_us(),
                           config->segment.reserve_for_ms * MILLISECOND_US);
        reservation.at_least = larger(include(counter), 1);
        reservation.size = larger(smaller(larger(recent, tag->step), config->segment.step_max),
                                  reservation.at_least);
    }
    return reservation;
}

static void explain_exhaustion(const struct reservation *reservation, leaf_error *error)
{
    if (reservation->digits != PLAIN) {
        error_set(error, LEAF_EXHAUSTED,
                  reservation->outgrown
                      ? "the plain IDs of tag \"%s\" have reached %d digits; ask for more digits"
                      : "tag \"%s\" has too few opaque IDs of %d digits left; ask for more digits",
                  reservation->tag, reservation->digits);
    } else if (reservation->max > 0) {
        error_set(error, LEAF_EXHAUSTED,
                  "tag \"%s\" has too few IDs left up to its last, %" PRId64
                  "; `leafctl tag set --max` raises that",
                  reservation->tag, reservation->max);
    } else {
        error_set(error, LEAF_EXHAUSTED,
                  "tag \"%s\" has too few IDs left below 2^63; use a new tag", reservation->tag);
    }
}

void serving_refuse_as_exhausted(const struct serving *serving, struct waiter *waiter,
                                 const struct reservation *reservation)
{
    leaf_error error;
    explain_exhaustion(reservation, &error);
    parking_refuse(serving->parking, waiter, &error);
}

static void deal_buffered(const struct serving *serving, struct counter *counter,
                          const struct reservation *reservation)
{
    /* Paused throughout, so that those who waited come before those who arrive now. */
    buffer_pause(&counter->buffer);
    buffer_add(&counter->buffer, reservation->range, reservation->lanes);
    counter->prefetching = !reservation->ran_out;
    for (struct waiter *waiter = TAILQ_FIRST(&counter->waiters.waiters), *next; waiter != NULL;
         waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        if (take_buffered(counter, &waiter->request, &waiter->ids)) {
            parking_grant(serving->parking, waiter);
        } else if (reservation->ran_out && waiter->in_reservation) {
            serving_refuse_as_exhausted(serving, waiter, reservation);
        }
    }
    buffer_resume(&counter->buffer);
}

bool serving_deal(const struct serving *serving, struct counter *counter,
                  const struct reservation *reservation)
{
    struct tag *tag = counter->tag;
    tag->step = reservation->step;
    counter->needs_mending = false;
    floors_learn(serving->floors, counter, reservation->mark);
    /* The tag may have been deleted or reset meanwhile, which leaves the range as a gap. */
    if (tag->activity == TAG_GONE || reservation->mark.generation < counter->floor.generation) {
        return false;
    }
    leaf_error error;
    if (check_secret(serving, counter->digits, &error) != LEAF_OK) {
        serving_stop_buffering(counter);
        parking_refuse_queue(serving->parking, &counter->waiters, &error);
        return false;
    }
    if (counter->digits != PLAIN) {
        secret_key_counter(serving->secret, counter);
    }
    if (counter->refilling) {
        deal_buffered(serving, counter, reservation);
    }
    return true;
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
