/* Hands out snowflake positions, each a tick and a sequence number, inside a reserved span.
 *
 * Any thread may take, with no lock. The rest needs the node's lock. */
#ifndef LEAF_STAMPER_H
#define LEAF_STAMPER_H

#include "ids/buffer.h"
#include "ids/layout.h"

struct stamper {
    alignas(CACHE_LINE) _Atomic int64_t next; /* negative while stopped */
    alignas(CACHE_LINE) _Atomic int64_t end_tick;
    _Atomic int64_t node_part; /* the datacenter and the worker, in their place in an ID */
    struct layout layout;
    int64_t borrow_ms, start_mask;
    int64_t stopped_at_tick;
};

/* It starts out stopped. */
void stamper_init(struct stamper *stamper, const struct layout *layout, int64_t borrow_ms);

/* Takes `count` positions, none before `from_tick`, if they lie in the span and no further ahead of
 * `now_ms` than borrowing allows. Otherwise `*last_tick` is the tick that they would reach. */
bool stamper_take(struct stamper *stamper, int64_t count, int64_t from_tick, int64_t now_ms,
                  leaf_ids *ids, int64_t *last_tick);

/* The first tick above all that have been stamped. */
int64_t stamper_free_tick(struct stamper *stamper);

/* Stops first, if need be. `sequence` is where the numbers of `from_tick` start, and seeds the
 * later ticks' starts. */
void stamper_start(struct stamper *stamper, int64_t datacenter, int64_t worker, int64_t from_tick,
                   int64_t end_tick, uint64_t sequence);
void stamper_extend(struct stamper *stamper, int64_t end_tick);

/* Once it returns, nothing more is stamped, and stamper_free_tick is final. */
void stamper_stop(struct stamper *stamper);

#endif
