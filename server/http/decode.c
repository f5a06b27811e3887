#include "decode.h"

#include "exchange.h"
#include "server/common/json_values.h"

#include <inttypes.h>
#include <time.h>

enum {
    /* How far the clocks of two nodes may differ before one's IDs look wrong to the other. */
    AHEAD_MS = 60000
};

static json_t *plain_json(const struct server *server, int64_t id, const leaf_snowflake *parts)
{
    leaf_store_view store;
    leaf_view_store(server->node, &store);
    json_t *json = json_of_snowflake(id, parts);
    json_add_lane(json, &store, leaf_lane_of_worker(parts->worker));
    return json;
}

/* Any number decodes, so only its time can show that it is an ID of another kind or layout. */
static const char *warning_for(const leaf_settings *settings, int64_t unix_ms)
{
    const int64_t now_ms = (int64_t)time(NULL) * 1000;
    const int64_t epoch_ms = leaf_settings_number(settings, "leaf.snowflake.epoch");
    if (unix_ms > now_ms + leaf_settings_number(settings, "leaf.snowflake.borrow") + AHEAD_MS) {
        return "this is dated in the future, so it is probably no snowflake ID of this layout";
    }
    if (unix_ms - epoch_ms < (now_ms - epoch_ms) / 100) {
        return "this is dated just after the layout's epoch, so it is probably a counter's ID and "
               "no snowflake";
    }
    return NULL;
}

static json_t *page_json(const struct server *server, int64_t id, const leaf_snowflake *parts)
{
    json_t *json = plain_json(server, id, parts);
    json_object_set_new(json, "warning",
                        json_of_text(warning_for(server->settings, parts->unix_ms)));
    if (json_object_get(json, "lane") != NULL) {
        leaf_store_view store;
        leaf_view_store(server->node, &store);
        json_t *as_counter = json_object();
        json_add_lane(as_counter, &store, leaf_lane_of_value(id));
        json_object_set_new(json, "as_counter", as_counter);
    }
    return json;
}

/* Java Leaf's answer: every value a string, and the date in the server's time zone. */
static json_t *leaf_json(const struct server *server, int64_t id, const leaf_snowflake *parts)
{
    (void)server, (void)id;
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
                   json_t *describe(const struct server *server, int64_t id,
                                    const leaf_snowflake *parts))
{
    const struct server *server = exchange->loop->server;
    int64_t id;
    leaf_snowflake parts;
    leaf_error error;
    struct fault fault;
    if (!text_to_number(number, 1, INT64_MAX, &id)) {
        fault_set(&fault, FAULT_BAD_REQUEST, "a snowflake ID is a whole number from 1 to %" PRId64,
                  INT64_MAX);
        reply_fault(exchange, &fault);
    } else if (leaf_snowflake_decode(server->settings, id, &parts, &error) != LEAF_OK) {
        fault_from_error(&fault, &error);
        reply_fault(exchange, &fault);
    } else {
        reply_object(exchange, MHD_HTTP_OK, describe(server, id, &parts));
    }
}

void decode_answer(struct exchange *exchange)
{
    answer(exchange, exchange->argument, plain_json);
}

void decode_answer_for_page(struct exchange *exchange)
{
    answer(exchange, exchange->argument, page_json);
}

void decode_answer_as_leaf(struct exchange *exchange)
{
    answer(exchange, exchange_parameter(exchange, "snowflakeId"), leaf_json);
}
