#include "counters/floors.h"

#include "base/error.h"
#include "base/number.h"
#include "counters/tags.h"

enum {
    SAVE_MAX = 4096,
    /* A large stride is forgotten slowly: it halves in some 700 rises of the floor. */
    STRIDE_FADE = 1024,
};

#define REST_US (500 * MILLISECOND_US)

struct floors {
    struct runtime *runtime;
    const struct home *home;
    struct chore *chore;
    struct counter *unsaved;
    int64_t rested_at_us;
    bool failing;
};

bool floor_raise(struct counter *counter, struct mark mark)
{
    struct mark *floor = &counter->floor;
    mark.stride = mark_stride(mark);
    if (mark.generation > floor->generation) {
        /* The tag was reset, and what is buffered belongs to its past. */
        buffer_clear(&counter->buffer);
        *floor = mark;
        return true;
    }
    if (mark.generation < floor->generation || mark.high_water <= floor->high_water) {
        return false;
    }
    floor->high_water = mark.high_water;
    floor->stride = larger(mark.stride, floor->stride - floor->stride / STRIDE_FADE);
    return true;
}

static void note_unsaved(struct floors *floors, struct counter *counter)
{
    if (counter->unsaved) {
        return;
    }
    if (floors->unsaved == NULL) {
        chore_wake(floors->chore);
    }
    counter->unsaved = true;
    counter->next_unsaved = floors->unsaved;
    floors->unsaved = counter;
}

void floors_learn(struct floors *floors, struct counter *counter, struct mark mark)
{
    if (floor_raise(counter, mark)) {
        note_unsaved(floors, counter);
    }
    buffer_drop_below(&counter->buffer, mark.drop_below);
}

/* Returns whether there may be more to save. */
static bool save_some(struct floors *floors, struct floor *rows, struct counter **counters)
{
    size_t count = 0;
    runtime_lock(floors->runtime);
    for (; count < SAVE_MAX && floors->unsaved != NULL; count++) {
        struct counter *counter = counters[count] = floors->unsaved;
        rows[count] = (struct floor){tag_keep(counter->tag)->name, counter->digits, counter->floor};
        counter->unsaved = false;
        floors->unsaved = counter->next_unsaved;
    }
    runtime_unlock(floors->runtime);

    leaf_error error;
    const bool failed =
        count > 0 && memory_save_floors(floors->home, rows, count, &error) != LEAF_OK;
    runtime_lock(floors->runtime);
    if (failed && !floors->failing) {
        runtime_log(floors->runtime, LEAF_LOG_WARN, "cannot save floors, and will keep trying: %s",
                    error.message);
    }
    floors->failing = failed;
    for (size_t i = 0; i < count; i++) {
        if (failed) {
            note_unsaved(floors, counters[i]);
        }
        tag_release(counters[i]->tag);
    }
    runtime_unlock(floors->runtime);
    return count == SAVE_MAX && !failed;
}

bool floors_save(struct floors *floors)
{
    struct floor *rows = allocated(malloc(SAVE_MAX * sizeof *rows));
    struct counter **counters = allocated(malloc(SAVE_MAX * sizeof(struct counter *)));
    while (save_some(floors, rows, counters)) {
    }
    free(rows);
    free(counters);
    return !floors->failing;
}

static int64_t save_when_rested(void *context)
{
    struct floors *floors = context;
    runtime_lock(floors->runtime);
    const int64_t due_us = floors->unsaved != NULL ? floors->rested_at_us : NEVER;
    runtime_unlock(floors->runtime);
    if (due_us <= clock_steady_us()) {
        floors_save(floors);
        /* Counted from the end, so that a save that waits in vain leaves SQLite to the others. */
        floors->rested_at_us = clock_steady_us() + REST_US;
    }
    return due_us;
}

struct floors *floors_new(struct runtime *runtime, const struct home *home)
{
    struct floors *floors = allocated(calloc(1, sizeof *floors));
    floors->runtime = runtime;
    floors->home = home;
    floors->chore = threads_add(runtime->threads, "leaf-remember", 1, save_when_rested, floors);
    return floors;
}
