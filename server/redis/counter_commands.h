/* The commands that ask about a counter, and take no ID. */
#ifndef SERVER_REDIS_COUNTER_COMMANDS_H
#define SERVER_REDIS_COUNTER_COMMANDS_H

#include "session.h"

#define NO_SETTING "add a tag with `leafctl tag add`, and raise one with `leafctl tag advance`"
#define NO_EXPIRING \
    "EXPIRE and its kin are not supported on a tag: a counter that started again would repeat IDs"

bool run_get(struct call *call);
bool run_hget(struct call *call);
bool run_exists(struct call *call);
bool run_ttl(struct call *call);
bool run_persist(struct call *call);
bool run_expire(struct call *call);

/* These two start a keyed counter that is new. */
bool run_setnx(struct call *call);
bool run_set(struct call *call);

#endif
