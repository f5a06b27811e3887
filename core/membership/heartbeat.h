/* Writing a node's row: every few seconds, and at once when there is news. */
#ifndef LEAF_HEARTBEAT_H
#define LEAF_HEARTBEAT_H

#include "counters/counters.h"
#include "snowflake/snowflake.h"

/* The row of a node that has been silent for this long is deleted. */
#define MEMBER_LIFE_MS DAY_MS

struct heartbeat;

struct heartbeat *heartbeat_new(struct runtime *runtime, struct counters *counters,
                                struct snowflake *snowflake);
void heartbeat_free(struct heartbeat *heartbeat);

void heartbeat_set_listeners(struct heartbeat *heartbeat, const char *listeners);

/* Completes `member` and writes it, if that is due or `urgent`. It blocks, and takes the lock
 * itself. */
LEAF_CHECKED leaf_status heartbeat_send(struct heartbeat *heartbeat, struct connection *connection,
                                        struct member *member, int64_t new_starts, bool urgent,
                                        leaf_error *error);

#endif
