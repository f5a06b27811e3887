#include "ids/stamper.h"

#include "base/number.h"

#define STOPPED INT64_C(-1)

enum {
    SKIPPING_BITS_MIN = 6 /* a shorter tick would lose over 1% of its numbers */
};

static int64_t sequence_mask(const struct layout *layout)
{
    return INT64_MAX >> (63 - layout->sequence_bits);
}

void stamper_init(struct stamper *stamper, const struct layout *layout, int64_t borrow_ms)
{
    /* Tick 0 is left out, as it holds the ID 0. */
    *stamper = (struct stamper){
        .next = STOPPED, .layout = *layout, .borrow_ms = borrow_ms, .stopped_at_tick = 1};
    /* Where the next tick cannot be borrowed, half of each stays free for a burst. */
    stamper->start_mask = sequence_mask(layout) >> (borrow_ms < layout->tick_ms ? 1 : 0);
}

/* Bits that look random, and yet are the same when a request that had to wait tries again. */
static int64_t scatter(int64_t next, int64_t tick)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = ((uint64_t)next * golden + (uint64_t)tick) * golden;
    bits = (bits ^ bits >> 32) * golden;
    return (int64_t)((bits ^ bits >> 32) & INT64_MAX);
}

/* Callers shard by `id % n`, perhaps by every second or tenth ID that they take. So a tick starts
 * at a scattered number. Under a load that leaves no tick to start afresh, a take that fills a tick
 * may skip one number instead. */
bool stamper_take(struct stamper *stamper, int64_t count, int64_t from_tick, int64_t now_ms,
                  leaf_ids *ids, int64_t *last_tick)
{
    const struct layout *layout = &stamper->layout;
    const int bits = layout->sequence_bits;
    int64_t next = atomic_load(&stamper->next), first, end, node_part;
    do {
        /* These are read after `next`, which takes a value that it never had whenever the worker
         * changes. So if the exchange succeeds, all three belong to one span. */
        int64_t end_tick = atomic_load(&stamper->end_tick);
        node_part = atomic_load(&stamper->node_part);
        *last_tick = from_tick;
        if (next == STOPPED || from_tick < 0 || from_tick >= end_tick) {
            return false;
        }
        first = next >> bits >= from_tick
                    ? next
                    : from_tick << bits | (scatter(next, from_tick) & stamper->start_mask);
        *last_tick = capped_sum(first, count - 1) >> bits;
        if (*last_tick >= end_tick ||
            layout->epoch_ms + *last_tick * layout->tick_ms > now_ms + stamper->borrow_ms) {
            return false;
        }
        end = first + count;
        if (end >> bits != first >> bits && bits >= SKIPPING_BITS_MIN) {
            end += scatter(end, 0) & 1;
        }
    } while (!atomic_compare_exchange_weak(&stamper->next, &next, end));

    ids->runs[0] = (leaf_range){first, first + count};
    ids->with.stamp.node_part = node_part;
    ids->with.stamp.sequence_bits = bits;
    ids->with.stamp.time_shift = bits + layout->worker_bits + layout->datacenter_bits;
    return true;
}

static int64_t tick_above(const struct stamper *stamper, int64_t next)
{
    /* The tick of `next` itself counts as used, so that a restart always moves `next` up. */
    return next == STOPPED ? stamper->stopped_at_tick : (next >> stamper->layout.sequence_bits) + 1;
}

int64_t stamper_free_tick(struct stamper *stamper)
{
    return tick_above(stamper, atomic_load(&stamper->next));
}

void stamper_stop(struct stamper *stamper)
{
    stamper->stopped_at_tick = tick_above(stamper, atomic_exchange(&stamper->next, STOPPED));
}

void stamper_start(struct stamper *stamper, int64_t datacenter, int64_t worker, int64_t from_tick,
                   int64_t end_tick, uint64_t sequence)
{
    const struct layout *layout = &stamper->layout;
    stamper_stop(stamper);
    int64_t tick = smaller(larger(from_tick, stamper->stopped_at_tick), layout_end_tick(layout));
    atomic_store(&stamper->end_tick, end_tick);
    atomic_store(&stamper->node_part, (datacenter << layout->worker_bits | worker)
                                          << layout->sequence_bits);
    atomic_store(&stamper->next, tick << layout->sequence_bits |
                                     (int64_t)(sequence & (uint64_t)stamper->start_mask));
}

void stamper_extend(struct stamper *stamper, int64_t end_tick)
{
    atomic_store(&stamper->end_tick, end_tick);
}
