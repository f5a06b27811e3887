#include "tinyid.h"

#include "exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    CODE_SERVED = 200,
    CODE_BAD_TOKEN = 5,
    CODE_FAILED = 6,
    LOADING_PERCENT = 20,
};

static const struct id_style commas = {.between = TEXT(",")};
static const struct id_style envelope = {
    .open = TEXT("{\"data\":["),
    .between = TEXT(","),
    .close = TEXT("],\"code\":200,\"message\":\"\"}"),
};

/* ---- Answers --------------------------------------------------------------------------------- */

static void reply_in_envelope(struct exchange *exchange, json_t *data, int code,
                              const char *message)
{
    reply_object(exchange, MHD_HTTP_OK,
                 json_pack("{s:o, s:i, s:s}", "data", data, "code", code, "message", message));
}

/* Tinyid's callers look for a failure in the body, so its status is 200 too. Both return whether
 * there was one. */
static bool render_failure(struct exchange *exchange, const struct fault *fault)
{
    if (fault->code == FAULT_NONE) {
        return false;
    }
    loop_report_fault(exchange->loop, fault);
    bool is_token = fault->code == FAULT_UNAUTHORIZED || fault->code == FAULT_FORBIDDEN;
    char *message = text_printable(fault->message);
    reply_in_envelope(exchange, json_null(), is_token ? CODE_BAD_TOKEN : CODE_FAILED, message);
    free(message);
    return true;
}

static bool render_failure_simply(struct exchange *exchange, const struct fault *fault)
{
    if (fault->code == FAULT_NONE) {
        return false;
    }
    loop_report_fault(exchange->loop, fault);
    reply_bytes(exchange, MHD_HTTP_OK, REPLY_TEXT, text_of(""));
    return true;
}

static void render_ids(struct exchange *exchange, const struct result *result)
{
    if (!render_failure(exchange, &result->fault)) {
        reply_ids(exchange, REPLY_JSON, result, &envelope, false);
    }
}

static void render_ids_simply(struct exchange *exchange, const struct result *result)
{
    if (!render_failure_simply(exchange, &result->fault)) {
        const char *type = result->ids.count == 1 ? reply_type_of_number(exchange) : REPLY_TEXT;
        reply_ids(exchange, type, result, &commas, false);
    }
}

/* The client issues the IDs above `current` up to and including `max`, and at `loading` asks for
 * the next segment. */
struct segment {
    json_int_t current, loading, max;
};

static struct segment segment_of(leaf_ids ids)
{
    leaf_range range = leaf_ids_read_run(&ids, ids.count);
    int64_t current = range.first - 1;
    return (struct segment){current, current + (range.end - range.first) * LOADING_PERCENT / 100,
                            range.end - 1};
}

static void render_segment(struct exchange *exchange, const struct result *result)
{
    if (!render_failure(exchange, &result->fault)) {
        struct segment segment = segment_of(result->ids);
        json_t *data =
            json_pack("{s:I, s:I, s:I, s:i, s:i}", "maxId", segment.max, "loadingId",
                      segment.loading, "currentId", segment.current, "delta", 1, "remainder", 0);
        reply_in_envelope(exchange, data, CODE_SERVED, "");
    }
}

static void render_segment_simply(struct exchange *exchange, const struct result *result)
{
    if (!render_failure_simply(exchange, &result->fault)) {
        struct segment segment = segment_of(result->ids);
        char body[80];
        snprintf(body, sizeof body, "%lld,%lld,%lld,1,0", segment.current, segment.loading,
                 segment.max);
        reply_bytes(exchange, MHD_HTTP_OK, REPLY_TEXT, text_of(body));
    }
}

/* ---- Requests -------------------------------------------------------------------------------- */

/* Tinyid's client sends bizType as it is, and its server decodes it as a form all the same. Doing
 * likewise leads every caller to the row that it had. */
static struct request request_for(const struct exchange *exchange, leaf_mode mode)
{
    struct text token = exchange_parameter(exchange, "token");
    return (struct request){.mode = mode,
                            .tag = exchange_parameter(exchange, "bizType"),
                            .token = token.length > 0 ? token : exchange->token};
}

static void answer_ids(struct exchange *exchange, exchange_render_fn *render)
{
    struct request request = request_for(exchange, LEAF_SEGMENT);
    /* Spring takes an empty number for an absent one. */
    struct text size = text_trim(exchange_parameter(exchange, "batchSize"));
    int64_t count = 1;
    if (size.length > 0 && !text_to_number(size, 1, INT64_MAX, &count)) {
        struct fault fault;
        fault_set(&fault, FAULT_BAD_REQUEST, "batchSize must be a whole number from 1 up");
        reply_fault(exchange, &fault);
        return;
    }
    request.count = MIN(count, REQUEST_LIST_MAX);
    exchange_take(exchange, &request, render);
}

static void answer_segment(struct exchange *exchange, exchange_render_fn *render)
{
    struct request request = request_for(exchange, LEAF_RANGE);
    request.as_ends = true;
    exchange_take(exchange, &request, render);
}

void tinyid_answer_ids(struct exchange *exchange)
{
    answer_ids(exchange, render_ids);
}

void tinyid_answer_ids_simply(struct exchange *exchange)
{
    answer_ids(exchange, render_ids_simply);
}

void tinyid_answer_segment(struct exchange *exchange)
{
    answer_segment(exchange, render_segment);
}

void tinyid_answer_segment_simply(struct exchange *exchange)
{
    answer_segment(exchange, render_segment_simply);
}
