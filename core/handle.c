/* The blocking calls: a thin layer over leaf_take. */
#include "base/error.h"
#include "node/node.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum {
    CURSOR_BLOCK_MAX = 16384
};

struct leaf_handle {
    leaf_node *node;
    _Atomic(struct tag *) known_tag; /* once the node has loaded it */
    leaf_request request;
    leaf_ids one_id; /* as a mode expects it, with no run yet */
    char tag[];
};

struct wait {
    sem_t ended;
    leaf_ids *ids;
    leaf_error *error;
    leaf_status status;
};

static void end_wait(void *context, const leaf_ids *ids, const leaf_error *error)
{
    struct wait *wait = context;
    if (ids != NULL) {
        *wait->ids = *ids;
    } else {
        *wait->error = *error;
        wait->status = error->status;
    }
    sem_post(&wait->ended);
}

static leaf_status take(leaf_handle *handle, leaf_mode mode, int64_t count, leaf_ids *ids,
                        leaf_error *error)
{
    struct wait wait = {.ids = ids, .error = error, .status = LEAF_OK};
    sem_init(&wait.ended, 0, 0);
    struct claim claim = {handle->request, .tag = handle->known_tag, .ids = ids};
    claim.request.mode = mode;
    claim.request.count = count;
    claim.request.context = &wait;
    leaf_status status = node_take(handle->node, &claim, error);
    if (status == LEAF_PENDING) {
        /* The node holds a pointer into this stack, so the thread must not be cancelled here. */
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        while (sem_wait(&wait.ended) != 0 && errno == EINTR) {
        }
        pthread_setcancelstate(cancel_state, NULL);
        status = wait.status;
    }
    sem_destroy(&wait.ended);
    if (claim.tag != NULL && handle->known_tag == NULL) {
        handle->known_tag = claim.tag;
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
    leaf_request request = {mode,       digits,          tag, tag != NULL ? strlen(tag) : 0,
                            .count = 1, .done = end_wait};
    TRY(node_check_request(node, &request, error));
    if (mode == LEAF_UUID7 || mode == LEAF_UUID4 || mode == LEAF_RANGE) {
        return fail(error, LEAF_BAD_REQUEST,
                    "this mode has no handle; use leaf_fill_uuids or leaf_next_range");
    }
    if (modes[mode]->tagged) {
        TRY(leaf_tag_check(request.tag, request.tag_length, error));
    }
    *handle = allocated(malloc(sizeof **handle + request.tag_length + 1));
    **handle = (leaf_handle){
        .node = node, .request = request, .one_id = {mode, request.digits, .count = 1}};
    (*handle)->request.tag = memcpy((*handle)->tag, request.tag, request.tag_length + 1);
    return LEAF_OK;
}

void leaf_handle_close(leaf_handle *handle)
{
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
    /* The handle's request is checked already, so its mode can be asked directly. */
    const struct mode *mode = modes[handle->request.mode];
    leaf_ids taken = handle->one_id;
    struct claim claim = {handle->request, .tag = handle->known_tag, .ids = &taken};
    if (node_is_inherited(handle->node) || (mode->tagged && claim.tag == NULL) ||
        mode->take == NULL || !mode->take(handle->node, &claim)) {
        TRY(take(handle, handle->request.mode, 1, &taken, error));
    }
    *id = leaf_ids_read_run(&taken, 1).first;
    return LEAF_OK;
}

leaf_status leaf_next(leaf_handle *handle, int64_t *id, leaf_error *error)
{
    struct tag *tag = handle->known_tag;
    int64_t taken;
    if (handle->request.mode == LEAF_SEGMENT && tag != NULL && !node_is_inherited(handle->node) &&
        buffer_take_one(&tag->plain.buffer, &taken)) {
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
    TRY(node_take(node, &(struct claim){{mode, .count = bounded(count)}, .ids = &taken}, error));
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
