/* The commands that take IDs. */
#ifndef SERVER_REDIS_ID_COMMANDS_H
#define SERVER_REDIS_ID_COMMANDS_H

#include "session.h"

#define NO_SETTING "add a tag with `leafctl tag add`, and raise one with `leafctl tag advance`"

bool run_incr(struct call *call);
bool run_incrby(struct call *call);
bool run_get(struct call *call);
bool run_next(struct call *call);

/* These only ask whether the tag exists. */
bool run_exists(struct call *call);
bool run_ttl(struct call *call);
bool run_setnx(struct call *call);
bool run_set(struct call *call);

#endif
