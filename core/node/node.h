/* A node's state, and what its parts ask of each other.
 *
 * One lock guards whatever is not atomic or constant. It is never held across I/O, and taking a
 * buffered ID does not need it. Functions need it unless they say otherwise or are chores. */
#ifndef LEAF_NODE_H
#define LEAF_NODE_H

#include "ids/id_clock.h"
#include "ids/stamper.h"
#include "modes/mode.h"
#include "node/pool.h"
#include "node/tags.h"
#include "system/clock.h"
#include "system/fork_guard.h"
#include "system/threads.h"

#include <pthread.h>

/* Each has its own threads, so that none that is stuck holds up another. */
enum chore_name {
    CHORE_TIMER,
    CHORE_LOOKUP,
    CHORE_RESERVE,
    CHORE_AUDIT,
    CHORE_SPAN,
    CHORE_REMEMBER,
    CHORE_COUNT,
};

enum {
    RESERVE_THREADS = 4,
    MISSES_MAX = 4096,
};

struct snowflake {
    struct stamper stamper;
    _Atomic bool queued; /* requests are parked, and none may overtake them */
    struct waiter_queue waiters;
    bool wanted;
    struct span span;     /* its worker is -1 while there is none */
    bool span_can_grow;   /* no other node has the worker's later time */
    int64_t needed_tick;  /* the furthest that a waiter has needed */
    struct pin_file *pin; /* constant; NULL for a leased worker */
    const char *trouble;  /* why there is no span, if the store is not to blame */
    bool refused;         /* the store now records another layout */
    int64_t warn_at_us;
};

/* Tags that need a reservation: for a caller who waits, or ahead of need. */
struct backlog {
    struct tag_queue awaited, ahead;
    unsigned turn;
};

struct leaf_node {
    struct snowflake snowflake;
    alignas(CACHE_LINE) _Atomic int64_t next_uuid;

    /* Read on every request and seldom written. */
    alignas(CACHE_LINE) unsigned forks_at_open;
    struct id_clock clock;
    struct tags tags;
    struct threads *threads;
    leaf_options options;
    int64_t opened_us;
    struct config config;

    pthread_mutex_t lock;
    leaf_error state;
    bool running;   /* leaf_open has got past its first audit */
    bool attached;  /* the store's tables are there */
    bool contacted; /* they have been at some time */
    struct pool pool;
    leaf_node_stats stats;
    struct waiter_queue parked, finished;
    int64_t timer_due_us, steer_due_us;
    struct {
        struct waiter_queue queue;
        int64_t waiting, rested_at_us;
        struct miss {
            uint64_t hash;
            int64_t until_us;
        } misses[MISSES_MAX];
    } lookup;
    struct {
        struct backlog fresh, failed;
        struct tag_queue gathering;
        int retrying;
    } reserve;
    struct {
        uint32_t number;
        size_t rows_in_table;
    } audit;
    struct {
        struct counter *unsaved;
        int64_t rested_at_us;
        bool failing;
    } remember;
    struct {
        char secret[META_SIZE]; /* empty until one is known */
        bool conflict;          /* the store holds another */
        bool unsaved;           /* the data folder could not take it */
    } opaque;
};

/* ---- node.c ---------------------------------------------------------------------------------- */

/* leaf_open, for settings that are already resolved. */
LEAF_CHECKED leaf_status node_open(const struct config *config, const leaf_options *options,
                                   leaf_node **node, leaf_error *error);

/* Unlocking delivers the answers of the waits that have ended. */
void node_lock(leaf_node *node);
void node_unlock(leaf_node *node);

/* These four need no lock. */
__attribute__((format(printf, 3, 4))) void node_log(const leaf_node *node, leaf_log_level level,
                                                    const char *format, ...);

static inline void node_wake(leaf_node *node, enum chore_name chore)
{
    threads_wake(node->threads, chore);
}

static inline int64_t node_clock_ms(leaf_node *node)
{
    return id_clock_us(&node->clock, clock_steady_us()) / MILLISECOND_US;
}

static inline bool node_is_inherited(const leaf_node *node)
{
    return node->forks_at_open != fork_count;
}

/* ---- take.c ---------------------------------------------------------------------------------- */

/* Refuses a node that was inherited through fork(). It needs no lock. */
LEAF_CHECKED leaf_status node_check_process(const leaf_node *node, leaf_error *error);

/* Refuses a request that could never be served, and fills in its defaults. It needs no lock. */
LEAF_CHECKED leaf_status node_check_request(const leaf_node *node, leaf_request *request,
                                            leaf_error *error);

/* leaf_take, for a caller who may know the tag already. It takes the lock itself if need be. */
LEAF_CHECKED leaf_status node_take(leaf_node *node, struct claim *claim, leaf_error *error);

/* Finds the claim's tag, or has it looked up, then lets its mode admit it. */
LEAF_CHECKED leaf_status node_admit(leaf_node *node, struct claim *claim,
                                    struct waiter_queue **queue, leaf_error *error);

/* ---- timer.c: deadlines and the ID clock ----------------------------------------------------- */

int64_t timer_chore(leaf_node *node);
void timer_call_by(leaf_node *node, int64_t due_us);

/* ---- lookup.c: tags at their first use ------------------------------------------------------- */

int64_t lookup_chore(leaf_node *node);
LEAF_CHECKED leaf_status lookup_admit(leaf_node *node, const struct claim *claim,
                                      struct waiter_queue **queue, leaf_error *error);
/* Stops serving a tag whose row has gone. */
void lookup_forget(leaf_node *node, struct tag *tag);

/* ---- reserve.c: reservations for counters ---------------------------------------------------- */

int64_t reserve_chore(leaf_node *node);
/* Queues a tag that needs a reservation. `awaited` says that a request waits for it. */
void reserve_for(leaf_node *node, struct tag *tag, bool awaited);
/* The same for a sequence caller, who may wait up to 2 ms for others to join. */
void reserve_for_sequence(leaf_node *node, struct tag *tag);

/* ---- audit.c: what the store says now -------------------------------------------------------- */

int64_t audit_chore(leaf_node *node);

/* ---- contact.c: whether the store suits the node --------------------------------------------- */

/* Blocks, and takes the lock itself. */
LEAF_CHECKED leaf_status contact_store(leaf_node *node, struct connection *connection,
                                       leaf_error *error);

/* ---- floors.c: the highest marks seen, and remembering them ---------------------------------- */

int64_t floors_chore(leaf_node *node);
/* Takes in a mark that the store has shown. */
void floors_learn(leaf_node *node, struct counter *counter, struct mark mark);
/* These two block, and take the lock themselves. */
void floors_recall(leaf_node *node, const struct value *names, size_t count);
void floors_save(leaf_node *node);

/* ---- secret.c: the key of the opaque IDs ----------------------------------------------------- */

/* Gives a counter its key, once the secret is agreed. */
void secret_key_counter(leaf_node *node, struct counter *counter);

/* These two block, and take the lock themselves. The first compares the store's secret with the
 * node's, and puts it back if the store has none. The second also makes one if neither has any. */
LEAF_CHECKED leaf_status secret_audit(leaf_node *node, struct connection *connection,
                                      struct meta *meta, leaf_error *error);
LEAF_CHECKED leaf_status secret_agree(leaf_node *node, struct connection *connection,
                                      leaf_error *error);

/* ---- stats.c --------------------------------------------------------------------------------- */

void stats_count_reservation(leaf_node *node, int64_t took_us);

/* ---- lease.c and pin.c: a snowflake worker's span; all block, and take the lock themselves --- */

int64_t lease_chore(leaf_node *node);
void lease_give_back(leaf_node *node, const struct span *span, int64_t end_ms);

int64_t pin_chore(leaf_node *node);
void pin_give_back(leaf_node *node, int64_t end_ms);

#endif
