#include "snowflake/lease.h"

#include "base/error.h"
#include "system/random.h"

#include <inttypes.h>

#define SPAN_MIN_MS INT64_C(10000)
#define CHECK_US SECOND_US
#define RETRY_US (100 * MILLISECOND_US)
#define NONE_FREE_US (500 * MILLISECOND_US)

struct lease {
    struct runtime *runtime;
    struct link *link;
    struct snowflake *snowflake;
    struct chore *chore;
    int64_t opened_us;
    int64_t rested_at_us; /* after a try in vain; callers who wake it must not hasten the next */
    bool can_grow;        /* no other node has the worker's later time */
};

/* Short at first, so that a crash loop cannot use up the workers, and long once the node has
 * settled, so that it rides out an outage. */
static int64_t span_length_ms(const struct lease *lease)
{
    int64_t uptime_ms = (clock_steady_us() - lease->opened_us) / MILLISECOND_US;
    return smaller(larger(2 * uptime_ms, SPAN_MIN_MS),
                   lease->runtime->config.snowflake.reserve_max_ms);
}

static leaf_status take_worker(struct lease *lease, struct loan *loan, struct span span,
                               leaf_error *error)
{
    static const char no_worker[] =
        "every snowflake worker from leaf.snowflake.lease_from up is "
        "taken, or in another store's lanes (see `leafctl worker list`)";

    span.token = (int64_t)(random_number() >> 1);
    const int64_t free_by_ms = smaller(span.from_ms, loan->clearance.lease_horizon_ms);
    TRY(ledger_lease(&loan->connection, &span, free_by_ms, error));
    runtime_lock(lease->runtime);
    if (!link_honours(lease->link, loan) || (span.worker < 0 && free_by_ms < span.from_ms)) {
        lease->rested_at_us = clock_steady_us() + RETRY_US;
        chore_wake(lease->chore);
    } else if (span.worker >= 0) {
        runtime_log(lease->runtime, LEAF_LOG_INFO, "leased snowflake worker %" PRId64, span.worker);
        lease->can_grow = true;
        snowflake_hold(lease->snowflake, &span);
    } else {
        snowflake_set_trouble(lease->snowflake, no_worker, NULL);
        lease->rested_at_us = clock_steady_us() + NONE_FREE_US;
    }
    runtime_unlock(lease->runtime);
    return LEAF_OK;
}

static leaf_status keep_worker(struct lease *lease, struct loan *loan, struct span span,
                               int64_t until_ms, leaf_error *error)
{
    if (!lanes_have(loan->clearance.lanes, leaf_lane_of_worker(span.worker))) {
        /* The span serves until there is another, since the other store has been told of it. */
        runtime_log(lease->runtime, LEAF_LOG_INFO,
                    "the lane of snowflake worker %" PRId64
                    " has gone to another store; leasing anew",
                    span.worker);
        lease->can_grow = false;
        chore_wake(lease->chore);
        return LEAF_OK;
    }
    /* Another node may have had the later time, and is yet to put that back. */
    until_ms = loan->clearance.lease_horizon_ms < 0 ? 0 : until_ms;
    enum lease_state state;
    TRY(ledger_extend(&loan->connection, &span, until_ms, &state, error));
    runtime_lock(lease->runtime);
    if (state == LEASE_RESTORED) {
        snowflake_note_repair(lease->snowflake);
    }
    if (state == LEASE_HELD || state == LEASE_RESTORED) {
        span.until_ms = larger(span.until_ms, link_honours(lease->link, loan) ? until_ms : 0);
        snowflake_hold(lease->snowflake, &span);
    } else {
        runtime_log(lease->runtime, state == LEASE_LOST ? LEAF_LOG_ERROR : LEAF_LOG_WARN,
                    "another node has taken snowflake worker %" PRId64 "; leasing anew",
                    span.worker);
        lease->can_grow = false;
        if (state == LEASE_LOST) {
            snowflake_release(lease->snowflake);
        }
        chore_wake(lease->chore);
    }
    runtime_unlock(lease->runtime);
    return LEAF_OK;
}

static int64_t renew(void *context)
{
    struct lease *lease = context;
    runtime_lock(lease->runtime);
    const int64_t now_us = clock_steady_us(), length_ms = span_length_ms(lease);
    const struct span held = snowflake_span(lease->snowflake);
    const struct span planned = snowflake_plan_span(
        lease->snowflake, length_ms + lease->runtime->config.snowflake.borrow_ms);
    int64_t due_us = larger(link_usable_at_us(lease->link), lease->rested_at_us);
    const bool keep = held.worker >= 0 && lease->can_grow;
    if (!snowflake_is_wanted(lease->snowflake) ||
        (!keep && link_clearance(lease->link).lease_horizon_ms < 0)) {
        due_us = NEVER;
    } else if (planned.from_ms == planned.until_ms) {
        due_us = now_us + CHECK_US;
    }
    runtime_unlock(lease->runtime);
    if (now_us < due_us) {
        return due_us;
    }

    /* Like a segment, a span is renewed once a tenth of it is spent. */
    int64_t until_ms = planned.until_ms - held.until_ms >= length_ms / 10 ? planned.until_ms : 0;
    leaf_error error;
    struct loan loan = link_borrow(lease->link);
    leaf_status status = keep ? keep_worker(lease, &loan, held, until_ms, &error)
                              : take_worker(lease, &loan, planned, &error);
    link_return(lease->link, &loan, &error);
    return status == LEAF_OK ? now_us + smaller(CHECK_US, length_ms * MILLISECOND_US / 4)
                             : clock_steady_us() + RETRY_US;
}

struct lease *lease_new(struct runtime *runtime, struct link *link, struct snowflake *snowflake)
{
    struct lease *lease = allocated(malloc(sizeof *lease));
    *lease = (struct lease){runtime, link, snowflake,
                            threads_add(runtime->threads, "leaf-span", 1, renew, lease),
                            .opened_us = clock_steady_us()};
    link_watch(link, lease->chore);
    snowflake_set_supplier(snowflake, lease->chore,
                           runtime->config.snowflake.enabled && runtime->options.lease_at_once);
    return lease;
}

void lease_free(struct lease *lease)
{
    /* Stamping stops before any time is given back. */
    const struct span span = snowflake_span(lease->snowflake);
    const int64_t end_ms = snowflake_release(lease->snowflake);
    if (span.worker >= 0) {
        leaf_error error;
        struct loan loan = link_borrow_to_leave(lease->link);
        if (ledger_give_back(&loan.connection, &span, end_ms, span.token, &error) != LEAF_OK) {
            runtime_log(lease->runtime, LEAF_LOG_WARN,
                        "snowflake worker %" PRId64 " stays reserved until its span ends: %s",
                        span.worker, error.message);
        }
        link_return(lease->link, &loan, &error);
    }
    free(lease);
}
