/* The server's figures in Prometheus's text format. */
#ifndef SERVER_MONITOR_METRICS_H
#define SERVER_MONITOR_METRICS_H

#include "server/net/server.h"

#include <stdio.h>

/* It waits only a moment for the store. Call it off the loops. */
void metrics_write(const struct server *server, FILE *out);

#endif
