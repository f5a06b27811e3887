#include "folder/home.h"

#include "base/error.h"
#include "folder/record.h"

#include <stdio.h>
#include <string.h>

static void address_of(const struct config *config, char address[ADDRESS_SIZE])
{
    const struct db_address *db = &config->db;
    if (db->embedded) {
        snprintf(address, ADDRESS_SIZE, EMBEDDED_ADDRESS);
    } else {
        snprintf(address, ADDRESS_SIZE, "%s:%u/%s", db->servers->host, db->servers->port,
                 db->database);
    }
}

static leaf_status refuse(const struct home *home, const char *owner, leaf_error *error)
{
    const bool embedded = strcmp(owner, EMBEDDED_ADDRESS) == 0;
    return fail(
        error, LEAF_MISCONFIGURED,
        "the data folder %s belongs to another store (%s), whose IDs this one could repeat; "
        "correct leaf.db.url, or %sset another leaf.data_dir, or give the folder to this "
        "store with `leafctl store adopt`",
        home->config->data_dir, owner,
        embedded && !home->config->db.embedded
            ? "carry that store over with `leafctl move URL`, or "
            : "");
}

leaf_status home_refuse_unnamed(const struct config *config, leaf_error *error)
{
    return fail(error, LEAF_MISCONFIGURED,
                "no store is named, and %s holds none; set leaf.db.url to the database that all "
                "nodes share, or to `embedded` for a store that serves this host alone",
                config->data_dir);
}

/* What a folder with no home has served. Format 1 knows a database by its name alone. */
struct past {
    const char *key; /* of the store now named */
    bool served, moved;
    char other[ADDRESS_SIZE];
};

static void note_key(void *context, const char *key)
{
    struct past *past = context;
    if (strcmp(key, past->key) == 0) {
        past->served = true;
    } else if (!past->moved || strcmp(key, EMBEDDED_ADDRESS) != 0) {
        snprintf(past->other, sizeof past->other, "%s", key);
    }
}

static void note_target(void *past, const struct value *row)
{
    const char *host = strstr(row[1].text, "://"), *name = host ? strchr(host + 3, '/') : NULL;
    if (strcmp(row[0].text, META_SEALED) == 0 && name != NULL) {
        char key[ADDRESS_SIZE];
        snprintf(key, sizeof key, "%.*s%s", (int)(host - row[1].text), row[1].text, name);
        note_key(past, key);
    }
}

static leaf_status read_past(struct home *home, struct past *past, leaf_error *error)
{
    const struct db_address *db = &home->config->db;
    snprintf(home->key, ADDRESS_SIZE, db->embedded ? EMBEDDED_ADDRESS : "%s/%s", db->scheme,
             db->database);
    *past = (struct past){.key = home->key};

    /* An embedded store counts even if it has left no floor. Once moved, its target does. */
    struct connection embedded = {&embedded_driver, .config = home->config};
    struct meta meta;
    leaf_error unused;
    if (ledger_read_meta(&embedded, &meta, &unused) == LEAF_OK) {
        note_key(past, EMBEDDED_ADDRESS);
    }
    past->moved = embedded.fault == STORE_MOVED;
    struct step seal = {SQL_READ_META, .on_row = note_target, past};
    leaf_status status = past->moved ? connection_run(&embedded, &seal, 1, error) : LEAF_OK;
    connection_close(&embedded);
    TRY(status);
    return memory_list_keys(home->config, note_key, past, error);
}

leaf_status home_open(struct home *home, leaf_error *error)
{
    TRY(memory_recall_home(home, error));
    if (home->address[0] == '\0') {
        record_delete(home->config, RECORD_OF_NODE);
    }
    return LEAF_OK;
}

leaf_status home_check(struct home *home, const char *identity, leaf_error *error)
{
    if (home->address[0] == '\0') {
        struct past past;
        TRY(read_past(home, &past, error));
        return past.served || past.other[0] == '\0' ? LEAF_OK : refuse(home, past.other, error);
    }
    char address[ADDRESS_SIZE];
    address_of(home->config, address);
    const bool own = identity[0] != '\0' && home->identity[0] != '\0'
                         ? strcmp(identity, home->identity) == 0
                         : strcmp(address, home->address) == 0;
    return own ? LEAF_OK : refuse(home, home->address, error);
}

leaf_status home_settle(struct home *home, const char *identity, leaf_error *error)
{
    struct home next = *home;
    snprintf(next.identity, META_SIZE, "%s", identity);
    address_of(home->config, next.address);
    if (strcmp(next.identity, home->identity) == 0 && strcmp(next.address, home->address) == 0) {
        return LEAF_OK;
    }
    TRY(memory_save_home(&next, home->address[0] != '\0', error));
    TRY(home_check(&next, identity, error));
    /* Other threads read the key, which changes only before they first do. */
    if (strcmp(home->key, next.key) != 0) {
        memcpy(home->key, next.key, ADDRESS_SIZE);
    }
    memcpy(home->identity, next.identity, META_SIZE);
    memcpy(home->address, next.address, ADDRESS_SIZE);
    return LEAF_OK;
}

static leaf_status save_as(struct home *home, const char *identity, leaf_error *error)
{
    snprintf(home->identity, META_SIZE, "%s", identity);
    address_of(home->config, home->address);
    return memory_save_home(home, true, error);
}

leaf_status home_adopt(const struct config *config, const char *identity, bool keep_floors,
                       leaf_error *error)
{
    struct home home = {.config = config};
    TRY(memory_recall_home(&home, error));
    if (!keep_floors) {
        /* A node that still runs here goes on writing under the old key. */
        meta_make_random(home.key, IDENTITY_BYTES);
    } else if (home.address[0] == '\0') {
        struct past past;
        TRY(read_past(&home, &past, error));
        if (!past.served && past.other[0] != '\0') {
            memcpy(home.key, past.other, ADDRESS_SIZE);
        }
    }
    const bool same_store = identity[0] != '\0' && strcmp(identity, home.identity) == 0;
    if (!same_store || !keep_floors) {
        record_delete(config, RECORD_OF_NODE);
    }
    if (!same_store) {
        record_delete(config, RECORD_OF_CLAIM);
    }
    return save_as(&home, identity, error);
}

leaf_status home_pass_on(const struct config *config, const char *identity, leaf_error *error)
{
    struct home home = {.config = config};
    TRY(memory_recall_home(&home, error));
    if (home.address[0] != '\0' && home_check(&home, identity, error) == LEAF_OK) {
        return LEAF_OK;
    }
    record_delete(config, RECORD_OF_NODE);
    meta_make_random(home.key, IDENTITY_BYTES);
    return save_as(&home, identity, error);
}
