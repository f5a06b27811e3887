#include "store/ledger.h"

#include "base/error.h"
#include "store/statements.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define FORMAT "1"

enum {
    STEPS_MAX = 8
};

static void note_closed(void *closed, const struct value *row)
{
    *(bool *)closed = row[0].number != 0;
}

/* Runs `steps` between `begin` and the question whether the store is closed, which comes last so
 * that it covers any wait for a lock. */
static leaf_status run_guarded(struct connection *connection, const struct statement *begin,
                               const struct step *steps, size_t count, leaf_error *error)
{
    assert(count + 3 <= STEPS_MAX);
    if (clock_steady_us() - connection->used_us > CONNECTION_IDLE_MAX_US) {
        connection_close(connection);
    }
    bool closed = false;
    struct step all[STEPS_MAX] = {{.statement = begin}};
    size_t total = 1;
    for (size_t i = 0; i < count; i++) {
        all[total++] = steps[i];
    }
    all[total++] = (struct step){&sql_ask_closed, .on_row = note_closed, &closed};
    if (begin == &sql_begin_reading) {
        all[total++] = (struct step){.statement = &sql_commit};
    }
    TRY(connection_run(connection, all, total, error));

    const struct db_address *db = &connection->config->db;
    if (closed && db->embedded) {
        return connection_fail(connection, STORE_MOVED, error,
                               "the embedded store has been moved to MySQL; set leaf.db.url");
    }
    if (closed) {
        return connection_fail(connection, STORE_READ_ONLY, error,
                               "MySQL at %s:%u is read-only; leaf.db.url must lead to the writer",
                               db->host, db->port);
    }
    return LEAF_OK;
}

leaf_status ledger_begin(struct connection *connection, struct step *steps, size_t count,
                         leaf_error *error)
{
    return run_guarded(connection, &sql_begin, steps, count, error);
}

leaf_status ledger_query(struct connection *connection, struct step query, leaf_error *error)
{
    return run_guarded(connection, &sql_begin_reading, &query, 1, error);
}

leaf_status ledger_race(struct connection *connection, struct step *steps, size_t count, bool *won,
                        leaf_error *error)
{
    assert(count < STEPS_MAX);
    struct step all[STEPS_MAX];
    for (size_t i = 0; i < count; i++) {
        all[i] = steps[i];
    }
    all[count] = (struct step){.statement = &sql_commit};
    TRY(connection_run(connection, all, count + 1, error));
    *won = true;
    for (size_t i = 0; i < count; i++) {
        *won = *won && all[i].matched == 1;
    }
    return LEAF_OK;
}

leaf_status ledger_commit(struct connection *connection, struct step *steps, size_t count,
                          leaf_error *error)
{
    bool won;
    TRY(ledger_race(connection, steps, count, &won, error));
    if (!won) {
        return connection_fail(connection, STORE_BUSY, error,
                               "another writer changed the row first");
    }
    return LEAF_OK;
}

leaf_status ledger_attach(struct connection *connection, leaf_error *error)
{
    struct step probe = {.statement = &sql_probe_tables};
    leaf_status status = ledger_query(connection, probe, error);
    if (connection->fault != STORE_NO_TABLE) {
        return status;
    }
    if (!connection->config->db.embedded) {
        /* Tables must not be made on a replica. */
        TRY(run_guarded(connection, &sql_begin_reading, NULL, 0, error));
        connection_close(connection);
    }
    status = connection->driver->create(connection, error);
    if (status == LEAF_OK) {
        return ledger_query(connection, probe, error);
    }
    if (connection->fault == STORE_NO_TABLE && !connection->config->db.embedded) {
        return fail(error, status,
                    "tables are missing, and this account cannot create them; have an "
                    "administrator run sql/mysql.sql and grant SELECT, INSERT and UPDATE on them "
                    "(%s)",
                    error->message);
    }
    return status;
}

static void note_meta(void *context, const struct value *row)
{
    struct meta *meta = context;
    const char *name = row[0].text;
    char *field = strcmp(name, "format") == 0      ? meta->format
                  : strcmp(name, META_LAYOUT) == 0 ? meta->layout
                  : strcmp(name, META_SECRET) == 0 ? meta->secret
                                                   : NULL;
    if (field != NULL) {
        snprintf(field, META_SIZE, "%s", row[1].text);
    }
}

leaf_status ledger_read_meta(struct connection *connection, struct meta *meta, leaf_error *error)
{
    /* The row is missing for a moment while another node makes the tables. */
    *meta = (struct meta){.format = FORMAT};
    TRY(ledger_query(connection, (struct step){&sql_read_meta, .on_row = note_meta, meta}, error));
    if (strcmp(meta->format, FORMAT) != 0) {
        return connection_fail(connection, STORE_REFUSED, error,
                               "the store has format %s, and this release knows format " FORMAT
                               " alone; upgrade it",
                               meta->format);
    }
    return LEAF_OK;
}

leaf_status ledger_offer_meta(struct connection *connection, const char *name, const char *value,
                              struct meta *meta, leaf_error *error)
{
    TRY(ledger_begin(connection, NULL, 0, error));
    struct step offer[] = {
        {&sql_offer_meta, .arguments = ARGUMENTS(TEXT(name), TEXT(value))},
        {.statement = &sql_commit},
    };
    TRY(RUN(connection, offer, error));
    return ledger_read_meta(connection, meta, error);
}
