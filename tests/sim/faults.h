/* The faults that a schedule deals out, besides the mishaps of single calls. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

/* Deals them out until then, and returns once the last has ended. Wrong clocks and edited rows stay
 * as they are. */
void faults_run(int64_t until_us);

/* Gives up the pins of nodes that are gone and those in another store's lane, starts the hosts, and
 * returns whether all serve. */
bool faults_mend(void);

#endif
