/* The listening sockets, as the settings name them. */
#ifndef SERVER_NET_LISTENERS_H
#define SERVER_NET_LISTENERS_H

#include "server.h"
#include "server/common/address.h"

struct listener {
    enum protocol_id protocol;
    struct address address; /* with the port that the kernel chose */
    int socket;
};

struct listeners {
    size_t count;
    struct listener items[ADDRESSES_MAX];
};

/* Close `listeners` whether or not this succeeds. */
LEAF_CHECKED bool listeners_open(struct listeners *listeners, const leaf_settings *settings,
                                 struct fault *fault);
void listeners_announce(const struct listeners *listeners, const struct server *server);

/* Leaves the list empty, and removes the files of Unix sockets. */
void listeners_close(struct listeners *listeners);

#endif
