/* Concurrent callers, and a record of what they were given. */
#ifndef TESTS_SUPPORT_LOAD_H
#define TESTS_SUPPORT_LOAD_H

#include "tests/support/history.h"
#include "tests/support/leafd.h"

#define NODES(...) ((struct leafd *const[]){__VA_ARGS__, NULL})

struct load_options {
    struct history *history;    /* to add to; by default a new one */
    struct leafd *const *nodes; /* the clients are dealt out among these */
    const char *path;
    int clients;
    int requests; /* by each client; 0 means until load_stop */
    int pause_ms; /* between one client's requests */
    /* Requests have the idempotency keys 1, 2 and so on, and are repeated until served. */
    bool idempotent;
};

struct load;

/* As in load_run(.nodes = NODES(a, b), .path = path, .clients = 8, .requests = 100). */
#define load_run(...) load_finish(load_start(__VA_ARGS__))
#define load_start(...) load_start_with((struct load_options){__VA_ARGS__})
struct load *load_start_with(struct load_options options);

/* Waits until `count` more requests have been given IDs. */
void load_wait_served(struct load *load, size_t count);

/* The history belongs to the load until one of these returns it. */
struct history *load_finish(struct load *load);
struct history *load_stop(struct load *load);

#endif
