/* The commands that take IDs. */
#ifndef SERVER_REDIS_ID_COMMANDS_H
#define SERVER_REDIS_ID_COMMANDS_H

#include "session.h"

#define NO_SETTING "add a tag with `leafctl tag add`, and raise one with `leafctl tag advance`"
#define NO_EXPIRING \
    "EXPIRE and its kin are not supported on a tag: a counter that started again would repeat IDs"

bool run_incr(struct call *call);
bool run_incrby(struct call *call);
bool run_hincrby(struct call *call);
bool run_next(struct call *call);

/* These take no ID. The last two start a keyed counter that is new. */
bool run_get(struct call *call);
bool run_hget(struct call *call);
bool run_exists(struct call *call);
bool run_ttl(struct call *call);
bool run_persist(struct call *call);
bool run_expire(struct call *call);
bool run_setnx(struct call *call);
bool run_set(struct call *call);

/* Whether a keyed tag could claim the first argument, as far as its spelling tells. */
bool call_may_name_a_keyed_counter(struct call *call);

#endif
