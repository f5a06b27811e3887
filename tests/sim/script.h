/* What the fixed scenarios are written with. Each function blocks until it is done. */
#ifndef SIM_SCRIPT_H
#define SIM_SCRIPT_H

#include "tests/sim/requests.h"

#define HOUR_US (3600 * SECOND_US)

void start_and_wait(struct host *host);
void stop_and_wait(struct host *host);

/* One ID, of the first tag if the mode has tags. The second expects to get it. */
const struct request *ask(const struct host *host, leaf_mode mode);
int64_t take(const struct host *host, leaf_mode mode);

/* Returns how long the store took to reach that phase on its present site. */
int64_t await_phase(enum phase phase);

/* These take the primary's rows, and put them back as a dump does. */
void back_up(void);
void restore(void);

/* Ends a host with its folder. */
void destroy(struct host *host);

/* Runs a script in which no repeat may be waived, with `variant` set to `which`. */
extern int variant;
void play(void (*script)(void), int which);

#endif
