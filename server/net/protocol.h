/* How a front end plugs into the loops. Every hook runs on the thread of the loop in question. */
#ifndef SERVER_NET_PROTOCOL_H
#define SERVER_NET_PROTOCOL_H

#include <stdbool.h>
#include <sys/socket.h>

struct connection;
struct loop;

enum protocol_id {
    PROTOCOL_HTTP,
    PROTOCOL_HTTPS,
    PROTOCOL_REDIS,
    PROTOCOL_COUNT,
};

/* A connection that has just been accepted. Its socket does not block. */
struct arrival {
    int socket;
    struct sockaddr_storage peer;
    socklen_t peer_length;
};

struct protocol {
    const char *scheme;
    const char *refusal; /* sent, unless NULL, to a caller beyond the connection limit */

    /* Returns the front end's state on one loop, or NULL if it cannot have any. It is called before
     * the loop's first connection of this protocol. */
    void *(*start)(struct loop *loop);

    /* Takes the socket over, and calls loop_add_connection unless it closes it at once. */
    void (*adopt)(void *front, const struct arrival *arrival);

    /* Ends a connection whose time is up, never a parked one. It may be called again until the
     * front end calls loop_remove_connection. */
    void (*hang_up)(struct connection *connection);

    /* Closes the state's handles and frees it. No connection is left. */
    void (*stop)(void *front);
};

#endif
