/* The commands that take IDs. */
#ifndef SERVER_REDIS_ID_COMMANDS_H
#define SERVER_REDIS_ID_COMMANDS_H

#include "session.h"

bool run_incr(struct call *call);
bool run_incrby(struct call *call);
bool run_hincrby(struct call *call);
bool run_next(struct call *call);

#endif
