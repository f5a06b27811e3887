/* Opaque IDs: a buffered counter for each tag and width, seen through a keyed permutation. */
#include "base/error.h"
#include "modes/segment.h"
#include "node/node.h"

#include <string.h>

static void add_key(const struct claim *claim)
{
    const struct counter *counter = tag_find_counter(claim->tag, claim->request.digits);
    memcpy(claim->ids->with.key, counter->key, sizeof counter->key);
}

static bool take(leaf_node *node, struct claim *claim)
{
    if (!segment_take(node, claim)) {
        return false;
    }
    add_key(claim);
    return true;
}

static leaf_status admit(leaf_node *node, struct claim *claim, struct waiter_queue **queue,
                         leaf_error *error)
{
    if (node->opaque.conflict) {
        return fail(error, LEAF_UNAVAILABLE,
                    "the store's opaque key is not the one that this node remembers, and two keys "
                    "would repeat IDs; the log says what to do");
    }
    TRY(segment_admit(node, claim, queue, error));
    add_key(claim);
    return LEAF_OK;
}

static void spell(const leaf_ids *ids, size_t count, int64_t *numbers)
{
    permutation_apply(ids->with.key, ids->digits, ids->runs[0].first, count, numbers);
}

const struct mode opaque_mode = {.tagged = true, .take = take, .admit = admit, .spell = spell};
