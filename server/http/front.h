/* HTTP and HTTPS on a loop: a libmicrohttpd daemon with no thread or listener of its own. */
#ifndef SERVER_HTTP_FRONT_H
#define SERVER_HTTP_FRONT_H

#include "server/net/protocol.h"

extern const struct protocol http_protocol, https_protocol;

struct front;

/* Runs the daemon before the loop next waits. For work that no socket will announce. */
void front_run_soon(struct front *front);

#endif
