#include "snowflake/snowflake.h"

#include "base/error.h"
#include "ids/stamper.h"
#include "system/random.h"

#include <inttypes.h>

struct snowflake {
    struct stamper stamper;
    _Atomic bool queued; /* requests are parked, and none may overtake them */
    struct id_clock *clock;
    struct runtime *runtime;
    struct timer *timer;
    struct parking *parking;
    struct chore *supplier;
    struct queue waiters;
    struct span span;
    int64_t needed_tick; /* the furthest that a waiter has needed */
    const char *trouble;
    bool wanted;
    bool refused; /* the store records another layout */
    int64_t review_at_us, repairs;
};

static int64_t now_ms(const struct snowflake *snowflake)
{
    return id_clock_us(snowflake->clock, clock_steady_us()) / MILLISECOND_US;
}

bool snowflake_take_at_once(struct snowflake *snowflake, int64_t count, leaf_ids *ids)
{
    int64_t time_ms = id_clock_us(snowflake->clock, clock_steady_lately_us()) / MILLISECOND_US;
    int64_t last_tick;
    return !atomic_load_explicit(&snowflake->queued, memory_order_relaxed) &&
           stamper_take(&snowflake->stamper, count,
                        layout_tick_at(&snowflake->stamper.layout, time_ms), time_ms, ids,
                        &last_tick);
}

/* Stamps for the request whose turn it is. If it must wait, `due_us` says until when. */
static leaf_status stamp(struct snowflake *snowflake, int64_t count, int64_t waited_us,
                         leaf_ids *ids, int64_t *due_us, leaf_error *error)
{
    const struct layout *layout = &snowflake->stamper.layout;
    if (snowflake->refused) {
        return fail(error, LEAF_UNAVAILABLE,
                    "this node's snowflake settings do not suit its store; the log has the cause");
    }
    /* A batch may use the ticks that pass while it waits, or a large one would never fit. */
    int64_t time_ms = now_ms(snowflake), last_tick;
    int64_t from_tick = layout_tick_at(layout, time_ms - waited_us / MILLISECOND_US);
    if (stamper_take(&snowflake->stamper, count, from_tick, time_ms, ids, &last_tick)) {
        return LEAF_OK;
    }
    TRY(layout_check_tick(layout, last_tick, error));

    int64_t last_ms = layout_tick_start_ms(layout, last_tick);
    if (snowflake->span.worker >= 0 && last_ms < snowflake->span.until_ms) {
        int64_t early_ms = last_ms - snowflake->stamper.borrow_ms - time_ms;
        *due_us = clock_steady_us() + larger(early_ms, 1) * MILLISECOND_US;
    } else if (last_tick > snowflake->needed_tick || !snowflake->wanted) {
        snowflake->needed_tick = last_tick;
        snowflake->wanted = true;
        chore_wake(snowflake->supplier);
    }
    return LEAF_PENDING;
}

static leaf_status admit(struct snowflake *snowflake, const leaf_request *request, leaf_ids *ids,
                         leaf_error *error)
{
    if (snowflake->waiters.length == 0) {
        int64_t due_us = NEVER;
        leaf_status status = stamp(snowflake, request->count, 0, ids, &due_us, error);
        if (status != LEAF_PENDING) {
            return status;
        }
        timer_run_by(snowflake->timer, due_us);
    }
    snowflake->queued = true;
    return parking_add(snowflake->parking, &snowflake->waiters, request, NULL, 0, error);
}

leaf_status snowflake_take(struct snowflake *snowflake, const leaf_request *request, leaf_ids *ids,
                           leaf_error *error)
{
    if (snowflake_take_at_once(snowflake, request->count, ids)) {
        return LEAF_OK;
    }
    const struct layout *layout = &snowflake->stamper.layout;
    const int64_t ticks =
        (snowflake->stamper.borrow_ms + snowflake->runtime->config.timeout_ms) / layout->tick_ms;
    if ((request->count - 1) >> layout->sequence_bits > ticks) {
        return fail(error, LEAF_BAD_REQUEST,
                    "this snowflake layout makes at most %" PRId64
                    " IDs within leaf.timeout; ask for fewer",
                    (ticks + 1) << layout->sequence_bits);
    }
    runtime_lock(snowflake->runtime);
    leaf_status status = admit(snowflake, request, ids, error);
    runtime_unlock(snowflake->runtime);
    return status;
}

/* Serves the waiters in order, and returns when the clock will allow the next. */
static int64_t serve(struct snowflake *snowflake)
{
    struct waiter *waiter;
    while ((waiter = TAILQ_FIRST(&snowflake->waiters.waiters)) != NULL) {
        leaf_error error;
        int64_t due_us = NEVER;
        leaf_status status =
            stamp(snowflake, waiter->request.count, clock_steady_us() - waiter->arrived_us,
                  &waiter->ids, &due_us, &error);
        if (status == LEAF_PENDING) {
            return due_us;
        }
        if (status == LEAF_OK) {
            parking_grant(snowflake->parking, waiter);
        } else {
            parking_refuse(snowflake->parking, waiter, &error);
        }
    }
    snowflake->queued = false;
    return NEVER;
}

static void review_calendar(struct snowflake *snowflake)
{
    const int64_t now_us = clock_steady_us();
    if (!snowflake->wanted || now_us < snowflake->review_at_us) {
        return;
    }
    leaf_error finding;
    leaf_log_level level = layout_review(&snowflake->stamper.layout, now_ms(snowflake), &finding);
    if (level != LEAF_LOG_INFO) {
        runtime_log(snowflake->runtime, level, "%s", finding.message);
    }
    snowflake->review_at_us =
        now_us + (level != LEAF_LOG_INFO ? DAY_MS * MILLISECOND_US : SECOND_US);
}

static int64_t tick(void *snowflake)
{
    review_calendar(snowflake);
    return serve(snowflake);
}

struct snowflake *snowflake_new(struct runtime *runtime, struct timer *timer,
                                struct parking *parking, struct id_clock *clock)
{
    struct snowflake *snowflake = allocated(aligned_alloc(CACHE_LINE, sizeof *snowflake));
    *snowflake = (struct snowflake){
        .clock = clock, .runtime = runtime, .timer = timer, .parking = parking, .span.worker = -1};
    stamper_init(&snowflake->stamper, &runtime->config.snowflake.layout,
                 runtime->config.snowflake.borrow_ms);
    queue_init(&snowflake->waiters);
    timer_add(timer, tick, snowflake);
    return snowflake;
}

bool snowflake_explain_wait(struct snowflake *snowflake, leaf_error *error)
{
    if (snowflake->span.worker >= 0 &&
        now_ms(snowflake) + snowflake->stamper.borrow_ms < snowflake->span.until_ms) {
        error_set(error, LEAF_OVERLOADED,
                  "snowflake IDs are asked for faster than the layout makes them; slow down, or "
                  "try another node");
        return true;
    }
    if (snowflake->trouble != NULL) {
        error_set(error, LEAF_UNAVAILABLE, "%s; try again, or try another node",
                  snowflake->trouble);
    }
    return snowflake->trouble != NULL;
}

void snowflake_refuse(struct snowflake *snowflake)
{
    snowflake->refused = true;
    snowflake_release(snowflake);
    serve(snowflake);
}

leaf_status snowflake_check_store(struct snowflake *snowflake, struct connection *connection,
                                  struct meta *meta, bool first, leaf_error *error)
{
    struct runtime *runtime = snowflake->runtime;
    runtime_lock(runtime);
    const bool wanted = snowflake->wanted;
    runtime_unlock(runtime);
    if (!runtime->config.snowflake.enabled || (!wanted && meta->layout[0] == '\0')) {
        return LEAF_OK;
    }
    leaf_status status = ledger_agree_layout(connection, meta, error);
    if (connection->fault != STORE_FINE || first) {
        return status;
    }
    runtime_lock(runtime);
    if (status != LEAF_OK && !snowflake->refused) {
        runtime_log(runtime, LEAF_LOG_ERROR, "no snowflake IDs are served: %s", error->message);
        snowflake_refuse(snowflake);
    }
    snowflake->refused = status != LEAF_OK;
    runtime_unlock(runtime);
    return LEAF_OK;
}

void snowflake_note_repair(struct snowflake *snowflake)
{
    snowflake->repairs++;
    runtime_log(snowflake->runtime, LEAF_LOG_ERROR,
                "the store has lost commits: it forgot the lease of snowflake worker %" PRId64
                "; repaired",
                snowflake->span.worker);
}

leaf_status snowflake_put_back(struct snowflake *snowflake, struct connection *connection,
                               leaf_error *error)
{
    runtime_lock(snowflake->runtime);
    const struct span span = snowflake->span;
    runtime_unlock(snowflake->runtime);
    enum lease_state state = LEASE_HELD;
    if (span.worker >= snowflake->stamper.layout.lease_from) {
        TRY(ledger_extend(connection, &span, 0, &state, error));
    }
    if (state == LEASE_RESTORED) {
        runtime_lock(snowflake->runtime);
        snowflake_note_repair(snowflake);
        runtime_unlock(snowflake->runtime);
    }
    return LEAF_OK;
}

void snowflake_skip_to(struct snowflake *snowflake, int64_t time_ms)
{
    id_clock_skip_to(snowflake->clock, clock_steady_us(), time_ms * MILLISECOND_US);
}

void snowflake_stats(const struct snowflake *snowflake, leaf_node_stats *stats)
{
    stats->repairs += snowflake->repairs;
    const struct config *config = &snowflake->runtime->config;
    const struct layout *layout = &config->snowflake.layout;
    stats->snowflake.enabled = config->snowflake.enabled;
    stats->snowflake.pinned = config->snowflake.enabled && config->snowflake.pinned_worker >= 0;
    stats->snowflake.datacenter = config->snowflake.datacenter;
    stats->snowflake.worker = snowflake->span.worker;
    stats->snowflake.span_end_ms = snowflake->span.worker >= 0 ? snowflake->span.until_ms : 0;
    stats->snowflake.layout_end_ms = layout_tick_start_ms(layout, layout_end_tick(layout));
}

void snowflake_set_supplier(struct snowflake *snowflake, struct chore *supplier, bool at_once)
{
    snowflake->supplier = supplier;
    snowflake->wanted = at_once;
}

bool snowflake_is_wanted(const struct snowflake *snowflake)
{
    return snowflake->wanted;
}

struct span snowflake_span(const struct snowflake *snowflake)
{
    return snowflake->span;
}

struct span snowflake_plan_span(struct snowflake *snowflake, int64_t length_ms)
{
    const struct layout *layout = &snowflake->stamper.layout;
    int64_t time_ms = now_ms(snowflake), now_tick = layout_tick_at(layout, time_ms);
    int64_t from_tick = larger(now_tick, stamper_free_tick(&snowflake->stamper));
    int64_t busy_ms = larger(time_ms, layout_tick_start_ms(layout, snowflake->needed_tick));
    int64_t end_tick = larger(layout_tick_from(layout, busy_ms + length_ms), from_tick + 1);
    end_tick = now_tick < 0 || snowflake->refused ? 0 : smaller(end_tick, layout_end_tick(layout));
    return (struct span){.datacenter = snowflake->runtime->config.snowflake.datacenter,
                         .worker = -1,
                         .from_ms = layout_tick_start_ms(layout, smaller(from_tick, end_tick)),
                         .until_ms = layout_tick_start_ms(layout, end_tick)};
}

void snowflake_hold(struct snowflake *snowflake, const struct span *span)
{
    const struct layout *layout = &snowflake->stamper.layout;
    if (snowflake->refused) {
        return;
    }
    int64_t end_tick = layout_tick_at(layout, span->until_ms);
    if (span->worker == snowflake->span.worker && span->token == snowflake->span.token) {
        stamper_extend(&snowflake->stamper, end_tick);
    } else {
        /* A random start spreads `id % n` even where processes are short-lived. */
        stamper_start(&snowflake->stamper, span->datacenter, span->worker,
                      layout_tick_from(layout, span->from_ms), end_tick, random_number());
    }
    snowflake->span = *span;
    snowflake->trouble = NULL;
    timer_run_by(snowflake->timer, serve(snowflake));
}

int64_t snowflake_release(struct snowflake *snowflake)
{
    struct stamper *stamper = &snowflake->stamper;
    stamper_stop(stamper);
    snowflake->span.worker = -1;
    return smaller(layout_tick_start_ms(&stamper->layout, stamper_free_tick(stamper)),
                   snowflake->span.until_ms);
}

void snowflake_set_trouble(struct snowflake *snowflake, const char *trouble, const char *detail)
{
    if (snowflake->trouble != trouble) {
        snowflake->trouble = trouble;
        runtime_log(snowflake->runtime, LEAF_LOG_ERROR, "%s%s%s", trouble, detail ? ": " : "",
                    detail ? detail : "");
    }
}
