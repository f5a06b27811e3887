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
    LIST_KEYS,
    RECALL_HOME,
    SAVE_HOME,
    LIST_FLOORS,
    RECALL_FLOORS,
    SAVE_FLOOR,
    RECALL_KEY,
    SAVE_KEY,
    RECALL_LANES,
    SAVE_LANE,
};

#define FLOORS "SELECT biz_tag, digits, high_water, stride, generation FROM floor WHERE store = ?1"

static const struct statement statements[] = {
    [BEGIN] = {"BEGIN IMMEDIATE", ""},
    [BEGIN_READING] = {"BEGIN", ""},
    [COMMIT] = {"COMMIT", ""},
    [LIST_KEYS] = {"SELECT store FROM floor UNION SELECT store FROM opaque_key", "t"},
    [RECALL_HOME] = {"SELECT identity, address, store FROM home", "ttt"},
    [SAVE_HOME] = {"INSERT INTO home VALUES (1, ?1, ?2, ?3) ON CONFLICT DO UPDATE "
                   "SET identity = ?1, address = ?2, store = ?3 WHERE ?4",
                   ""},
    [LIST_FLOORS] = {FLOORS " AND (biz_tag, digits) > (?2, ?3) ORDER BY biz_tag, digits LIMIT ?4",
                     "tnnnn"},
    [RECALL_FLOORS] = {FLOORS " AND biz_tag = ?2", "tnnnn"},
    [SAVE_FLOOR] = {"INSERT INTO floor (store, biz_tag, digits, high_water, stride, generation) "
                    "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
                    "SET high_water = ?4, stride = ?5, generation = ?6 "
                    "WHERE (?6, ?4) > (generation, high_water)",
                    ""},
    [RECALL_KEY] = {"SELECT value FROM opaque_key WHERE store = ?1", "t"},
    [SAVE_KEY] = {"INSERT OR IGNORE INTO opaque_key (store, value) VALUES (?1, ?2)", ""},
    [RECALL_LANES] = {"SELECT lane, owner FROM lane WHERE store = ?1", "nt"},
    [SAVE_LANE] = {"INSERT OR REPLACE INTO lane VALUES (?1, ?2, ?3)", ""},
};

/* Unlike a store, a memory that has gone missing may start afresh at any time. */
static leaf_status open_memory(struct connection *connection, leaf_error *error)
{
    TRY(sqlite_session_create(connection, "memory.db", schema, error));
    TRY(sqlite_session_open(connection, "memory.db", error));
    /* A file that was cut to nothing must not pass for an older one. */
    TRY(sqlite_session_script(connection, "SELECT 1 FROM floor LIMIT 0", error));
    return sqlite_session_extend(connection, RECALL_LANES, schema, error);
}

static const struct driver memory_file = {statements, .connect = open_memory,
                                          .run = sqlite_session_run,
                                          .disconnect = sqlite_session_close};

static leaf_status run_and_close(struct connection *connection, struct step *steps, size_t count,
                                 leaf_error *error)
{
    leaf_status status = connection_run(connection, steps, count, error);
    connection_close(connection);
    return status;
}

/* Each errand has a connection of its own. */
static leaf_status run(const struct config *config, struct step *steps, size_t count,
                       leaf_error *error)
{
    return run_and_close(&(struct connection){&memory_file, .config = config}, steps, count, error);
}

static void note_home(void *context, const struct value *row)
{
    struct home *home = context;
    snprintf(home->identity, sizeof home->identity, "%s", row[0].text);
    snprintf(home->address, sizeof home->address, "%s", row[1].text);
    snprintf(home->key, sizeof home->key, "%s", row[2].text);
}

leaf_status memory_recall_home(struct home *home, leaf_error *error)
{
    return run(home->config, &(struct step){RECALL_HOME, .on_row = note_home, home}, 1, error);
}

leaf_status memory_save_home(struct home *home, bool replace, leaf_error *error)
{
    struct step steps[] = {
        {SAVE_HOME, .arguments = ARGUMENTS(TEXT(home->identity), TEXT(home->address),
                                           TEXT(home->key), NUMBER(replace))},
        {RECALL_HOME, .on_row = note_home, home},
    };
    return run(home->config, steps, 2, error);
}

struct reader {
    void (*on_key)(void *context, const char *key);
    floor_fn *on_floor;
    void *context;
};

static void pass_key(void *context, const struct value *row)
{
    const struct reader *reader = context;
    reader->on_key(reader->context, row[0].text);
}

leaf_status memory_list_keys(const struct config *config,
                             void (*each)(void *context, const char *key), void *context,
                             leaf_error *error)
{
    struct reader reader = {each, .context = context};
    return run(config, &(struct step){LIST_KEYS, .on_row = pass_key, &reader}, 1, error);
}

static void pass_floor(void *context, const struct value *row)
{
    const struct reader *reader = context;
    struct mark mark = {row[2].number, row[3].number, row[4].number, 0};
    reader->on_floor(reader->context, &(struct floor){row[0].text, (int)row[1].number, mark});
}

leaf_status memory_recall_floors(const struct home *home, const struct value *tags, size_t count,
                                 floor_fn *each, void *context, leaf_error *error)
{
    struct reader reader = {.on_floor = each, .context = context};
    struct step steps[] = {
        {.statement = BEGIN_READING},
        {RECALL_FLOORS, ARGUMENTS(TEXT(home->key), LIST(tags, count)), pass_floor,
         .context = &reader},
        {.statement = COMMIT},
    };
    return run(home->config, steps, 3, error);
}

leaf_status memory_list_floors(const struct home *home, const struct floor *after, size_t most,
                               floor_fn *each, void *context, leaf_error *error)
{
    struct reader reader = {.on_floor = each, .context = context};
    struct step list = {
        LIST_FLOORS,
        ARGUMENTS(TEXT(home->key), TEXT(after->tag), NUMBER(after->digits), NUMBER((int64_t)most)),
        pass_floor, .context = &reader};
    return run(home->config, &list, 1, error);
}

leaf_status memory_save_floors(const struct home *home, const struct floor *floors, size_t count,
                               leaf_error *error)
{
    struct connection connection = {&memory_file, .config = home->config};
    TRY(connection_run(&connection, &(struct step){.statement = BEGIN}, 1, error));
    for (const struct floor *floor = floors; floor < floors + count; floor++) {
        struct step save = {SAVE_FLOOR, .arguments = ARGUMENTS(TEXT(home->key), TEXT(floor->tag),
                                                               NUMBER(floor->digits),
                                                               NUMBER(floor->mark.high_water),
                                                               NUMBER(floor->mark.stride),
                                                               NUMBER(floor->mark.generation))};
        TRY(connection_run(&connection, &save, 1, error));
    }
    return run_and_close(&connection, &(struct step){.statement = COMMIT}, 1, error);
}

static void note_secret(void *secret, const struct value *row)
{
    snprintf(secret, META_SIZE, "%s", row[0].text);
}

leaf_status memory_recall_secret(const struct home *home, char secret[META_SIZE], leaf_error *error)
{
    struct step recall = {RECALL_KEY, ARGUMENTS(TEXT(home->key)), note_secret, .context = secret};
    return run(home->config, &recall, 1, error);
}

leaf_status memory_save_secret(const struct home *home, const char *secret, leaf_error *error)
{
    struct step save = {SAVE_KEY, .arguments = ARGUMENTS(TEXT(home->key), TEXT(secret))};
    return run(home->config, &save, 1, error);
}

static void note_lane(void *context, const struct value *row)
{
    struct lane_map *map = context;
    const unsigned lane = (unsigned)row[0].number % LANE_COUNT;
    map->own &= (lane_set) ~(1U << lane);
    snprintf(map->owners[lane], LEAF_OWNER_SIZE, "%s", row[1].text);
}

leaf_status memory_recall_lanes(const struct home *home, struct lane_map *map, leaf_error *error)
{
    *map = (struct lane_map){.own = ALL_LANES};
    struct step recall = {RECALL_LANES, ARGUMENTS(TEXT(home->key)), note_lane, .context = map};
    return run(home->config, &recall, 1, error);
}

leaf_status memory_save_lanes(const struct home *home, const struct lane_map *map,
                              leaf_error *error)
{
    struct connection connection = {&memory_file, .config = home->config};
    TRY(connection_run(&connection, &(struct step){.statement = BEGIN}, 1, error));
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        struct step save = {SAVE_LANE, .arguments = ARGUMENTS(TEXT(home->key), NUMBER(lane),
                                                              TEXT(map->owners[lane]))};
        TRY(lanes_have(map->own, lane) ? LEAF_OK : connection_run(&connection, &save, 1, error));
    }
    return run_and_close(&connection, &(struct step){.statement = COMMIT}, 1, error);
}
