/* The one way in for a request: without the lock if possible, else under it, else parked. */
#include "base/error.h"
#include "node/node.h"

#include <inttypes.h>

leaf_status node_check_process(const leaf_node *node, leaf_error *error)
{
    if (node_is_inherited(node)) {
        return fail(error, LEAF_FORKED,
                    "the node was opened before fork() and holds the parent's IDs; open another");
    }
    return LEAF_OK;
}

leaf_status node_check_request(const leaf_node *node, leaf_request *request, leaf_error *error)
{
    TRY(node_check_process(node, error));
    if ((unsigned)request->mode >= LEAF_MODE_COUNT) {
        return fail(error, LEAF_BAD_REQUEST, "there is no mode %d", request->mode);
    }
    const struct mode *mode = modes[request->mode];
    if (request->count < (mode->count_may_be_zero ? 0 : 1) || request->count > LEAF_COUNT_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "count must be 1 to %d, not %" PRId64, LEAF_COUNT_MAX,
                    request->count);
    }
    if (mode->tagged && !node->config.segment.enabled) {
        return fail(error, LEAF_DISABLED, "this node serves no tags: leaf.segment.enable is false");
    }
    if (request->mode == LEAF_SNOWFLAKE && !node->config.snowflake.enabled) {
        return fail(error, LEAF_DISABLED,
                    "this node serves no snowflake IDs: leaf.snowflake.enable is false");
    }
    if (!mode->tagged || request->tag == NULL) {
        request->tag = "";
        request->tag_length = 0;
    }
    if (request->mode != LEAF_OPAQUE) {
        request->digits = 0;
    } else if (request->digits == 0) {
        request->digits = LEAF_DIGITS_DEFAULT;
    } else if (request->digits < LEAF_DIGITS_MIN || request->digits > LEAF_DIGITS_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "digits must be %d to %d, not %d", LEAF_DIGITS_MIN,
                    LEAF_DIGITS_MAX, request->digits);
    }
    return LEAF_OK;
}

leaf_status node_admit(leaf_node *node, struct claim *claim, struct waiter_queue **queue,
                       leaf_error *error)
{
    const leaf_request *request = &claim->request;
    const struct mode *mode = modes[request->mode];
    if (mode->tagged && claim->tag == NULL) {
        claim->tag = tags_find(&node->tags, request->tag, request->tag_length);
    }
    if (mode->tagged && (claim->tag == NULL || !claim->tag->present)) {
        return lookup_admit(node, claim, queue, error);
    }
    return mode->admit(node, claim, queue, error);
}

leaf_status node_take(leaf_node *node, struct claim *claim, leaf_error *error)
{
    TRY(node_check_request(node, &claim->request, error));
    const leaf_request *request = &claim->request;
    const struct mode *mode = modes[request->mode];
    /* Field by field: clearing the rest would cost more than taking the ID. */
    claim->ids->mode = request->mode;
    claim->ids->digits = request->digits;
    claim->ids->count = request->count;

    if (mode->tagged && claim->tag == NULL && request->tag_length <= LEAF_TAG_BYTES_MAX) {
        claim->tag = tags_find(&node->tags, request->tag, request->tag_length);
    }
    if (mode->tagged && claim->tag == NULL) {
        /* The table holds good names alone, so only a stranger needs checking. */
        TRY(leaf_tag_check(request->tag, request->tag_length, error));
    } else if (mode->take != NULL && mode->take(node, claim)) {
        return LEAF_OK;
    }

    node_lock(node);
    claim->arrived_us = clock_steady_us();
    struct waiter_queue *queue = NULL;
    leaf_status status = node_admit(node, claim, &queue, error);
    if (status == LEAF_PENDING) {
        status = waiters_park(node, claim, queue, error);
    }
    node_unlock(node);
    return status;
}

leaf_status leaf_take(leaf_node *node, const leaf_request *request, leaf_ids *ids,
                      leaf_error *error)
{
    return node_take(node, &(struct claim){.request = *request, .ids = ids}, error);
}
