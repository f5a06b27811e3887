#include "tests/sim/requests.h"

#include "base/number.h"
#include "tests/sim/answers.h"
#include "tests/sim/report.h"
#include "tests/sim/sales.h"

#include <string.h>

/* What a process needs to find its feet after a pause. */
#define RESUMING_US (10 * MILLISECOND_US)

enum {
    REQUESTS_MAX = 8192
};

static struct request requests[REQUESTS_MAX];
static leaf_form forms[REQUESTS_MAX];
static int sent;

static const char *const mode_names[LEAF_MODE_COUNT] = {
    [LEAF_SEGMENT] = "segment", [LEAF_RANGE] = "range",   [LEAF_SEQUENCE] = "sequence",
    [LEAF_HIGHEST] = "highest", [LEAF_OPAQUE] = "opaque", [LEAF_SNOWFLAKE] = "snowflake",
    [LEAF_UUID7] = "uuid7",     [LEAF_UUID4] = "uuid4",
};

void requests_init(void)
{
    sent = 0;
}

static void take_answer(void *context, const leaf_ids *ids, const leaf_error *error)
{
    struct request *request = context;
    expect(request->status == LEAF_PENDING, "#%d is answered twice", request->number);
    expect((ids == NULL) != (error == NULL), "#%d needs IDs or an error", request->number);
    request->status = ids != NULL ? LEAF_OK : error->status;
    if (request->process->crashed) {
        return;
    }
    expect(now_us() <= larger(request->sent_us + world.config.timeout_ms * MILLISECOND_US,
                              request->process->paused_until_us + RESUMING_US),
           "#%d is answered after its timeout", request->number);
    if (ids != NULL && request->sale != NULL) {
        sales_check_ids(request, *ids);
    } else if (ids != NULL) {
        answers_check_ids(request, *ids);
    } else {
        report.totals.refusals++;
        trace("#%d is refused: %s", request->number, error->message);
        answers_check_refusal(request);
    }
}

/* Returns NULL if it has none. */
static const leaf_details *complete_details(struct request *request)
{
    leaf_details *details = &request->details;
    details->form = request->spelled ? &forms[request->number] : NULL;
    details->key_length = details->key != NULL ? strlen(details->key) : 0;
    details->idempotency_key_length =
        details->idempotency_key != NULL ? strlen(details->idempotency_key) : 0;
    return request->spelled || request->sale != NULL ? details : NULL;
}

const struct request *request_send(const struct host *host, struct request unsent)
{
    expect(sent < REQUESTS_MAX, "the schedule has too many requests");
    report.totals.requests++;
    struct request *request = &requests[sent];
    *request = unsent;
    request->process = host->process;
    request->number = sent++;
    request->sent_us = now_us();
    request->status = LEAF_PENDING;
    request->above = answers_bar(request);

    const char *tag = tag_names[request->tag];
    leaf_request asked = {request->mode,  request->digits, tag,    strlen(tag),
                          request->count, take_answer,     request};
    leaf_ids ids;
    leaf_error error;
    fiber_self()->process = host->process;
    trace("#%d asks for %" PRId64 " %s %s/%d %s %s", request->number, request->count,
          request->spelled ? "spelled" : mode_names[request->mode],
          request->mode < LEAF_SNOWFLAKE ? tag : "-", request->digits,
          unsent.details.key != NULL ? unsent.details.key : "",
          unsent.details.idempotency_key != NULL ? unsent.details.idempotency_key : "");
    leaf_status status =
        leaf_take_with(host->process->node, &asked, complete_details(request), &ids, &error);
    if (status != LEAF_PENDING) {
        take_answer(request, status == LEAF_OK ? &ids : NULL, status == LEAF_OK ? NULL : &error);
    }
    fiber_self()->process = NULL;
    return request;
}

const struct request *request_and_wait(const struct host *host, struct request unsent)
{
    return request_await(request_send(host, unsent));
}

const struct request *request_await(const struct request *request)
{
    for (int64_t wait_us = MILLISECOND_US; request->status == LEAF_PENDING;
         wait_us += wait_us / 2) {
        expect(wait_us < 10 * SECOND_US, "#%d is not answered", request->number);
        fiber_sleep(wait_us);
    }
    return request;
}

void requests_expect_all_answered(void)
{
    for (int i = 0; i < sent; i++) {
        expect(requests[i].status != LEAF_PENDING, "#%d is never answered", i);
    }
}
