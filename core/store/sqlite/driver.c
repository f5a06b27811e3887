/* The embedded store. */
#include "base/error.h"
#include "store/sqlite/session.h"
#include "store/sqlite/sql.h"

#include <string.h>

#define FILE_NAME "leaf.db"

static const unsigned char schema[] = {
#include "sql/sqlite.sql.inc"
};

static leaf_status open_store(struct connection *connection, leaf_error *error)
{
    TRY(sqlite_session_open(connection, FILE_NAME, error));
    return sqlite_session_script(connection, sqlite_variables, error);
}

static leaf_status create(struct connection *connection, leaf_error *error)
{
    return sqlite_session_create(connection, FILE_NAME, schema, error);
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    return connection_fail(connection, STORE_MOVED, error,
                           "the embedded store has been moved to MySQL; set leaf.db.url");
}

static void report_damage(void *findings, const struct value *row)
{
    if (strcmp(row[0].text, "ok") != 0) {
        findings_add(findings, LEAF_LOG_ERROR,
                     FILE_NAME " is damaged (%s); restore it, then run leafctl tag skip",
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
    {"file", FILE_NAME " is intact", examine_file},
    {.subject = NULL},
};

const struct driver embedded_driver = {
    .statements = sqlite_statements,
    .list_max = 1,
    .connect = open_store,
    .create = create,
    .run = sqlite_session_run,
    .disconnect = sqlite_session_close,
    .fail_as_closed = fail_as_closed,
    .examinations = examinations,
};
