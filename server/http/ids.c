#include "ids.h"

#include "exchange.h"
#include "server/common/json_values.h"

static const struct id_style alone = {0};
static const struct id_style lines = {.after = TEXT("\n")};
/* Strings, since JavaScript rounds numbers above 2^53. */
static const struct id_style json_list = {
    .open = TEXT("{\"ids\":["),
    .before = TEXT("\""),
    .after = TEXT("\""),
    .between = TEXT(","),
    .close = TEXT("]}"),
};

/* A parameter with two values. */
struct choice {
    const char *name, *usual, *other;
};

static const struct choice format = {"format", "text", "json"};
static const struct choice uuid_version = {"version", "7", "4"};
static const struct choice uuid_dashes = {"dashes", "true", "false"};

static bool chose_other(const struct exchange *exchange, const struct choice *choice)
{
    struct text value = exchange_parameter(exchange, choice->name);
    return value.data && text_is(value, choice->other);
}

static bool check_choice(const struct exchange *exchange, const struct choice *choice,
                         struct fault *fault)
{
    struct text value = exchange_parameter(exchange, choice->name);
    return !value.data || text_is(value, choice->usual) || text_is(value, choice->other) ||
           refuse(fault, FAULT_BAD_REQUEST, "%s must be %s or %s", choice->name, choice->usual,
                  choice->other);
}

static bool read_count(const struct exchange *exchange, struct request *request,
                       struct fault *fault)
{
    struct text count = exchange_parameter(exchange, "count");
    return !count.data || request_read_count(request, count, fault);
}

static struct request request_for(const struct exchange *exchange, leaf_mode mode)
{
    return (struct request){
        .mode = mode, .tag = exchange->argument, .token = exchange->token, .count = 1};
}

static void render_list(struct exchange *exchange, const struct result *result)
{
    if (result->fault.code != FAULT_NONE) {
        reply_fault(exchange, &result->fault);
        return;
    }
    bool dashes = !chose_other(exchange, &uuid_dashes);
    if (chose_other(exchange, &format)) {
        reply_ids(exchange, REPLY_JSON, result, &json_list, dashes);
    } else if (exchange_parameter(exchange, "count").data) {
        reply_ids(exchange, REPLY_TEXT, result, &lines, dashes);
    } else {
        bool is_text =
            result->form || result->ids.mode == LEAF_UUID7 || result->ids.mode == LEAF_UUID4;
        reply_ids(exchange, is_text ? REPLY_TEXT : reply_type_of_number(exchange), result, &alone,
                  dashes);
    }
}

static void answer_list(struct exchange *exchange, struct request request)
{
    struct fault fault;
    if (read_count(exchange, &request, &fault) && check_choice(exchange, &format, &fault)) {
        exchange_take(exchange, &request, render_list);
    } else {
        reply_fault(exchange, &fault);
    }
}

void ids_answer_segment(struct exchange *exchange)
{
    answer_list(exchange, request_for(exchange, LEAF_SEGMENT));
}

void ids_answer_sequence(struct exchange *exchange)
{
    struct request request = request_for(exchange, LEAF_SEQUENCE);
    struct fault fault;
    if (exchange_idempotency_key(exchange, &request.idempotency_key, &fault)) {
        answer_list(exchange, request);
    } else {
        reply_fault(exchange, &fault);
    }
}

/* A mistyped parameter could number an invoice for the wrong day, so none is ignored. */
void ids_answer_by_rule(struct exchange *exchange)
{
    static const char *const parameters[] = {"count", "format", "key", "date", NULL};
    struct request request = request_for(exchange, LEAF_SEGMENT);
    request.by_rule = true;
    request.key = exchange_parameter(exchange, "key");
    struct text date = exchange_parameter(exchange, "date");
    struct fault fault;
    if (exchange_check_parameters(exchange, parameters, &fault) &&
        exchange_idempotency_key(exchange, &request.idempotency_key, &fault) &&
        (!date.data || request_read_date(&request, date, &fault))) {
        answer_list(exchange, request);
    } else {
        reply_fault(exchange, &fault);
    }
}

void ids_answer_snowflake(struct exchange *exchange)
{
    answer_list(exchange, request_for(exchange, LEAF_SNOWFLAKE));
}

void ids_answer_opaque(struct exchange *exchange)
{
    struct request request = request_for(exchange, LEAF_OPAQUE);
    struct text digits = exchange_parameter(exchange, "digits");
    struct fault fault;
    if (!digits.data || request_read_digits(&request, digits, &fault)) {
        answer_list(exchange, request);
    } else {
        reply_fault(exchange, &fault);
    }
}

void ids_answer_uuid(struct exchange *exchange)
{
    struct fault fault;
    if (check_choice(exchange, &uuid_version, &fault) &&
        check_choice(exchange, &uuid_dashes, &fault)) {
        leaf_mode mode = chose_other(exchange, &uuid_version) ? LEAF_UUID4 : LEAF_UUID7;
        answer_list(exchange, request_for(exchange, mode));
    } else {
        reply_fault(exchange, &fault);
    }
}

static void render_range(struct exchange *exchange, const struct result *result)
{
    if (result->fault.code != FAULT_NONE) {
        reply_fault(exchange, &result->fault);
        return;
    }
    leaf_ids ids = result->ids;
    leaf_range range = leaf_ids_read_run(&ids, ids.count);
    reply_object(exchange, MHD_HTTP_OK,
                 json_pack("{s:o, s:o}", "first", json_of_id(range.first), "last",
                           json_of_id(range.end - 1)));
}

void ids_answer_range(struct exchange *exchange)
{
    struct request request = request_for(exchange, LEAF_RANGE);
    request.count = 0;
    request.as_ends = true;
    struct fault fault;
    if (read_count(exchange, &request, &fault)) {
        exchange_take(exchange, &request, render_range);
    } else {
        reply_fault(exchange, &fault);
    }
}
