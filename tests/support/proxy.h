/* A TCP proxy on 127.0.0.1 that stands between a client and its database, and misbehaves on
 * request. It reads statements only from connections without TLS. Any thread may call it, and it
 * needs nothing else of tests/support. */
#ifndef TESTS_SUPPORT_PROXY_H
#define TESTS_SUPPORT_PROXY_H

#include <stdbool.h>
#include <stddef.h>

struct proxy;

/* Port 0 takes a free one. Returns NULL, with errno set, if it cannot listen. */
struct proxy *proxy_start(int port, int target_port);
void proxy_stop(struct proxy *proxy);
int proxy_port(const struct proxy *proxy);

enum proxy_state {
    PROXY_OPEN,
    PROXY_FROZEN, /* sockets stay open and new ones are accepted, but nothing passes */
    PROXY_DOWN,   /* every connection is closed, new ones too */
};

void proxy_set(struct proxy *proxy, enum proxy_state state);
void proxy_delay(struct proxy *proxy, int round_trip_ms);
void proxy_retarget(struct proxy *proxy, int target_port); /* for new connections */
void proxy_cut(struct proxy *proxy);                       /* closes those now open */

/* Replaces the first `text` in each statement by another as long. NULL ends that. */
void proxy_garble(struct proxy *proxy, const char *text, const char *replacement);

enum proxy_fault {
    PROXY_CUT_BEFORE,  /* the server never sees the statement */
    PROXY_CUT_AFTER,   /* the server runs it, and the client never sees the answer */
    PROXY_HOLD_BEFORE, /* that one connection freezes until proxy_release */
    PROXY_HOLD_AFTER,
};

/* Sets the one trap. Of the statements that contain `text` ("" for all), it lets `spared` pass and
 * springs at the next. Statements that are sent together count as one. */
void proxy_trap(struct proxy *proxy, enum proxy_fault fault, const char *text, int spared);
void proxy_release(struct proxy *proxy);

/* The statement at which the trap sprang, valid until the next trap; NULL before that. */
const char *proxy_trapped(struct proxy *proxy);

/* How many statements have contained `text`, among the first hundred thousand. */
size_t proxy_statements(struct proxy *proxy, const char *text);
size_t proxy_connections(struct proxy *proxy);   /* ever accepted */
size_t proxy_stray_selects(struct proxy *proxy); /* those sent outside a transaction */

#endif
