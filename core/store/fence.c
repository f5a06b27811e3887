#include "store/fence.h"

#include "base/error.h"
#include "store/workers.h"

#include <inttypes.h>
#include <string.h>

#define NEEDS_FENCE "release 1.0.0 must first be shut out of this store, "

/* Each pair has one length. The marks come last, since altering them may begin a hold. */
static const struct {
    enum old_column column;
    const char *name, *old_name;
} renamings[] = {
    {OLD_COLUMN_OF_WORKERS, "held_by", "holder "},
    {OLD_COLUMN_OF_MARKS, "drop_under", "drop_below"},
};

enum {
    RENAMINGS = sizeof renamings / sizeof *renamings
};

void fence_respell(const struct connection *connection, char *sql)
{
    for (size_t i = 0; i < RENAMINGS; i++) {
        char *at = connection->old_columns & renamings[i].column ? sql : NULL;
        while (at != NULL && (at = strstr(at, renamings[i].name)) != NULL) {
            at = mempcpy(at, renamings[i].old_name, strlen(renamings[i].name));
        }
    }
}

void fence_note_old_column(void *connection, const struct value *row)
{
    ((struct connection *)connection)->old_columns |= (unsigned)row[0].number;
}

static void note_old_lease(void *worker, const struct value *row)
{
    if (row[4].number > clock_wall_us() / MILLISECOND_US &&
        strstr(row[5].text, HOLDER_NODE) == NULL) {
        *(int64_t *)worker = row[1].number;
    }
}

static leaf_status refuse_if_at_work(struct connection *connection, leaf_error *error)
{
    int64_t worker = -1;
    TRY(ledger_read(connection, (struct step){SQL_LIST_SPANS, .on_row = note_old_lease, &worker},
                    error));
    if (worker >= 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    NEEDS_FENCE "and a node of it seems to be at work, as snowflake worker %" PRId64
                                "; upgrade that node, or stop it for good with: leafctl store "
                                "fence --yes",
                    worker);
    }
    return LEAF_OK;
}

static leaf_status rename_column(struct connection *connection, enum old_column column,
                                 leaf_error *error)
{
    const struct driver *driver = connection->driver;
    if (driver->rename_old_column(connection, column, error) == LEAF_OK) {
        connection->old_columns &= ~(unsigned)column;
        return LEAF_OK;
    }
    /* Another may have got there first. */
    const enum store_fault fault = connection->fault;
    leaf_error later;
    if (connection_refresh(connection, &later) == LEAF_OK && !(connection->old_columns & column)) {
        return LEAF_OK;
    }
    if (fault != STORE_NO_TABLE) {
        return connection_fail(connection, fault, error, "%s", error->message);
    }
    connection->fault = STORE_FINE;
    return fail(error, LEAF_MISCONFIGURED,
                NEEDS_FENCE "and this account may not alter its tables; run `leafctl store fence` "
                            "with one that may, or %s",
                driver->way_to_rename);
}

static leaf_status build(struct connection *connection, bool confirmed, leaf_error *error)
{
    TRY(connection->driver->find_old_columns(connection, error));
    TRY(confirmed || connection->old_columns == 0 ? LEAF_OK : refuse_if_at_work(connection, error));
    for (size_t i = 0; i < RENAMINGS; i++) {
        if (connection->old_columns & renamings[i].column) {
            TRY(rename_column(connection, renamings[i].column, error));
        }
    }
    struct step format = {SQL_PUT_META,
                          .arguments = ARGUMENTS(TEXT(META_FORMAT), TEXT(STORE_FORMAT))};
    TRY(ledger_begin(connection, error));
    TRY(connection_run(connection, &format, 1, error));
    TRY(ledger_announce_edit(connection, error));
    return ledger_commit(connection, error);
}

leaf_status fence_stands(struct connection *connection, bool *stands, leaf_error *error)
{
    *stands = connection->driver->find_old_columns == NULL;
    if (!*stands) {
        struct meta meta;
        TRY(ledger_read_meta(connection, &meta, error));
        *stands = strcmp(meta.format, STORE_FORMAT) == 0 && connection->old_columns == 0;
    }
    return LEAF_OK;
}

leaf_status fence_ensure(struct connection *connection, bool confirmed, leaf_error *error)
{
    bool stands;
    TRY(fence_stands(connection, &stands, error));
    if (stands) {
        return LEAF_OK;
    }
    /* Altering a table may change the site, which would void a node's pass half way. */
    const struct pass pass = connection->pass;
    connection->pass = (struct pass){.keeps_session = true};
    const leaf_status status = build(connection, confirmed, error);
    connection->pass = pass;
    connection->site_found_us = 0;
    return status;
}
