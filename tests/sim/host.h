/* Machines, their clocks (as system/clock.h and ids/zone.h), and the processes that run a node on
 * them. */
#ifndef SIM_HOST_H
#define SIM_HOST_H

#include "tests/sim/fiber.h"
#include "tests/sim/folder.h"
#include "tests/sim/witness.h"

struct host {
    int number;
    int pin;          /* the worker, or -1 */
    bool pin_refused; /* a node here has said that another holds it */
    struct folder *folder;
    struct database *database; /* the primary or the offshoot */
    int64_t wall_error_us;
    int64_t cut_off_until_us;
    struct process *process; /* NULL while none runs */
};

/* It stays valid until hosts_free. */
struct process {
    char name[16];
    struct host *host;
    struct database *database; /* these two as they were when it started */
    const struct folder *folder;
    leaf_node *node; /* NULL unless it is open */
    struct fiber *main;
    int pin;
    bool stopping;
    /* A crashed process is closed like any other, to free its memory, but nothing that it does
     * reaches the store, a disk or a caller. */
    bool crashed;
    int64_t steady_offset_us, paused_until_us;
    int64_t troubled_until_us; /* the end of the last thing that kept it from the store */
    struct witness witness;
    struct process *earlier;
};

extern struct host hosts[HOSTS_MAX];

void hosts_init(void);
void hosts_free(void);

/* Each does nothing where it makes no sense. A stop takes a while, and a crash may cut it short. */
void host_start(struct host *host);
void host_stop(struct host *host);
void host_crash(struct host *host);
void host_pause(struct host *host, int64_t duration_us);

/* Crashes it, and gives it a new folder and the settings for that store. */
void host_move(struct host *host, struct database *database);

/* Whether a request sent now would be read now. */
bool host_is_serving(const struct host *host);

/* The ID clock of an open node, in Unix time. */
int64_t process_clock_ms(const struct process *process);

/* Does nothing for NULL. */
void process_note_trouble(struct process *process, int64_t until_us);

/* The last that started. The others follow by `earlier`. */
struct process *process_latest(void);

/* These two are about the process of the calling fiber, if it has one. */
void process_sit_out_pause(void);
bool process_has_crashed(void);

#endif
