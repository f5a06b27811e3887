/* The chore that keeps time. It does no I/O, so deadlines hold whatever the store and disk do. */
#ifndef LEAF_TIMER_H
#define LEAF_TIMER_H

#include "runtime/runtime.h"

struct timer;

/* The caller frees it. */
struct timer *timer_new(struct runtime *runtime);

/* `tick` runs under the lock whenever the timer does, and returns when it must run again. */
void timer_add(struct timer *timer, chore_fn *tick, void *context);

/* Has the timer run no later than `due_us`. */
void timer_run_by(struct timer *timer, int64_t due_us);

#endif
