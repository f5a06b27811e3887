#include "request.h"

#include "base/error.h"
#include "server/monitor/monitor.h"

struct parked {
    struct letter letter;
    struct loop *loop;
    request_done_fn *done;
    void *context;
    struct result result;
    leaf_request wanted; /* to say what was refused, if it is */
    char tag[LEAF_TAG_BYTES_MAX];
    leaf_form form; /* the node fills it in, if the rule is to choose */
    bool by_rule;
};

static int count_max(const struct request *request)
{
    return request->as_ends ? LEAF_COUNT_MAX : REQUEST_LIST_MAX;
}

static bool refuse_count(const struct request *request, struct fault *fault)
{
    return refuse(fault, FAULT_BAD_REQUEST, "the count must be a whole number from 1 to %d",
                  count_max(request));
}

bool request_read_count(struct request *request, struct text count, struct fault *fault)
{
    return text_to_number(count, 1, count_max(request), &request->count) ||
           refuse_count(request, fault);
}

bool request_read_digits(struct request *request, struct text digits, struct fault *fault)
{
    int64_t number;
    if (!text_to_number(digits, LEAF_DIGITS_MIN, LEAF_DIGITS_MAX, &number)) {
        return refuse(fault, FAULT_BAD_REQUEST, "digits must be a whole number from %d to %d",
                      LEAF_DIGITS_MIN, LEAF_DIGITS_MAX);
    }
    request->digits = (int)number;
    return true;
}

bool request_read_date(struct request *request, struct text date, struct fault *fault)
{
    leaf_error error;
    return leaf_date_read(date.data, date.length, &request->date, &error) == LEAF_OK ||
           refuse(fault, FAULT_BAD_REQUEST, "%s", error.message);
}

static enum grant grant_for(leaf_mode mode)
{
    switch (mode) {
    case LEAF_SNOWFLAKE:
        return GRANT_SNOWFLAKE;
    case LEAF_UUID7:
    case LEAF_UUID4:
        return GRANT_UUID;
    default:
        return GRANT_TAG;
    }
}

static bool admit(const struct loop *loop, const struct request *request, struct fault *fault)
{
    return tokens_allow(loop->tokens, request->token, grant_for(request->mode), request->tag,
                        fault) &&
           (request->count <= count_max(request) || refuse_count(request, fault));
}

bool request_check(struct loop *loop, const struct request *request, struct fault *fault)
{
    if (!admit(loop, request, fault)) {
        return false;
    }
    leaf_error error;
    if (grant_for(request->mode) == GRANT_TAG &&
        leaf_tag_check(request->tag.data, request->tag.length, &error) != LEAF_OK) {
        fault_from_error(fault, &error);
        return false;
    }
    return true;
}

static void count_result(struct loop *loop, const leaf_request *wanted, const struct result *result)
{
    if (result->fault.code != FAULT_NONE) {
        refusals_note(loop->server->monitor->refusals, wanted, result->fault.code);
    } else if (result->ids.mode != LEAF_HIGHEST) {
        count_add(&loop->counts.ids[result->ids.mode], result->ids.count);
    }
}

/* Only a valid tag parks, so it fits. The node's threads leave these fields alone. */
static void keep_wanted(struct parked *parked, const leaf_request *wanted)
{
    parked->wanted = *wanted;
    if (wanted->tag) {
        parked->wanted.tag = memcpy(parked->tag, wanted->tag, wanted->tag_length);
    }
}

static const leaf_form *form_of(const struct parked *parked, const struct result *result)
{
    return parked->by_rule && result->fault.code == FAULT_NONE && parked->form.patterned
               ? &parked->form
               : NULL;
}

static void resume(struct loop *loop, struct letter *letter)
{
    struct parked *parked = (struct parked *)letter;
    parked->result.form = form_of(parked, &parked->result);
    count_result(loop, &parked->wanted, &parked->result);
    parked->done(parked->context, &parked->result);
    free(parked);
    loop_release(loop);
}

/* Runs on one of the node's threads. */
static void post_result(void *context, const leaf_ids *ids, const leaf_error *error)
{
    struct parked *parked = context;
    if (ids) {
        parked->result.ids = *ids;
        parked->result.fault.code = FAULT_NONE;
    } else {
        fault_from_error(&parked->result.fault, error);
    }
    loop_post(parked->loop, &parked->letter);
}

enum request_progress request_take(struct loop *loop, const struct request *request,
                                   struct result *result, request_done_fn *done, void *context)
{
    result->form = NULL;
    if (!admit(loop, request, &result->fault)) {
        return REQUEST_ANSWERED;
    }
    /* Whether it parks is known only afterwards. A spare saves the others an allocation. */
    if (!loop->spare_parked) {
        loop->spare_parked = allocated(malloc(sizeof *loop->spare_parked));
        loop->spare_parked->letter.run = resume;
        loop->spare_parked->loop = loop;
    }
    bool has_tag = grant_for(request->mode) == GRANT_TAG;
    const leaf_request wanted = {
        .mode = request->mode,
        .digits = request->digits,
        .tag = has_tag ? request->tag.data : NULL,
        .tag_length = has_tag ? request->tag.length : 0,
        .count = request->count,
        .done = post_result,
        .context = loop->spare_parked,
    };
    const leaf_details details = {
        .key = request->key.data,
        .key_length = request->key.length,
        .idempotency_key = request->idempotency_key.data,
        .idempotency_key_length = request->idempotency_key.length,
        .date = request->date,
        .form = request->by_rule ? &loop->spare_parked->form : NULL,
        .may_hold_key = request->may_hold_key,
        .starts = request->starts,
        .start_after = request->start_after,
    };
    loop->spare_parked->by_rule = request->by_rule;
    leaf_error error;
    switch (leaf_take_with(loop->server->node, &wanted, &details, &result->ids, &error)) {
    case LEAF_PENDING:
        loop->spare_parked->done = done;
        loop->spare_parked->context = context;
        keep_wanted(loop->spare_parked, &wanted);
        loop->spare_parked = NULL;
        loop_hold(loop);
        return REQUEST_PARKED;
    case LEAF_OK:
        result->fault.code = FAULT_NONE;
        result->form = form_of(loop->spare_parked, result);
        break;
    default:
        fault_from_error(&result->fault, &error);
    }
    count_result(loop, &wanted, result);
    return REQUEST_ANSWERED;
}
