/* The PostgreSQL driver. It sends a list of steps as one query, and so in one round trip. */
#include "base/error.h"
#include "store/postgres/examine.h"
#include "store/postgres/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_VERSION = 15,   /* before it, reading the site waits for the statistics collector */
    CREATING_PATIENCE = 5, /* times the usual: each table and key is flushed to disk */
    NAME_SIZE = 320,
};

static const unsigned char schema[] = {
#include "sql/postgres.sql.inc"
};

static struct value read_cell(const PGresult *result, int row, int column, char kind)
{
    if (PQgetisnull(result, row, column)) {
        return (struct value){.kind = VALUE_NULL};
    }
    const char *text = PQgetvalue(result, row, column);
    return kind == 't' ? TEXT(text) : NUMBER(text[0] == 't' ? 1 : strtoll(text, NULL, 10));
}

static void deliver(PGresult *result, struct step *step)
{
    step->matched = strtoll(PQcmdTuples(result), NULL, 10);
    const char *columns = postgres_statements[step->statement].columns;
    for (int i = 0; i < PQntuples(result) && step->on_row != NULL; i++) {
        struct value row[COLUMNS_MAX];
        for (int column = 0; columns[column] != '\0'; column++) {
            row[column] = read_cell(result, i, column, columns[column]);
        }
        step->on_row(step->context, row);
    }
}

static leaf_status run(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error)
{
    struct postgres_session *session = connection->session;
    size_t *ends = allocated(calloc(count, sizeof *ends));
    char *sql = postgres_write_query(&session->plans, steps, count, ends);
    leaf_status status =
        postgres_session_ask(connection, sql, connection_patience_us(connection), error);
    if (status == LEAF_OK && session->result_count < ends[count - 1]) {
        status = postgres_session_fail(connection, STORE_REFUSED, error,
                                       "it does not answer each statement of a query");
    }
    if (status == LEAF_OK) {
        for (size_t i = 0; i < count; i++) {
            if (ends[i] > (i > 0 ? ends[i - 1] : 0)) {
                deliver(session->results[ends[i] - 1], &steps[i]);
            }
        }
        postgres_session_forget(session);
    }
    free(sql);
    free(ends);
    return status;
}

struct server {
    int64_t process, version;
    bool holds_any_text, awaits_standby;
};

static void note_server(void *server, const struct value *row)
{
    *(struct server *)server =
        (struct server){row[0].number, row[1].number / 10000,
                        strcmp(row[2].text, "UTF8") == 0 || strcmp(row[2].text, "SQL_ASCII") == 0,
                        row[3].number != 0};
}

static leaf_status vet_server(struct connection *connection, leaf_error *error)
{
    struct server server = {.process = 0};
    TRY(run(connection, &(struct step){SQL_DESCRIBE_SERVER, .on_row = note_server, &server}, 1,
            error));
    if (server.version < OLDEST_VERSION) {
        return postgres_session_fail(connection, STORE_REFUSED, error,
                                     "its version is %d; upgrade it to %d or later",
                                     (int)server.version, OLDEST_VERSION);
    }
    if (!server.holds_any_text) {
        return postgres_session_fail(
            connection, STORE_REFUSED, error,
            "the database's encoding cannot hold every tag; use one with ENCODING UTF8");
    }
    if (server.awaits_standby) {
        /* A commit that its client has given up on keeps its connection and its locks. And an old
         * primary that nothing has stopped is in this state for good. */
        return postgres_session_fail(connection, STORE_DOWN, error,
                                     "commits are waiting for a synchronous standby");
    }
    /* A pooler makes up the process ID that it gives at login. */
    struct postgres_session *session = connection->session;
    session->plans.kept = server.process == PQbackendPID(session->pg);
    return LEAF_OK;
}

static leaf_status connect_to_server(struct connection *connection, leaf_error *error)
{
    return postgres_session_open(connection, vet_server, error);
}

static void note_name(void *name, const struct value *row)
{
    snprintf(name, NAME_SIZE, "%s", row[0].text);
}

/* Gives empty text if the statement lists none. */
static leaf_status find_table(struct connection *connection, int statement, char name[NAME_SIZE],
                              leaf_error *error)
{
    name[0] = '\0';
    return connection_read(connection, (struct step){statement, .on_row = note_name, name}, error);
}

static leaf_status create(struct connection *connection, const char *identity, leaf_error *error)
{
    TRY(connection_refresh(connection, error));
    /* An empty leaf_alloc beside a fork's table would start its counters again. */
    char other[NAME_SIZE];
    TRY(find_table(connection, SQL_LIST_STAND_INS, other, error));
    if (other[0] != '\0') {
        return connection_fail(connection, STORE_REFUSED, error,
                               "the search_path has no leaf_alloc, but %s holds tags; to serve "
                               "them, mend that or run: " VIEW_OF_TAGS,
                               other, other);
    }
    /* The script commits. */
    struct step steps[] = {{.statement = SQL_BEGIN},
                           {SQL_SET_IDENTITY, .arguments = ARGUMENTS(TEXT(identity))}};
    TRY(RUN(connection, steps, error));
    TRY(postgres_session_ask(connection, (const char *)schema,
                             CREATING_PATIENCE * connection_patience_us(connection), error));
    postgres_session_forget(connection->session);
    return LEAF_OK;
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    return postgres_session_fail(connection, STORE_READ_ONLY, error,
                                 "it is read-only; leaf.db.url must lead to the writer");
}

static leaf_status check_tables_at_rest(struct connection *connection, leaf_error *error)
{
    char table[NAME_SIZE];
    TRY(find_table(connection, SQL_LIST_KEYLESS_TABLES, table, error));
    return table[0] != '\0' ? connection_fail(connection, STORE_CHANGED, error,
                                              "%s has no primary key, as during a restore", table)
                            : LEAF_OK;
}

const struct driver postgres_driver = {
    .statements = postgres_statements,
    .list_max = SIZE_MAX,
    /* Past a heartbeat, since a session costs the server a process and both ends a slow hash. */
    .idle_max_us = 10 * SECOND_US,
    .connect = connect_to_server,
    .create = create,
    .run = run,
    .disconnect = postgres_session_close,
    .fail_as_closed = fail_as_closed,
    .check_tables_at_rest = check_tables_at_rest,
    .may_be_remade = true,
    .way_to_tables =
        "have an administrator run sql/postgres.sql, and grant this account " RIGHTS_NEEDED,
    .examinations = postgres_examinations,
};
