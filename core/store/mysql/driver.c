/* The MySQL driver. It sends a list of steps as one query, and so in one round trip. */
#include "base/error.h"
#include "core/store/mysql/statements.sql.h"
#include "store/fence.h"
#include "store/mysql/examine.h"
#include "store/mysql/query.h"
#include "store/mysql/sql.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char schema[] = {
#include "sql/mysql.sql.inc"
};

enum {
    NO_SUCH_COLUMN = 1054
};

static bool read_result(MYSQL *mysql, struct step *step)
{
    MYSQL_RES *result = mysql_use_result(mysql);
    if (result == NULL) {
        step->matched = (int64_t)mysql_affected_rows(mysql);
        if (step->on_row != NULL && mysql_insert_id(mysql) != 0) {
            step->on_row(step->context, &NUMBER((int64_t)mysql_insert_id(mysql)));
        }
        return mysql_field_count(mysql) == 0;
    }
    const char *columns = mysql_statements[step->statement].columns;
    for (MYSQL_ROW cells; (cells = mysql_fetch_row(result)) != NULL;) {
        if (step->on_row == NULL) {
            continue;
        }
        const unsigned long *lengths = mysql_fetch_lengths(result);
        struct value row[COLUMNS_MAX];
        for (size_t i = 0; columns[i] != '\0'; i++) {
            if (cells[i] == NULL) {
                row[i] = (struct value){.kind = VALUE_NULL};
            } else if (columns[i] == 'n') {
                row[i] = NUMBER(strtoll(cells[i], NULL, 10));
            } else {
                row[i] = (struct value){.kind = VALUE_TEXT, .text = cells[i], .length = lengths[i]};
            }
        }
        step->on_row(step->context, row);
    }
    bool whole = mysql_errno(mysql) == 0;
    mysql_free_result(result);
    return whole;
}

/* Returns how many of the steps succeeded. The server runs none after one that fails. */
static size_t send_and_free(MYSQL *mysql, char *sql, struct step *steps, size_t count)
{
    int failed = mysql_query(mysql, sql);
    free(sql);
    size_t done = 0;
    while (failed == 0 && read_result(mysql, &steps[done]) && ++done < count) {
        failed = mysql_next_result(mysql);
    }
    return done;
}

/* Runs one of the driver's own queries, in or out of a transaction. */
static leaf_status ask(struct connection *connection, struct step query, leaf_error *error)
{
    mysql_session_enter_thread();
    const struct mysql_session *session = connection->session;
    /* A proxy sends a SELECT outside a transaction elsewhere, or refuses it. */
    const size_t inside = (session->mysql->server_status & SERVER_STATUS_IN_TRANS) != 0;
    struct step all[] = {{.statement = SQL_BEGIN_READING}, query, {.statement = SQL_COMMIT}};
    const size_t count = 3 - 2 * inside;
    char *sql = mysql_write_query(session, all + inside, count);
    return send_and_free(session->mysql, sql, all + inside, count) == count
               ? LEAF_OK
               : mysql_session_fail(connection, error);
}

static void note_conversion(void *context, const struct value *row)
{
    struct mysql_session *session = context;
    snprintf(session->tag_conversion, sizeof session->tag_conversion, "USING `%s`) COLLATE `%s`",
             row[0].text, row[1].text);
}

static struct step list_old_columns(struct connection *connection)
{
    connection->old_columns = 0;
    return (struct step){SQL_LIST_OLD_COLUMNS, .on_row = fence_note_old_column, connection};
}

static leaf_status find_old_columns(struct connection *connection, leaf_error *error)
{
    return ask(connection, list_old_columns(connection), error);
}

static leaf_status rename_old_column(struct connection *connection, enum old_column column,
                                     leaf_error *error)
{
    const int rename = column == OLD_COLUMN_OF_MARKS ? SQL_RENAME_IN_MARKS : SQL_RENAME_IN_WORKERS;
    return mysql_session_script(connection, mysql_statements[rename].sql, error);
}

/* A statement that names a column which is not there has done nothing, and leaves its transaction
 * open. So after a fence, or a restore from before one, the steps go on in the other spelling. */
static leaf_status run(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error)
{
    mysql_session_enter_thread();
    struct mysql_session *session = connection->session;
    for (bool respelled = false;; respelled = true) {
        char *sql;
        while ((sql = mysql_write_query(session, steps, count)) == NULL) {
            TRY(ask(connection,
                    (struct step){SQL_DESCRIBE_TAGS, .on_row = note_conversion, session}, error));
        }
        fence_respell(connection, sql);
        const size_t done = send_and_free(session->mysql, sql, steps, count);
        if (done == count) {
            return LEAF_OK;
        }
        if (mysql_errno(session->mysql) != NO_SUCH_COLUMN || (respelled && done == 0)) {
            return mysql_session_fail(connection, error);
        }
        TRY(find_old_columns(connection, error));
        steps += done;
        count -= done;
    }
}

struct server {
    bool skips_locked, logs_statements, awaits_replica, lacks_row_locks;
    char name[SERVER_SIZE - 32];
    int64_t before_s, uptime_s, after_s;
};

static void note_server(void *context, const struct value *row)
{
    struct server *server = context;
    char *rest;
    long version = 100 * strtol(row[0].text, &rest, 10);
    version += strtol(rest + (*rest == '.'), NULL, 10);
    server->skips_locked = version >= (strstr(rest, "MariaDB") != NULL ? 1006 : 800);
    server->logs_statements = row[1].number != 0;
    server->awaits_replica = row[2].number > 0;
    snprintf(server->name, sizeof server->name, "%s", row[3].text);
    server->before_s = row[4].number;
    server->lacks_row_locks = row[5].number > 0;
}

static void note_uptime(void *server, const struct value *row)
{
    ((struct server *)server)->uptime_s = row[1].number;
}

static void note_time(void *server, const struct value *row)
{
    ((struct server *)server)->after_s = row[0].number;
}

static leaf_status greet(struct connection *connection, struct server *server, leaf_error *error)
{
    struct step greeting[] = {{.statement = SQL_SET_VARIABLES},
                              {.statement = SQL_SET_READ_COMMITTED},
                              {.statement = SQL_BEGIN_READING},
                              {SQL_DESCRIBE_SERVER, .on_row = note_server, server},
                              {SQL_SHOW_UPTIME, .on_row = note_uptime, server},
                              {SQL_READ_TIME, .on_row = note_time, server},
                              list_old_columns(connection),
                              {.statement = SQL_COMMIT}};
    /* The start is the time less the uptime, which is exact only if both are of one second. */
    for (int tries = 0; tries < 3; tries++) {
        TRY(RUN(connection, greeting, error));
        if (server->before_s == server->after_s) {
            snprintf(connection->server, SERVER_SIZE, "%s/%" PRId64, server->name,
                     server->after_s - server->uptime_s);
            return LEAF_OK;
        }
    }
    return connection_fail(connection, STORE_DOWN, error, "MySQL is too slow to answer");
}

static leaf_status connect_to_server(struct connection *connection, leaf_error *error)
{
    TRY(mysql_session_open(connection, error));
    struct server server = {.skips_locked = false};
    TRY(greet(connection, &server, error));
    if (server.awaits_replica) {
        /* A commit that its client has given up on keeps its connection, and they would pile up. */
        const struct db_address *db = &connection->config->db;
        return connection_fail(connection, STORE_DOWN, error,
                               "MySQL at %s:%u has commits waiting for a semi-synchronous replica",
                               db->servers->host, db->servers->port);
    }
    struct mysql_session *session = connection->session;
    session->skips_locked = server.skips_locked;
    session->takes_turns = server.lacks_row_locks;
    struct step isolate = {.statement = SQL_SET_REPEATABLE_READ};
    return server.logs_statements ? run(connection, &isolate, 1, error) : LEAF_OK;
}

static leaf_status create(struct connection *connection, const char *identity, leaf_error *error)
{
    TRY(connection_refresh(connection, error));
    /* An empty leaf_alloc beside a fork's table would start its counters again. */
    char other[TABLE_NAME_SIZE];
    bool has_leaf_alloc;
    TRY(mysql_find_tags(connection, &has_leaf_alloc, other, error));
    if (!has_leaf_alloc && other[0] != '\0') {
        return connection_fail(
            connection, STORE_REFUSED, error,
            "there is no leaf_alloc, but %s holds tags; to serve them, run: " VIEW_OF_TAGS, other,
            other);
    }
    struct step name = {SQL_SET_IDENTITY, .arguments = ARGUMENTS(TEXT(identity))};
    TRY(connection_run(connection, &name, 1, error));
    return mysql_session_script(connection, (const char *)schema, error);
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    const struct db_address *db = &connection->config->db;
    return connection_fail(connection, STORE_READ_ONLY, error,
                           "MySQL at %s:%u is read-only; leaf.db.url must lead to the writer",
                           db->servers->host, db->servers->port);
}

static leaf_status check_tables_at_rest(struct connection *connection, leaf_error *error)
{
    bool any_new = false;
    struct step list = {SQL_LIST_NEW_TABLES, .on_row = note_any_row, &any_new};
    TRY(connection_read(connection, list, error));
    return any_new ? connection_fail(connection, STORE_CHANGED, error,
                                     "its tables have just been made anew, as by a restore")
                   : LEAF_OK;
}

const struct driver mysql_driver = {
    .statements = mysql_statements,
    .list_max = SIZE_MAX,
    .connect = connect_to_server,
    .create = create,
    .run = run,
    .disconnect = mysql_session_close,
    .fail_as_closed = fail_as_closed,
    .check_tables_at_rest = check_tables_at_rest,
    .find_old_columns = find_old_columns,
    .rename_old_column = rename_old_column,
    .way_to_rename = "GRANT ALTER on leaf_worker and leaf_mark to it, or have an administrator "
                     "run: " SQL_TEXT_RENAME_IN_WORKERS "; " SQL_TEXT_RENAME_IN_MARKS,
    .may_be_remade = true,
    .way_to_tables =
        "have an administrator run sql/mysql.sql, and grant this account " RIGHTS_NEEDED,
    .examinations = mysql_examinations,
};
