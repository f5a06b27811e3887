#include "store/ledger.h"

#include "base/error.h"
#include "base/number.h"
#include "system/random.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* Restoring a dump takes longer, so no node misses one. */
#define SITE_LIFE_US (20 * MILLISECOND_US)

enum kind {
    READING,
    WRITING,
    BEGINNING,
};

struct gate {
    bool open;
    struct step *queries; /* whose rows may be stale unless the store is open */
    size_t count;
};

static void note_gate(void *context, const struct value *row)
{
    struct gate *gate = context;
    gate->open = row[0].number != 0;
    for (size_t i = 0; !gate->open && i < gate->count; i++) {
        gate->queries[i].on_row = NULL;
    }
}

static void note_serial(void *serial, const struct value *row)
{
    *(int64_t *)serial = row[0].number;
}

static leaf_status fail_as_closed(struct connection *connection, leaf_error *error)
{
    if (connection->pass.epoch == 0) {
        return connection->driver->fail_as_closed(connection, error);
    }
    return connection_fail(connection, STORE_CHANGED, error,
                           "it has changed since this node last looked");
}

static int opening(const struct pass *pass, enum kind kind)
{
    return pass->epoch == 0                      ? SQL_OPEN
           : pass->lanes == 0 || kind == READING ? SQL_OPEN_IN_EPOCH
                                                 : SQL_OPEN_IN_LANES;
}

/* Runs `steps` between those that guard them. */
static leaf_status transact(struct connection *connection, enum kind kind, struct step *steps,
                            size_t count, leaf_error *error)
{
    struct pass *pass = &connection->pass;
    TRY(pass->keeps_session ? LEAF_OK : connection_refresh(connection, error));
    char lanes[LEAF_LANES_SIZE];
    const struct value server = TEXT(connection->server);
    const struct value known[] = {NUMBER(pass->epoch), TEXT(leaf_lanes_text(pass->lanes, lanes))};
    const struct value signature[] = {NUMBER(pass->node), NUMBER(pass->serial),
                                      NUMBER(pass->next_serial)};
    const bool signs = kind == WRITING && pass->node != 0;
    /* It is higher if another thread's later commit overtakes this one. */
    int64_t serial = larger(pass->serial + 1, pass->next_serial);
    struct gate gate = {.open = false};
    const struct step ask = {SQL_READ_OPEN, .on_row = note_gate, &gate};

    struct step *all = allocated(calloc(count + 5, sizeof *all)), *end = all;
    end++->statement = kind == READING ? SQL_BEGIN_READING : SQL_BEGIN;
    const int64_t now_us = clock_steady_us();
    if (connection->site_found_us == 0 || now_us - connection->site_found_us > SITE_LIFE_US) {
        connection->site_found_us = now_us;
        *end++ = (struct step){SQL_FIND_SITE, .arguments = &server};
    }
    *end++ = (struct step){opening(pass, kind), .arguments = known};
    if (kind == READING && pass->reads_sealed) {
        gate.open = true;
    } else if (kind != WRITING) {
        *end++ = ask;
        gate = (struct gate){false, end, count};
    }
    struct step *own = end;
    for (size_t i = 0; i < count; i++) {
        *end++ = steps[i];
    }
    if (kind == WRITING) {
        *end++ = signs ? (struct step){SQL_SIGN, signature, note_serial, .context = &serial} : ask;
    }
    if (kind != BEGINNING) {
        end++->statement = SQL_COMMIT;
    }
    leaf_status status = connection_run(connection, all, (size_t)(end - all), error);
    for (size_t i = 0; i < count; i++) {
        steps[i].matched = own[i].matched;
    }
    const bool open = signs ? own[count].matched == 1 : gate.open;
    free(all);
    TRY(status);
    if (signs && open) {
        pass->serial = serial;
    }
    return open ? LEAF_OK : fail_as_closed(connection, error);
}

leaf_status ledger_read(struct connection *connection, struct step query, leaf_error *error)
{
    return transact(connection, READING, &query, 1, error);
}

leaf_status ledger_read_all(struct connection *connection, struct step *queries, size_t count,
                            leaf_error *error)
{
    return transact(connection, READING, queries, count, error);
}

leaf_status ledger_write(struct connection *connection, struct step *steps, size_t count,
                         leaf_error *error)
{
    return transact(connection, WRITING, steps, count, error);
}

leaf_status ledger_begin(struct connection *connection, leaf_error *error)
{
    return transact(connection, BEGINNING, NULL, 0, error);
}

leaf_status ledger_commit(struct connection *connection, leaf_error *error)
{
    return connection_run(connection, &(struct step){.statement = SQL_COMMIT}, 1, error);
}

leaf_status ledger_attach(struct connection *connection, const char *identity, leaf_error *error)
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
    TRY(connection->driver->create(connection, identity, error));
    connection->site_found_us = 0; /* the new tables are part of it */
    return ledger_read(connection, probe, error);
}

leaf_status ledger_check_at_rest(struct connection *connection, leaf_error *error)
{
    const struct driver *driver = connection->driver;
    return driver->check_tables_at_rest != NULL ? driver->check_tables_at_rest(connection, error)
                                                : LEAF_OK;
}

leaf_status ledger_explain_tables(const struct connection *connection, leaf_error *error)
{
    if (connection->fault == STORE_NO_TABLE) {
        error_set(error, error->status, "tables are missing or forbidden; %s (%s)",
                  connection->driver->way_to_tables, error->message);
    }
    return error->status;
}

static void note_meta(void *context, const struct value *row)
{
    struct meta *meta = context;
    const struct {
        const char *name;
        char *text;
    } fields[] = {{META_FORMAT, meta->format},   {META_IDENTITY, meta->identity},
                  {META_LAYOUT, meta->layout},   {META_SECRET, meta->secret},
                  {META_EDIT, meta->edit},       {META_ORIGIN, meta->origin},
                  {META_BEHIND, meta->behind},   {META_SEALED, meta->sealed},
                  {META_LANES, meta->lanes_text}};
    lane_map_note(&meta->lanes, row[0].text, row[1].text);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (strcmp(row[0].text, fields[i].name) == 0) {
            snprintf(fields[i].text, META_SIZE, "%s", row[1].text);
        }
    }
}

leaf_status ledger_inspect_meta(struct connection *connection, struct meta *meta, leaf_error *error)
{
    /* The row is missing for a moment while another node makes the tables. */
    *meta = (struct meta){.format = STORE_FORMAT, .lanes.own = ALL_LANES};
    TRY(ledger_read(connection, (struct step){SQL_READ_META, .on_row = note_meta, meta}, error));
    if (strcmp(meta->format, STORE_FORMAT) != 0 && strcmp(meta->format, "1") != 0) {
        return connection_fail(
            connection, STORE_REFUSED, error,
            "the store has format %s, and this release knows none after " STORE_FORMAT
            "; upgrade it",
            meta->format);
    }
    return LEAF_OK;
}

leaf_status ledger_read_meta(struct connection *connection, struct meta *meta, leaf_error *error)
{
    TRY(ledger_inspect_meta(connection, meta, error));
    if (meta->sealed[0] != '\0') {
        return connection_fail(connection, STORE_MOVED, error,
                               "this store has been moved to %s; set leaf.db.url", meta->sealed);
    }
    if (strcmp(meta->lanes_text, NO_LANES_YET) == 0) {
        return connection_fail(connection, STORE_REFUSED, error,
                               "this store awaits %s; run that `leafctl store split` again to "
                               "finish it",
                               meta->origin);
    }
    if (meta->lanes.own == 0) {
        return connection_fail(connection, STORE_REFUSED, error,
                               "the lanes in leaf_meta, \"%s\", have been edited; put the original "
                               "back, which is a list such as 0-4,7",
                               meta->lanes_text);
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

void meta_make_random(char text[META_SIZE], size_t bytes)
{
    uint8_t random[32];
    random_fill(random, bytes);
    sodium_bin2hex(text, META_SIZE, random, bytes);
}

leaf_status ledger_announce_edit(struct connection *connection, leaf_error *error)
{
    char edit[META_SIZE];
    meta_make_random(edit, 8);
    struct step put = {SQL_PUT_META, .arguments = ARGUMENTS(TEXT(META_EDIT), TEXT(edit))};
    return connection_run(connection, &put, 1, error);
}
