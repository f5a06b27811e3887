#include "runtime/timer.h"

#include "base/error.h"
#include "base/number.h"

#include <assert.h>

enum {
    TICKS_MAX = 4
};

struct timer {
    struct runtime *runtime;
    struct chore *chore;
    int64_t due_us;
    struct tick {
        chore_fn *run;
        void *context;
    } ticks[TICKS_MAX];
    size_t count;
};

static int64_t keep_time(void *context)
{
    struct timer *timer = context;
    runtime_lock(timer->runtime);
    int64_t due_us = NEVER;
    for (const struct tick *tick = timer->ticks; tick < timer->ticks + timer->count; tick++) {
        due_us = smaller(due_us, tick->run(tick->context));
    }
    timer->due_us = due_us;
    runtime_unlock(timer->runtime);
    return due_us;
}

struct timer *timer_new(struct runtime *runtime)
{
    struct timer *timer = allocated(malloc(sizeof *timer));
    *timer = (struct timer){
        runtime, .chore = threads_add(runtime->threads, "leaf-timer", 1, keep_time, timer)};
    return timer;
}

void timer_add(struct timer *timer, chore_fn *tick, void *context)
{
    assert(timer->count < TICKS_MAX);
    timer->ticks[timer->count++] = (struct tick){tick, context};
}

void timer_run_by(struct timer *timer, int64_t due_us)
{
    if (due_us < timer->due_us) {
        timer->due_us = due_us;
        chore_wake(timer->chore);
    }
}
