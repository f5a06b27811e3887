/* What the statements of a reservation do to the simulated database. */
#ifndef SIM_RESERVING_H
#define SIM_RESERVING_H

#include "tests/sim/database.h"

enum store_fault reserving_run(struct session *session, struct step *step);

#endif
