#include "folder/memory.h"

#include "base/error.h"
#include "store/sqlite/session.h"

#include <stdio.h>

static const unsigned char schema[] = {
#include "sql/memory.sql.inc"
};

enum {
    BEGIN,
    BEGIN_READING,
    COMMIT,
    RECALL_FLOORS,
    SAVE_FLOOR,
    RECALL_KEY,
    SAVE_KEY,
};

/* The first argument is always the store's name. */
static const struct statement statements[] = {
    [BEGIN] = {"BEGIN IMMEDIATE", ""},
    [BEGIN_READING] = {"BEGIN", ""},
    [COMMIT] = {"COMMIT", ""},
    [RECALL_FLOORS] = {"SELECT biz_tag, digits, high_water, stride, generation FROM floor "
                       "WHERE store = ?1 AND biz_tag = ?2",
                       "tnnnn"},
    [SAVE_FLOOR] = {"INSERT INTO floor (store, biz_tag, digits, high_water, stride, generation) "
                    "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
                    "SET high_water = ?4, stride = ?5, generation = ?6 "
                    "WHERE (?6, ?4) > (generation, high_water)",
                    ""},
    [RECALL_KEY] = {"SELECT value FROM opaque_key WHERE store = ?1", "t"},
    [SAVE_KEY] = {"INSERT OR IGNORE INTO opaque_key (store, value) VALUES (?1, ?2)", ""},
};

/* Unlike a store, a memory that has gone missing may start afresh at any time. */
static leaf_status open_memory(struct connection *connection, leaf_error *error)
{
    TRY(sqlite_session_create(connection, "memory.db", schema, error));
    return sqlite_session_open(connection, "memory.db", error);
}

static const struct driver memory_file = {statements, .connect = open_memory,
                                          .run = sqlite_session_run,
                                          .disconnect = sqlite_session_close};

/* A connection for one errand, and the name under which the store is remembered. */
struct memory {
    struct connection connection;
    char store[sizeof "mysql/" + sizeof((struct db_address){0}).database];
};

static struct memory memory_of(const struct config *config)
{
    struct memory memory = {{.driver = &memory_file, .config = config}, "embedded"};
    if (!config->db.embedded) {
        snprintf(memory.store, sizeof memory.store, "mysql/%s", config->db.database);
    }
    return memory;
}

static leaf_status run_and_close(struct memory *memory, struct step *steps, size_t count,
                                 leaf_error *error)
{
    leaf_status status = connection_run(&memory->connection, steps, count, error);
    connection_close(&memory->connection);
    return status;
}

struct floor_reader {
    void (*each)(void *context, const struct floor *floor);
    void *context;
};

static void pass_floor(void *context, const struct value *row)
{
    const struct floor_reader *reader = context;
    struct mark mark = {row[2].number, row[3].number, row[4].number, 0};
    reader->each(reader->context, &(struct floor){row[0].text, (int)row[1].number, mark});
}

leaf_status memory_recall_floors(const struct config *config, const struct value *tags,
                                 size_t count, void (*each)(void *context, const struct floor *),
                                 void *context, leaf_error *error)
{
    struct memory memory = memory_of(config);
    struct floor_reader reader = {each, context};
    struct step steps[] = {
        {.statement = BEGIN_READING},
        {RECALL_FLOORS, ARGUMENTS(TEXT(memory.store), LIST(tags, count)), pass_floor,
         .context = &reader},
        {.statement = COMMIT},
    };
    return run_and_close(&memory, steps, 3, error);
}

leaf_status memory_save_floors(const struct config *config, const struct floor *floors,
                               size_t count, leaf_error *error)
{
    struct memory memory = memory_of(config);
    TRY(connection_run(&memory.connection, &(struct step){.statement = BEGIN}, 1, error));
    for (const struct floor *floor = floors; floor < floors + count; floor++) {
        struct step save = {SAVE_FLOOR, .arguments = ARGUMENTS(TEXT(memory.store), TEXT(floor->tag),
                                                               NUMBER(floor->digits),
                                                               NUMBER(floor->mark.high_water),
                                                               NUMBER(floor->mark.stride),
                                                               NUMBER(floor->mark.generation))};
        TRY(connection_run(&memory.connection, &save, 1, error));
    }
    return run_and_close(&memory, &(struct step){.statement = COMMIT}, 1, error);
}

static void note_secret(void *secret, const struct value *row)
{
    snprintf(secret, META_SIZE, "%s", row[0].text);
}

leaf_status memory_recall_secret(const struct config *config, char secret[META_SIZE],
                                 leaf_error *error)
{
    struct memory memory = memory_of(config);
    struct step recall = {RECALL_KEY, ARGUMENTS(TEXT(memory.store)), note_secret,
                          .context = secret};
    return run_and_close(&memory, &recall, 1, error);
}

leaf_status memory_save_secret(const struct config *config, const char *secret, leaf_error *error)
{
    struct memory memory = memory_of(config);
    struct step save = {SAVE_KEY, .arguments = ARGUMENTS(TEXT(memory.store), TEXT(secret))};
    return run_and_close(&memory, &save, 1, error);
}
