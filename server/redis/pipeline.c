#include "pipeline.h"

#include "base/error.h"
#include "resp.h"
#include "server/request/id_writer.h"

#include <sys/param.h>

static const struct id_style integers = {.before = TEXT(":"), .after = TEXT("\r\n")};
static const struct id_style strings = {
    .before = TEXT("$"), .after = TEXT("\r\n"), .counted = true};

struct slot {
    TAILQ_ENTRY(slot) link;
    struct pipeline *pipeline; /* NULL once the connection has gone */
    enum {
        SLOT_HELD, /* until the slot whose successor it is has its answer */
        SLOT_PARKED,
        SLOT_ANSWERED,
        SLOT_WRITING,
    } state;
    struct request request;
    char *request_text; /* a copy, once the request outlives its command */
    enum reply_shape shape;
    struct fixed_replies replies;
    const char *fixed_reply; /* the one of them that applies */
    size_t later_end;        /* the other replies before this position come first */
    struct slot *successor;  /* the next that asks for the same IDs */
    bool is_rest;            /* of a run of equal commands, whose first is the slot before */
    struct fault *fault;     /* NULL if it got IDs */
    struct id_writer writer;
};

static void free_slot(struct slot *slot)
{
    free(slot->request_text);
    free(slot->fault);
    free(slot);
}

static void keep_request_text(struct slot *slot)
{
    struct request *request = &slot->request;
    char *copy = allocated(malloc(request->tag.length + request->token.length + 1));
    request->tag.data = memcpy(copy, request->tag.data, request->tag.length);
    request->token.data =
        memcpy(copy + request->tag.length, request->token.data, request->token.length);
    slot->request_text = copy;
}

static int64_t count_replies(const struct slot *slot)
{
    return slot->shape == SHAPE_INTEGERS || slot->shape == SHAPE_STRINGS ? slot->request.count : 1;
}

/* ---- Asking ---------------------------------------------------------------------------------- */

static void answer(struct slot *slot, const struct result *result)
{
    slot->state = SLOT_ANSWERED;
    if (result->fault.code == FAULT_UNKNOWN_TAG && slot->replies.if_unknown) {
        slot->fixed_reply = slot->replies.if_unknown;
    } else if (result->fault.code != FAULT_NONE) {
        slot->fault = allocated(malloc(sizeof *slot->fault));
        *slot->fault = result->fault;
    } else if (slot->shape == SHAPE_FIXED) {
        slot->fixed_reply = slot->replies.if_known;
    } else if (slot->shape == SHAPE_LAST) {
        leaf_ids last = result->ids;
        leaf_ids_read_run(&last, last.count - 1);
        id_writer_start(&slot->writer, &last, NULL, &integers, true);
    } else {
        id_writer_start(&slot->writer, &result->ids, NULL,
                        slot->shape == SHAPE_INTEGERS ? &integers : &strings, true);
    }
}

static bool is_held(const struct slot *slot)
{
    return slot && slot->state == SLOT_HELD;
}

/* A run of commands may be refused for its size alone, when each would have been served. It is too
 * late to ask again if a later command has been let ahead. */
static bool should_split(const struct slot *slot, enum fault_code code)
{
    return (code == FAULT_EXHAUSTED || code == FAULT_BAD_REQUEST) && count_replies(slot) > 1 &&
           (!slot->successor || is_held(slot->successor));
}

static void split_off_rest(struct slot *slot)
{
    struct slot *rest = allocated(malloc(sizeof *rest));
    *rest = *slot;
    rest->state = SLOT_HELD;
    rest->is_rest = true;
    rest->request.count--;
    keep_request_text(rest);
    slot->request.count = 1;
    slot->successor = rest;
    TAILQ_INSERT_AFTER(&slot->pipeline->slots, slot, rest, link);
    slot->pipeline->depth++;
}

/* Returns the slot that should ask next, if any. */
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
        answer(slot, result);
        slot = slot->successor;
    } while (is_held(slot) && (timed_out || (code != FAULT_NONE && slot->is_rest)));
    return is_held(slot) ? slot : NULL;
}

static request_done_fn resume;

static void ask(struct slot *slot)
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
        ask(settle(slot, result));
        pipeline->wake(pipeline->context);
    } else {
        free_slot(slot);
    }
}

/* The latest slot that asks for the same IDs, unless it has its answer. */
static struct slot *find_predecessor(struct pipeline *pipeline, const struct request *request)
{
    struct slot *slot;
    TAILQ_FOREACH_REVERSE(slot, &pipeline->slots, slots, link)
    {
        const struct request *other = &slot->request;
        if (other->mode == request->mode && other->digits == request->digits &&
            other->tag.length == request->tag.length &&
            memcmp(other->tag.data, request->tag.data, request->tag.length) == 0) {
            return slot->state == SLOT_HELD || slot->state == SLOT_PARKED ? slot : NULL;
        }
    }
    return NULL;
}

/* The node keeps these in order itself, so they can wait side by side for one commit. Any other
 * request might be served from a buffer while an earlier, larger one is parked. */
static bool is_kept_in_order(leaf_mode mode)
{
    return mode == LEAF_SEQUENCE || mode == LEAF_HIGHEST;
}

static void add_slot(struct pipeline *pipeline, const struct request *request,
                     enum reply_shape shape, struct fixed_replies replies)
{
    struct slot *predecessor = find_predecessor(pipeline, request);
    struct slot *slot = pipeline->spare ? pipeline->spare : allocated(malloc(sizeof *slot));
    pipeline->spare = NULL;
    *slot = (struct slot){.pipeline = pipeline,
                          .state = SLOT_HELD,
                          .request = *request,
                          .shape = shape,
                          .replies = replies,
                          .later_end = pipeline->later_moved + pipeline->later.length};
    TAILQ_INSERT_TAIL(&pipeline->slots, slot, link);
    pipeline->depth++;
    if (predecessor) {
        predecessor->successor = slot;
    }
    if (!predecessor || (!is_held(predecessor) && is_kept_in_order(request->mode))) {
        ask(slot);
    }
    /* The usual slot is written at once, and needs no copy. */
    if (pipeline->depth == 1) {
        pipeline_flush(pipeline);
    }
    if (pipeline->depth > 0) {
        keep_request_text(slot);
    }
}

void pipeline_take(struct pipeline *pipeline, const struct request *request, enum reply_shape shape)
{
    add_slot(pipeline, request, shape, (struct fixed_replies){0});
}

void pipeline_look_up(struct pipeline *pipeline, const struct request *request,
                      struct fixed_replies replies)
{
    add_slot(pipeline, request, SHAPE_FIXED, replies);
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

/* Writes the next part of a slot's replies, and returns whether that was the last. */
static bool write_part(struct pipeline *pipeline, struct slot *slot)
{
    struct bytes *out = &pipeline->output;
    if (slot->fault) {
        loop_report_fault(pipeline->loop, slot->fault);
        resp_fault(out, NULL, slot->fault);
        bool is_last = count_replies(slot) == 1;
        slot->request.count--;
        return is_last;
    }
    if (slot->fixed_reply) {
        bytes_append(out, text_of(slot->fixed_reply));
        return true;
    }
    if (slot->state == SLOT_ANSWERED && slot->shape == SHAPE_ARRAY) {
        resp_array(out, (size_t)slot->request.count);
    }
    slot->state = SLOT_WRITING;
    size_t room = MIN(slot->writer.left, PIPELINE_BYTES_MAX);
    char *end = bytes_make_room(out, room);
    out->length += id_writer_write(&slot->writer, end, room);
    return slot->writer.left == 0;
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
    free(slot->request_text);
    free(slot->fault);
    free(pipeline->spare);
    pipeline->spare = slot;
}

void pipeline_flush(struct pipeline *pipeline)
{
    while (pipeline->depth > 0 && !pipeline_is_waiting(pipeline) &&
           pipeline->output.length < PIPELINE_BYTES_MAX) {
        struct slot *slot = TAILQ_FIRST(&pipeline->slots);
        if (write_part(pipeline, slot)) {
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
