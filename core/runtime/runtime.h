/* What every part of a node stands on: its settings, its threads, its log and its one lock.
 *
 * The lock guards whatever is not atomic or constant. It is never held across I/O, and taking a
 * buffered ID does not need it. The parts' functions need it unless they say otherwise. */
#ifndef LEAF_RUNTIME_H
#define LEAF_RUNTIME_H

#include "settings/settings.h"
#include "system/clock.h"
#include "system/threads.h"

#include <pthread.h>
#include <sys/queue.h>

/* A call to the user's code, which must not run under the lock. */
struct callback {
    STAILQ_ENTRY(callback) in_turn;
    void (*run)(struct callback *callback);
};

struct runtime {
    struct config config;
    leaf_options options;
    struct threads *threads;
    /* The rest is private. */
    pthread_mutex_t lock;
    STAILQ_HEAD(callbacks, callback) deferred;
};

/* `options` may be NULL. */
void runtime_init(struct runtime *runtime, const struct config *config, const leaf_options *options,
                  struct threads *threads);

void runtime_lock(struct runtime *runtime);
void runtime_unlock(struct runtime *runtime);

/* Has the calling thread run `callback` once it has unlocked. */
void runtime_defer(struct runtime *runtime, struct callback *callback);

/* It needs no lock. */
__attribute__((format(printf, 3, 4))) void
runtime_log(const struct runtime *runtime, leaf_log_level level, const char *format, ...);

#endif
