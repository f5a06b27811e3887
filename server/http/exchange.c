#include "exchange.h"

#include "base/error.h"
#include "form.h"
#include "routes.h"

#include <stdio.h>

enum {
    /* A chunked body can be refused only at its end, so one that is too long is read this far. */
    BODY_DISCARD_MAX = 64 * 1024
};

struct text exchange_parameter(const struct exchange *exchange, const char *name)
{
    struct text value = form_get(exchange->query, name);
    return value.data ? value : form_get(exchange->posted, name);
}

/* `seen` has a bit for each of `names`. */
static bool check_names(const struct form *form, const char *const *names, unsigned *seen,
                        struct fault *fault)
{
    struct text name;
    for (size_t i = 0; (name = form_name(form, i)).data; i++) {
        size_t known;
        if (!text_find(name, names, "parameter", &known, fault)) {
            return false;
        }
        if (*seen & 1U << known) {
            return refuse(fault, FAULT_BAD_REQUEST, "%s is given twice", names[known]);
        }
        *seen |= 1U << known;
    }
    return true;
}

bool exchange_check_parameters(const struct exchange *exchange, const char *const *names,
                               struct fault *fault)
{
    if (exchange->body_length > 0 && !exchange->head.has_form) {
        return refuse(fault, FAULT_BAD_REQUEST,
                      "the body is no form; put the parameters in the query");
    }
    unsigned seen = 0;
    return check_names(exchange->query, names, &seen, fault) &&
           check_names(exchange->posted, names, &seen, fault);
}

bool exchange_idempotency_key(const struct exchange *exchange, struct text *key,
                              struct fault *fault)
{
    *key = exchange->head.idempotency_key;
    return exchange->head.idempotency_keys <= 1 ||
           refuse(fault, FAULT_BAD_REQUEST, "Idempotency-Key is given twice");
}

bool exchange_has_query(const struct exchange *exchange)
{
    return form_name(exchange->query, 0).data != NULL;
}

struct text exchange_body(const struct exchange *exchange)
{
    return exchange->body ? (struct text){exchange->body, exchange->body_length} : text_of("");
}

/* ---- From the request line to the route ------------------------------------------------------ */

void exchange_begin(struct exchange *exchange, const char *target)
{
    exchange->connection.state = CONNECTION_BUSY;
    loop_note_progress(exchange->loop, &exchange->connection);
    struct text rest = text_of(target);
    exchange->target_length = rest.length;
    text_cut(&rest, '?');
    if (rest.data && exchange->target_length <= EXCHANGE_TARGET_MAX) {
        exchange->query = form_parse(rest);
    }
}

static bool check_body_length(uint64_t length, struct fault *fault)
{
    return length <= EXCHANGE_BODY_MAX ||
           refuse(fault, FAULT_BODY_TOO_LARGE, "the body is longer than %d bytes",
                  EXCHANGE_BODY_MAX);
}

static bool check_head(struct exchange *exchange, const char *path, const char *version,
                       struct fault *fault)
{
    if (exchange->target_length > EXCHANGE_TARGET_MAX) {
        return refuse(fault, FAULT_URI_TOO_LONG, "the URL is longer than %d bytes",
                      EXCHANGE_TARGET_MAX);
    }
    /* Before 1.0, libmicrohttpd lets a zero byte pass, which would cut the tag short. It shows as a
     * gap between the target and the version that follows it. */
    if (MHD_VERSION < 0x01000000 && version != path + exchange->target_length + 1) {
        return refuse(fault, FAULT_BAD_REQUEST, "the URL holds a zero byte");
    }
    return head_read(exchange->mhd, version, &exchange->head, fault) &&
           check_body_length((uint64_t)exchange->head.content_length, fault);
}

static void keep_body(struct exchange *exchange, struct text part)
{
    size_t length = exchange->body_length + part.length;
    if ((exchange->head.has_form || exchange->is_put) && length <= EXCHANGE_BODY_MAX) {
        exchange->body = allocated(realloc(exchange->body, length));
        memcpy(exchange->body + exchange->body_length, part.data, part.length);
    }
    exchange->body_length = length;
}

/* Besides GET and HEAD a route takes one method. */
static const char *third_method(const struct route *route)
{
    return route->needs == GRANT_ADMIN ? "PUT" : "POST";
}

static void refuse_method(struct exchange *exchange, const struct route *route)
{
    struct fault fault;
    fault_set(&fault, FAULT_METHOD_NOT_ALLOWED, "use GET or %s", third_method(route));
    reply_fault(exchange, &fault);
    char allowed[32];
    snprintf(allowed, sizeof allowed, "GET, HEAD, %s", third_method(route));
    reply_add_header(exchange, MHD_HTTP_HEADER_ALLOW, allowed);
}

static bool call_route(struct exchange *exchange, const char *path, const char *method,
                       struct fault *fault)
{
    struct text encoded;
    const struct route *route = route_find(text_of(path), &encoded);
    if (!route) {
        return refuse(fault, FAULT_NOT_FOUND,
                      "there is no such path; try /api/segment/get/<tag> or /api/snowflake/get");
    }
    if (strcmp(method, "GET") != 0 && !exchange->is_head &&
        strcmp(method, third_method(route)) != 0) {
        refuse_method(exchange, route);
        return true;
    }
    if (!check_body_length(exchange->body_length, fault)) {
        return false;
    }
    char argument[EXCHANGE_TARGET_MAX];
    if (!text_percent_decode(encoded, argument, &exchange->argument)) {
        return refuse(fault, FAULT_BAD_REQUEST,
                      "the path has a %% that starts no escape; write it as %%25");
    }
    char token[HEAD_TOKEN_SIZE];
    exchange->token = head_token(exchange->head.authorization, token);
    if (route->needs != GRANT_NONE && !tokens_allow(exchange->loop->tokens, exchange->token,
                                                    route->needs, (struct text){0}, fault)) {
        return false;
    }
    if (exchange->body && !exchange->is_put) {
        exchange->posted = form_parse((struct text){exchange->body, exchange->body_length});
    }
    route->answer(exchange);
    exchange->argument = exchange->token = (struct text){0};
    return true;
}

/* An answer in the first call closes the connection. That suits a request whose end is in doubt,
 * and all others are answered in the last. */
enum MHD_Result exchange_advance(struct exchange *exchange, const char *path, const char *method,
                                 const char *version, const char *upload, size_t *upload_length)
{
    struct fault fault;
    if (exchange->phase == EXCHANGE_AWAITING_HEAD) {
        exchange->phase = EXCHANGE_READING_BODY;
        exchange->is_head = strcmp(method, "HEAD") == 0;
        exchange->is_put = strcmp(method, "PUT") == 0;
        if (check_head(exchange, path, version, &fault)) {
            return MHD_YES;
        }
        exchange->phase = EXCHANGE_ROUTED;
        reply_fault(exchange, &fault);
    } else if (*upload_length > 0) {
        keep_body(exchange, (struct text){upload, *upload_length});
        *upload_length = 0;
        return exchange->body_length <= BODY_DISCARD_MAX ? MHD_YES : MHD_NO;
    } else if (exchange->phase == EXCHANGE_READING_BODY) {
        exchange->phase = EXCHANGE_ROUTED;
        if (!call_route(exchange, path, method, &fault)) {
            reply_fault(exchange, &fault);
        }
    }
    return exchange->connection.state == CONNECTION_PARKED ? MHD_YES : reply_send(exchange);
}

void exchange_end(struct exchange *exchange)
{
    reply_end(&exchange->reply);
    free(exchange->query);
    free(exchange->posted);
    free(exchange->body);
    exchange->query = exchange->posted = NULL;
    exchange->body = NULL;
    exchange->body_length = 0;
    exchange->phase = EXCHANGE_AWAITING_HEAD;
    exchange->connection.state = CONNECTION_IDLE;
    loop_note_progress(exchange->loop, &exchange->connection);
}
