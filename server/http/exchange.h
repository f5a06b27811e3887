/* One request and its answer, as a route sees them. An exchange stays valid until it is answered,
 * even if the caller hangs up meanwhile. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "head.h"
#include "reply.h"
#include "server/request/request.h"

enum {
    EXCHANGE_TARGET_MAX = 4096,
    EXCHANGE_BODY_MAX = 4096,
};

typedef void exchange_render_fn(struct exchange *exchange, const struct result *result);

/* A connection has one, and reuses it for each request. */
struct exchange {
    struct connection connection;

    /* For routes. */
    struct loop *loop;
    bool is_head, is_put;
    struct text argument; /* from the path, and decoded; valid during the route's call alone */
    struct text token;    /* from the Authorization header; likewise */

    /* The rest is private. */
    struct front *front;
    struct MHD_Connection *mhd;
    struct certificate *certificate;
    struct tls_output *tls_output; /* NULL without HTTPS */
    struct handshake *handshake;   /* NULL unless one is in progress */
    enum {
        EXCHANGE_AWAITING_HEAD,
        EXCHANGE_READING_BODY,
        EXCHANGE_ROUTED,
    } phase;
    size_t target_length, body_length;
    struct head head;
    struct form *query, *posted;
    char *body; /* kept only if it is a form, or for PUT */
    exchange_render_fn *render;
    struct reply reply;
};

/* A decoded parameter of the query, or else of a posted form. Valid until the answer is sent. */
struct text exchange_parameter(const struct exchange *exchange, const char *name);

/* Refuses a parameter that is given twice or is not among `names`, which end with NULL, and a body
 * that is no form. */
LEAF_CHECKED bool exchange_check_parameters(const struct exchange *exchange,
                                            const char *const *names, struct fault *fault);

/* The Idempotency-Key header, or absent text. Valid until the answer is sent. */
LEAF_CHECKED bool exchange_idempotency_key(const struct exchange *exchange, struct text *key,
                                           struct fault *fault);

bool exchange_has_query(const struct exchange *exchange);

/* The body of a PUT. */
struct text exchange_body(const struct exchange *exchange);

/* Takes IDs and passes the result to `render`, now or once the request has been parked. `render`
 * replies. For HEAD the request is only checked, and `render` is called only with a fault. */
void exchange_take(struct exchange *exchange, const struct request *request,
                   exchange_render_fn *render);

/* Runs `work`, which may block, on libuv's thread pool, and then `render` on the loop. */
void exchange_defer(struct exchange *exchange, void (*work)(void *context),
                    void (*render)(struct exchange *exchange, void *context), void *context);

/* The same on a thread of its own, for work that waits for the store, and so would keep the pool
 * from reporting an outage. The caller limits how many there are. */
void exchange_defer_to_thread(struct exchange *exchange, void (*work)(void *context),
                              void (*render)(struct exchange *exchange, void *context),
                              void *context);

/* ---- For front.c, in the order in which libmicrohttpd calls for them ------------------------- */

void exchange_begin(struct exchange *exchange, const char *target);
enum MHD_Result exchange_advance(struct exchange *exchange, const char *path, const char *method,
                                 const char *version, const char *upload, size_t *upload_length);
void exchange_end(struct exchange *exchange);

#endif
