#include "store/postgres/session.h"

#include "base/error.h"
#include "base/number.h"
#include "store/postgres/faults.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Which of a list of hosts to try first. Only a hint, so that a silent one comes last. */
static atomic_size_t likeliest_writer;

leaf_status postgres_session_fail(struct connection *connection, enum store_fault fault,
                                  leaf_error *error, const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const struct db_server_address *server =
        ((struct postgres_session *)connection->session)->server;
    return connection_fail(connection, fault, error, "PostgreSQL at %s:%u: %s", server->host,
                           server->port, cause);
}

static leaf_status fail_as_libpq_says(struct connection *connection, leaf_error *error)
{
    const char *message = PQerrorMessage(((struct postgres_session *)connection->session)->pg);
    char cause[sizeof error->message];
    postgres_tidy_message(message, cause, sizeof cause);
    return postgres_session_fail(connection, postgres_fault_of_message(message), error, "%s",
                                 cause);
}

static void prefer_host(const struct db_address *db, size_t index)
{
    if (db->server_count > 1) {
        likeliest_writer = index;
    }
}

static leaf_status fail_as_silent(struct connection *connection, leaf_error *error)
{
    const struct db_address *db = &connection->config->db;
    const struct postgres_session *session = connection->session;
    prefer_host(db, (size_t)(session->server - db->servers) + 1);
    return postgres_session_fail(connection, STORE_DOWN, error, "it has not answered in time");
}

static bool await(PGconn *pg, short events, int64_t deadline_us)
{
    struct pollfd socket = {PQsocket(pg), events, 0};
    int ready;
    do {
        const int64_t left_us = larger(deadline_us - clock_steady_us(), 0);
        ready = poll(&socket, 1, (int)((left_us + MILLISECOND_US - 1) / MILLISECOND_US));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* The text of the warning depends on the server's language, and its SQLSTATE is the general one. */
static void note_notice(void *session, const PGresult *notice)
{
    const char *function = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
    if (function != NULL && strcmp(function, "SyncRepWaitForLSN") == 0) {
        ((struct postgres_session *)session)->unconfirmed = true;
    }
}

static PGconn *start_login(const struct db_address *db, const struct db_server_address *server)
{
    char port[16];
    snprintf(port, sizeof port, "%u", server->port);
    /* A pooler goes on saying that its server is a standby once that has been promoted, so a lone
     * host is not asked, unless the URL says so for a name with several addresses. Each transaction
     * finds out. */
    const char *wanted = db->server_count > 1 ? "read-write" : NULL;
    /* libpq reads the first dbname as options, and lets the later entries replace them. */
    const char *const names[] = {"fallback_application_name",
                                 "dbname",
                                 "dbname",
                                 "host",
                                 "port",
                                 "user",
                                 "password",
                                 "client_encoding",
                                 "target_session_attrs",
                                 NULL};
    const char *const values[] = {"leafd",  db->libpq_options, db->database, server->host, port,
                                  db->user, db->password,      "UTF8",       wanted,       NULL};
    return allocated(PQconnectStartParams(names, values, true));
}

static leaf_status log_in(struct connection *connection, const struct db_server_address *server,
                          leaf_error *error)
{
    const int64_t deadline_us = clock_steady_us() + connection_patience_us(connection);
    struct postgres_session *session = connection->session = allocated(calloc(1, sizeof *session));
    session->server = server;
    PGconn *pg = session->pg = start_login(&connection->config->db, server);
    /* Nothing else shows the SQLSTATE of a failed login. */
    PQsetErrorVerbosity(pg, PQERRORS_VERBOSE);
    PQsetNoticeReceiver(pg, note_notice, session);
    PostgresPollingStatusType state =
        PQstatus(pg) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
        if (!await(pg, state == PGRES_POLLING_READING ? POLLIN : POLLOUT, deadline_us)) {
            return fail_as_silent(connection, error);
        }
        state = PQconnectPoll(pg);
    }
    return state == PGRES_POLLING_OK && PQsetnonblocking(pg, true) == 0
               ? LEAF_OK
               : fail_as_libpq_says(connection, error);
}

/* A refusal stops a node from starting, so it counts only if no host may yet become the writer. */
static enum store_fault fault_of_both(enum store_fault first, enum store_fault second)
{
    return first == STORE_FINE || first == second ? second : STORE_DOWN;
}

/* libpq would give a silent host for ever, unless it is left to block. So it gets one at a time. */
leaf_status postgres_session_open(struct connection *connection, postgres_vet_fn *vet,
                                  leaf_error *error)
{
    const struct db_address *db = &connection->config->db;
    const size_t first = likeliest_writer;
    enum store_fault fault = STORE_FINE;
    char causes[sizeof error->message] = "";
    for (size_t i = 0; i < db->server_count; i++) {
        const size_t index = (first + i) % db->server_count;
        if (log_in(connection, &db->servers[index], error) == LEAF_OK &&
            vet(connection, error) == LEAF_OK) {
            prefer_host(db, index);
            connection->fault = STORE_FINE;
            return LEAF_OK;
        }
        fault = fault_of_both(fault, connection->fault);
        const size_t length = strlen(causes);
        snprintf(causes + length, sizeof causes - length, "%s%.*s", i > 0 ? "; " : "",
                 (int)(sizeof causes / db->server_count), error->message);
    }
    return connection_fail(connection, fault, error, "%s", causes);
}

void postgres_session_forget(struct postgres_session *session)
{
    while (session->result_count > 0) {
        PQclear(session->results[--session->result_count]);
    }
}

void postgres_session_close(struct connection *connection)
{
    struct postgres_session *session = connection->session;
    postgres_session_forget(session);
    PQfinish(session->pg);
    free(session->results);
    free(session);
}

static leaf_status keep(struct connection *connection, PGresult *result, leaf_error *error)
{
    struct postgres_session *session = connection->session;
    if (session->result_count == session->result_capacity) {
        session->result_capacity = 2 * session->result_capacity + 32;
        session->results =
            allocated(reallocarray(session->results, session->result_capacity, sizeof(PGresult *)));
    }
    session->results[session->result_count++] = result;
    if (PQresultStatus(result) != PGRES_FATAL_ERROR) {
        return LEAF_OK;
    }
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state == NULL) {
        return fail_as_libpq_says(connection, error);
    }
    return postgres_session_fail(connection, postgres_fault_of_state(state), error,
                                 "%s (SQLSTATE %s)",
                                 PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), state);
}

/* Waits until PQgetResult will not block. The server may answer before it has been sent all. */
static leaf_status await_result(struct connection *connection, int64_t patience_us,
                                leaf_error *error)
{
    PGconn *pg = ((struct postgres_session *)connection->session)->pg;
    for (int unsent; (unsent = PQflush(pg)) != 0 || PQisBusy(pg);) {
        if (unsent >= 0 &&
            !await(pg, unsent > 0 ? POLLIN | POLLOUT : POLLIN, clock_steady_us() + patience_us)) {
            return fail_as_silent(connection, error);
        }
        if (unsent < 0 || !PQconsumeInput(pg)) {
            return fail_as_libpq_says(connection, error);
        }
    }
    return LEAF_OK;
}

leaf_status postgres_session_ask(struct connection *connection, const char *sql,
                                 int64_t patience_us, leaf_error *error)
{
    struct postgres_session *session = connection->session;
    if (!PQsendQuery(session->pg, sql)) {
        return fail_as_libpq_says(connection, error);
    }
    for (;;) {
        TRY(await_result(connection, patience_us, error));
        PGresult *result = PQgetResult(session->pg);
        if (result == NULL) {
            break;
        }
        TRY(keep(connection, result, error));
    }
    if (session->unconfirmed) {
        return postgres_session_fail(
            connection, STORE_DOWN, error,
            "the wait for a synchronous standby was cancelled, so the commit may yet be lost");
    }
    return LEAF_OK;
}
