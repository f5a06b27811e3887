/* Coroutines on one thread, and the simulated time that passes while they wait. */
#ifndef SIM_FIBER_H
#define SIM_FIBER_H

#include "system/clock.h"

#include <stdbool.h>

struct process;

struct fiber {
    const char *name;
    struct process *process; /* whose clocks and data folder it sees; NULL for the true time */
    bool preemptible;        /* it may lose the processor whenever it releases a node's lock */
    int steps_left;          /* if above 0, it is killed at that request to the store, or reply */
    bool killed;
};

/* Runs until `run` and every fiber started since have ended. Returns the time by then, and sets it
 * back to 0. */
int64_t fibers_run(void (*run)(void *), void *argument);

/* The result is valid until `run` returns. */
struct fiber *fiber_start(const char *name, struct process *process, void (*run)(void *),
                          void *argument);
struct fiber *fiber_self(void);

int64_t now_us(void);

void fiber_sleep(int64_t duration_us);

/* Sleeps until `until_us`, which may be NEVER, or until soon after a fiber_wake. */
void fiber_wait(int64_t until_us);

/* Returns false, and does nothing, unless the fiber is in fiber_wait. */
bool fiber_wake(struct fiber *fiber);

#endif
