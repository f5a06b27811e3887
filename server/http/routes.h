/* Which path leads where. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/auth/tokens.h"

struct exchange;

struct route {
    /* A path that ends in /<name> takes whatever comes there, or nothing, as its argument. */
    const char *path;
    /* Runs on the loop, for GET, HEAD and POST alike, or with GRANT_ADMIN for PUT in place of POST.
     * It ends by calling one of reply.h, or exchange_take or exchange_defer. */
    void (*answer)(struct exchange *exchange);
    /* Checked before `answer`, unless it is GRANT_NONE. Taking IDs has its own check. */
    enum grant needs;
};

extern const struct route routes[];
extern const size_t route_count;

/* Finds the route for the path of a request's target, which is still percent-encoded, as is the
 * argument. One trailing slash is dropped, and doubled slashes before the argument count as one.
 * Returns NULL if there is none. */
const struct route *route_find(struct text path, struct text *argument);

#endif
