/* One request of a pipeline, from its command to the last of its replies. */
#ifndef SERVER_REDIS_SLOT_H
#define SERVER_REDIS_SLOT_H

#include "bytes.h"
#include "server/request/id_writer.h"
#include "server/request/request.h"

enum reply_shape {
    /* A reply for each ID: the request stands for `count` equal commands. */
    SHAPE_INTEGERS,
    SHAPE_STRINGS,
    /* One reply. */
    SHAPE_ARRAY,
    SHAPE_LAST,
};

/* Whole replies, in static text, for what a request may find. Where one is NULL the reply is the
 * request's own: its IDs, or its fault. An error's is "-", and `refusal` is then its message. */
struct fixed_replies {
    const char *if_tag;     /* the key is a tag's whole name */
    const char *if_used;    /* it is a keyed counter */
    const char *if_unused;  /* it is one that has not started */
    const char *if_unknown; /* it is neither */
    const char *refusal, *refusal_word;
};

struct slot {
    struct request request;
    enum reply_shape shape;
    struct fixed_replies replies;
    enum {
        SLOT_HELD, /* until the slot whose successor it is has its answer */
        SLOT_PARKED,
        SLOT_ANSWERED,
        SLOT_WRITING,
    } state;

    /* The pipeline's. */
    struct pipeline *pipeline; /* NULL once the connection has gone */
    TAILQ_ENTRY(slot) link;
    LIST_ENTRY(slot) among_latest;
    bool is_latest;         /* of those that ask for the same IDs, and not yet answered */
    bool is_rest;           /* of a run of equal commands, whose first is the slot before */
    struct slot *successor; /* the next that asks for the same IDs */
    size_t later_end;       /* the other replies before this position come first */

    /* The rest is private. */
    char *request_text;
    const char *fixed_reply; /* the one that applies */
    struct fault *fault;     /* NULL unless it was refused */
    leaf_form *form;         /* NULL for bare numbers */
    struct id_writer writer;
};

/* Copies the request's text, so that it outlives its command. */
void slot_keep_text(struct slot *slot);

/* Frees what the slot holds, and not the slot. */
void slot_clear(struct slot *slot);

int64_t slot_count_replies(const struct slot *slot);

void slot_answer(struct slot *slot, const struct result *result);

/* Writes up to about `room` more bytes of the replies, and returns whether that was the last. */
bool slot_write(struct slot *slot, struct loop *loop, struct bytes *out, size_t room);

#endif
