/* A counter's double buffer: reserved runs of positions, handed out in rising order. Of each it
 * holds only what the store's lanes owned when the run was reserved.
 *
 * Threads take from a window on the current run with one atomic operation. All else needs the
 * node's lock and a paused buffer. The window ends just short of the point where the spare is due,
 * so the taker who reaches that point comes to the lock and orders it. Nor does it pass the end of
 * a stretch. */
#ifndef LEAF_BUFFER_H
#define LEAF_BUFFER_H

#include "ids/lanes.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    CACHE_LINE = 64,
    /* The current run and the spare, and a third while a batch waits that exceeds the two. */
    BUFFER_RUNS = 3,
};

struct buffer {
    alignas(CACHE_LINE) _Atomic uint64_t next;
    /* On a line of its own, which stays shared while `next` moves between processors. */
    alignas(CACHE_LINE) _Atomic uint64_t window_end;
    leaf_range runs[BUFFER_RUNS]; /* each begins with a position that its lanes own */
    lane_set lanes[BUFFER_RUNS];
    int held, pauses;
    int64_t current_size, spare_due;
    int64_t issued;
};

void buffer_init(struct buffer *buffer);

/* The end falls only when a tag is reset. A taker who read it before that drops what it took. */
static inline bool buffer_end_holds(struct buffer *buffer, uint64_t end)
{
    return end <= atomic_load_explicit(&buffer->window_end, memory_order_relaxed);
}

/* The end is read first. So a position below it belongs to a run of this buffer, and one at or
 * above it is dropped by the taker and may be handed out again. */
static inline bool buffer_take_one(struct buffer *buffer, int64_t *position)
{
    uint64_t end = atomic_load_explicit(&buffer->window_end, memory_order_acquire);
    uint64_t taken = atomic_fetch_add_explicit(&buffer->next, 1, memory_order_acquire);
    *position = (int64_t)taken;
    return taken < end && buffer_end_holds(buffer, end);
}

/* Takes `count` adjacent positions from the window, with no lock. */
bool buffer_take_run(struct buffer *buffer, int64_t count, leaf_range *run);

/* Pauses nest. While there is one, takers find the window shut and queue for the lock. */
void buffer_pause(struct buffer *buffer);
void buffer_resume(struct buffer *buffer);

/* How many positions have been handed out. It needs no pause. */
int64_t buffer_issued(const struct buffer *buffer);

int64_t buffer_left(const struct buffer *buffer);
int64_t buffer_current_left(const struct buffer *buffer);
bool buffer_wants_spare(const struct buffer *buffer);

/* Takes up to `most` adjacent positions, or none if the buffer is empty. */
leaf_range buffer_take(struct buffer *buffer, int64_t most);

/* Takes all of `count` positions, which is at least 1, or changes nothing. It drops scraps from the
 * front if they would make the batch too many pieces. */
bool buffer_take_batch(struct buffer *buffer, int64_t count, leaf_range runs[BUFFER_RUNS]);

/* The run lies above all before it. One of which the lanes own nothing is left out. */
void buffer_add(struct buffer *buffer, leaf_range run, lane_set lanes);

/* These two pause the buffer themselves. */
void buffer_drop_below(struct buffer *buffer, int64_t position);
void buffer_clear(struct buffer *buffer);

#endif
