#include "ids/buffer.h"

#include "base/number.h"

#include <assert.h>
#include <string.h>

/* Above every window's end, with room for all the takers who will add to it and be turned away. */
#define SHUT (UINT64_C(1) << 63)

void buffer_init(struct buffer *buffer)
{
    *buffer = (struct buffer){.next = SHUT};
}

bool buffer_take_run(struct buffer *buffer, int64_t count, leaf_range *run)
{
    if (count == 1) {
        bool taken = buffer_take_one(buffer, &run->first);
        run->end = taken ? run->first + 1 : 0;
        return taken;
    }
    /* Adding blindly would waste the rest of the window whenever the batch does not fit. */
    uint64_t end = atomic_load_explicit(&buffer->window_end, memory_order_acquire);
    uint64_t first = atomic_load_explicit(&buffer->next, memory_order_relaxed);
    while (first + (uint64_t)count <= end) {
        if (atomic_compare_exchange_weak(&buffer->next, &first, first + (uint64_t)count)) {
            *run = (leaf_range){(int64_t)first, (int64_t)first + count};
            return buffer_end_holds(buffer, end);
        }
    }
    return false;
}

static void begin_current(struct buffer *buffer)
{
    buffer->current_size = buffer->runs[0].end - buffer->runs[0].first;
    buffer->spare_due = buffer->runs[0].first + (buffer->current_size - 1) / 10 + 1;
}

static void move_to(struct buffer *buffer, int64_t position)
{
    buffer->runs[0].first = position;
    if (position == buffer->runs[0].end) {
        buffer->held--;
        memmove(&buffer->runs[0], &buffer->runs[1], sizeof buffer->runs - sizeof buffer->runs[0]);
        if (buffer->held > 0) {
            begin_current(buffer);
        }
    }
}

static int64_t within_window(const struct buffer *buffer, uint64_t next)
{
    uint64_t end = atomic_load_explicit(&buffer->window_end, memory_order_relaxed);
    return (int64_t)(next < end ? next : end);
}

int64_t buffer_issued(const struct buffer *buffer)
{
    const bool open = buffer->pauses == 0 && buffer->held > 0;
    return buffer->issued +
           (open ? within_window(buffer, buffer->next) - buffer->runs[0].first : 0);
}

void buffer_pause(struct buffer *buffer)
{
    if (buffer->pauses++ > 0 || buffer->held == 0) {
        return;
    }
    int64_t position = within_window(buffer, atomic_exchange(&buffer->next, SHUT));
    buffer->issued += position - buffer->runs[0].first;
    move_to(buffer, position);
}

void buffer_resume(struct buffer *buffer)
{
    if (--buffer->pauses > 0 || buffer->held == 0) {
        return;
    }
    const leaf_range *current = &buffer->runs[0];
    int64_t end = current->first < buffer->spare_due ? buffer->spare_due - 1 : current->end;
    /* The end goes first, while the window is still shut: a taker who paired the new position with
     * the old end would drop a good one. */
    atomic_store_explicit(&buffer->window_end, (uint64_t)end, memory_order_release);
    atomic_store_explicit(&buffer->next, (uint64_t)current->first, memory_order_release);
}

int64_t buffer_left(const struct buffer *buffer)
{
    int64_t left = 0;
    for (int i = 0; i < buffer->held; i++) {
        left += buffer->runs[i].end - buffer->runs[i].first;
    }
    return left;
}

bool buffer_wants_spare(const struct buffer *buffer)
{
    return buffer->held == 0 || (buffer->held == 1 && buffer->runs[0].first >= buffer->spare_due);
}

leaf_range buffer_take(struct buffer *buffer, int64_t most)
{
    assert(buffer->pauses > 0);
    if (buffer->held == 0) {
        return (leaf_range){0, 0};
    }
    int64_t first = buffer->runs[0].first, count = smaller(most, buffer->runs[0].end - first);
    buffer->issued += count;
    move_to(buffer, first + count);
    return (leaf_range){first, first + count};
}

void buffer_add(struct buffer *buffer, leaf_range run)
{
    assert(buffer->pauses > 0 && run.first < run.end);
    assert(buffer->held == 0 || buffer->runs[buffer->held - 1].end <= run.first);
    if (buffer->held == BUFFER_RUNS) {
        move_to(buffer, buffer->runs[0].end);
    }
    buffer->runs[buffer->held++] = run;
    if (buffer->held == 1) {
        begin_current(buffer);
    }
}

void buffer_drop_below(struct buffer *buffer, int64_t position)
{
    /* The audit calls this for every counter, and nearly always there is nothing to drop. */
    if (buffer->held == 0 || buffer->runs[0].first >= position) {
        return;
    }
    buffer_pause(buffer);
    while (buffer->held > 0 && buffer->runs[0].first < position) {
        move_to(buffer, smaller(position, buffer->runs[0].end));
    }
    buffer_resume(buffer);
}

void buffer_clear(struct buffer *buffer)
{
    buffer_drop_below(buffer, INT64_MAX);
}
