/* The store's lists of counters and nodes, fetched when someone looks and kept for a while. */
#ifndef SERVER_MONITOR_CATALOG_H
#define SERVER_MONITOR_CATALOG_H

#include "listed_rule.h"
#include "members.h"
#include "server/net/server.h"

struct stored_counter {
    char *tag;
    char *description;               /* NULL unless it is the plain counter of a tag that has one */
    struct listed_rule *listed_rule; /* likewise */
    int digits;
    int64_t step, high_water, limit;
    unsigned lanes;
};

struct listing {
    struct stored_counter *rows;
    size_t count, capacity;
    struct members members; /* none on the embedded store */
    bool complete;          /* false before the first listing, and for one that was cut short */
    int64_t listed_at_ms;   /* Unix time; 0 before the first */
};

/* How many times longer than the least a listing is kept. Scrapes never stop, and someone who looks
 * at the page has often just changed something. */
enum freshness {
    FRESH_FOR_STATUS = 1,
    FRESH_FOR_METRICS = 30,
};

struct catalog;

struct catalog *catalog_new(const struct server *server);

/* Waits for a listing that is under way. */
void catalog_free(struct catalog *catalog);

/* Starts a listing on a thread of its own, if the last is old and none is under way, and gives that
 * a moment to arrive. A store that does not answer leaves the last listing in place. */
void catalog_refresh(struct catalog *catalog, enum freshness freshness);

/* The listing does not change between the two. */
const struct listing *catalog_lock(struct catalog *catalog);
void catalog_unlock(struct catalog *catalog);

#endif
