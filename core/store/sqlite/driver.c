/* The embedded store. */
#include "base/error.h"
#include "core/store/common.sql.h"
#include "core/store/sqlite/statements.sql.h"
#include "store/fence.h"
#include "store/sqlite/session.h"
#include "system/data_dir.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#define FILE_NAME "leaf.db"

static const unsigned char schema[] = {
#include "sql/sqlite.sql.inc"
};

enum {
    SQL_VERIFY_FILE = SQL_COMMON_COUNT, /* -> "ok", or the first damage found */
    SQL_LIST_OLD_COLUMNS,               /* -> each enum old_column that the store has */
};

static const struct statement statements[] = {STATEMENTS(STATEMENT_ENTRY) STATEMENT_ENTRY(
    VERIFY_FILE, "t") STATEMENT_ENTRY(LIST_OLD_COLUMNS, "n")};

static leaf_status find_old_columns(struct connection *connection, leaf_error *error)
{
    connection->old_columns = 0;
    struct step list = {SQL_LIST_OLD_COLUMNS, .on_row = fence_note_old_column, connection};
    return sqlite_session_run(connection, &list, 1, error);
}

static leaf_status rename_old_column(struct connection *connection, enum old_column column,
                                     leaf_error *error)
{
    return sqlite_session_script(connection,
                                 column == OLD_COLUMN_OF_MARKS ? SQL_TEXT_RENAME_IN_MARKS
                                                               : SQL_TEXT_RENAME_IN_WORKERS,
                                 error);
}

static leaf_status open_store(struct connection *connection, leaf_error *error)
{
    TRY(sqlite_session_open(connection, FILE_NAME, error));
    snprintf(connection->server, SERVER_SIZE, "%" PRId64,
             data_dir_birth(connection->config->data_dir, FILE_NAME));
    TRY(sqlite_session_script(connection, SQL_TEXT_MAKE_VARIABLES, error));
    /* A file that was cut to nothing opens as an empty database, and must not pass for a
     * new one. */
    TRY(connection_run(connection, &(struct step){.statement = SQL_READ_META}, 1, error));
    TRY(sqlite_session_extend(connection, SQL_PROBE_TABLES, schema, error));
    return find_old_columns(connection, error);
}

static leaf_status create(struct connection *connection, const char *identity, leaf_error *error)
{
    char *script = allocated(sqlite3_mprintf(
        "%s UPDATE leaf_meta SET value = coalesce(%Q, value) WHERE name = 'identity'", schema,
        identity));
    leaf_status status = sqlite_session_create(connection, FILE_NAME, script, error);
    sqlite3_free(script);
    return status;
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    return connection_fail(connection, STORE_MOVED, error,
                           "the embedded store has been moved to a database; set leaf.db.url");
}

static void report_damage(void *findings, const struct value *row)
{
    if (strcmp(row[0].text, "ok") != 0) {
        findings_add(findings, LEAF_LOG_ERROR,
                     FILE_NAME " is damaged (%s); restore it, then run leafctl store resume",
                     row[0].text);
    }
}

static leaf_status examine_file(struct connection *connection, const struct findings *findings,
                                leaf_error *error)
{
    struct step verify = {SQL_VERIFY_FILE, .on_row = report_damage, (void *)findings};
    return connection_run(connection, &verify, 1, error);
}

static const struct examination examinations[] = {
    {"file", FILE_NAME " is intact", RISK_NONE, examine_file},
    {.subject = NULL},
};

const struct driver embedded_driver = {
    .statements = statements,
    .list_max = 1,
    .connect = open_store,
    .create = create,
    .run = sqlite_session_run,
    .disconnect = sqlite_session_close,
    .fail_as_closed = fail_as_closed,
    .find_old_columns = find_old_columns,
    .rename_old_column = rename_old_column,
    .way_to_tables = "put " FILE_NAME " back",
    .examinations = examinations,
};
