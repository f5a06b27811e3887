/* A node's threads (system/threads.h) as fibers, and its lock as a place to lose the processor. */
#include "system/threads.h"

#include "base/error.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    RUNS_PER_SECOND_MAX = 2000, /* far more than the callers give any thread to do */
    PREEMPTION_ODDS = 24,
    PREEMPTION_MAX_US = 1000,
};

struct chore {
    struct threads *threads;
    const char *name;
    chore_fn *run;
    void *context;
    struct fiber *fibers[CHORE_THREADS_MAX];
    int wanted, started;
    bool woken;
};

struct threads {
    struct fiber *stopper; /* NULL until they are told to stop */
    int running;
    size_t count;
    struct chore chores[CHORES_MAX];
};

/* Returns false once the threads are stopping. */
static bool sleep_until(struct chore *chore, int64_t due_us)
{
    while (!chore->woken && chore->threads->stopper == NULL && due_us > clock_steady_us()) {
        fiber_wait(due_us == NEVER ? NEVER : due_us - clock_steady_us() + now_us());
    }
    chore->woken = false;
    process_sit_out_pause();
    return chore->threads->stopper == NULL;
}

static void work(void *argument)
{
    struct chore *chore = argument;
    struct threads *threads = chore->threads;
    /* What a repair covers is reckoned from the moment that a reply arrives. */
    fiber_self()->preemptible = world.company != FORGETFUL;
    int64_t second = 0, runs = 0;
    for (int64_t due_us = 0; sleep_until(chore, due_us);) {
        runs = now_us() / SECOND_US == second ? runs + 1 : 0;
        second = now_us() / SECOND_US;
        expect(runs < RUNS_PER_SECOND_MAX, "the thread spins");
        due_us = chore->run(chore->context);
    }
    threads->running--;
    fiber_wake(threads->stopper);
}

struct threads *threads_new(void (*before_exit)(void))
{
    (void)before_exit;
    return allocated(calloc(1, sizeof(struct threads)));
}

struct chore *threads_add(struct threads *threads, const char *name, int count, chore_fn *run,
                          void *context)
{
    struct chore *chore = &threads->chores[threads->count++];
    *chore = (struct chore){threads, name, run, context, .wanted = count};
    return chore;
}

leaf_status threads_start(struct threads *threads, leaf_error *error)
{
    (void)error;
    for (struct chore *chore = threads->chores; chore < threads->chores + threads->count; chore++) {
        for (; chore->started < chore->wanted; chore->started++, threads->running++) {
            chore->fibers[chore->started] =
                fiber_start(chore->name, fiber_self()->process, work, chore);
        }
    }
    return LEAF_OK;
}

void chore_wake(struct chore *chore)
{
    chore->woken = true;
    for (int i = 0; i < chore->started && !fiber_wake(chore->fibers[i]); i++) {
    }
}

void threads_stop(struct threads *threads)
{
    threads->stopper = fiber_self();
    for (struct chore *chore = threads->chores; chore < threads->chores + threads->count; chore++) {
        while (chore->started > 0) {
            fiber_wake(chore->fibers[--chore->started]);
        }
    }
    while (threads->running > 0) {
        fiber_wait(NEVER);
    }
}

void threads_free(struct threads *threads)
{
    free(threads);
}

/* The linker sends the node's calls of pthread_mutex_lock and _unlock here. A thread that slept
 * with the lock, or took it twice, would be found out by the next to want it. */

int sim_lock(pthread_mutex_t *mutex) __asm__("__wrap_pthread_mutex_lock");
int sim_unlock(pthread_mutex_t *mutex) __asm__("__wrap_pthread_mutex_unlock");

static bool locked;

int sim_lock(pthread_mutex_t *mutex)
{
    (void)mutex;
    expect(!locked, "a node's lock is held across I/O, or taken twice");
    locked = true;
    return 0;
}

int sim_unlock(pthread_mutex_t *mutex)
{
    (void)mutex;
    locked = false;
    if (fiber_self()->preemptible && one_in(PREEMPTION_ODDS)) {
        fiber_sleep(dice_below(PREEMPTION_MAX_US));
        process_sit_out_pause();
    }
    return 0;
}
