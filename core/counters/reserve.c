#include "counters/reserve.h"

#include "base/error.h"

#include <inttypes.h>

static const int64_t bucket_ends_us[LEAF_LATENCY_BUCKETS] = {
    500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000, 1000000, 2500000};

struct reserver {
    const struct serving *serving;
    int64_t reservations, repairs, total_us, buckets[LEAF_LATENCY_BUCKETS];
};

static void report(struct reserver *reserver, const struct reservation *reservation,
                   int64_t took_us)
{
    reserver->reservations++;
    reserver->total_us += took_us;
    for (size_t i = 0; i < LEAF_LATENCY_BUCKETS; i++) {
        reserver->buckets[i] += took_us <= bucket_ends_us[i];
    }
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

static void apply(struct reserver *reserver, const struct batch *batch, struct counter *counter,
                  const struct reservation *reservation, struct ending ending,
                  const leaf_error *error)
{
    const struct serving *serving = reserver->serving;
    struct tag *tag = counter->tag;
    ending.outcome = reservation->outcome;
    if (ending.outcome == OUTCOME_RESERVED) {
        report(reserver, reservation, ending.took_us);
        ending.callers_served = serving_deal(serving, counter, reservation);
    } else if (ending.outcome == OUTCOME_NO_TAG) {
        serving_forget(serving, tag);
    } else if (ending.outcome == OUTCOME_FAILED && batch->count == 1 &&
               !fault_is_outage(ending.fault) && ending.fault != tag->turn.logged) {
        tag->turn.logged = ending.fault;
        runtime_log(serving->runtime, LEAF_LOG_WARN,
                    "cannot reserve for tag \"%s\", and will keep trying: %s", tag->name,
                    error->message);
    }
    schedule_end_tag(serving->schedule, batch, tag, ending);
}

static leaf_status send(const struct serving *serving, struct connection *connection,
                        const struct batch *batch, struct reservation *reservations,
                        leaf_error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (reservations[i].digits != PLAIN) {
            TRY(secret_agree(serving->secret, connection, error));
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
    int64_t due_us = link_usable_at_us(serving->link);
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
    if (!ending.sent || send(serving, &loan.connection, &batch, reservations, &error) != LEAF_OK) {
        ending.fault = loan.connection.fault;
    }
    link_return(serving->link, &loan, &error);
    ending.took_us = clock_steady_us() - loan.since_us;

    runtime_lock(serving->runtime);
    for (size_t i = 0; i < batch.count; i++) {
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
    struct chore *chore =
        threads_add(serving->runtime->threads, "leaf-reserve", RESERVE_THREADS, reserve, reserver);
    link_watch(serving->link, chore);
    serving->schedule = schedule_new(chore);
    return reserver;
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
