#include "counters/reserve.h"

#include "base/error.h"
#include "counters/first_use.h"

#include <inttypes.h>

static const int64_t bucket_ends_us[LEAF_LATENCY_BUCKETS] = {
    500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000, 1000000, 2500000};

struct reserver {
    const struct serving *serving;
    struct first_use *first_use;
    int64_t reservations, repairs, total_us, buckets[LEAF_LATENCY_BUCKETS];
};

static void count(struct reserver *reserver, int64_t took_us)
{
    reserver->reservations++;
    reserver->total_us += took_us;
    for (size_t i = 0; i < LEAF_LATENCY_BUCKETS; i++) {
        reserver->buckets[i] += took_us <= bucket_ends_us[i];
    }
}

void reserver_report_mending(struct reserver *reserver, const struct reservation *reservation)
{
    if (reservation->repaired) {
        reserver->repairs++;
        runtime_log(reserver->serving->runtime, LEAF_LOG_ERROR,
                    "the store has lost commits: the mark of tag \"%s\" (digits %d) was %" PRId64
                    ", below the %" PRId64 " seen before; repaired to go on from %" PRId64,
                    reservation->tag, reservation->digits, reservation->found,
                    reservation->floor.high_water, reservation->range.first);
    } else if (reservation->lowered) {
        runtime_log(reserver->serving->runtime, LEAF_LOG_WARN,
                    "max_id of tag \"%s\" was lowered to %" PRId64
                    "; going on from its high-water mark, %" PRId64,
                    reservation->tag, reservation->found, reservation->range.first);
    }
}

static void explain_refusal(const struct reservation *reservation, leaf_error *error)
{
    if (reservation->outcome == OUTCOME_IN_DOUBT) {
        error_set(error, LEAF_UNAVAILABLE,
                  "the store may be a restored backup, so tag \"%s\" could repeat IDs; an operator "
                  "must run `leafctl store resume`",
                  reservation->tag);
    } else {
        error_set(error, LEAF_UNAVAILABLE,
                  "a tag with opaque IDs of %d digits has lost its row, and if \"%s\" is that tag "
                  "renamed, it would repeat them; rename it back or ask for other digits, or if it "
                  "is a new tag, run `leafctl tag accept`",
                  reservation->digits, reservation->tag);
    }
}

static void apply(struct reserver *reserver, const struct batch *batch, struct counter *counter,
                  const struct reservation *reservation, struct ending ending,
                  const leaf_error *error)
{
    const struct serving *serving = reserver->serving;
    struct tag *tag = counter->tag;
    ending.outcome = reservation->outcome;
    if (ending.outcome == OUTCOME_RESERVED) {
        count(reserver, ending.took_us);
        reserver_report_mending(reserver, reservation);
        ending.callers_served = serving_deal(serving, counter, reservation);
    } else if (ending.outcome == OUTCOME_NO_TAG) {
        serving_forget(serving, tag);
    } else if (ending.outcome == OUTCOME_IN_DOUBT || ending.outcome == OUTCOME_RENAMED) {
        leaf_error refusal;
        explain_refusal(reservation, &refusal);
        serving_refuse(serving, counter, &refusal);
    } else if (ending.outcome == OUTCOME_FAILED && batch->count == 1 &&
               !fault_is_outage(ending.fault) && ending.fault != tag->turn.logged) {
        tag->turn.logged = ending.fault;
        runtime_log(serving->runtime, LEAF_LOG_WARN,
                    "cannot reserve for tag \"%s\", and will keep trying: %s", tag->name,
                    error->message);
    }
    schedule_end_tag(serving->schedule, batch, tag, ending);
}

static leaf_status send(struct reserver *reserver, struct loan *loan, const struct batch *batch,
                        struct reservation *reservations, leaf_error *error)
{
    struct connection *connection = &loan->connection;
    if (loan->clearance.held) {
        return connection_fail(connection, STORE_CHANGED, error, "a hold has begun");
    }
    TRY(first_use_vet(reserver->first_use, loan, reservations, batch->count, error));
    for (size_t i = 0; i < batch->count; i++) {
        if (reservations[i].digits != PLAIN && reservations[i].outcome == OUTCOME_FAILED) {
            TRY(secret_agree(reserver->serving->secret, connection, error));
            break;
        }
    }
    return ledger_reserve(connection, reservations, batch->count, batch->wait, error);
}

static int64_t reserve(void *context)
{
    struct reserver *reserver = context;
    const struct serving *serving = reserver->serving;
    struct batch batch;
    batch.count = 0;
    runtime_lock(serving->runtime);
    int64_t due_us = link_clearance(serving->link).held ? NEVER : link_usable_at_us(serving->link);
    if (due_us <= clock_steady_us()) {
        due_us = schedule_begin(serving->schedule, &batch);
    }
    if (batch.count == 0) {
        runtime_unlock(serving->runtime);
        return due_us;
    }
    struct reservation *reservations = allocated(calloc(batch.count, sizeof *reservations));
    for (size_t i = 0; i < batch.count; i++) {
        reservations[i] = serving_ask(serving, batch.counters[i]);
    }
    runtime_unlock(serving->runtime);

    leaf_error error;
    struct loan loan = link_borrow(serving->link);
    struct ending ending = {.sent = connection_refresh(&loan.connection, &error) == LEAF_OK};
    if (!ending.sent || send(reserver, &loan, &batch, reservations, &error) != LEAF_OK) {
        ending.fault = loan.connection.fault;
    }
    link_return(serving->link, &loan, &error);
    ending.took_us = clock_steady_us() - loan.since_us;

    runtime_lock(serving->runtime);
    const bool honoured = link_honours(serving->link, &loan);
    ending.sent = ending.sent && honoured && ending.fault != STORE_CHANGED;
    ending.fault = honoured ? ending.fault : STORE_CHANGED;
    for (size_t i = 0; i < batch.count; i++) {
        reservations[i].outcome = honoured ? reservations[i].outcome : OUTCOME_FAILED;
        apply(reserver, &batch, batch.counters[i], &reservations[i], ending, &error);
    }
    schedule_end(serving->schedule, &batch);
    runtime_unlock(serving->runtime);
    free(reservations);
    return 0;
}

struct reserver *reserver_new(struct serving *serving)
{
    struct reserver *reserver = allocated(calloc(1, sizeof *reserver));
    reserver->serving = serving;
    reserver->first_use = first_use_new(serving->runtime);
    struct chore *chore =
        threads_add(serving->runtime->threads, "leaf-reserve", RESERVE_THREADS, reserve, reserver);
    link_watch(serving->link, chore);
    serving->schedule = schedule_new(chore);
    return reserver;
}

void reserver_free(struct reserver *reserver)
{
    first_use_free(reserver->first_use);
    free(reserver);
}

void reserver_stats(const struct reserver *reserver, leaf_node_stats *stats)
{
    stats->reservations = reserver->reservations;
    stats->repairs += reserver->repairs;
    stats->reservation_total_us = reserver->total_us;
    for (size_t i = 0; i < LEAF_LATENCY_BUCKETS; i++) {
        stats->reservation_latency[i].up_to_us = bucket_ends_us[i];
        stats->reservation_latency[i].count = reserver->buckets[i];
    }
}
