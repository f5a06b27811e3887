#include "tests/sim/network.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/queries.h"
#include "tests/sim/report.h"

/* As the MySQL driver sets them. */
#define CLIENT_TIMEOUT_US (2 * SECOND_US)
#define IDLE_TIMEOUT_US (3 * SECOND_US)

struct network network;

enum mishap {
    NO_MISHAP,
    SLOW_REQUEST,
    SLOW_REPLY,
    CUT,         /* before any one statement, or after the last */
    SILENCE,     /* likewise, but neither side is told */
    LATE_COMMIT, /* takes effect after the client has given up */
};

static const char *const mishap_names[] = {"",    "slow request", "slow reply",
                                           "cut", "silence",      "late commit"};

static void note_effect_until(int64_t time_us)
{
    network.settled_at_us = larger(network.settled_at_us, time_us);
    process_note_trouble(fiber_self()->process, time_us);
}

static void linger(void *session)
{
    fiber_sleep(IDLE_TIMEOUT_US);
    session_close(session);
}

static void commit_late(void *session)
{
    fiber_sleep(dice_below(IDLE_TIMEOUT_US));
    session_commit(session);
    session_close(session);
}

/* The server never hears that the client has gone, and the session keeps its locks. */
static void abandon(struct connection *connection, void (*fate)(void *session))
{
    const struct session *session = connection->session;
    if (session != NULL && session->lock_count > 0 && !database_is_embedded(session->database)) {
        fiber_start("database", NULL, fate, connection->session);
        connection->session = NULL;
        note_effect_until(now_us() + IDLE_TIMEOUT_US);
    }
}

static leaf_status fail_at(struct connection *connection, int64_t time_us, enum store_fault fault,
                           const char *cause, leaf_error *error)
{
    if (time_us > now_us()) {
        note_effect_until(time_us);
    }
    fiber_sleep(time_us - now_us());
    process_sit_out_pause();
    trace("a call to the store fails: %s", cause);
    return connection_fail(connection, fault, error, "%s", cause);
}

static bool dies_now(void)
{
    struct fiber *fiber = fiber_self();
    fiber->killed |= fiber->steps_left > 0 && --fiber->steps_left == 0;
    return fiber->killed || process_has_crashed();
}

/* Carries a request to the server, unless the client gives up first. */
static leaf_status travel(struct connection *connection, int64_t delay_us, leaf_error *error)
{
    const struct process *process = fiber_self()->process;
    const int64_t deadline_us = now_us() + CLIENT_TIMEOUT_US;
    if (dies_now()) {
        return connection_fail(connection, STORE_DOWN, error, "crashed");
    }
    if (now_us() < network.refused_until_us) {
        return fail_at(connection, now_us() + world.latency_us, STORE_DOWN, "refused", error);
    }
    int64_t arrival_us =
        larger(now_us() + delay_us + dice_below(world.latency_us), network.frozen_until_us);
    if (arrival_us >= deadline_us ||
        (process != NULL && now_us() < process->host->cut_off_until_us)) {
        abandon(connection, linger);
        return fail_at(connection, deadline_us, STORE_DOWN, "timed out", error);
    }
    if (now_us() < network.frozen_until_us) {
        note_effect_until(arrival_us);
    }
    fiber_sleep(arrival_us - now_us());
    return LEAF_OK;
}

static leaf_status connect_to_store(struct connection *connection, leaf_error *error)
{
    const struct process *process = fiber_self()->process;
    if (connection->driver == &embedded_driver &&
        !database_is_embedded(process != NULL ? process->database : &primary)) {
        return connection_fail(connection, STORE_NO_TABLE, error, "there is no leaf.db");
    }
    const bool estranged = now_us() < network.estranged_until_us && process != NULL &&
                           process->host->folder->home.identity[0] != '\0';
    struct database *database = database_of_config(connection->config);
    if (database == &primary && (estranged || now_us() < network.misdirected_until_us)) {
        database = estranged ? &stranger : &replica;
    }
    connection->session = session_open(database);
    return travel(connection, 0, error);
}

static void disconnect(struct connection *connection)
{
    /* The whole machine may be gone. */
    if ((process_has_crashed() || fiber_self()->killed) && one_in(2)) {
        abandon(connection, linger);
    }
    if (connection->session != NULL) {
        session_close(connection->session);
    }
}

static enum store_fault execute(struct session *session, struct step *steps, size_t count,
                                struct reply *reply)
{
    enum store_fault fault = session_is_alive(session) ? STORE_FINE : STORE_DOWN;
    session->ended = fault != STORE_FINE;
    session->idle_until_us = NEVER;
    for (size_t i = 0; i < count && fault == STORE_FINE; i++) {
        /* Other sessions get in between statements, which matters where rows are not locked. */
        if (database_is_myisam(session->database) && i > 0 && one_in(4)) {
            fiber_sleep(dice_below(world.latency_us));
        }
        fault = session_is_alive(session) ? query_run(session, &steps[i], reply) : STORE_DOWN;
    }
    /* Nothing takes SQLite's lock from a frozen process. */
    session->idle_until_us =
        database_is_embedded(session->database) ? NEVER : now_us() + IDLE_TIMEOUT_US;
    return fault;
}

static void deliver(const struct reply *reply)
{
    for (const struct reply_row *row = reply->rows; row < reply->rows + reply->count; row++) {
        if (row->step->on_row != NULL) {
            row->step->on_row(row->step->context, row->values);
        }
    }
}

static enum mishap choose_mishap(const struct connection *connection, const struct step *last)
{
    if (!world_has_mishap()) {
        return NO_MISHAP;
    }
    bool may_be_late = last->statement == SQL_COMMIT && connection->driver != &embedded_driver;
    return (enum mishap)PICK(SLOW_REQUEST, SLOW_REPLY, CUT, CUT, CUT, SILENCE,
                             may_be_late ? LATE_COMMIT : CUT);
}

static leaf_status run_broken(struct connection *connection, enum mishap mishap, struct step *steps,
                              size_t count, leaf_error *error)
{
    const int64_t deadline_us = now_us() + (mishap == SILENCE ? CLIENT_TIMEOUT_US : 0);
    const int64_t all = (int64_t)count;
    struct reply reply = {.count = 0};
    size_t reached =
        (size_t)(mishap == LATE_COMMIT ? all - 1 : PICK(dice_below(all), all - 1, all));
    enum store_fault fault = execute(connection->session, steps, reached, &reply);
    reply_free(&reply);
    trace("%s after %zu of %zu statements", mishap_names[mishap], reached, count);
    report.totals.doubtful_commits +=
        steps[count - 1].statement == SQL_COMMIT && steps[0].statement != SQL_BEGIN_READING;
    if (mishap != CUT) {
        abandon(connection, mishap == LATE_COMMIT && fault == STORE_FINE ? commit_late : linger);
    }
    return fail_at(connection, deadline_us, STORE_DOWN, mishap_names[mishap], error);
}

static leaf_status run(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error)
{
    const enum mishap mishap = choose_mishap(connection, &steps[count - 1]);
    const int64_t delay_us = mishap != NO_MISHAP ? dice_below(CLIENT_TIMEOUT_US) : 0;
    if (mishap != NO_MISHAP) {
        note_effect_until(now_us() + delay_us);
    }
    TRY(travel(connection, mishap == SLOW_REQUEST ? delay_us : 0, error));
    if (mishap >= CUT) {
        return run_broken(connection, mishap, steps, count, error);
    }

    struct session *session = connection->session;
    struct reply reply = {.count = 0};
    session->signed_commit = 0;
    if (session->database == &replica || session->database == &stranger) {
        note_effect_until(now_us() + 2 * world.latency_us);
    }
    enum store_fault fault = execute(session, steps, count, &reply);
    fiber_sleep(mishap == SLOW_REPLY ? delay_us : dice_below(world.latency_us));
    process_sit_out_pause();
    /* A reply may outlive its server. */
    const bool hung_up = session->hang_ups != session->database->hang_ups;
    if (dies_now() || (hung_up && one_in(2))) {
        fault = STORE_DOWN;
    }
    if (fault != STORE_FINE) {
        reply_free(&reply);
        const char *cause = fault == STORE_BUSY ? "lock timeout or duplicate key" : "session ended";
        return fail_at(connection, now_us(), fault, cause, error);
    }
    deliver(&reply);
    if (session->process != NULL) {
        witness_note_rules(session->process, &reply);
    }
    if (session->database == &primary && session->process != NULL && !hung_up) {
        witness_note_reply(session, &reply);
    }
    reply_free(&reply);
    return LEAF_OK;
}

void drivers_leave_thread(void)
{
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    return connection_fail(connection, STORE_READ_ONLY, error, "read-only");
}

static const struct examination no_examinations[] = {{.subject = NULL}};

#define COLUMNS_ENTRY(name, columns) [SQL_##name] = {NULL, columns},
static const struct statement statements[] = {STATEMENTS(COLUMNS_ENTRY)};

/* The tables always exist, so nothing calls `create`. */
#define DRIVER(most)                                                             \
    {                                                                            \
        statements, .list_max = (most), .connect = connect_to_store, .run = run, \
                    .disconnect = disconnect, .fail_as_closed = fail_as_closed,  \
                    .examinations = no_examinations                              \
    }
const struct driver mysql_driver = DRIVER(SIZE_MAX), postgres_driver = DRIVER(SIZE_MAX);
const struct driver embedded_driver = DRIVER(1);
