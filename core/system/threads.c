#include "system/threads.h"

#include "base/error.h"
#include "store/driver.h"
#include "system/clock.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANE_THREADS_MAX = 8
};

/* The threads of one chore. */
struct lane {
    leaf_node *node;
    const struct chore *chore;
    pthread_t threads[LANE_THREADS_MAX];
    int started;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
};

struct threads {
    size_t count;
    struct lane lanes[];
};

/* Returns false once the lane is stopping. */
static bool sleep_until(struct lane *lane, int64_t due_us)
{
    pthread_mutex_lock(&lane->lock);
    int64_t wait_us;
    while (!lane->woken && !lane->stopping && (wait_us = due_us - clock_steady_us()) > 0) {
        if (due_us == NEVER) {
            pthread_cond_wait(&lane->changed, &lane->lock);
        } else {
            struct timespec timeout = clock_timeout(wait_us);
            pthread_cond_clockwait(&lane->changed, &lane->lock, CLOCK_MONOTONIC, &timeout);
        }
    }
    lane->woken = false;
    bool go_on = !lane->stopping;
    pthread_mutex_unlock(&lane->lock);
    return go_on;
}

static void *work(void *argument)
{
    struct lane *lane = argument;
    pthread_setname_np(pthread_self(), lane->chore->name);
    for (int64_t due_us = 0; sleep_until(lane, due_us);) {
        due_us = lane->chore->run(lane->node);
    }
    drivers_leave_thread();
    return NULL;
}

struct threads *threads_new(leaf_node *node, const struct chore *chores, size_t count)
{
    struct threads *threads = allocated(malloc(sizeof *threads + count * sizeof(struct lane)));
    threads->count = count;
    for (size_t i = 0; i < count; i++) {
        assert(chores[i].threads <= LANE_THREADS_MAX);
        threads->lanes[i] = (struct lane){.node = node,
                                          .chore = &chores[i],
                                          .lock = PTHREAD_MUTEX_INITIALIZER,
                                          .changed = PTHREAD_COND_INITIALIZER};
    }
    return threads;
}

leaf_status threads_start(struct threads *threads, leaf_error *error)
{
    /* The threads inherit this mask, which leaves every signal to the program's own. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = 0;
    for (struct lane *lane = threads->lanes; lane < threads->lanes + threads->count; lane++) {
        while (failure == 0 && lane->started < lane->chore->threads) {
            failure = pthread_create(&lane->threads[lane->started], NULL, work, lane);
            lane->started += failure == 0;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure != 0) {
        return fail(error, LEAF_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
    }
    return LEAF_OK;
}

void threads_wake(struct threads *threads, size_t chore)
{
    struct lane *lane = &threads->lanes[chore];
    pthread_mutex_lock(&lane->lock);
    lane->woken = true;
    pthread_mutex_unlock(&lane->lock);
    pthread_cond_signal(&lane->changed);
}

void threads_stop(struct threads *threads)
{
    struct lane *end = threads->lanes + threads->count;
    for (struct lane *lane = threads->lanes; lane < end; lane++) {
        pthread_mutex_lock(&lane->lock);
        lane->stopping = true;
        pthread_cond_broadcast(&lane->changed);
        pthread_mutex_unlock(&lane->lock);
    }
    for (struct lane *lane = threads->lanes; lane < end; lane++) {
        while (lane->started > 0) {
            pthread_join(lane->threads[--lane->started], NULL);
        }
    }
}

void threads_free(struct threads *threads)
{
    free(threads);
}
