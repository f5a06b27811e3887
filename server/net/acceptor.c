#include "acceptor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCEPT_AT_ONCE = 32, /* so that a rush of new callers does not hold up the others */
    ACCEPT_AT_STOP = 65536,
    PAUSE_MS = 100,
};

/* Told at once, the caller can try another node. In the backlog it would only wait. */
static void turn_away(struct loop *loop, const struct protocol *protocol, int socket)
{
    if (protocol->refusal) {
        send(socket, protocol->refusal, strlen(protocol->refusal), MSG_NOSIGNAL);
    }
    close(socket);
    struct fault fault;
    fault_set(&fault, FAULT_OVERLOADED, "all %" PRId64 " connections are in use; see %s",
              loop->server->connections_max, "leaf.limit.connections");
    loop_report_fault(loop, &fault);
}

static void place(struct loop *loop, enum protocol_id protocol, const struct arrival *arrival)
{
    const struct server *server = loop->server;
    struct loop *lightest = loop;
    int64_t least = INT64_MAX;
    int64_t total = 0;
    for (size_t i = 0; i < server->loop_count; i++) {
        int64_t load = loop_load(&server->loops[i]);
        total += load;
        if (load < least) {
            least = load;
            lightest = &server->loops[i];
        }
    }
    if (total < server->connections_max) {
        loop_hand_over(loop, lightest, protocol, arrival);
    } else {
        turn_away(loop, server->protocols[protocol], arrival->socket);
    }
}

/* Returns the errno that ended it, or 0 after `most` connections. */
static int accept_waiting(struct acceptor *acceptor, const struct listener *listener, int most)
{
    for (int i = 0; i < most; i++) {
        struct arrival arrival = {.peer_length = sizeof arrival.peer};
        arrival.socket = accept4(listener->socket, (struct sockaddr *)&arrival.peer,
                                 &arrival.peer_length, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (arrival.socket >= 0) {
            place(acceptor->loop, listener->protocol, &arrival);
        } else if (errno != ECONNABORTED) {
            return errno;
        }
    }
    return 0;
}

static void watch(uv_timer_t *pause);

static void on_callers(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct acceptor *acceptor = poll->data;
    const struct listener *listener = &acceptor->listeners->items[poll - acceptor->polls];
    int cause = accept_waiting(acceptor, listener, ACCEPT_AT_ONCE);
    if (cause != 0 && cause != EAGAIN) {
        /* Out of descriptors or memory, the listener stays readable and the loop would spin. */
        log_write(acceptor->loop->server->log, LEAF_LOG_ERROR, "cannot accept a connection: %s",
                  strerror(cause));
        uv_poll_stop(poll);
        uv_timer_start(&acceptor->pause, watch, PAUSE_MS, 0);
    }
}

static void watch(uv_timer_t *pause)
{
    struct acceptor *acceptor = pause->data;
    for (size_t i = 0; i < acceptor->listeners->count; i++) {
        uv_poll_start(&acceptor->polls[i], UV_READABLE, on_callers);
    }
}

static void start_on_loop(struct loop *loop, void *context)
{
    struct acceptor *acceptor = context;
    for (size_t i = 0; i < acceptor->listeners->count; i++) {
        if (uv_poll_init(&loop->uv, &acceptor->polls[i], acceptor->listeners->items[i].socket)) {
            abort();
        }
        acceptor->polls[i].data = acceptor;
    }
    uv_timer_init(&loop->uv, &acceptor->pause);
    acceptor->pause.data = acceptor;
    watch(&acceptor->pause);
}

void acceptor_start(struct acceptor *acceptor, struct server *server, struct listeners *listeners)
{
    *acceptor = (struct acceptor){.listeners = listeners, .loop = &server->loops[0]};
    loop_call(acceptor->loop, start_on_loop, acceptor);
}

static void stop_on_loop(struct loop *loop, void *context)
{
    (void)loop;
    struct acceptor *acceptor = context;
    uv_close((uv_handle_t *)&acceptor->pause, NULL);
    for (size_t i = 0; i < acceptor->listeners->count; i++) {
        uv_close((uv_handle_t *)&acceptor->polls[i], NULL);
        accept_waiting(acceptor, &acceptor->listeners->items[i], ACCEPT_AT_STOP);
    }
    listeners_close(acceptor->listeners);
}

void acceptor_stop(struct acceptor *acceptor)
{
    loop_call(acceptor->loop, stop_on_loop, acceptor);
}
