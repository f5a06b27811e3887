/* Finding out whether a tag has a row. All names that wait share one query, and queries are spaced
 * out, so a flood of unknown tags costs the store little and holds up no known one. */
#include "base/error.h"
#include "node/node.h"

#include <stdlib.h>
#include <string.h>

enum {
    NAMES_MAX = 256
};

/* Short enough for a new row to be served within a second. */
#define MISS_US (500 * MILLISECOND_US)
#define REST_US (5 * MILLISECOND_US)

struct search {
    size_t count;
    struct value names[NAMES_MAX];
    uint64_t hashes[NAMES_MAX];
    int64_t steps[NAMES_MAX]; /* 0 for a name with no row */
};

leaf_status lookup_admit(leaf_node *node, const struct claim *claim, struct waiter_queue **queue,
                         leaf_error *error)
{
    const leaf_request *request = &claim->request;
    uint64_t hash = tags_hash(&node->tags, request->tag, request->tag_length);
    const struct miss *miss = &node->lookup.misses[hash % MISSES_MAX];
    if (miss->hash == hash && claim->arrived_us < miss->until_us) {
        return fail(error, LEAF_UNKNOWN_TAG,
                    "there is no tag \"%.*s\"; add it with `leafctl tag add`, or insert its row "
                    "into leaf_alloc",
                    (int)request->tag_length, request->tag);
    }
    if (node->lookup.waiting == 0) {
        node_wake(node, CHORE_LOOKUP);
    }
    *queue = &node->lookup.queue;
    return LEAF_PENDING;
}

void lookup_forget(leaf_node *node, struct tag *tag)
{
    node_log(node, LEAF_LOG_INFO, "tag \"%s\" has been deleted, and is no longer served",
             tag->name);
    tag->present = false;
    waiters_retry(node, &tag->sequence_waiters);
    for (struct counter *counter = &tag->plain; counter != NULL; counter = counter->next) {
        counter->prefetching = false;
        buffer_clear(&counter->buffer);
        waiters_retry(node, &counter->waiters);
    }
}

static void gather(leaf_node *node, struct search *search)
{
    search->count = 0;
    const struct waiter *waiter;
    TAILQ_FOREACH (waiter, &node->lookup.queue, in_queue) {
        uint64_t hash = tags_hash(&node->tags, waiter->tag, waiter->request.tag_length);
        size_t i = 0;
        while (i < search->count && search->hashes[i] != hash) {
            i++;
        }
        if (i == NAMES_MAX) {
            return;
        }
        if (i == search->count) {
            /* A copy, since the waiter may expire during the query. */
            search->names[i] = TAG(allocated(strdup(waiter->tag)));
            search->hashes[i] = hash;
            search->steps[i] = 0;
            search->count++;
        }
    }
}

static void note_row(void *context, const struct tag_row *row)
{
    struct search *search = context;
    for (size_t i = 0; i < search->count; i++) {
        const struct value *name = &search->names[i];
        if (name->length == row->length && memcmp(name->text, row->name, row->length) == 0) {
            search->steps[i] = row->step;
        }
    }
}

static void settle(leaf_node *node, const struct search *search)
{
    struct value found[NAMES_MAX];
    size_t found_count = 0;
    for (size_t i = 0; i < search->count; i++) {
        if (search->steps[i] != 0) {
            found[found_count++] = search->names[i];
        }
    }
    if (found_count > 0) {
        floors_recall(node, found, found_count);
    }

    node_lock(node);
    int64_t now_us = clock_steady_us();
    for (size_t i = 0; i < search->count; i++) {
        if (search->steps[i] != 0) {
            struct tag *tag = tags_get(&node->tags, search->names[i].text);
            tag->present = true;
            tag->step = search->steps[i];
            tag->audited = node->audit.number;
        } else {
            node->lookup.misses[search->hashes[i] % MISSES_MAX] =
                (struct miss){search->hashes[i], now_us + MISS_US};
        }
    }
    waiters_retry(node, &node->lookup.queue);
    node->stats.lookups++;
    /* Tags that exist are finite, so only a miss calls for a rest. */
    node->lookup.rested_at_us = found_count < search->count ? now_us + REST_US : 0;
    node_unlock(node);
}

int64_t lookup_chore(leaf_node *node)
{
    struct search search = {.count = 0};
    node_lock(node);
    int64_t due_us = larger(node->pool.retry_at_us, node->lookup.rested_at_us);
    if (!node->attached || node->lookup.waiting == 0) {
        due_us = NEVER;
    } else if (due_us <= clock_steady_us()) {
        gather(node, &search);
    }
    node_unlock(node);
    if (search.count == 0) {
        return due_us;
    }

    leaf_error error;
    struct loan loan = pool_borrow(node);
    leaf_status status =
        ledger_read_tags(&loan.connection, search.names, search.count, note_row, &search, &error);
    pool_return(node, &loan, &error);
    if (status == LEAF_OK) {
        settle(node, &search);
    }
    for (size_t i = 0; i < search.count; i++) {
        free((char *)search.names[i].text);
    }
    return status == LEAF_OK ? 0 : clock_steady_us() + REST_US;
}
