/* The ways to answer an exchange, of which a route calls one. No answer may be cached. */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "server/common/fault.h"
#include "server/request/id_writer.h"

#include <jansson.h>
#include <microhttpd.h>

#define REPLY_TEXT "text/plain;charset=UTF-8"
#define REPLY_JSON "application/json"

struct exchange;
struct result;

/* Copies `body`. */
void reply_bytes(struct exchange *exchange, unsigned status, const char *type, struct text body);

/* Calls `release` with `context` once `body` is no longer needed. */
void reply_lent(struct exchange *exchange, unsigned status, const char *type, struct text body,
                void (*release)(void *context), void *context);

/* Takes over the reference to `json`. */
void reply_object(struct exchange *exchange, unsigned status, json_t *json);

/* Status 200. A long answer is written piece by piece, as the caller reads it. `type` is static. */
void reply_ids(struct exchange *exchange, const char *type, const struct result *result,
               const struct id_style *style, bool dashes);

/* The type for one number with nothing around it, which is both text and JSON. Spring makes a Long
 * only of the latter. */
const char *reply_type_of_number(const struct exchange *exchange);

/* Status 200 for HEAD, with no type or length, since only taking the IDs would tell them. */
void reply_head(struct exchange *exchange);

/* The first also reports the fault. The second is for an answer that is no failed request. */
void reply_fault(struct exchange *exchange, const struct fault *fault);
void reply_fault_unreported(struct exchange *exchange, const struct fault *fault);

/* Follows any of the above but reply_ids. */
void reply_add_header(struct exchange *exchange, const char *name, const char *value);

/* ---- For exchange.c and front.c -------------------------------------------------------------- */

struct reply {
    unsigned status;
    struct MHD_Response *response; /* NULL until there is an answer */
    /* Building a response takes eight allocations. So a connection keeps the one for its last short
     * answer, and writes the next into the same body if it is as long and of the same type. */
    struct {
        struct MHD_Response *response;
        const char *type;
        size_t length;
        bool patterned;
        char body[56];
    } kept;
};

enum MHD_Result reply_send(struct exchange *exchange);

/* At the end of each request, and of the connection. */
void reply_end(struct reply *reply);
void reply_free(struct reply *reply);

#endif
