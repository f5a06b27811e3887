/* swapcontext makes a system call, so it only enters a new stack, and siglongjmp does the rest.
 * The fortified siglongjmp would refuse to cross stacks. */
#undef _FORTIFY_SOURCE

#include "tests/sim/fiber.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/report.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...) ((void)0)  /* NOLINT(bugprone-reserved-identifier) */
#define __sanitizer_finish_switch_fiber(...) ((void)0) /* NOLINT(bugprone-reserved-identifier) */
#endif

enum {
    SLOTS_MAX = 512,
    STACK_BYTES = 1024 * 1024,
    WAKING_MAX_US = 100,
};

/* A stack, which one fiber after another uses. */
struct slot {
    struct fiber fiber;
    void (*run)(void *); /* NULL while the slot is free */
    void *argument;
    bool wakeable;
    sigjmp_buf registers;
    const void *stack;
    size_t stack_size;
    void *sanitizer_frames;
};

static struct slot slots[SLOTS_MAX], scheduler = {.fiber.name = "simulator"};
static struct slot *current = &scheduler;
static int64_t due_us[SLOTS_MAX], time_us;
static size_t slots_in_use;

static void switch_to(struct slot *next)
{
    struct slot *self = current;
    if (sigsetjmp(self->registers, 0) == 0) {
        current = next;
        __sanitizer_start_switch_fiber(&self->sanitizer_frames, next->stack, next->stack_size);
        siglongjmp(next->registers, 1);
    }
    __sanitizer_finish_switch_fiber(current->sanitizer_frames, NULL, NULL);
}

static void serve_slot(void)
{
    __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_size);
    for (;;) {
        current->run(current->argument);
        current->run = NULL;
        switch_to(&scheduler);
    }
}

static void enter_new_stack(struct slot *slot)
{
    static ucontext_t context;
    getcontext(&context);
    slot->stack = context.uc_stack.ss_sp = allocated(malloc(STACK_BYTES));
    slot->stack_size = context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, serve_slot, 0);
    current = slot;
    if (sigsetjmp(scheduler.registers, 0) == 0) {
        __sanitizer_start_switch_fiber(&scheduler.sanitizer_frames, current->stack, STACK_BYTES);
        setcontext(&context);
    }
    __sanitizer_finish_switch_fiber(scheduler.sanitizer_frames, NULL, NULL);
}

/* The slot goes in the low bits, which breaks ties with no branch. NEVER wraps, and stays last. */
static size_t earliest(void)
{
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < slots_in_use; i++) {
        uint64_t turn = (uint64_t)due_us[i] * SLOTS_MAX + i;
        first = turn < first ? turn : first;
    }
    return first % SLOTS_MAX;
}

int64_t fibers_run(void (*run)(void *), void *argument)
{
    fiber_start("schedule", NULL, run, argument);
    while (slots_in_use > 0) {
        size_t next = earliest();
        expect(due_us[next] != NEVER, "every thread waits for another");
        time_us = due_us[next];
        due_us[next] = NEVER;
        report_digest((uint64_t)time_us + next);
        if (slots[next].stack == NULL) {
            enter_new_stack(&slots[next]);
        } else {
            switch_to(&slots[next]);
        }
        while (slots_in_use > 0 && slots[slots_in_use - 1].run == NULL) {
            slots_in_use--;
        }
    }
    const int64_t end_us = time_us;
    time_us = 0;
    return end_us;
}

struct fiber *fiber_start(const char *name, struct process *process, void (*run)(void *),
                          void *argument)
{
    size_t i = 0;
    while (i < slots_in_use && slots[i].run != NULL) {
        i++;
    }
    expect(i < SLOTS_MAX, "too many threads are alive");
    slots_in_use += i == slots_in_use;
    slots[i].fiber = (struct fiber){name, .process = process};
    slots[i].run = run;
    slots[i].argument = argument;
    due_us[i] = time_us + dice_below(WAKING_MAX_US);
    return &slots[i].fiber;
}

struct fiber *fiber_self(void)
{
    return &current->fiber;
}

int64_t now_us(void)
{
    return time_us;
}

void fiber_sleep(int64_t duration_us)
{
    due_us[current - slots] = capped_sum(time_us, larger(duration_us, 0));
    switch_to(&scheduler);
}

void fiber_wait(int64_t until_us)
{
    current->wakeable = true;
    due_us[current - slots] = larger(until_us, time_us);
    switch_to(&scheduler);
    current->wakeable = false;
}

bool fiber_wake(struct fiber *fiber)
{
    struct slot *slot = (struct slot *)fiber;
    if (slot->wakeable) {
        due_us[slot - slots] = smaller(due_us[slot - slots], time_us + dice_below(WAKING_MAX_US));
    }
    return slot->wakeable;
}
