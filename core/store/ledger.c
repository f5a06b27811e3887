#include "store/ledger.h"

#include "base/error.h"
#include "system/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FORMAT "1"

struct gate {
    bool open;
    struct step *query; /* whose rows may be stale unless the store is open */
};

static void note_gate(void *context, const struct value *row)
{
    struct gate *gate = context;
    gate->open = row[0].number != 0;
    if (!gate->open && gate->query != NULL) {
        gate->query->on_row = NULL;
    }
}

static leaf_status run_if_open(struct connection *connection, struct step *steps, size_t count,
                               const struct gate *gate, leaf_error *error)
{
    TRY(connection_refresh(connection, error));
    TRY(connection_run(connection, steps, count, error));
    return gate->open ? LEAF_OK : connection->driver->fail_as_closed(connection, error);
}

leaf_status ledger_read(struct connection *connection, struct step query, leaf_error *error)
{
    struct gate gate;
    struct step steps[] = {{.statement = SQL_BEGIN_READING},
                           {.statement = SQL_OPEN},
                           {SQL_READ_OPEN, .on_row = note_gate, &gate},
                           query,
                           {.statement = SQL_COMMIT}};
    gate = (struct gate){.query = &steps[3]};
    return run_if_open(connection, steps, 5, &gate, error);
}

leaf_status ledger_write(struct connection *connection, struct step *steps, size_t count,
                         leaf_error *error)
{
    struct gate gate = {.open = false};
    struct step *all = allocated(calloc(count + 4, sizeof *all));
    all[0].statement = SQL_BEGIN;
    all[1].statement = SQL_OPEN;
    memcpy(&all[2], steps, count * sizeof *steps);
    all[count + 2] = (struct step){SQL_READ_OPEN, .on_row = note_gate, &gate};
    all[count + 3].statement = SQL_COMMIT;
    leaf_status status = run_if_open(connection, all, count + 4, &gate, error);
    memcpy(steps, &all[2], count * sizeof *steps);
    free(all);
    return status;
}

leaf_status ledger_begin(struct connection *connection, leaf_error *error)
{
    struct gate gate = {.open = false};
    struct step steps[] = {{.statement = SQL_BEGIN},
                           {.statement = SQL_OPEN},
                           {SQL_READ_OPEN, .on_row = note_gate, &gate}};
    return run_if_open(connection, steps, 3, &gate, error);
}

leaf_status ledger_commit(struct connection *connection, leaf_error *error)
{
    return connection_run(connection, &(struct step){.statement = SQL_COMMIT}, 1, error);
}

leaf_status ledger_attach(struct connection *connection, leaf_error *error)
{
    const struct step probe = {.statement = SQL_PROBE_TABLES};
    leaf_status status = ledger_read(connection, probe, error);
    if (connection->fault != STORE_NO_TABLE) {
        return status;
    }
    if (connection->driver->may_be_remade) {
        /* Tables must not be made on a replica. */
        TRY(ledger_read(connection, (struct step){.statement = SQL_READ_OPEN}, error));
    }
    TRY(connection->driver->create(connection, error));
    return ledger_read(connection, probe, error);
}

static void note_meta(void *context, const struct value *row)
{
    struct meta *meta = context;
    const struct {
        const char *name;
        char *text;
    } fields[] = {{"format", meta->format},
                  {META_LAYOUT, meta->layout},
                  {META_SECRET, meta->secret},
                  {META_EDIT, meta->edit}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strcmp(row[0].text, fields[i].name) == 0) {
            snprintf(fields[i].text, META_SIZE, "%s", row[1].text);
        }
    }
}

leaf_status ledger_read_meta(struct connection *connection, struct meta *meta, leaf_error *error)
{
    /* The row is missing for a moment while another node makes the tables. */
    *meta = (struct meta){.format = FORMAT};
    TRY(ledger_read(connection, (struct step){SQL_READ_META, .on_row = note_meta, meta}, error));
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
    struct step offer = {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(name), TEXT(value))};
    TRY(ledger_write(connection, &offer, 1, error));
    return ledger_read_meta(connection, meta, error);
}

leaf_status ledger_announce_edit(struct connection *connection, leaf_error *error)
{
    char edit[META_SIZE];
    snprintf(edit, sizeof edit, "%016" PRIx64, random_number());
    struct step put = {SQL_PUT_META, .arguments = ARGUMENTS(TEXT(META_EDIT), TEXT(edit))};
    return connection_run(connection, &put, 1, error);
}
