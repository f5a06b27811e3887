/* A leased worker's span: taking one, checking it once a second, and extending it in good time. */
#ifndef LEAF_LEASE_H
#define LEAF_LEASE_H

#include "snowflake/snowflake.h"
#include "store/link.h"

struct lease;

struct lease *lease_new(struct runtime *runtime, struct link *link, struct snowflake *snowflake);

/* Once the threads have stopped. It stops the stamping and gives back the time left, so
 * it blocks. */
void lease_free(struct lease *lease);

#endif
