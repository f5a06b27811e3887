/* How many connections the process's limits leave room for. */
#ifndef SERVER_NET_CAPACITY_H
#define SERVER_NET_CAPACITY_H

#include "server.h"

/* Raises the limit on descriptors, and fits malloc to a limit on memory. Call it before there are
 * threads. */
void capacity_prepare(const leaf_settings *settings);

/* leaf.limit.connections, or fewer with a line in the log. Call it once the threads have started,
 * since their stacks count. */
int64_t capacity_for_connections(const struct server *server);

#endif
