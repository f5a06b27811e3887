/* The Redis protocol's sockets: one read and one write for each batch of commands. */
#ifndef SERVER_REDIS_FRONT_H
#define SERVER_REDIS_FRONT_H

#include "server/net/protocol.h"

extern const struct protocol redis_protocol;

#endif
