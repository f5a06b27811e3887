#include "store/memory.h"

#include "base/error.h"
#include "store/statements.h"

#include <stdio.h>

/* A connection for one errand, and the name under which the store is remembered. */
struct memory {
    struct connection connection;
    char store[sizeof "mysql/" + sizeof((struct db_address){0}).database];
};

static struct memory memory_of(const struct config *config)
{
    struct memory memory = {{.driver = &memory_driver, .config = config}, "embedded"};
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
        {.statement = &sql_begin_reading},
        {&sql_recall_floors, ARGUMENTS(TEXT(memory.store), LIST(tags, count)), pass_floor,
         .context = &reader},
        {.statement = &sql_commit},
    };
    return run_and_close(&memory, steps, 3, error);
}

leaf_status memory_save_floors(const struct config *config, const struct floor *floors,
                               size_t count, leaf_error *error)
{
    struct memory memory = memory_of(config);
    TRY(connection_run(&memory.connection, &(struct step){.statement = &sql_begin}, 1, error));
    for (const struct floor *floor = floors; floor < floors + count; floor++) {
        struct step save = {
            &sql_save_floor,
            .arguments = ARGUMENTS(TEXT(memory.store), TEXT(floor->tag), NUMBER(floor->digits),
                                   NUMBER(floor->mark.high_water), NUMBER(floor->mark.stride),
                                   NUMBER(floor->mark.generation))};
        TRY(connection_run(&memory.connection, &save, 1, error));
    }
    return run_and_close(&memory, &(struct step){.statement = &sql_commit}, 1, error);
}

static void note_secret(void *secret, const struct value *row)
{
    snprintf(secret, META_SIZE, "%s", row[0].text);
}

leaf_status memory_recall_secret(const struct config *config, char secret[META_SIZE],
                                 leaf_error *error)
{
    struct memory memory = memory_of(config);
    struct step recall = {&sql_recall_key, ARGUMENTS(TEXT(memory.store)), note_secret,
                          .context = secret};
    return run_and_close(&memory, &recall, 1, error);
}

leaf_status memory_save_secret(const struct config *config, const char *secret, leaf_error *error)
{
    struct memory memory = memory_of(config);
    struct step save = {&sql_save_key, .arguments = ARGUMENTS(TEXT(memory.store), TEXT(secret))};
    return run_and_close(&memory, &save, 1, error);
}
