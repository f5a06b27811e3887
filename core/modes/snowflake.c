/* Snowflake IDs: stamped from the ID clock, inside a span of one worker's time. */
#include "modes/snowflake.h"

#include "base/error.h"
#include "node/node.h"
#include "system/random.h"

#include <inttypes.h>

#define DAY_MS INT64_C(86400000)

static bool take(leaf_node *node, struct claim *claim)
{
    struct snowflake *snowflake = &node->snowflake;
    int64_t now_ms = node_clock_ms(node), last_tick;
    return !atomic_load_explicit(&snowflake->queued, memory_order_relaxed) &&
           stamper_take(&snowflake->stamper, claim->request.count,
                        layout_tick_at(&snowflake->stamper.layout, now_ms), now_ms, claim->ids,
                        &last_tick);
}

static leaf_status check_calendar(const struct layout *layout, int64_t tick, leaf_error *error)
{
    if (tick < 0) {
        return fail(error, LEAF_UNAVAILABLE,
                    "the clock is before leaf.snowflake.epoch; correct the one or the other");
    }
    if (tick >= layout_end_tick(layout)) {
        return fail(error, LEAF_EXHAUSTED,
                    "the time bits of the snowflake layout have run out; check the clock, "
                    "leaf.snowflake.epoch and leaf.snowflake.bits");
    }
    return LEAF_OK;
}

/* Stamps for the request whose turn it is. If it must wait, `due_us` says until when. */
static leaf_status stamp(leaf_node *node, int64_t count, int64_t arrived_us, leaf_ids *ids,
                         int64_t *due_us, leaf_error *error)
{
    struct snowflake *snowflake = &node->snowflake;
    const struct layout *layout = &snowflake->stamper.layout;
    if (snowflake->refused) {
        return fail(error, LEAF_UNAVAILABLE,
                    "this node's snowflake settings do not suit its store; the log has the cause");
    }
    /* A batch may use the ticks that pass while it waits, or a large one would never fit. */
    int64_t now_us = clock_steady_us(), now_ms = node_clock_ms(node), last_tick;
    int64_t from_tick = layout_tick_at(layout, now_ms - (now_us - arrived_us) / MILLISECOND_US);
    if (stamper_take(&snowflake->stamper, count, from_tick, now_ms, ids, &last_tick)) {
        return LEAF_OK;
    }
    TRY(check_calendar(layout, last_tick, error));

    int64_t last_ms = layout_tick_start_ms(layout, last_tick);
    if (snowflake->span.worker >= 0 && last_ms < snowflake->span.until_ms) {
        int64_t early_ms = last_ms - node->config.snowflake.borrow_ms - now_ms;
        *due_us = now_us + larger(early_ms, 1) * MILLISECOND_US;
    } else if (last_tick > snowflake->needed_tick || !snowflake->wanted) {
        snowflake->needed_tick = last_tick;
        snowflake->wanted = true;
        node_wake(node, CHORE_SPAN);
    }
    return LEAF_PENDING;
}

static leaf_status admit(leaf_node *node, struct claim *claim, struct waiter_queue **queue,
                         leaf_error *error)
{
    struct snowflake *snowflake = &node->snowflake;
    const struct layout *layout = &snowflake->stamper.layout;
    int64_t count = claim->request.count;
    int64_t ticks = (node->config.snowflake.borrow_ms + node->config.timeout_ms) / layout->tick_ms;
    if ((count - 1) >> layout->sequence_bits > ticks) {
        return fail(error, LEAF_BAD_REQUEST,
                    "this snowflake layout makes at most %" PRId64
                    " IDs within leaf.timeout; ask for fewer",
                    (ticks + 1) << layout->sequence_bits);
    }
    if (TAILQ_EMPTY(&snowflake->waiters)) {
        int64_t due_us = NEVER;
        leaf_status status = stamp(node, count, claim->arrived_us, claim->ids, &due_us, error);
        if (status != LEAF_PENDING) {
            return status;
        }
        timer_call_by(node, due_us);
    }
    snowflake->queued = true;
    *queue = &snowflake->waiters;
    return LEAF_PENDING;
}

static leaf_range spell_run(const leaf_ids *ids, int64_t most)
{
    int bits = ids->with.stamp.sequence_bits;
    int64_t tick = ids->runs[0].first >> bits, sequence = ids->runs[0].first - (tick << bits);
    int64_t id = tick << ids->with.stamp.time_shift | ids->with.stamp.node_part | sequence;
    return (leaf_range){id, id + smaller(most, (INT64_C(1) << bits) - sequence)};
}

const struct mode snowflake_mode = {.take = take, .admit = admit, .spell_run = spell_run};

int64_t snowflake_serve(leaf_node *node)
{
    struct waiter *waiter;
    while ((waiter = TAILQ_FIRST(&node->snowflake.waiters)) != NULL) {
        leaf_error error;
        int64_t due_us = NEVER;
        leaf_status status =
            stamp(node, waiter->request.count, waiter->arrived_us, &waiter->ids, &due_us, &error);
        if (status == LEAF_PENDING) {
            return due_us;
        }
        if (status == LEAF_OK) {
            waiter_grant(node, waiter);
        } else {
            waiter_refuse(node, waiter, &error);
        }
    }
    node->snowflake.queued = false;
    return NEVER;
}

bool snowflake_explain_wait(leaf_node *node, leaf_error *error)
{
    const struct snowflake *snowflake = &node->snowflake;
    if (snowflake->span.worker >= 0 &&
        node_clock_ms(node) + node->config.snowflake.borrow_ms < snowflake->span.until_ms) {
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

void snowflake_watch_calendar(leaf_node *node)
{
    const struct layout *layout = &node->snowflake.stamper.layout;
    int64_t now_us = clock_steady_us(), now_ms = node_clock_ms(node);
    if (!node->snowflake.wanted || now_us < node->snowflake.warn_at_us) {
        return;
    }
    int64_t days_left = (layout_tick_start_ms(layout, layout_end_tick(layout)) - now_ms) / DAY_MS;
    leaf_error error;
    if (check_calendar(layout, layout_tick_at(layout, now_ms), &error) != LEAF_OK) {
        node_log(node, LEAF_LOG_ERROR, "%s", error.message);
    } else if (days_left <= 365) {
        node_log(node, LEAF_LOG_WARN,
                 "the time bits of the snowflake layout run out in %" PRId64 " days", days_left);
    } else {
        return;
    }
    node->snowflake.warn_at_us = now_us + DAY_MS * MILLISECOND_US;
}

struct span snowflake_plan_span(leaf_node *node, int64_t length_ms)
{
    struct snowflake *snowflake = &node->snowflake;
    const struct layout *layout = &snowflake->stamper.layout;
    int64_t now_ms = node_clock_ms(node), now_tick = layout_tick_at(layout, now_ms);
    int64_t from_tick = larger(now_tick, stamper_free_tick(&snowflake->stamper));
    int64_t busy_ms = larger(now_ms, layout_tick_start_ms(layout, snowflake->needed_tick));
    int64_t end_tick = larger(layout_tick_from(layout, busy_ms + length_ms), from_tick + 1);
    end_tick = now_tick < 0 ? 0 : smaller(end_tick, layout_end_tick(layout));
    return (struct span){.datacenter = node->config.snowflake.datacenter,
                         .worker = -1,
                         .from_ms = layout_tick_start_ms(layout, smaller(from_tick, end_tick)),
                         .until_ms = layout_tick_start_ms(layout, end_tick)};
}

void snowflake_hold(leaf_node *node, const struct span *span)
{
    struct snowflake *snowflake = &node->snowflake;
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
    timer_call_by(node, snowflake_serve(node));
}

int64_t snowflake_release(leaf_node *node)
{
    struct stamper *stamper = &node->snowflake.stamper;
    stamper_stop(stamper);
    node->snowflake.span.worker = -1;
    return smaller(layout_tick_start_ms(&stamper->layout, stamper_free_tick(stamper)),
                   node->snowflake.span.until_ms);
}

void snowflake_refuse(leaf_node *node, const leaf_error *cause)
{
    if (cause != NULL && !node->snowflake.refused && node->contacted) {
        node_log(node, LEAF_LOG_ERROR, "no snowflake IDs are served: %s", cause->message);
    }
    node->snowflake.refused = cause != NULL;
    if (cause != NULL) {
        snowflake_release(node);
        snowflake_serve(node);
    }
}
