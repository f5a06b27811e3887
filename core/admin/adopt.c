/* Giving a data folder to a store. Floors that it keeps are written to the store at once, since a
 * node with another folder may be the first to ask. */
#include "admin/store.h"
#include "base/error.h"
#include "folder/home.h"
#include "store/reservation.h"

#include <stdio.h>

struct next_floor {
    char tag[LEAF_TAG_BYTES_MAX + 1];
    struct floor floor; /* its tag is NULL if there is none */
};

static void note_floor(void *context, const struct floor *floor)
{
    struct next_floor *next = context;
    snprintf(next->tag, sizeof next->tag, "%s", floor->tag);
    next->floor = (struct floor){next->tag, floor->digits, floor->mark};
}

/* A reservation of nothing repairs a mark. A tag that has no row yet gets the mark alone. */
static leaf_status raise_counter(struct connection *connection, const struct floor *floor,
                                 lane_set lanes, leaf_error *error)
{
    struct reservation repair = {floor->tag, floor->digits, .lanes = lanes, .floor = floor->mark};
    TRY(ledger_reserve(connection, &repair, 1, true, error));
    if (repair.outcome == OUTCOME_PASSED_OVER) {
        return connection_fail(connection, STORE_BUSY, error, "the tag \"%s\" is busy; try again",
                               floor->tag);
    }
    return repair.outcome == OUTCOME_NO_TAG
               ? marks_put(connection, floor->tag, floor->digits, floor->mark.high_water,
                           floor->mark.stride, error)
               : LEAF_OK;
}

static leaf_status carry_memory(leaf_store *store, leaf_error *error)
{
    struct home home = {.config = &store->config};
    struct meta meta;
    char secret[META_SIZE] = "";
    TRY(memory_recall_home(&home, error));
    TRY(store_put_back_lanes(&store->connection, error));
    TRY(ledger_read_meta(&store->connection, &meta, error));
    TRY(memory_recall_secret(&home, secret, error));
    if (secret[0] != '\0') {
        TRY(ledger_offer_meta(&store->connection, META_SECRET, secret, &meta, error));
    }
    for (struct next_floor last = {.tag = ""}, next;; last = next) {
        last.floor.tag = last.tag;
        next.floor.tag = NULL;
        TRY(memory_list_floors(&home, &last.floor, 1, note_floor, &next, error));
        if (next.floor.tag == NULL) {
            return LEAF_OK;
        }
        TRY(raise_counter(&store->connection, &next.floor, meta.lanes.own, error));
    }
}

/* A store that continues a folder's IDs must keep to the lanes that the folder knows. */
static leaf_status check_lanes(const struct config *config, const struct meta *meta,
                               leaf_error *error)
{
    struct home home = {.config = config};
    struct lane_map remembered;
    TRY(memory_recall_home(&home, error));
    TRY(memory_recall_lanes(&home, &remembered, error));
    if ((remembered.own & meta->lanes.own) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the data folder has served other lanes than this store's, so its floors are "
                    "of no use here; give --drop-floors");
    }
    return LEAF_OK;
}

leaf_status leaf_store_adopt(const leaf_settings *settings, bool keep_floors, leaf_error *error)
{
    struct config config;
    TRY(settings_resolve(settings, &config, error));
    struct connection connection = connection_to_store(&config);
    struct meta meta;
    leaf_status status = ledger_read_meta(&connection, &meta, error);
    connection_close(&connection);
    drivers_leave_thread();
    /* A store that is yet to be made will be known by its address. */
    TRY(connection.fault == STORE_NO_TABLE ? LEAF_OK : status);
    TRY(keep_floors ? check_lanes(&config, &meta, error) : LEAF_OK);
    TRY(home_adopt(&config, meta.identity, keep_floors, error));
    /* Only this folder's nodes use its embedded store, and they heed its floors. */
    if (!keep_floors || config.db.embedded) {
        return LEAF_OK;
    }
    leaf_store *store;
    TRY(leaf_store_open(settings, &store, error));
    status = carry_memory(store, error);
    leaf_store_close(store);
    return status;
}
