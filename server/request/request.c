#include "request.h"

#include "base/error.h"
#include "key_grants.h"
#include "server/monitor/monitor.h"

#include <sys/param.h>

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
    size_t meant_length; /* of the tag, without any key that it held; the node sets it */
    struct key_grants grants;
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

static bool admit(const struct loop *loop, const struct request *request, struct key_grants *grants,
                  struct fault *fault)
{
    grants->denial = FAULT_NONE;
    return (request->may_hold_key
                ? key_grants_find(grants, loop->tokens, request->token, request->tag, fault)
                : tokens_allow(loop->tokens, request->token, grant_for(request->mode), request->tag,
                               fault)) &&
           (request->count <= count_max(request) || refuse_count(request, fault));
}

bool request_check(struct loop *loop, const struct request *request, struct fault *fault)
{
    struct key_grants grants;
    if (!admit(loop, request, &grants, fault)) {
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

/* A tag that parks is valid, unless it holds a key, so what is meant of it fits. The node's threads
 * leave these fields alone. */
static void keep_wanted(struct parked *parked, const leaf_request *wanted)
{
    parked->wanted = *wanted;
    if (wanted->tag) {
        parked->wanted.tag =
            memcpy(parked->tag, wanted->tag, MIN(wanted->tag_length, sizeof parked->tag));
    }
}

/* Completes a result with what the node has told `parked`, and counts it. */
static void conclude(const struct parked *parked, leaf_request wanted, struct result *result)
{
    struct loop *loop = parked->loop;
    result->claimed = parked->meant_length < wanted.tag_length;
    result->form = NULL;
    if (result->fault.code != FAULT_NONE) {
        key_grants_explain(&parked->grants, parked->meant_length, &result->fault);
        wanted.tag_length = parked->meant_length <= LEAF_TAG_BYTES_MAX ? parked->meant_length : 0;
        refusals_note(loop->server->monitor->refusals, &wanted, result->fault.code);
    } else if (result->ids.mode != LEAF_HIGHEST) {
        result->form = parked->by_rule && parked->form.patterned ? &parked->form : NULL;
        count_add(&loop->counts.ids[result->ids.mode], result->ids.count);
    }
}

static void resume(struct loop *loop, struct letter *letter)
{
    struct parked *parked = (struct parked *)letter;
    conclude(parked, parked->wanted, &parked->result);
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
    /* Whether it parks is known only afterwards. A spare saves the others an allocation. */
    if (!loop->spare_parked) {
        loop->spare_parked = allocated(malloc(sizeof *loop->spare_parked));
        loop->spare_parked->letter.run = resume;
        loop->spare_parked->loop = loop;
    }
    struct parked *parked = loop->spare_parked;
    if (!admit(loop, request, &parked->grants, &result->fault)) {
        result->form = NULL;
        return REQUEST_ANSWERED;
    }
    bool has_tag = grant_for(request->mode) == GRANT_TAG;
    const leaf_request wanted = {
        .mode = request->mode,
        .digits = request->digits,
        .tag = has_tag ? request->tag.data : NULL,
        .tag_length = has_tag ? request->tag.length : 0,
        .count = request->count,
        .done = post_result,
        .context = parked,
    };
    const leaf_details details = {
        .key = request->key.data,
        .key_length = request->key.length,
        .idempotency_key = request->idempotency_key.data,
        .idempotency_key_length = request->idempotency_key.length,
        .date = request->date,
        .form = request->by_rule ? &parked->form : NULL,
        .may_hold_key = request->may_hold_key,
        .meant_length = &parked->meant_length,
        .may_name = parked->grants.denial != FAULT_NONE ? parked->grants.may_name : NULL,
        .starts = request->starts,
        .start_after = request->start_after,
    };
    parked->by_rule = request->by_rule;
    parked->meant_length = wanted.tag_length;
    leaf_error error;
    switch (leaf_take_with(loop->server->node, &wanted, &details, &result->ids, &error)) {
    case LEAF_PENDING:
        parked->done = done;
        parked->context = context;
        keep_wanted(parked, &wanted);
        loop->spare_parked = NULL;
        loop_hold(loop);
        return REQUEST_PARKED;
    case LEAF_OK:
        result->fault.code = FAULT_NONE;
        break;
    default:
        fault_from_error(&result->fault, &error);
    }
    conclude(parked, wanted, result);
    return REQUEST_ANSWERED;
}
