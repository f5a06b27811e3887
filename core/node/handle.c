/* Handles and cursors. They take what is at hand, and leave the rest to leaf_await. */
#include "base/error.h"
#include "node/take.h"

#include <stdlib.h>
#include <string.h>

enum {
    CURSOR_BLOCK_MAX = 16384
};

struct leaf_handle {
    leaf_node *node;
    _Atomic(struct buffer *) buffer; /* of a segment handle, once it has its tag */
    _Atomic(struct tag *) kept_tag;  /* once the node has loaded it */
    leaf_request request;
    char tag[];
};

static void keep_tag(leaf_handle *handle)
{
    leaf_node *node = handle->node;
    runtime_lock(&node->runtime);
    if (handle->kept_tag == NULL) {
        handle->kept_tag = counters_keep_tag(node->counters, &handle->request);
    }
    if (handle->kept_tag != NULL && handle->request.mode == LEAF_SEGMENT) {
        handle->buffer = counters_plain_buffer(handle->kept_tag);
    }
    runtime_unlock(&node->runtime);
}

/* Out of line, so that a snowflake does not pay for the copy. */
__attribute__((noinline)) static bool take_from_kept_tag(leaf_handle *handle, int64_t count,
                                                         leaf_ids *ids)
{
    leaf_request request = handle->request;
    request.count = count;
    struct tag *tag = handle->kept_tag;
    return tag != NULL && counters_take_from(tag, &request, ids);
}

/* The handle's request is checked already, so the part that serves it can be asked directly. */
static bool take_at_once(leaf_handle *handle, int64_t count, leaf_ids *ids)
{
    if (node_is_inherited(handle->node) || count < 1 || count > LEAF_COUNT_MAX) {
        return false;
    }
    ids->mode = handle->request.mode;
    ids->digits = handle->request.digits;
    ids->count = count;
    return ids->mode == LEAF_SNOWFLAKE ? snowflake_take_at_once(handle->node->snowflake, count, ids)
                                       : take_from_kept_tag(handle, count, ids);
}

static leaf_status take(leaf_handle *handle, leaf_mode mode, int64_t count, leaf_ids *ids,
                        leaf_error *error)
{
    if (take_at_once(handle, count, ids)) {
        return LEAF_OK;
    }
    leaf_request request = handle->request;
    request.mode = mode;
    request.count = count;
    const leaf_status status = leaf_await(handle->node, &request, NULL, ids, error);
    if (status == LEAF_OK && mode_has_tags(mode) && handle->kept_tag == NULL) {
        keep_tag(handle);
    }
    return status;
}

static int64_t bounded(size_t count)
{
    return count < INT64_MAX ? (int64_t)count : INT64_MAX;
}

leaf_status leaf_handle_open(leaf_node *node, leaf_mode mode, const char *tag, int digits,
                             leaf_handle **handle, leaf_error *error)
{
    leaf_request request = {mode, digits, tag, tag != NULL ? strlen(tag) : 0, .count = 1};
    TRY(take_check(node, &request, error));
    if (mode == LEAF_UUID7 || mode == LEAF_UUID4 || mode == LEAF_RANGE) {
        return fail(error, LEAF_BAD_REQUEST,
                    "this mode has no handle; use leaf_fill_uuids or leaf_next_range");
    }
    if (mode_has_tags(mode)) {
        TRY(leaf_tag_check(request.tag, request.tag_length, error));
    }
    *handle = allocated(malloc(sizeof **handle + request.tag_length + 1));
    **handle = (leaf_handle){.node = node, .request = request};
    (*handle)->request.tag = memcpy((*handle)->tag, request.tag, request.tag_length + 1);
    return LEAF_OK;
}

void leaf_handle_close(leaf_handle *handle)
{
    if (handle != NULL && handle->kept_tag != NULL) {
        counters_release_tag(handle->kept_tag);
    }
    free(handle);
}

leaf_status leaf_fill(leaf_handle *handle, int64_t *ids, size_t count, leaf_error *error)
{
    if (handle->request.mode == LEAF_HIGHEST && count > 1) {
        return fail(error, LEAF_BAD_REQUEST, "a tag has one highest ID; use leaf_next");
    }
    leaf_ids taken;
    TRY(take(handle, handle->request.mode, bounded(count), &taken, error));
    leaf_ids_read(&taken, ids, count);
    return LEAF_OK;
}

/* Out of line, so that leaf_next needs no stack frame. */
__attribute__((noinline)) static leaf_status next_by_request(leaf_handle *handle, int64_t *id,
                                                             leaf_error *error)
{
    leaf_ids taken;
    if (!take_at_once(handle, 1, &taken)) {
        TRY(take(handle, handle->request.mode, 1, &taken, error));
    }
    *id = leaf_ids_read_run(&taken, 1).first;
    return LEAF_OK;
}

leaf_status leaf_next(leaf_handle *handle, int64_t *id, leaf_error *error)
{
    struct buffer *buffer = handle->buffer;
    int64_t taken;
    if (buffer != NULL && !node_is_inherited(handle->node) && buffer_take_one(buffer, &taken)) {
        *id = taken;
        return LEAF_OK;
    }
    return next_by_request(handle, id, error);
}

leaf_status leaf_next_range(leaf_handle *handle, int64_t count, leaf_range *range,
                            leaf_error *error)
{
    if (handle->request.mode != LEAF_SEGMENT) {
        return fail(error, LEAF_BAD_REQUEST, "ranges and cursors need a segment handle");
    }
    leaf_ids taken;
    TRY(take(handle, LEAF_RANGE, count, &taken, error));
    *range = leaf_ids_read_run(&taken, taken.count);
    return LEAF_OK;
}

leaf_status leaf_fill_uuids(leaf_node *node, leaf_mode mode, leaf_uuid *uuids, size_t count,
                            leaf_error *error)
{
    if (mode != LEAF_UUID7 && mode != LEAF_UUID4) {
        return fail(error, LEAF_BAD_REQUEST, "the mode must be LEAF_UUID7 or LEAF_UUID4");
    }
    leaf_ids taken;
    TRY(take_ids(node, &(leaf_request){mode, .count = bounded(count)}, NULL, &taken, error));
    leaf_ids_read_uuids(&taken, uuids, count);
    return LEAF_OK;
}

leaf_cursor leaf_cursor_open(leaf_handle *handle)
{
    return (leaf_cursor){
        .block = 1, .handle = handle, .forks = &fork_count, .forks_at_open = fork_count};
}

leaf_status leaf_cursor_refill(leaf_cursor *cursor, leaf_error *error)
{
    leaf_range range;
    TRY(leaf_next_range(cursor->handle, cursor->block, &range, error));
    cursor->next = range.first;
    cursor->end = range.end;
    /* Blocks grow with use, so a cursor that is dropped wastes no more than it has served. */
    cursor->block = smaller(2 * cursor->block, CURSOR_BLOCK_MAX);
    return LEAF_OK;
}
