#include "system/threads.h"

#include "base/error.h"
#include "system/clock.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct chore {
    const struct threads *owner;
    const char *name;
    chore_fn *run;
    void *context;
    pthread_t threads[CHORE_THREADS_MAX];
    int wanted, started;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken, stopping;
};

struct threads {
    void (*before_exit)(void);
    struct chore chores[CHORES_MAX];
    size_t count;
};

/* Returns false once the chore is stopping. */
static bool sleep_until(struct chore *chore, int64_t due_us)
{
    pthread_mutex_lock(&chore->lock);
    int64_t wait_us;
    while (!chore->woken && !chore->stopping && (wait_us = due_us - clock_steady_us()) > 0) {
        if (due_us == NEVER) {
            pthread_cond_wait(&chore->changed, &chore->lock);
        } else {
            struct timespec timeout = clock_timeout(wait_us);
            pthread_cond_clockwait(&chore->changed, &chore->lock, CLOCK_MONOTONIC, &timeout);
        }
    }
    chore->woken = false;
    bool go_on = !chore->stopping;
    pthread_mutex_unlock(&chore->lock);
    return go_on;
}

static void *work(void *argument)
{
    struct chore *chore = argument;
    pthread_setname_np(pthread_self(), chore->name);
    for (int64_t due_us = 0; sleep_until(chore, due_us);) {
        due_us = chore->run(chore->context);
    }
    chore->owner->before_exit();
    return NULL;
}

struct threads *threads_new(void (*before_exit)(void))
{
    struct threads *threads = allocated(calloc(1, sizeof *threads));
    threads->before_exit = before_exit;
    return threads;
}

struct chore *threads_add(struct threads *threads, const char *name, int count, chore_fn *run,
                          void *context)
{
    assert(threads->count < CHORES_MAX && count <= CHORE_THREADS_MAX);
    struct chore *chore = &threads->chores[threads->count++];
    *chore = (struct chore){threads,
                            name,
                            run,
                            context,
                            .wanted = count,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    return chore;
}

leaf_status threads_start(struct threads *threads, leaf_error *error)
{
    /* The threads inherit this mask, which leaves every signal to the program's own. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = 0;
    for (struct chore *chore = threads->chores; chore < threads->chores + threads->count; chore++) {
        while (failure == 0 && chore->started < chore->wanted) {
            failure = pthread_create(&chore->threads[chore->started], NULL, work, chore);
            chore->started += failure == 0;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure != 0) {
        return fail(error, LEAF_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
    }
    return LEAF_OK;
}

void chore_wake(struct chore *chore)
{
    pthread_mutex_lock(&chore->lock);
    chore->woken = true;
    pthread_mutex_unlock(&chore->lock);
    pthread_cond_signal(&chore->changed);
}

void threads_stop(struct threads *threads)
{
    struct chore *end = threads->chores + threads->count;
    for (struct chore *chore = threads->chores; chore < end; chore++) {
        pthread_mutex_lock(&chore->lock);
        chore->stopping = true;
        pthread_cond_broadcast(&chore->changed);
        pthread_mutex_unlock(&chore->lock);
    }
    for (struct chore *chore = threads->chores; chore < end; chore++) {
        while (chore->started > 0) {
            pthread_join(chore->threads[--chore->started], NULL);
        }
    }
}

void threads_free(struct threads *threads)
{
    free(threads);
}
