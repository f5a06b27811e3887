/* The arguments of EXPIRE and its kin, judged as Redis judges them. Nothing here ever expires. */
#ifndef SERVER_REDIS_EXPIRY_H
#define SERVER_REDIS_EXPIRY_H

#include "session.h"

/* `applies` says whether Redis would set the expiry on a key that has none. */
LEAF_CHECKED bool expiry_read(struct call *call, bool *applies);

#endif
