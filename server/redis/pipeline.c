#include "pipeline.h"

#include "base/error.h"
#include "resp.h"

static void free_slot(struct slot *slot)
{
    slot_clear(slot);
    free(slot);
}

/* ---- The latest slot of each counter --------------------------------------------------------- */

static size_t hash_more(size_t hash, struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        hash = hash * 33 + (unsigned char)text.data[i];
    }
    return hash;
}

/* Keys that collide cost only their own caller a search, which the depth bounds. */
static struct latest *bucket_of(struct pipeline *pipeline, const struct request *request)
{
    return &pipeline
                ->latest[hash_more(hash_more(0, request->tag), request->key) % PIPELINE_BUCKETS];
}

static void set_latest(struct slot *slot, bool is_latest)
{
    if (is_latest && !slot->is_latest) {
        LIST_INSERT_HEAD(bucket_of(slot->pipeline, &slot->request), slot, among_latest);
    } else if (!is_latest && slot->is_latest) {
        LIST_REMOVE(slot, among_latest);
    }
    slot->is_latest = is_latest;
}

static bool are_equal(struct text one, struct text other)
{
    return one.length == other.length &&
           (one.length == 0 || memcmp(one.data, other.data, one.length) == 0);
}

/* The latest slot that asks for the same IDs, unless it has its answer. */
static struct slot *find_predecessor(struct pipeline *pipeline, const struct request *request)
{
    struct slot *slot = pipeline->depth > 0 ? LIST_FIRST(bucket_of(pipeline, request)) : NULL;
    for (; slot; slot = LIST_NEXT(slot, among_latest)) {
        const struct request *other = &slot->request;
        if (other->mode == request->mode && other->digits == request->digits &&
            are_equal(other->tag, request->tag) && are_equal(other->key, request->key)) {
            break;
        }
    }
    return slot;
}

/* ---- Submitting -------------------------------------------------------------------------------
 */

static bool is_held(const struct slot *slot)
{
    return slot && slot->state == SLOT_HELD;
}

/* A run of commands may be refused for its size alone, when each would have been served. It is too
 * late to ask again if a later command has been let ahead. */
static bool should_split(const struct slot *slot, enum fault_code code)
{
    return (code == FAULT_EXHAUSTED || code == FAULT_BAD_REQUEST) && slot_count_replies(slot) > 1 &&
           (!slot->successor || is_held(slot->successor));
}

static void split_off_rest(struct slot *slot)
{
    struct slot *rest = allocated(malloc(sizeof *rest));
    const bool was_latest = slot->is_latest;
    set_latest(slot, false);
    *rest = *slot;
    rest->state = SLOT_HELD;
    rest->is_rest = true;
    rest->request.count--;
    slot_keep_text(rest);
    set_latest(rest, was_latest);
    slot->request.count = 1;
    slot->successor = rest;
    TAILQ_INSERT_AFTER(&slot->pipeline->slots, slot, rest, link);
    slot->pipeline->depth++;
}

/* Returns the slot that is to be submitted next, if any. */
static struct slot *settle(struct slot *slot, const struct result *result)
{
    enum fault_code code = result->fault.code;
    if (should_split(slot, code)) {
        split_off_rest(slot);
        return slot;
    }
    /* Those held behind a request that timed out have waited too, and do not start anew. */
    bool timed_out = code == FAULT_UNAVAILABLE || code == FAULT_OVERLOADED;
    do {
        slot_answer(slot, result);
        set_latest(slot, false);
        slot = slot->successor;
    } while (is_held(slot) && (timed_out || (code != FAULT_NONE && slot->is_rest)));
    return is_held(slot) ? slot : NULL;
}

static request_done_fn resume;

static void submit(struct slot *slot)
{
    struct result result;
    for (; slot; slot = settle(slot, &result)) {
        slot->state = SLOT_PARKED;
        if (request_take(slot->pipeline->loop, &slot->request, &result, resume, slot) ==
            REQUEST_PARKED) {
            return;
        }
    }
}

static void resume(void *context, const struct result *result)
{
    struct slot *slot = context;
    struct pipeline *pipeline = slot->pipeline;
    if (pipeline) {
        submit(settle(slot, result));
        pipeline->wake(pipeline->context);
    } else {
        free_slot(slot);
    }
}

/* The node keeps these in order itself, so they can wait side by side for one commit. Any other
 * request might be served from a buffer while an earlier, larger one is parked. */
static bool is_kept_in_order(const struct request *request)
{
    return request->mode == LEAF_SEQUENCE || request->mode == LEAF_HIGHEST || request->key.data;
}

void pipeline_take(struct pipeline *pipeline, const struct request *request, enum reply_shape shape,
                   const struct fixed_replies *replies)
{
    struct slot *predecessor = find_predecessor(pipeline, request);
    struct slot *slot = pipeline->spare ? pipeline->spare : allocated(malloc(sizeof *slot));
    pipeline->spare = NULL;
    *slot = (struct slot){.pipeline = pipeline,
                          .state = SLOT_HELD,
                          .request = *request,
                          .shape = shape,
                          .replies = replies ? *replies : (struct fixed_replies){0},
                          .later_end = pipeline->later_moved + pipeline->later.length};
    TAILQ_INSERT_TAIL(&pipeline->slots, slot, link);
    pipeline->depth++;
    if (predecessor) {
        predecessor->successor = slot;
        set_latest(predecessor, false);
    }
    if (!predecessor || (!is_held(predecessor) && is_kept_in_order(request))) {
        submit(slot);
    }
    /* If it was split, the latest is the last of its parts. */
    struct slot *last = TAILQ_LAST(&pipeline->slots, slots);
    set_latest(last, last->state < SLOT_ANSWERED);
    /* The usual slot is written at once, and needs no copy. */
    if (pipeline->depth == 1) {
        pipeline_flush(pipeline);
    }
    if (pipeline->depth > 0) {
        slot_keep_text(slot);
    }
}

/* ---- Writing --------------------------------------------------------------------------------- */

struct bytes *pipeline_reply(struct pipeline *pipeline)
{
    return pipeline->depth > 0 ? &pipeline->later : &pipeline->output;
}

void pipeline_refuse(struct pipeline *pipeline, const char *word, const struct fault *fault)
{
    loop_report_fault(pipeline->loop, fault);
    resp_fault(pipeline_reply(pipeline), word, fault);
}

/* Removes the first slot, and lets out the other replies that waited for it alone. */
static void retire(struct pipeline *pipeline, struct slot *slot)
{
    const struct slot *next = TAILQ_NEXT(slot, link);
    size_t size = next ? next->later_end - pipeline->later_moved : pipeline->later.length;
    bytes_append(&pipeline->output, (struct text){bytes_text(&pipeline->later).data, size});
    bytes_drop(&pipeline->later, size);
    pipeline->later_moved += size;

    TAILQ_REMOVE(&pipeline->slots, slot, link);
    pipeline->depth--;
    slot_clear(slot);
    free(pipeline->spare);
    pipeline->spare = slot;
}

void pipeline_flush(struct pipeline *pipeline)
{
    while (pipeline->depth > 0 && !pipeline_is_waiting(pipeline) &&
           pipeline->output.length < PIPELINE_BYTES_MAX) {
        struct slot *slot = TAILQ_FIRST(&pipeline->slots);
        if (slot_write(slot, pipeline->loop, &pipeline->output, PIPELINE_BYTES_MAX)) {
            retire(pipeline, slot);
        }
    }
}

/* ---- The whole ------------------------------------------------------------------------------- */

void pipeline_init(struct pipeline *pipeline, struct loop *loop, void (*wake)(void *context),
                   void *context)
{
    *pipeline = (struct pipeline){.loop = loop, .wake = wake, .context = context};
    TAILQ_INIT(&pipeline->slots);
}

void pipeline_free(struct pipeline *pipeline)
{
    for (struct slot *slot = TAILQ_FIRST(&pipeline->slots), *next; slot; slot = next) {
        next = TAILQ_NEXT(slot, link);
        slot->pipeline = NULL;
        if (slot->state != SLOT_PARKED) {
            free_slot(slot);
        }
    }
    free(pipeline->spare);
    bytes_free(&pipeline->output);
    bytes_free(&pipeline->later);
}

bool pipeline_has_room(const struct pipeline *pipeline)
{
    return pipeline->depth < PIPELINE_DEPTH_MAX &&
           pipeline->output.length + pipeline->later.length < PIPELINE_BYTES_MAX;
}

bool pipeline_is_waiting(const struct pipeline *pipeline)
{
    return pipeline->depth > 0 && TAILQ_FIRST(&pipeline->slots)->state < SLOT_ANSWERED;
}

bool pipeline_is_empty(const struct pipeline *pipeline)
{
    return pipeline->depth == 0 && pipeline->output.length == 0;
}
