/* One connection's replies, in the order of its commands, whichever of them had to wait.
 *
 * Many requests may be parked at once, and yet the IDs of one mode and counter rise in command
 * order. IDs become text only as `output` has room for them. */
#ifndef SERVER_REDIS_PIPELINE_H
#define SERVER_REDIS_PIPELINE_H

#include "slot.h"

enum {
    PIPELINE_DEPTH_MAX = 256,
    PIPELINE_BYTES_MAX = 32 * 1024,
    PIPELINE_BUCKETS = 127,
};

struct pipeline {
    struct bytes output; /* ready to be sent; the sender drops what has gone */

    /* The rest is private. */
    struct loop *loop;
    void (*wake)(void *context);
    void *context;
    TAILQ_HEAD(slots, slot) slots; /* the requests whose replies are not all in `output` */
    size_t depth;
    struct bytes later; /* the other replies that come after the first slot's */
    size_t later_moved; /* how many of those bytes have ever gone to `output` */
    struct slot *spare;
    LIST_HEAD(latest, slot) latest[PIPELINE_BUCKETS];
};

/* `wake` is called on the loop when a request that was parked has its answer. */
void pipeline_init(struct pipeline *pipeline, struct loop *loop, void (*wake)(void *context),
                   void *context);

/* It may be freed while requests are parked. Their IDs become a gap. */
void pipeline_free(struct pipeline *pipeline);

/* Whether another command may be run. */
bool pipeline_has_room(const struct pipeline *pipeline);

/* These three add the next reply. The first says where to write it. In the second, `replies` may be
 * NULL. The last also reports the fault, and passes `word` to resp_fault. */
struct bytes *pipeline_reply(struct pipeline *pipeline);
void pipeline_take(struct pipeline *pipeline, const struct request *request, enum reply_shape shape,
                   const struct fixed_replies *replies);
void pipeline_refuse(struct pipeline *pipeline, const char *word, const struct fault *fault);

/* Moves what is ready to `output`, until that is full. */
void pipeline_flush(struct pipeline *pipeline);

/* Whether the next reply after those in `output` is that of a parked request. */
bool pipeline_is_waiting(const struct pipeline *pipeline);

/* Whether every reply has been sent. */
bool pipeline_is_empty(const struct pipeline *pipeline);

#endif
