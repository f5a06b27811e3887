#include "store/sqlite/session.h"

#include "base/error.h"
#include "store/fence.h"
#include "system/data_dir.h"
#include "system/fork_guard.h"

#include <assert.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A rollback journal, since WAL mode can corrupt a file that several processes write (up to SQLite
 * 3.51.2). Keeping the journal file spares each commit a change to the folder. */
static const char session_setup[] = "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = EXTRA";

enum {
    STATEMENTS_MAX = SQL_COMMON_COUNT + 8,
    LOCK_WAIT_MS = 2000,
};

struct session {
    sqlite3 *db;
    bool has_turn;     /* inside the fork guard, as for the whole of a transaction */
    bool met_format_1; /* so what is compiled may name old columns */
    char path[PATH_MAX];
    const struct statement *statements;
    sqlite3_stmt *compiled[STATEMENTS_MAX];
};

static void take_turn(struct session *session)
{
    if (!session->has_turn) {
        fork_guard_enter();
        session->has_turn = true;
    }
}

static void end_turn_unless_in_transaction(struct session *session)
{
    if (sqlite3_get_autocommit(session->db)) {
        session->has_turn = false;
        fork_guard_leave();
    }
}

static enum store_fault fault_of(int code)
{
    switch (code) {
    case SQLITE_BUSY:
        return STORE_BUSY;
    case SQLITE_CONSTRAINT:
        return STORE_REJECTED;
    case SQLITE_ERROR: /* a table is missing, as in a file that was cut to nothing */
    case SQLITE_CANTOPEN:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_READONLY:
        return STORE_REFUSED;
    default:
        return STORE_DOWN;
    }
}

static leaf_status session_fail(struct connection *connection, leaf_error *error)
{
    struct session *session = connection->session;
    int code = sqlite3_errcode(session->db);
    enum store_fault fault = sqlite3_extended_errcode(session->db) == SQLITE_CONSTRAINT_PRIMARYKEY
                                 ? STORE_BUSY
                                 : fault_of(code);
    bool damaged = code == SQLITE_ERROR || code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    return connection_fail(connection, fault, error, "%s in leaf.data_dir%s: %s", session->path,
                           damaged ? " is damaged" : "", sqlite3_errmsg(session->db));
}

/* SQLite's own handler backs off so far that a busy process would starve the others. */
static int wait_for_lock(void *unused, int tries)
{
    (void)unused;
    usleep(MILLISECOND_US);
    return tries < LOCK_WAIT_MS;
}

leaf_status sqlite_session_open(struct connection *connection, const char *name, leaf_error *error)
{
    struct session *session = allocated(calloc(1, sizeof *session));
    session->statements = connection->driver->statements;
    connection->session = session;
    fork_guard_install();
    take_turn(session);
    if (data_dir_path(connection->config->data_dir, name, session->path, error) != LEAF_OK) {
        return connection_fail(connection, STORE_REFUSED, error, "%s", error->message);
    }
    if (access(session->path, F_OK) != 0) {
        return connection_fail(connection, STORE_NO_TABLE, error, "cannot find %s in leaf.data_dir",
                               session->path);
    }
    if (sqlite3_open_v2(session->path, &session->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK ||
        sqlite3_busy_handler(session->db, wait_for_lock, NULL) != SQLITE_OK) {
        return session_fail(connection, error);
    }
    return sqlite_session_script(connection, session_setup, error);
}

leaf_status sqlite_session_script(struct connection *connection, const char *sql, leaf_error *error)
{
    struct session *session = connection->session;
    take_turn(session);
    if (sqlite3_exec(session->db, sql, NULL, NULL, NULL) != SQLITE_OK) {
        return session_fail(connection, error);
    }
    end_turn_unless_in_transaction(session);
    return LEAF_OK;
}

void sqlite_session_close(struct connection *connection)
{
    struct session *session = connection->session;
    take_turn(session);
    for (size_t i = 0; i < STATEMENTS_MAX; i++) {
        sqlite3_finalize(session->compiled[i]);
    }
    sqlite3_close(session->db);
    fork_guard_leave();
    free(session);
}

static sqlite3_stmt *prepare(struct connection *connection, int statement)
{
    struct session *session = connection->session;
    assert(statement < STATEMENTS_MAX);
    sqlite3_stmt **compiled = &session->compiled[statement];
    if (*compiled == NULL) {
        char *sql = allocated(strdup(session->statements[statement].sql));
        fence_respell(connection, sql);
        session->met_format_1 |= connection->old_columns != 0;
        sqlite3_prepare_v2(session->db, sql, -1, compiled, NULL);
        free(sql);
    }
    return *compiled;
}

leaf_status sqlite_session_extend(struct connection *connection, int probe, const void *schema,
                                  leaf_error *error)
{
    struct session *session = connection->session;
    take_turn(session);
    const bool whole = prepare(connection, probe) != NULL;
    end_turn_unless_in_transaction(session);
    if (whole) {
        return LEAF_OK;
    }
    TRY(sqlite_session_script(connection, "BEGIN IMMEDIATE", error));
    TRY(sqlite_session_script(connection, schema, error));
    return sqlite_session_script(connection, "COMMIT", error);
}

static void bind(sqlite3_stmt *compiled, int index, const struct value *value)
{
    if (value->kind == VALUE_NUMBER) {
        sqlite3_bind_int64(compiled, index, value->number);
    } else {
        sqlite3_bind_text(compiled, index, value->text, (int)value->length, SQLITE_STATIC);
    }
}

static void deliver_row(sqlite3_stmt *compiled, const char *columns, const struct step *step)
{
    struct value row[COLUMNS_MAX];
    for (int i = 0; columns[i] != '\0'; i++) {
        sqlite3_value *cell = sqlite3_column_value(compiled, i);
        if (sqlite3_value_type(cell) == SQLITE_NULL) {
            row[i] = (struct value){.kind = VALUE_NULL};
        } else if (columns[i] == 'n') {
            row[i] = NUMBER(sqlite3_value_int64(cell));
        } else {
            row[i] = (struct value){.kind = VALUE_TEXT};
            row[i].text = (const char *)sqlite3_value_text(cell);
            row[i].length = (size_t)sqlite3_value_bytes(cell);
        }
    }
    step->on_row(step->context, row);
}

static bool run_step(struct connection *connection, struct step *step)
{
    struct session *session = connection->session;
    sqlite3_stmt *compiled = prepare(connection, step->statement);
    if (compiled == NULL) {
        return false;
    }
    int64_t changes_before = sqlite3_total_changes64(session->db);
    for (size_t item = 0, items = 1; item < items; item++) {
        for (int i = 0; i < sqlite3_bind_parameter_count(compiled); i++) {
            const struct value *value = &step->arguments[i];
            if (value->kind == VALUE_LIST) {
                items = value->length;
                value = &value->list[item];
            }
            bind(compiled, i + 1, value);
        }
        while (sqlite3_step(compiled) == SQLITE_ROW) {
            if (step->on_row != NULL) {
                deliver_row(compiled, session->statements[step->statement].columns, step);
            }
        }
        /* This reports whatever ended the stepping. */
        if (sqlite3_reset(compiled) != SQLITE_OK) {
            return false;
        }
    }
    step->matched = sqlite3_total_changes64(session->db) - changes_before;
    return true;
}

/* A statement with an old column fails, having done nothing, once the store is fenced. */
static leaf_status run_respelled(struct connection *connection, struct step *step,
                                 leaf_error *error)
{
    struct session *session = connection->session;
    if (sqlite3_errcode(session->db) != SQLITE_ERROR || !session->met_format_1) {
        return session_fail(connection, error);
    }
    session->met_format_1 = false;
    TRY(connection->driver->find_old_columns(connection, error));
    take_turn(session);
    session->met_format_1 = true;
    sqlite3_finalize(session->compiled[step->statement]);
    session->compiled[step->statement] = NULL;
    return run_step(connection, step) ? LEAF_OK : session_fail(connection, error);
}

leaf_status sqlite_session_run(struct connection *connection, struct step *steps, size_t count,
                               leaf_error *error)
{
    struct session *session = connection->session;
    take_turn(session);
    for (size_t i = 0; i < count; i++) {
        TRY(run_step(connection, &steps[i]) ? LEAF_OK
                                            : run_respelled(connection, &steps[i], error));
    }
    end_turn_unless_in_transaction(session);
    return LEAF_OK;
}

static leaf_status fill_file(int file, const char *path, const void *schema, leaf_error *error)
{
    (void)file;
    leaf_status status = LEAF_OK;
    sqlite3 *db;
    fork_guard_enter();
    /* Nobody sees the draft before it is whole and synced, so it needs no journal. */
    if (sqlite3_open(path, &db) != SQLITE_OK ||
        sqlite3_exec(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(db, schema, NULL, NULL, NULL) != SQLITE_OK) {
        status = fail(error, LEAF_MISCONFIGURED, "cannot write %s in leaf.data_dir: %s", path,
                      sqlite3_errmsg(db));
    }
    sqlite3_close(db);
    fork_guard_leave();
    return status;
}

leaf_status sqlite_session_create(struct connection *connection, const char *name,
                                  const void *schema, leaf_error *error)
{
    fork_guard_install();
    if (data_dir_ensure(connection->config->data_dir, name, fill_file, schema, error) != LEAF_OK) {
        return connection_fail(connection, STORE_REFUSED, error, "%s", error->message);
    }
    return LEAF_OK;
}
