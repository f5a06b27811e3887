/* Accepts connections on the first loop, and hands each to the loop that has the fewest. */
#ifndef SERVER_NET_ACCEPTOR_H
#define SERVER_NET_ACCEPTOR_H

#include "listeners.h"
#include "loop.h"

struct acceptor {
    struct listeners *listeners;
    struct loop *loop;
    uv_poll_t polls[ADDRESSES_MAX];
    uv_timer_t pause;
};

/* These are for the main thread. A stop takes in the callers who are already waiting, and closes
 * the listeners. The acceptor must last until its loop has ended. */
void acceptor_start(struct acceptor *acceptor, struct server *server, struct listeners *listeners);
void acceptor_stop(struct acceptor *acceptor);

#endif
