#include "admin/store.h"

#include "base/error.h"
#include "folder/home.h"
#include "settings/url.h"
#include "store/fence.h"

#include <stdlib.h>
#include <string.h>

/* Any folder will do for a database, but an embedded store is the folder's own. */
static leaf_status check_folder(struct connection *connection, leaf_error *error)
{
    struct meta meta;
    if (!connection->config->db.embedded || ledger_read_meta(connection, &meta, error) == LEAF_OK ||
        connection->fault != STORE_NO_TABLE) {
        return LEAF_OK;
    }
    struct home home = {.config = connection->config};
    TRY(memory_recall_home(&home, error));
    if (home_check(&home, "", error) != LEAF_OK) {
        return fail(error, LEAF_MISCONFIGURED,
                    "no embedded store was made, as the data folder %s belongs to a database; name "
                    "that with leaf.db.url, or set another leaf.data_dir",
                    connection->config->data_dir);
    }
    return LEAF_OK;
}

static leaf_status connect_to(const leaf_settings *settings, bool create, leaf_store *store,
                              leaf_error *error)
{
    TRY(settings_resolve(settings, &store->config, error));
    store->connection = connection_to_store(&store->config);
    if (create) {
        TRY(check_folder(&store->connection, error));
        if (ledger_attach(&store->connection, NULL, error) != LEAF_OK) {
            return ledger_explain_tables(&store->connection, error);
        }
    }
    struct meta meta;
    leaf_status status = ledger_read_meta(&store->connection, &meta, error);
    return store->connection.fault == STORE_NO_TABLE && !store->config.db.named
               ? home_refuse_unnamed(&store->config, error)
               : status;
}

static leaf_status open_store(const leaf_settings *settings, bool create, leaf_store **store,
                              leaf_error *error)
{
    *store = allocated(calloc(1, sizeof **store));
    leaf_status status = connect_to(settings, create, *store, error);
    if (status != LEAF_OK) {
        leaf_store_close(*store);
        *store = NULL;
    }
    return status;
}

leaf_status leaf_store_open(const leaf_settings *settings, leaf_store **store, leaf_error *error)
{
    return open_store(settings, true, store, error);
}

leaf_status leaf_store_open_existing(const leaf_settings *settings, leaf_store **store,
                                     leaf_error *error)
{
    return open_store(settings, false, store, error);
}

void leaf_store_close(leaf_store *store)
{
    if (store != NULL) {
        connection_close(&store->connection);
        drivers_leave_thread();
    }
    free(store);
}

leaf_status store_refuse_unknown_tag(const char *tag, leaf_error *error)
{
    return fail(error, LEAF_UNKNOWN_TAG, "there is no tag \"%s\"; leafctl tag list shows them all",
                tag);
}

leaf_status store_fail_as_outrun(struct connection *connection, leaf_error *error)
{
    return connection_fail(connection, STORE_BUSY, error,
                           "a node changed the store meanwhile; try again");
}

leaf_status store_has_descriptions(struct connection *connection, bool *has, leaf_error *error)
{
    leaf_status status =
        ledger_read(connection, (struct step){.statement = SQL_PROBE_DESCRIPTION}, error);
    *has = status == LEAF_OK;
    return connection->fault == STORE_NO_TABLE ? LEAF_OK : status;
}

leaf_status store_lock_tag(struct connection *connection, const char *tag, struct tag_marks *marks,
                           leaf_error *error)
{
    *marks = (struct tag_marks){.name = tag};
    const struct value name = TAG(tag), list = LIST(&name, 1);
    struct tag_reader reader = {tag_marks_note, marks};
    struct step reads[] = {{SQL_LOCK_TAG, .arguments = &name}, marks_step(&list, &reader)};
    TRY(RUN(connection, reads, error));
    if (!marks->exists) {
        connection_close(connection);
        return store_refuse_unknown_tag(tag, error);
    }
    return LEAF_OK;
}

leaf_status store_transact(struct connection *connection, store_write_fn *write, void *context,
                           bool confirmed, leaf_error *error)
{
    bool fenced;
    TRY(fence_stands(connection, &fenced, error));
    for (;; fenced = true) {
        bool needs_fence = false;
        TRY(ledger_begin(connection, error));
        const leaf_status status = write(connection, context, &needs_fence, error);
        if (status == LEAF_OK && (fenced || !needs_fence)) {
            return ledger_commit(connection, error);
        }
        connection_close(connection);
        TRY(status);
        TRY(fence_ensure(connection, confirmed, error));
    }
}

leaf_status store_read_source(struct connection *connection, struct meta *meta, leaf_error *error)
{
    TRY(ledger_read_meta(connection, meta, error));
    if (meta->identity[0] == '\0') {
        return fail(error, LEAF_MISCONFIGURED,
                    "the store has no identity yet; first start a node of this release on it");
    }
    return LEAF_OK;
}

leaf_status store_read_target(const struct config *source, const char *url, struct config *target,
                              leaf_error *error)
{
    *target = *source;
    struct db_address *db = &target->db;
    if (url_parse(url, db, error) != LEAF_OK) {
        return fail(error, LEAF_BAD_REQUEST, "bad URL: %s", error->message);
    }
    if (db->embedded) {
        return fail(error, LEAF_BAD_REQUEST, "the target must be a database's URL");
    }
    if (db->user[0] == '\0') {
        memcpy(db->user, source->db.user, sizeof db->user);
    }
    if (db->password[0] == '\0' && strcmp(db->user, source->db.user) == 0) {
        memcpy(db->password, source->db.password, sizeof db->password);
    }
    return LEAF_OK;
}

leaf_status store_put_back_lanes(struct connection *connection, leaf_error *error)
{
    struct home home = {.config = connection->config};
    struct lane_map remembered;
    TRY(memory_recall_home(&home, error));
    TRY(memory_recall_lanes(&home, &remembered, error));
    for (;;) {
        struct meta meta;
        TRY(ledger_read_meta(connection, &meta, error));
        const struct lane_map map = lane_map_narrow(&meta.lanes, &remembered);
        if (map.own == meta.lanes.own || map.own == 0) {
            return LEAF_OK;
        }
        TRY(lane_map_write(connection, meta.lanes.own, &map, error));
    }
}
