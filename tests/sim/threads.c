/* A node's threads (system/threads.h) as fibers, and its lock as a place to lose the processor. */
#include "system/threads.h"

#include "base/error.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    LANE_THREADS_MAX = 8,
    RUNS_PER_SECOND_MAX = 2000, /* far more than the callers give any thread to do */
    PREEMPTION_ODDS = 24,
    PREEMPTION_MAX_US = 1000,
};

struct lane {
    struct threads *threads;
    const struct chore *chore;
    struct fiber *fibers[LANE_THREADS_MAX];
    int started;
    bool woken;
};

struct threads {
    leaf_node *node;
    struct fiber *stopper; /* NULL until they are told to stop */
    int running;
    size_t count;
    struct lane lanes[];
};

/* Returns false once the threads are stopping. */
static bool sleep_until(struct lane *lane, int64_t due_us)
{
    while (!lane->woken && lane->threads->stopper == NULL && due_us > clock_steady_us()) {
        fiber_wait(due_us == NEVER ? NEVER : due_us - clock_steady_us() + now_us());
    }
    lane->woken = false;
    process_sit_out_pause();
    return lane->threads->stopper == NULL;
}

static void work(void *argument)
{
    struct lane *lane = argument;
    struct threads *threads = lane->threads;
    /* What a repair covers is reckoned from the moment that a reply arrives. */
    fiber_self()->preemptible = world.company != FORGETFUL;
    int64_t second = 0, runs = 0;
    for (int64_t due_us = 0; sleep_until(lane, due_us);) {
        runs = now_us() / SECOND_US == second ? runs + 1 : 0;
        second = now_us() / SECOND_US;
        expect(runs < RUNS_PER_SECOND_MAX, "the thread spins");
        due_us = lane->chore->run(threads->node);
    }
    threads->running--;
    fiber_wake(threads->stopper);
}

struct threads *threads_new(leaf_node *node, const struct chore *chores, size_t count)
{
    struct threads *threads = allocated(malloc(sizeof *threads + count * sizeof(struct lane)));
    *threads = (struct threads){.node = node, .count = count};
    for (size_t i = 0; i < count; i++) {
        threads->lanes[i] = (struct lane){.threads = threads, .chore = &chores[i]};
    }
    return threads;
}

leaf_status threads_start(struct threads *threads, leaf_error *error)
{
    (void)error;
    for (struct lane *lane = threads->lanes; lane < threads->lanes + threads->count; lane++) {
        for (; lane->started < lane->chore->threads; lane->started++, threads->running++) {
            lane->fibers[lane->started] =
                fiber_start(lane->chore->name, fiber_self()->process, work, lane);
        }
    }
    return LEAF_OK;
}

void threads_wake(struct threads *threads, size_t chore)
{
    struct lane *lane = &threads->lanes[chore];
    lane->woken = true;
    for (int i = 0; i < lane->started && !fiber_wake(lane->fibers[i]); i++) {
    }
}

void threads_stop(struct threads *threads)
{
    threads->stopper = fiber_self();
    for (struct lane *lane = threads->lanes; lane < threads->lanes + threads->count; lane++) {
        while (lane->started > 0) {
            fiber_wake(lane->fibers[--lane->started]);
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
