#include "counters/reserve.h"

#include "base/error.h"
#include "base/number.h"
#include "counters/first_use.h"
#include "counters/sequence.h"
#include "store/keyed.h"

#include <inttypes.h>

/* A transaction that is turned away sooner has lost a race, as for a receipt, and not waited for a
 * lock. */
#define RACE_US (15 * MILLISECOND_US)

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

/* What one transaction is for. Keyed tags have their own, as they cannot pass over a locked row. */
struct part {
    const struct batch *batch;
    bool keyed;
    size_t count;
    struct counter *counters[BATCH_MAX];
    struct reservation *reservations;
    struct ending ending;
    int64_t serial;
    leaf_error error;
};

/* Returns how many sequence callers got IDs. */
static int64_t deal(struct reserver *reserver, const struct part *part, struct counter *counter,
                    const struct reservation *reservation)
{
    const struct serving *serving = reserver->serving;
    if (reservation->outcome == OUTCOME_RESERVED) {
        count(reserver, part->ending.took_us);
        reserver_report_mending(reserver, reservation);
    }
    if (part->keyed) {
        counter->tag->keyed = reservation->keyed;
    } else if (reservation->outcome != OUTCOME_RESERVED ||
               !serving_deal(serving, counter, reservation)) {
        return 0;
    }
    return sequence_deal(serving, counter->tag, reservation, part->serial);
}

static void apply(struct reserver *reserver, const struct part *part, size_t index, bool honoured)
{
    const struct serving *serving = reserver->serving;
    const struct reservation *reservation = &part->reservations[index];
    struct counter *counter = part->counters[index];
    struct tag *tag = counter->tag;
    struct ending ending = part->ending;
    ending.outcome = honoured ? reservation->outcome : OUTCOME_FAILED;
    ending.callers_served = honoured ? deal(reserver, part, counter, reservation) : 0;
    const bool failed_alone = ending.outcome == OUTCOME_FAILED && part->batch->count == 1;
    if (ending.outcome == OUTCOME_NO_TAG) {
        serving_forget(serving, tag);
    } else if (ending.outcome == OUTCOME_IN_DOUBT || ending.outcome == OUTCOME_RENAMED) {
        leaf_error refusal;
        explain_refusal(reservation, &refusal);
        serving_refuse(serving, counter, &refusal);
    } else if (failed_alone && ending.fault == STORE_BUSY && ending.took_us < RACE_US) {
        ending.outcome = OUTCOME_PASSED_OVER;
    } else if (failed_alone && !fault_is_outage(ending.fault) && ending.fault != tag->turn.logged) {
        tag->turn.logged = ending.fault;
        runtime_log(serving->runtime, LEAF_LOG_WARN,
                    "cannot reserve for tag \"%s\", and will keep trying: %s", tag->name,
                    part->error.message);
    }
    schedule_end_tag(serving->schedule, part->batch, tag, ending);
}

static leaf_status send(struct reserver *reserver, struct loan *loan, struct part *part)
{
    struct connection *connection = &loan->connection;
    struct reservation *reservations = part->reservations;
    leaf_error *error = &part->error;
    if (loan->clearance.held) {
        return connection_fail(connection, STORE_CHANGED, error, "a hold has begun");
    }
    for (size_t i = 0; i < part->count; i++) {
        reservations[i].lanes = reservations[i].ignores_lanes ? ALL_LANES : loan->clearance.lanes;
    }
    if (part->keyed) {
        return keyed_reserve(connection, reservations, part->count, error);
    }
    TRY(first_use_vet(reserver->first_use, loan, reservations, part->count, error));
    for (size_t i = 0; i < part->count; i++) {
        if (reservations[i].digits != PLAIN && reservations[i].outcome == OUTCOME_FAILED) {
            TRY(secret_agree(reserver->serving->secret, connection, error));
            break;
        }
    }
    return ledger_reserve(connection, reservations, part->count, part->batch->wait, error);
}

/* It is called with the lock, which it releases meanwhile. */
static void commit(struct reserver *reserver, struct part *part)
{
    const struct serving *serving = reserver->serving;
    runtime_unlock(serving->runtime);
    struct loan loan = link_borrow(serving->link);
    struct ending ending = {.sent = connection_refresh(&loan.connection, &part->error) == LEAF_OK};
    if (!ending.sent || send(reserver, &loan, part) != LEAF_OK) {
        ending.fault = loan.connection.fault;
    }
    link_return(serving->link, &loan, &part->error);
    ending.took_us = clock_steady_us() - loan.since_us;

    runtime_lock(serving->runtime);
    const bool honoured = link_honours(serving->link, &loan);
    ending.sent = ending.sent && honoured && ending.fault != STORE_CHANGED;
    ending.fault = honoured ? ending.fault : STORE_CHANGED;
    part->ending = ending;
    /* A receipt that was only read has no commit of this node's yet. */
    part->serial = larger(loan.connection.pass.serial, loan.connection.pass.next_serial);
    for (size_t i = 0; i < part->count; i++) {
        apply(reserver, part, i, honoured);
        free(part->reservations[i].orders.list);
    }
}

/* Asks for those of the batch's counters that belong to the part. */
static void gather(const struct serving *serving, struct part *part)
{
    for (size_t i = 0; i < part->batch->count; i++) {
        struct counter *counter = part->batch->counters[i];
        const struct tag *tag = counter->tag;
        if (part->keyed != (counter->digits == PLAIN && counter_is_awaited(counter) &&
                            rule_has_counters(tag->ruling.rule))) {
            continue;
        }
        struct reservation *reservation = &part->reservations[part->count];
        part->counters[part->count++] = counter;
        *reservation = serving_ask(serving, counter);
        reservation->ignores_lanes = part->keyed && rule_shows_lane(tag->ruling.rule);
        if (counter->digits == PLAIN) {
            sequence_ask(counter->tag, reservation);
        }
    }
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
    struct reservation *reservations = allocated(malloc(batch.count * sizeof *reservations));
    struct part plain = {&batch, .reservations = reservations};
    gather(serving, &plain);
    struct part keyed = {&batch, true, .reservations = reservations + plain.count};
    gather(serving, &keyed);
    if (plain.count > 0) {
        commit(reserver, &plain);
    }
    if (keyed.count > 0) {
        commit(reserver, &keyed);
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
