/* The one way in for a request, which goes to the part that serves its mode. */
#include "node/take.h"

#include "base/error.h"
#include "node/uuid.h"

#include <inttypes.h>

bool mode_has_tags(leaf_mode mode)
{
    return mode != LEAF_SNOWFLAKE && mode != LEAF_UUID7 && mode != LEAF_UUID4;
}

leaf_status take_check(const leaf_node *node, leaf_request *request, leaf_error *error)
{
    TRY(node_check_process(node, error));
    const struct config *config = &node->runtime.config;
    const leaf_mode mode = request->mode;
    if ((unsigned)mode >= LEAF_MODE_COUNT) {
        return fail(error, LEAF_BAD_REQUEST, "there is no mode %d", mode);
    }
    const int64_t least = mode == LEAF_RANGE || mode == LEAF_HIGHEST ? 0 : 1;
    if (request->count < least || request->count > LEAF_COUNT_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "count must be 1 to %d, not %" PRId64, LEAF_COUNT_MAX,
                    request->count);
    }
    if (mode_has_tags(mode) && !config->segment.enabled) {
        return fail(error, LEAF_DISABLED, "this node serves no tags: leaf.segment.enable is false");
    }
    if (mode == LEAF_SNOWFLAKE && !config->snowflake.enabled) {
        return fail(error, LEAF_DISABLED,
                    "this node serves no snowflake IDs: leaf.snowflake.enable is false");
    }
    if (!mode_has_tags(mode) || request->tag == NULL) {
        request->tag = "";
        request->tag_length = 0;
    }
    if (mode != LEAF_OPAQUE) {
        request->digits = 0;
    } else if (request->digits == 0) {
        request->digits = LEAF_DIGITS_DEFAULT;
    } else if (request->digits < LEAF_DIGITS_MIN || request->digits > LEAF_DIGITS_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "digits must be %d to %d, not %d", LEAF_DIGITS_MIN,
                    LEAF_DIGITS_MAX, request->digits);
    }
    return LEAF_OK;
}

leaf_status take_ids(leaf_node *node, leaf_request *request, const leaf_details *details,
                     leaf_ids *ids, leaf_error *error)
{
    TRY(take_check(node, request, error));
    /* Field by field: clearing the rest would cost more than taking the ID. */
    ids->mode = request->mode;
    ids->digits = request->digits;
    ids->count = request->count;

    switch (request->mode) {
    case LEAF_SNOWFLAKE:
        return snowflake_take(node->snowflake, request, ids, error);
    case LEAF_UUID7:
        ids->runs[0] = uuid_take_ordered(
            &node->next_uuid, id_clock_us(&node->clock, clock_steady_us()) / MILLISECOND_US,
            request->count);
        return LEAF_OK;
    case LEAF_UUID4:
        ids->runs[0] = (leaf_range){0, request->count};
        return LEAF_OK;
    default:
        return counters_take(node->counters, request, details, ids, error);
    }
}

leaf_status leaf_take(leaf_node *node, const leaf_request *request, leaf_ids *ids,
                      leaf_error *error)
{
    return leaf_take_with(node, request, NULL, ids, error);
}

leaf_status leaf_take_with(leaf_node *node, const leaf_request *request,
                           const leaf_details *details, leaf_ids *ids, leaf_error *error)
{
    leaf_request copy = *request;
    /* The rule chooses, and only a tag has one. */
    copy.mode = details != NULL && details->form != NULL ? LEAF_SEGMENT : copy.mode;
    return take_ids(node, &copy, details, ids, error);
}

void leaf_expect_tag(leaf_node *node, const char *tag)
{
    if (!node_is_inherited(node)) {
        runtime_lock(&node->runtime);
        counters_expect_tag(node->counters, tag);
        runtime_unlock(&node->runtime);
    }
}
