/* Whether the node and its store suit each other: the tables, the format, the layout and the key.
 * The first answer decides the node's state. Later ones repair, or stop the mode concerned. */
#include "base/error.h"
#include "modes/snowflake.h"
#include "node/node.h"

#include <string.h>

static leaf_status check_layout(leaf_node *node, struct connection *connection, struct meta *meta,
                                leaf_error *error)
{
    node_lock(node);
    bool used = node->snowflake.wanted, contacted = node->contacted;
    node_unlock(node);
    if (!node->config.snowflake.enabled || (!used && meta->layout[0] == '\0')) {
        return LEAF_OK;
    }
    leaf_status status = ledger_agree_layout(connection, meta, error);
    if (connection->fault != STORE_FINE || !contacted) {
        return status;
    }
    node_lock(node);
    snowflake_refuse(node, status == LEAF_OK ? NULL : error);
    node_unlock(node);
    return LEAF_OK;
}

static leaf_status check_store(leaf_node *node, struct connection *connection, leaf_error *error)
{
    node_lock(node);
    bool attached = node->attached;
    node_unlock(node);
    if (!attached) {
        TRY(ledger_attach(connection, error));
    }
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    TRY(check_layout(node, connection, &meta, error));
    return secret_audit(node, connection, &meta, error);
}

/* Returns whether leaf_state has a new answer. */
static bool note_first_contact(leaf_node *node, leaf_status status, const leaf_error *error)
{
    leaf_status before = node->state.status;
    if (status == LEAF_OK) {
        node->contacted = true;
        node->state.status = LEAF_OK;
    } else if (status == LEAF_MISCONFIGURED) {
        node->state = *error;
        snowflake_refuse(node, error);
    } else if (strcmp(error->message, node->state.message) != 0) {
        node_log(node, LEAF_LOG_WARN, "cannot reach the store yet, and will keep trying: %s",
                 error->message);
        memcpy(node->state.message, error->message, sizeof error->message);
    }
    return node->state.status != before;
}

leaf_status contact_store(leaf_node *node, struct connection *connection, leaf_error *error)
{
    leaf_status status = check_store(node, connection, error);
    node_lock(node);
    bool changed = !node->contacted && note_first_contact(node, status, error);
    if (status == LEAF_OK && !node->attached) {
        node->attached = true;
        node_wake(node, CHORE_LOOKUP);
        node_wake(node, CHORE_RESERVE);
        node_wake(node, CHORE_SPAN);
    }
    bool tell = changed && node->running && node->options.state_changed != NULL;
    node_unlock(node);
    if (tell) {
        node->options.state_changed(node->options.context);
    }
    return status;
}
