/* Runs a node's chores in the background. The simulator puts coroutines in its place. */
#ifndef LEAF_THREADS_H
#define LEAF_THREADS_H

#include "leaf.h"

enum {
    CHORES_MAX = 8,
    CHORE_THREADS_MAX = 4,
};

/* Does one piece of work, which may block, and returns the steady time at which to run again: any
 * past time for at once, or NEVER. It must bear being run sooner. */
typedef int64_t chore_fn(void *context);

struct threads;
struct chore;

/* Each thread calls `before_exit` as it ends. Nothing runs until threads_start. */
struct threads *threads_new(void (*before_exit)(void));

/* A chore has `count` threads of its own, so none that is stuck holds up another. */
struct chore *threads_add(struct threads *threads, const char *name, int count, chore_fn *run,
                          void *context);
LEAF_CHECKED leaf_status threads_start(struct threads *threads, leaf_error *error);

/* Makes one thread run the chore afresh. It never blocks, and may be called under any lock. */
void chore_wake(struct chore *chore);

/* Waits for the pieces of work that have begun. Waking is harmless until the threads are freed. */
void threads_stop(struct threads *threads);
void threads_free(struct threads *threads);

#endif
