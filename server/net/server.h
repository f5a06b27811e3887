/* What all threads of the server share. Only its atomics change while the loops run. */
#ifndef SERVER_NET_SERVER_H
#define SERVER_NET_SERVER_H

#include "leaf.h"
#include "protocol.h"
#include "server/log/log.h"

#include <stdatomic.h>

struct server {
    const leaf_settings *settings;
    char *const *arguments; /* the program's, up to a NULL */
    struct log *log;
    const struct protocol *protocols[PROTOCOL_COUNT];
    leaf_node *node;
    struct monitor *monitor;
    struct loop *loops;
    size_t loop_count;
    int64_t connections_max;
    atomic_bool draining; /* a stop was asked for, so callers should move to another node */
    atomic_int tag_jobs;  /* requests to /api/tags that are under way */
};

enum server_state {
    SERVER_STARTING,
    SERVER_SERVING,
    SERVER_DRAINING,
};

static inline enum server_state server_state(const struct server *server)
{
    if (server->draining) {
        return SERVER_DRAINING;
    }
    leaf_error error;
    return leaf_state(server->node, &error) == LEAF_OK ? SERVER_SERVING : SERVER_STARTING;
}

#endif
