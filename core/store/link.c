#include "store/link.h"

#include "base/error.h"
#include "base/number.h"
#include "system/random.h"

#include <assert.h>
#include <string.h>

#define BACKOFF_FIRST_US (5 * MILLISECOND_US)
#define BACKOFF_MAX_US (400 * MILLISECOND_US)
#define RELAPSE_US (5 * SECOND_US)

enum {
    POOL_SIZE = 8 /* one for each thread that uses the store */
};

struct pool {
    struct connection idle[POOL_SIZE];
    size_t count;
};

struct link {
    struct runtime *runtime;
    struct pool pool;
    struct chore *watchers[CHORES_MAX];
    size_t watcher_count;
    bool attached, ever_attached;
    struct clearance clearance;
    int64_t serial, last_sent;
    void (*remember)(void *context, int64_t serial);
    void *context;
    enum store_fault fault, logged; /* as it is, and as the log last said */
    int failures_in_a_row;
    int64_t retry_at_us, relapse_until_us, trusted_at_us;
    int64_t failures, latency_us;
};

bool fault_is_outage(enum store_fault fault)
{
    return fault != STORE_FINE && fault != STORE_BUSY && fault != STORE_REJECTED;
}

const char *fault_text(enum store_fault fault)
{
    static const char *const texts[] = {
        [STORE_FINE] = "the store is slow to answer",
        [STORE_DOWN] = "the store cannot be reached or written",
        [STORE_READ_ONLY] = "the database is read-only",
        [STORE_MOVED] = "the store has been moved to another database",
        [STORE_CHANGED] = "the store may have gone back in time, and the nodes are comparing notes",
        [STORE_FOREIGN] = "another store is at the address of this node's (the log has the cause)",
        [STORE_REFUSED] = "the store refuses this node (the log has the cause)",
        [STORE_NO_TABLE] = "the store's tables are missing or forbidden",
        [STORE_BUSY] = "another transaction has the tag's row locked",
        [STORE_REJECTED] = "the database rejects the tag's new max_id (the log has the cause)",
    };
    return texts[fault];
}

/* Moves the connections last used before `time_us` to `retired`, to be closed outside the lock. */
static void retire(struct pool *pool, int64_t time_us, struct pool *retired)
{
    retired->count = 0;
    while (retired->count < pool->count && pool->idle[retired->count].used_us < time_us) {
        retired->idle[retired->count] = pool->idle[retired->count];
        retired->count++;
    }
    pool->count -= retired->count;
    memmove(pool->idle, pool->idle + retired->count, pool->count * sizeof pool->idle[0]);
}

static void close_all(struct pool *pool)
{
    while (pool->count > 0) {
        connection_close(&pool->idle[--pool->count]);
    }
}

struct link *link_new(struct runtime *runtime)
{
    struct link *link = allocated(calloc(1, sizeof *link));
    link->runtime = runtime;
    return link;
}

void link_free(struct link *link)
{
    close_all(&link->pool);
    free(link);
}

void link_watch(struct link *link, struct chore *chore)
{
    link->watchers[link->watcher_count++] = chore;
}

static void wake_watchers(const struct link *link)
{
    for (size_t i = 0; i < link->watcher_count; i++) {
        chore_wake(link->watchers[i]);
    }
}

void link_clear(struct link *link, struct clearance clearance)
{
    const struct clearance before = link->clearance;
    link->clearance = clearance;
    link->attached = link->ever_attached = true;
    if (before.epoch != clearance.epoch || before.held != clearance.held ||
        before.lease_horizon_ms != clearance.lease_horizon_ms || before.lanes != clearance.lanes) {
        wake_watchers(link);
    }
}

void link_withdraw(struct link *link)
{
    link->clearance.epoch = 0;
}

bool link_honours(const struct link *link, const struct loan *loan)
{
    return link->clearance.epoch == loan->clearance.epoch &&
           link->clearance.lanes == loan->clearance.lanes;
}

struct clearance link_clearance(const struct link *link)
{
    return link->clearance;
}

void link_track_serial(struct link *link, int64_t serial,
                       void (*remember)(void *context, int64_t serial), void *context)
{
    link->serial = serial;
    link->remember = remember;
    link->context = context;
}

void link_raise_serial(struct link *link, int64_t serial)
{
    link->serial = larger(link->serial, serial);
}

int64_t link_serial(const struct link *link)
{
    return link->serial;
}

bool link_is_attached(const struct link *link)
{
    return link->attached;
}

int64_t link_retry_at_us(const struct link *link)
{
    return link->retry_at_us;
}

int64_t link_usable_at_us(const struct link *link)
{
    return link->clearance.epoch != 0 ? link->retry_at_us : NEVER;
}

struct loan link_borrow(struct link *link)
{
    struct pool *pool = &link->pool, retired;
    struct loan loan = {connection_to_store(&link->runtime->config), .since_us = clock_steady_us()};
    runtime_lock(link->runtime);
    retire(pool, loan.since_us - connection_idle_max_us(&loan.connection), &retired);
    if (pool->count > 0) {
        loan.connection = pool->idle[--pool->count];
    }
    loan.clearance = link->clearance;
    loan.serial = link->serial;
    link->last_sent = larger(link->last_sent, link->serial) + 1;
    loan.connection.pass =
        (struct pass){loan.clearance.epoch != 0 ? loan.clearance.epoch : -1, loan.clearance.node,
                      link->serial, .next_serial = link->last_sent, .lanes = loan.clearance.lanes};
    runtime_unlock(link->runtime);
    close_all(&retired);
    return loan;
}

struct loan link_borrow_to_leave(struct link *link)
{
    struct loan loan = link_borrow(link);
    loan.connection.pass.lanes = 0;
    return loan;
}

static void note_outage(struct link *link, const struct connection *connection, int64_t now_us,
                        const leaf_error *error)
{
    if (link->logged != connection->fault && link->ever_attached) {
        runtime_log(link->runtime, LEAF_LOG_WARN,
                    "the store is failing, and buffered IDs still serve: %s", error->message);
        link->logged = connection->fault;
    }
    /* A full disk still answers reads, so after a relapse one success is not worth a line. */
    if (now_us < link->relapse_until_us) {
        link->trusted_at_us = now_us + RELAPSE_US;
    }
    link->fault = connection->fault;
    /* The jitter keeps a fleet of nodes from returning all at once. */
    int64_t backoff_us =
        smaller(BACKOFF_FIRST_US << smaller(link->failures_in_a_row++, 10), BACKOFF_MAX_US);
    link->retry_at_us = now_us + backoff_us + (int64_t)(random_number() % (uint64_t)backoff_us) / 4;
    if (link->fault == STORE_NO_TABLE && connection->driver->may_be_remade) {
        link->attached = false;
        link_withdraw(link);
    }
}

static void note_success(struct link *link, int64_t now_us)
{
    if (link->logged != STORE_FINE && now_us >= link->trusted_at_us) {
        runtime_log(link->runtime, LEAF_LOG_INFO, "the store is answering again");
        link->logged = STORE_FINE;
    }
    if (link->fault != STORE_FINE) {
        link->fault = STORE_FINE;
        link->failures_in_a_row = 0;
        link->relapse_until_us = now_us + RELAPSE_US;
        /* It may be another server, which has forgotten things. */
        wake_watchers(link);
    }
}

void link_return(struct link *link, struct loan *loan, const leaf_error *error)
{
    struct pool *pool = &link->pool, retired = {.count = 0};
    runtime_lock(link->runtime);
    const int64_t now_us = clock_steady_us();
    link->failures += loan->connection.fault != STORE_FINE;
    /* Another thread may have a higher serial, and not have saved it yet. */
    const bool committed = loan->connection.pass.serial > loan->serial;
    link_raise_serial(link, loan->connection.pass.serial);
    if (loan->connection.fault == STORE_CHANGED) {
        /* Whoever keeps contact with the store finds out how, and says so. */
        if (link_honours(link, loan)) {
            link_withdraw(link);
        }
        wake_watchers(link);
    } else if (fault_is_outage(loan->connection.fault)) {
        /* The others lead to the same server. A new one resolves the address afresh. */
        retire(pool, NEVER, &retired);
        note_outage(link, &loan->connection, now_us, error);
    } else if (loan->connection.session != NULL) {
        assert(pool->count < POOL_SIZE);
        pool->idle[pool->count++] = loan->connection;
        link->latency_us = now_us - loan->since_us;
        note_success(link, now_us);
    }
    runtime_unlock(link->runtime);
    if (committed) {
        link->remember(link->context, loan->connection.pass.serial);
    }
    close_all(&retired);
}

enum store_fault link_fault(const struct link *link)
{
    const bool held = link->attached && (link->clearance.epoch == 0 || link->clearance.held);
    return link->fault == STORE_FINE && held ? STORE_CHANGED : link->fault;
}

void link_stats(const struct link *link, leaf_node_stats *stats)
{
    stats->store_problem = link->fault != STORE_FINE ? fault_text(link->fault) : NULL;
    stats->store_latency_us = link->latency_us;
    stats->store_failures = link->failures;
}
