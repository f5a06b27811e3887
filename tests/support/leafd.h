/* The real programs. A node that still runs when its test ends must stop cleanly on SIGTERM. */
#ifndef TESTS_SUPPORT_LEAFD_H
#define TESTS_SUPPORT_LEAFD_H

#include "tests/support/db.h"
#include "tests/support/fetch.h"
#include "tests/support/process.h"

#define WITH_REDIS "--redis-listen=127.0.0.1:0"

struct leafd_options {
    const struct db *db;     /* NULL passes no --db-url */
    const char *data_dir;    /* by default the embedded store's, or else a new one */
    const char *const *args; /* --listen is a port of its own unless these give it */
    const char *const *env;  /* NAME=VALUE */
    const char *program;     /* by default this build's leafd */
    bool fake_clock;         /* follows fake_clock_set */
};

struct leafd {
    struct process *process;
    struct leafd_options options;
    const char *url; /* http://127.0.0.1:PORT, once it is known; NULL with no such listener */
    int port;
};

/* As in leafd_start(.db = db, .args = ARGS("--timeout", "1s")), which waits until it is ready. */
#define leafd_start(...) leafd_wait_ready(leafd_spawn(__VA_ARGS__))
#define leafd_spawn(...) leafd_spawn_with((struct leafd_options){__VA_ARGS__})
struct leafd *leafd_spawn_with(struct leafd_options options);
struct leafd *leafd_wait_listening(struct leafd *node);
struct leafd *leafd_wait_ready(struct leafd *node);

/* Expects the node to exit with a failure, and returns its log. */
#define leafd_refusal(...) leafd_wait_refusal(leafd_spawn(__VA_ARGS__))
const char *leafd_wait_refusal(struct leafd *node);

void leafd_stop(struct leafd *node); /* SIGTERM, and expects status 0 */
void leafd_kill(struct leafd *node);
struct leafd *leafd_start_again(const struct leafd *node); /* same options and data folder */

/* The port of the listener whose address starts so, as in "redis://" or "https://". */
int leafd_port(struct leafd *node, const char *address_start);

/* The format gives the path. */
PRINTF_LIKE(2) struct reply leafd_get(const struct leafd *node, const char *format, ...);
#define leafd_id(...) reply_id(leafd_get(__VA_ARGS__))

/* The first sends one header, and the second an idempotency key. */
struct reply leafd_get_with(const struct leafd *node, const char *path, const char *header);
struct reply leafd_get_once(const struct leafd *node, const char *path, const char *key);

/* `series` is a name from /metrics, with its labels if it has any. */
int64_t leafd_metric(const struct leafd *node, const char *series);

/* As in leafctl(db, "tag", "add", "orders"). `db` may be NULL. */
#define leafctl(db, ...) process_finish(leafctl_spawn(db, ARGS(__VA_ARGS__)))
struct process *leafctl_spawn(const struct db *db, const char *const *args);

/* The parts of a snowflake ID in the default layout, worked out apart from the product. */
static inline int64_t snowflake_worker(int64_t id)
{
    return id >> 12 & 1023;
}

static inline int64_t snowflake_unix_ms(int64_t id)
{
    return (id >> 22) + 1288834974657;
}

/* Puts the wall clock of the nodes with `fake_clock` this far from the true time, at once. */
void fake_clock_set(int64_t offset_ms);

#endif
