/* The store's list of tags, fetched when someone looks and kept for a short while. */
#ifndef SERVER_MONITOR_CATALOG_H
#define SERVER_MONITOR_CATALOG_H

#include "server/net/server.h"

/* Sorted by the bytes of their names. */
struct listing {
    leaf_tag *rows;
    size_t count, capacity;
    bool complete;        /* false before the first listing, and for one that was cut short */
    int64_t listed_at_ms; /* Unix time; 0 before the first */
};

struct catalog;

struct catalog *catalog_new(const struct server *server);

/* Waits for a listing that is under way. */
void catalog_free(struct catalog *catalog);

/* Starts a listing on a thread of its own, if the last is old and none is under way, and gives that
 * a moment to arrive. A store that does not answer leaves the last listing in place. */
void catalog_refresh(struct catalog *catalog);

/* The listing does not change between the two. */
const struct listing *catalog_lock(struct catalog *catalog);
void catalog_unlock(struct catalog *catalog);

#endif
