/* A counter's floor is the highest mark that the node has seen, whoever reserved it. Floors are
 * saved in the data folder, and show when a store has lost commits. */
#include "base/error.h"
#include "node/node.h"
#include "store/memory.h"

#include <stdlib.h>

enum {
    SAVE_MAX = 4096,
    /* A large stride is forgotten slowly: it halves in some 700 rises of the floor. */
    STRIDE_FADE = 1024,
};

#define REST_US (500 * MILLISECOND_US)

/* Returns whether the floor has moved. */
static bool raise_floor(struct counter *counter, struct mark mark)
{
    struct mark *floor = &counter->floor;
    if (mark.generation > floor->generation) {
        /* The tag was reset, and what is buffered belongs to its past. */
        buffer_clear(&counter->buffer);
        *floor = mark;
        return true;
    }
    if (mark.generation < floor->generation || mark.high_water <= floor->high_water) {
        return false;
    }
    floor->high_water = mark.high_water;
    floor->stride = larger(mark.stride, floor->stride - floor->stride / STRIDE_FADE);
    return true;
}

static void note_unsaved(leaf_node *node, struct counter *counter)
{
    if (counter->unsaved) {
        return;
    }
    if (node->remember.unsaved == NULL) {
        node_wake(node, CHORE_REMEMBER);
    }
    counter->unsaved = true;
    counter->next_unsaved = node->remember.unsaved;
    node->remember.unsaved = counter;
}

void floors_learn(leaf_node *node, struct counter *counter, struct mark mark)
{
    if (raise_floor(counter, mark)) {
        note_unsaved(node, counter);
    }
    buffer_drop_below(&counter->buffer, mark.drop_below);
}

static void take_recalled(void *context, const struct floor *floor)
{
    leaf_node *node = context;
    node_lock(node);
    struct tag *tag = tags_get(&node->tags, floor->tag);
    raise_floor(tag_get_counter(tag, floor->digits), floor->mark);
    node_unlock(node);
}

void floors_recall(leaf_node *node, const struct value *names, size_t count)
{
    /* Floors are a second line of defence, and no reason to stop serving. */
    leaf_error error;
    if (memory_recall_floors(&node->config, names, count, take_recalled, node, &error) != LEAF_OK) {
        node_log(node, LEAF_LOG_WARN, "cannot read the saved floors: %s", error.message);
    }
}

/* Returns whether there may be more to save. */
static bool save_some(leaf_node *node, struct floor *floors, struct counter **counters)
{
    size_t count = 0;
    node_lock(node);
    for (; count < SAVE_MAX && node->remember.unsaved != NULL; count++) {
        struct counter *counter = counters[count] = node->remember.unsaved;
        floors[count] = (struct floor){counter->tag->name, counter->digits, counter->floor};
        counter->unsaved = false;
        node->remember.unsaved = counter->next_unsaved;
    }
    node_unlock(node);

    leaf_error error;
    bool failed = count > 0 && memory_save_floors(&node->config, floors, count, &error) != LEAF_OK;
    node_lock(node);
    if (failed && !node->remember.failing) {
        node_log(node, LEAF_LOG_WARN, "cannot save floors, and will keep trying: %s",
                 error.message);
    }
    node->remember.failing = failed;
    for (size_t i = 0; failed && i < count; i++) {
        note_unsaved(node, counters[i]);
    }
    node_unlock(node);
    return count == SAVE_MAX && !failed;
}

void floors_save(leaf_node *node)
{
    struct floor *floors = allocated(malloc(SAVE_MAX * sizeof *floors));
    struct counter **counters = allocated(malloc(SAVE_MAX * sizeof(struct counter *)));
    while (save_some(node, floors, counters)) {
    }
    free(floors);
    free(counters);
}

int64_t floors_chore(leaf_node *node)
{
    node_lock(node);
    int64_t due_us = node->remember.unsaved != NULL ? node->remember.rested_at_us : NEVER;
    node_unlock(node);
    if (due_us <= clock_steady_us()) {
        floors_save(node);
        /* Counted from the end, so that a save that waits in vain leaves SQLite to the others. */
        node_lock(node);
        node->remember.rested_at_us = clock_steady_us() + REST_US;
        node_unlock(node);
    }
    return due_us;
}
