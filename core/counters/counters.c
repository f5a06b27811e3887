#include "counters/counters.h"

#include "base/error.h"
#include "counters/audit.h"
#include "counters/lookup.h"
#include "counters/put_back.h"

#include <string.h>

struct counters {
    struct serving serving;
    struct reserver *reserver;
    struct lookup *lookup;
    struct audit *audit;
    char edit[META_SIZE]; /* the last that the audit was told of */
};

struct counters *counters_new(struct runtime *runtime, struct parking *parking, struct link *link,
                              const struct home *home)
{
    struct counters *counters = allocated(calloc(1, sizeof *counters));
    counters->serving = (struct serving){runtime,
                                         parking,
                                         link,
                                         home,
                                         tags_new(),
                                         floors_new(runtime, home),
                                         secret_new(runtime, home),
                                         .journal = journal_new()};
    counters->reserver = reserver_new(&counters->serving);
    counters->lookup = lookup_new(&counters->serving);
    counters->audit = audit_new(&counters->serving, counters->lookup);
    return counters;
}

bool counters_free(struct counters *counters)
{
    const bool saved = floors_save(counters->serving.floors);
    tags_free(counters->serving.tags);
    free(counters->serving.floors);
    free(counters->serving.secret);
    journal_free(counters->serving.journal);
    free(counters->serving.schedule);
    reserver_free(counters->reserver);
    lookup_free(counters->lookup);
    audit_free(counters->audit);
    free(counters);
    return saved;
}

leaf_status counters_recall(struct counters *counters, leaf_error *error)
{
    return secret_recall(counters->serving.secret, error);
}

leaf_status counters_check_store(struct counters *counters, struct connection *connection,
                                 struct meta *meta, leaf_error *error)
{
    runtime_lock(counters->serving.runtime);
    if (strcmp(counters->edit, meta->edit) != 0) {
        memcpy(counters->edit, meta->edit, META_SIZE);
        audit_everything(counters->audit);
    }
    runtime_unlock(counters->serving.runtime);
    return secret_check(counters->serving.secret, connection, meta, error);
}

leaf_status counters_put_back(struct counters *counters, struct connection *connection,
                              int64_t stored_serial, bool *lost, leaf_error *error)
{
    TRY(put_back_floors(&counters->serving, counters->reserver, connection, lost, error));
    return journal_put_back(counters->serving.journal, stored_serial, connection, error);
}

int64_t counters_horizon(const struct counters *counters)
{
    return journal_horizon(counters->serving.journal);
}

void counters_drop_buffers(struct counters *counters)
{
    const struct tags *tags = counters->serving.tags;
    for (struct tag *tag = tags_find_from(tags, 0); tag != NULL;
         tag = tags_find_from(tags, tag->hash + 1)) {
        FOR_EACH_COUNTER (counter, tag) {
            buffer_clear(&counter->buffer);
        }
    }
}

size_t counters_take_rates(struct counters *counters, struct counter_rate *rates, size_t most)
{
    return audit_take_rates(counters->audit, rates, most);
}

static struct tag *find(const struct counters *counters, const leaf_request *request)
{
    return request->tag_length <= LEAF_TAG_BYTES_MAX
               ? tags_find(counters->serving.tags, request->tag, request->tag_length)
               : NULL;
}

leaf_status counters_take(struct counters *counters, leaf_request *request,
                          const leaf_details *details, leaf_ids *ids, leaf_error *error)
{
    const struct serving *serving = &counters->serving;
    const bool may_hold_key = details != NULL && details->may_hold_key && details->key == NULL &&
                              request->tag_length <= (size_t)2 * LEAF_TAG_BYTES_MAX;
    if (!may_hold_key) {
        const unsigned reader = tags_begin_reading(serving->tags);
        struct tag *tag = find(counters, request);
        const bool known = tag != NULL;
        const bool taken = known && (details != NULL ? serving_take_with(tag, request, details, ids)
                                                     : serving_take(tag, request, ids));
        tags_end_reading(serving->tags, reader);
        if (taken) {
            return LEAF_OK;
        }
        /* The table holds good names alone, so only a stranger needs checking. */
        TRY(known ? LEAF_OK : leaf_tag_check(request->tag, request->tag_length, error));
    }
    leaf_details own = details != NULL ? *details : (leaf_details){.key = NULL};
    own.may_hold_key = may_hold_key;

    runtime_lock(serving->runtime);
    struct admission admission = {request, &own, .ids = ids};
    leaf_status status = lookup_admit(counters->lookup, &admission, &own, error);
    if (status == LEAF_PENDING) {
        status =
            parking_add(serving->parking, admission.queue, request, &own, admission.date, error);
    }
    runtime_unlock(serving->runtime);
    return status;
}

void counters_expect_tag(struct counters *counters, const char *name)
{
    lookup_expect(counters->lookup, name);
}

enum store_fault counters_fault_of(const struct counters *counters, const leaf_request *request)
{
    const struct tag *tag = find(counters, request);
    return tag != NULL ? tag->turn.fault : STORE_FINE;
}

struct tag *counters_keep_tag(struct counters *counters, const leaf_request *request)
{
    struct tag *tag = find(counters, request);
    return tag != NULL ? tag_keep(tag) : NULL;
}

void counters_release_tag(struct tag *tag)
{
    tag_release(tag);
}

bool counters_take_from(struct tag *tag, const leaf_request *request, leaf_ids *ids)
{
    return serving_take(tag, request, ids);
}

struct buffer *counters_plain_buffer(struct tag *tag)
{
    return &tag->plain.buffer;
}

void counters_stats(const struct counters *counters, leaf_node_stats *stats)
{
    reserver_stats(counters->reserver, stats);
    lookup_stats(counters->lookup, stats);
    audit_stats(counters->audit, stats);
}

static leaf_counter_stats describe(struct counter *counter, int64_t now_us)
{
    struct buffer *buffer = &counter->buffer;
    buffer_pause(buffer);
    rate_update(&counter->buffered_rate, buffer->issued, now_us);
    rate_update(&counter->sequence_rate, counter->sequence_issued, now_us);
    const int64_t current_left = buffer_current_left(buffer);
    const leaf_counter_stats stats = {
        .tag = counter->tag->name,
        .digits = counter->digits,
        .step = counter->tag->step,
        .issued = buffer->issued + counter->sequence_issued,
        .current_size = buffer->held > 0 ? buffer->current_size : 0,
        .current_left = current_left,
        .spare_left = buffer_left(buffer) - current_left,
        .buffered_per_second = counter->buffered_rate.per_second,
        .sequence_per_second = counter->sequence_rate.per_second,
        .high_water = counter->floor.high_water,
        .limit = counter_limit_under(counter->digits, counter->tag->ruling.max),
    };
    buffer_resume(buffer);
    return stats;
}

size_t counters_describe_next(struct counters *counters, size_t *position, bool keep,
                              leaf_counter_stats stats[LEAF_COUNTERS_PER_TAG])
{
    struct tag *tag;
    do {
        tag = tags_find_from(counters->serving.tags, *position);
        if (tag == NULL) {
            return 0;
        }
        *position = tag->hash + 1;
    } while (tag->activity == TAG_GONE);

    tag->shown = tag->shown || keep;
    const int64_t now_us = clock_steady_us();
    size_t count = 0;
    FOR_EACH_COUNTER (counter, tag) {
        stats[count++] = describe(counter, now_us);
    }
    return count;
}
