/* An I/O thread: one libuv loop, its share of the connections, and a mailbox for other threads. */
#ifndef SERVER_NET_LOOP_H
#define SERVER_NET_LOOP_H

#include "protocol.h"
#include "server.h"
#include "server/common/fault.h"

#include <sys/queue.h>
#include <uv.h>

/* Work for a loop from another thread. The sender owns it, and `run` may free it. */
struct letter {
    STAILQ_ENTRY(letter) link;
    void (*run)(struct loop *loop, struct letter *letter);
};

enum connection_state {
    CONNECTION_IDLE,        /* between requests: a stop closes it after a short quiet */
    CONNECTION_HANDSHAKING, /* likewise, but TLS has little time to start */
    CONNECTION_BUSY,   /* a request is coming in or an answer going out: a stop gives it time */
    CONNECTION_PARKED, /* an answer is being waited for, so it is never hung up on */
};

/* Each front end's connection holds one of these, and keeps `state` true. */
struct connection {
    LIST_ENTRY(connection) link;
    enum protocol_id protocol;
    int socket;
    enum connection_state state;
    uint64_t progress_ms, probed_ms;
};

/* Written by one loop, read by any thread. */
struct counts {
    _Atomic int64_t ids[LEAF_MODE_COUNT];
    _Atomic int64_t faults[FAULT_CODE_COUNT];
    _Atomic int64_t connections_open[PROTOCOL_COUNT], connections_total[PROTOCOL_COUNT];
};

/* With one writer there is no need for an atomic addition, which would lock the bus. */
static inline void count_add(_Atomic int64_t *count, int64_t amount)
{
    int64_t sum = atomic_load_explicit(count, memory_order_relaxed) + amount;
    atomic_store_explicit(count, sum, memory_order_relaxed);
}

struct loop {
    /* For front ends, on the loop's own thread. */
    struct server *server;
    uv_loop_t uv;
    const struct tokens *tokens;     /* NULL if none are needed; do not keep it past a callback */
    struct certificate *certificate; /* NULL without HTTPS */
    struct counts counts;
    uint64_t stop_began_ms, stop_deadline_ms; /* 0 until the loop is told to stop */
    uint64_t short_answer_ms;                 /* when HTTP last gave a few IDs */
    struct parked *spare_parked;              /* request.c's */

    /* The rest is private. */
    uv_thread_t thread;
    void *fronts[PROTOCOL_COUNT];
    LIST_HEAD(, connection) connections;
    _Atomic int64_t arriving; /* connections handed to this loop and still in its mailbox */
    int64_t holds;
    uv_timer_t sweeper;
    uint64_t idle_ms;
    uv_async_t doorbell;
    uv_mutex_t mailbox_lock;
    STAILQ_HEAD(mailbox, letter) mailbox;
};

/* ---- For front ends, on the loop's thread ---------------------------------------------------- */

void loop_add_connection(struct loop *loop, struct connection *connection,
                         enum protocol_id protocol, int socket);
void loop_remove_connection(struct loop *loop, struct connection *connection);

/* Restarts the connection's idle time. Call it when a request begins and when part of an answer
 * has gone, and not for mere bytes, which a caller could drip for ever. */
static inline void loop_note_progress(struct loop *loop, struct connection *connection)
{
    connection->progress_ms = uv_now(&loop->uv);
}

/* Counts and logs a fault. A front end calls it once for each that it sends, of any origin. */
void loop_report_fault(struct loop *loop, const struct fault *fault);

/* A loop does not end between the two, so a letter that is still to come finds it running. */
void loop_hold(struct loop *loop);
void loop_release(struct loop *loop);

/* Hands a new connection from the loop that accepted it to `to`, which may be the same. */
void loop_hand_over(struct loop *from, struct loop *to, enum protocol_id protocol,
                    const struct arrival *arrival);

/* ---- For any thread -------------------------------------------------------------------------- */

/* Letters run in the order in which they were posted. */
void loop_post(struct loop *loop, struct letter *letter);

/* The connections that the loop has or is about to get. */
int64_t loop_load(const struct loop *loop);

/* Adds up the counts of all loops. */
void loop_sum_counts(const struct server *server, struct counts *sum);

/* ---- For the main thread --------------------------------------------------------------------- */

LEAF_CHECKED bool loop_start(struct loop *loop, struct server *server, struct fault *fault);

/* Runs `function` on the loop's thread, and waits for it. */
void loop_call(struct loop *loop, void (*function)(struct loop *loop, void *context),
               void *context);

/* The first has the loop answer what is in flight and end. The second waits for that. */
void loop_stop(struct loop *loop);
void loop_join(struct loop *loop);

#endif
