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

int64_t buffer_current_left(const struct buffer *buffer)
{
    return buffer->held > 0 ? lanes_count(buffer->lanes[0], buffer->runs[0]) : 0;
}

static void begin_current(struct buffer *buffer)
{
    buffer->current_size = buffer_current_left(buffer);
    buffer->spare_due =
        lanes_advance(buffer->lanes[0], buffer->runs[0].first, (buffer->current_size - 1) / 10 + 1);
}

/* The first adjacent positions of a run from `from` up. With none, it is at the run's end. */
static leaf_range piece_from(const struct buffer *buffer, int run, int64_t from)
{
    const leaf_range stretch = lanes_stretch(buffer->lanes[run], from, 1);
    const int64_t end = buffer->runs[run].end;
    return (leaf_range){smaller(stretch.first, end), smaller(stretch.end, end)};
}

static leaf_range first_piece(const struct buffer *buffer)
{
    return piece_from(buffer, 0, buffer->runs[0].first);
}

static void move_to(struct buffer *buffer, int64_t position)
{
    buffer->runs[0].first = piece_from(buffer, 0, position).first;
    if (buffer->runs[0].first == buffer->runs[0].end) {
        buffer->held--;
        memmove(&buffer->runs[0], &buffer->runs[1], sizeof buffer->runs - sizeof buffer->runs[0]);
        memmove(&buffer->lanes[0], &buffer->lanes[1], sizeof buffer->lanes - sizeof(lane_set));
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
    const leaf_range piece = first_piece(buffer);
    const int64_t end =
        piece.first < buffer->spare_due ? smaller(buffer->spare_due - 1, piece.end) : piece.end;
    /* The end goes first, while the window is still shut: a taker who paired the new position with
     * the old end would drop a good one. */
    atomic_store_explicit(&buffer->window_end, (uint64_t)end, memory_order_release);
    atomic_store_explicit(&buffer->next, (uint64_t)piece.first, memory_order_release);
}

int64_t buffer_left(const struct buffer *buffer)
{
    int64_t left = 0;
    for (int i = 0; i < buffer->held; i++) {
        left += lanes_count(buffer->lanes[i], buffer->runs[i]);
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
    leaf_range piece = first_piece(buffer);
    piece.end = piece.first + smaller(most, piece.end - piece.first);
    buffer->issued += piece.end - piece.first;
    move_to(buffer, piece.end);
    return piece;
}

/* Where the first BUFFER_RUNS consecutive pieces begin that hold `count` positions, or -1. */
static int64_t find_batch(const struct buffer *buffer, int64_t count)
{
    leaf_range last[BUFFER_RUNS] = {{0}};
    int64_t total = 0;
    int seen = 0;
    for (int run = 0; run < buffer->held; run++) {
        for (leaf_range piece = piece_from(buffer, run, buffer->runs[run].first);
             piece.first < piece.end; piece = piece_from(buffer, run, piece.end)) {
            leaf_range *oldest = &last[seen++ % BUFFER_RUNS];
            total += piece.end - piece.first - (oldest->end - oldest->first);
            *oldest = piece;
            if (total >= count) {
                return last[seen < BUFFER_RUNS ? 0 : seen % BUFFER_RUNS].first;
            }
        }
    }
    return -1;
}

bool buffer_take_batch(struct buffer *buffer, int64_t count, leaf_range runs[BUFFER_RUNS])
{
    const int64_t first = find_batch(buffer, count);
    if (first < 0) {
        return false;
    }
    buffer_drop_below(buffer, first);
    for (leaf_range *run = runs; count > 0; run++) {
        *run = buffer_take(buffer, count);
        count -= run->end - run->first;
    }
    return true;
}

void buffer_add(struct buffer *buffer, leaf_range run, lane_set lanes)
{
    assert(buffer->pauses > 0);
    run.first = lanes_stretch(lanes, run.first, 1).first;
    if (run.first >= run.end) {
        return;
    }
    assert(buffer->held == 0 || buffer->runs[buffer->held - 1].end <= run.first);
    if (buffer->held == BUFFER_RUNS) {
        move_to(buffer, buffer->runs[0].end);
    }
    buffer->lanes[buffer->held] = lanes;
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
