#include "decode.h"

#include "exchange.h"
#include "server/common/json_values.h"

#include <inttypes.h>
#include <time.h>

/* Java Leaf's answer: every value a string, and the date in the server's time zone. */
static json_t *leaf_json(int64_t id, const leaf_snowflake *parts)
{
    (void)id;
    time_t seconds = parts->unix_ms / 1000;
    struct tm local;
    char date[TEXT_TIME_SIZE];
    strftime(date, sizeof date, "%F %T", localtime_r(&seconds, &local));
    return json_pack(
        "{s:o, s:o, s:o}", "workerId", json_sprintf("%" PRId64, parts->worker), "sequenceId",
        json_sprintf("%" PRId64, parts->sequence), "timestamp",
        json_sprintf("%" PRId64 "(%s.%03d)", parts->unix_ms, date, (int)(parts->unix_ms % 1000)));
}

static void answer(struct exchange *exchange, struct text number,
                   json_t *describe(int64_t id, const leaf_snowflake *parts))
{
    int64_t id;
    leaf_snowflake parts;
    leaf_error error;
    struct fault fault;
    if (!text_to_number(number, 1, INT64_MAX, &id)) {
        fault_set(&fault, FAULT_BAD_REQUEST, "a snowflake ID is a whole number from 1 to %" PRId64,
                  INT64_MAX);
        reply_fault(exchange, &fault);
    } else if (leaf_snowflake_decode(exchange->loop->server->settings, id, &parts, &error) !=
               LEAF_OK) {
        fault_from_error(&fault, &error);
        reply_fault(exchange, &fault);
    } else {
        reply_object(exchange, MHD_HTTP_OK, describe(id, &parts));
    }
}

void decode_answer(struct exchange *exchange)
{
    answer(exchange, exchange->argument, json_of_snowflake);
}

void decode_answer_as_leaf(struct exchange *exchange)
{
    answer(exchange, exchange_parameter(exchange, "snowflakeId"), leaf_json);
}
