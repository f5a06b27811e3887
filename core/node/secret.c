/* The secret behind the opaque IDs. A second one would map the same positions to other IDs, some
 * of them issued already, so a node holds on to the first that it meets. */
#include "base/error.h"
#include "node/node.h"
#include "store/memory.h"
#include "system/random.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

static bool is_well_formed(const char *secret)
{
    size_t digits = strspn(secret, "0123456789abcdef");
    return digits == 2 * SECRET_BYTES && secret[digits] == '\0';
}

static void copy_secret(leaf_node *node, char secret[META_SIZE])
{
    node_lock(node);
    memcpy(secret, node->opaque.secret, META_SIZE);
    node_unlock(node);
}

static bool is_unsaved(leaf_node *node)
{
    node_lock(node);
    bool unsaved = node->opaque.unsaved;
    node_unlock(node);
    return unsaved;
}

static void set_conflict(leaf_node *node, bool conflict)
{
    if (conflict && !node->opaque.conflict) {
        node_log(node, LEAF_LOG_ERROR,
                 "the opaque key in leaf_meta is not the one remembered in %s/memory.db, so no "
                 "opaque IDs are served; put the original back in leaf_meta or, if this is another "
                 "database of the same name, use another leaf.data_dir",
                 node->config.data_dir);
    }
    node->opaque.conflict = conflict;
}

/* Takes the folder's secret, which another process may have saved, or else the one offered. */
static void adopt(leaf_node *node, const char *offered)
{
    char secret[META_SIZE];
    memcpy(secret, offered, META_SIZE);
    leaf_error error;
    const bool failed =
        (offered[0] != '\0' && memory_save_secret(&node->config, offered, &error) != LEAF_OK) ||
        memory_recall_secret(&node->config, secret, &error) != LEAF_OK;
    node_lock(node);
    if (failed && !node->opaque.unsaved) {
        node_log(node, LEAF_LOG_WARN, "cannot remember the opaque key, and will keep trying: %s",
                 error.message);
    }
    node->opaque.unsaved = failed || (node->opaque.unsaved && offered[0] == '\0');
    if (node->opaque.secret[0] == '\0') {
        memcpy(node->opaque.secret, secret, META_SIZE);
    }
    node_unlock(node);
}

leaf_status secret_audit(leaf_node *node, struct connection *connection, struct meta *meta,
                         leaf_error *error)
{
    char secret[META_SIZE];
    copy_secret(node, secret);
    if (secret[0] == '\0' && is_well_formed(meta->secret)) {
        adopt(node, meta->secret);
        copy_secret(node, secret);
    } else if (secret[0] != '\0' && is_unsaved(node)) {
        adopt(node, secret);
    }
    if (secret[0] != '\0' && meta->secret[0] == '\0') {
        /* Another thread may have made the secret since `meta` was read. */
        TRY(ledger_read_meta(connection, meta, error));
    }
    if (secret[0] != '\0' && meta->secret[0] == '\0') {
        TRY(ledger_offer_meta(connection, META_SECRET, secret, meta, error));
        node_log(node, LEAF_LOG_ERROR, "the store has lost the opaque key; repaired from memory");
    }
    node_lock(node);
    if (meta->secret[0] != '\0') {
        set_conflict(node, strcmp(node->opaque.secret, meta->secret) != 0);
    }
    node_unlock(node);
    return LEAF_OK;
}

leaf_status secret_agree(leaf_node *node, struct connection *connection, leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    if (meta.secret[0] == '\0') {
        char secret[META_SIZE];
        adopt(node, meta.secret);
        copy_secret(node, secret);
        if (secret[0] == '\0') {
            uint8_t bytes[SECRET_BYTES];
            random_fill(bytes, sizeof bytes);
            sodium_bin2hex(secret, sizeof secret, bytes, sizeof bytes);
            TRY(ledger_offer_meta(connection, META_SECRET, secret, &meta, error));
        }
    }
    TRY(secret_audit(node, connection, &meta, error));
    if (meta.secret[0] == '\0') {
        return connection_fail(connection, STORE_BUSY, error, "the store lost the key at once");
    }
    return LEAF_OK;
}

void secret_key_counter(leaf_node *node, struct counter *counter)
{
    assert(is_well_formed(node->opaque.secret));
    if (!counter->keyed) {
        uint8_t bytes[SECRET_BYTES];
        sodium_hex2bin(bytes, sizeof bytes, node->opaque.secret, 2 * sizeof bytes, NULL, NULL,
                       NULL);
        permutation_key(bytes, counter->tag->name, counter->digits, counter->key);
        counter->keyed = true;
    }
}
