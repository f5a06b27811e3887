#include "status.h"

#include "base/error.h"
#include "monitor.h"
#include "server/common/json_values.h"
#include "server/net/loop.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static json_t *object(void)
{
    return allocated(json_object());
}

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, allocated(value));
}

static const char *const state_names[] = {
    [SERVER_STARTING] = "starting", [SERVER_SERVING] = "serving", [SERVER_DRAINING] = "draining"};

static json_t *node_json(const struct server *server, const leaf_node_stats *stats)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    json_t *json = object();
    put(json, "name", json_of_text(leaf_settings_text(server->settings, "leaf.name")));
    put(json, "host", json_of_text(host));
    put(json, "version", json_string(leaf_version()));
    put(json, "state", json_string(state_names[server_state(server)]));
    put(json, "started_at_ms", json_integer(server->monitor->started_at_ms));
    put(json, "clock_ms", json_integer(stats->clock_ms));
    put(json, "skew_ms", json_integer(stats->skew_ms));
    put(json, "auth_file", json_of_text(leaf_settings_text(server->settings, "leaf.auth.file")));
    const struct leafctl_line *line = &server->monitor->leafctl;
    put(json, "leafctl",
        json_pack("{s:o, s:o}", "command", json_of_text(line->command), "user",
                  json_of_text(line->user)));
    return json;
}

static json_t *traffic_json(const struct server *server, const leaf_node_stats *stats)
{
    struct counts counts;
    loop_sum_counts(server, &counts);
    json_t *ids = object(), *errors = object(), *json = object();
    for (leaf_mode mode = 0; mode < LEAF_MODE_COUNT; mode++) {
        if (census_mode_name(mode)) {
            put(ids, census_mode_name(mode), json_of_id(counts.ids[mode]));
        }
    }
    for (enum fault_code code = FAULT_NONE + 1; code < FAULT_CODE_COUNT; code++) {
        put(errors, fault_kinds[code].name, json_integer(counts.faults[code]));
    }
    int64_t connections = 0;
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        connections += counts.connections_open[i];
    }
    put(json, "ids", ids);
    put(json, "errors", errors);
    put(json, "connections", json_integer(connections));
    put(json, "parked", json_integer(stats->parked));
    return json;
}

static json_t *lines_json(char *text)
{
    json_t *json = allocated(json_array());
    for (char *rest, *line = strtok_r(text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        json_array_append_new(json, json_of_text(line));
    }
    return json;
}

static json_t *listed_at_json(const struct listing *listing)
{
    return listing->listed_at_ms != 0 ? json_integer(listing->listed_at_ms) : json_null();
}

static json_t *store_json(const struct server *server, const leaf_node_stats *stats,
                          const struct listing *listing)
{
    leaf_store_view view;
    leaf_view_store(server->node, &view);
    char address[PATH_MAX];
    leaf_settings_describe_store(server->settings, address, sizeof address);
    json_t *json = object();
    put(json, "address", json_of_text(address));
    put(json, "problem", json_of_text(stats->store_problem));
    put(json, "identity", json_of_identity(view.identity));
    json_add_lanes(json, &view);
    put(json, "held", json_boolean(view.held));
    put(json, "in_doubt", json_boolean(view.in_doubt));
    put(json, "unflushed", json_boolean(view.unflushed));
    put(json, "asynchronous", json_boolean(view.asynchronous));
    put(json, "risks", lines_json(view.risks));
    put(json, "listed_at_ms", listed_at_json(listing));
    put(json, "latency_us", json_integer(stats->store_latency_us));
    put(json, "reservations", json_integer(stats->reservations));
    put(json, "failures", json_integer(stats->store_failures));
    put(json, "repairs", json_integer(stats->repairs));
    return json;
}

static json_t *snowflake_state_json(const leaf_node_stats *stats)
{
    if (!stats->snowflake.enabled) {
        return json_null();
    }
    bool has_worker = stats->snowflake.worker >= 0;
    json_t *json = object();
    put(json, "datacenter", json_integer(stats->snowflake.datacenter));
    put(json, "worker", has_worker ? json_integer(stats->snowflake.worker) : json_null());
    put(json, "pinned", json_boolean(stats->snowflake.pinned));
    put(json, "span_end_ms", has_worker ? json_integer(stats->snowflake.span_end_ms) : json_null());
    put(json, "layout_end_ms", json_integer(stats->snowflake.layout_end_ms));
    return json;
}

static json_t *refused_json(const struct refused *refused)
{
    if (refused->requests == 0) {
        return json_null();
    }
    json_t *json = object();
    put(json, "error", json_string(fault_kinds[refused->code].name));
    put(json, "requests", json_integer(refused->requests));
    put(json, "per_second", json_real(refused->per_second));
    put(json, "seconds_ago", json_real(refused->seconds_ago));
    return json;
}

static json_t *tally_json(const struct tally *tally)
{
    static const char *const concerns[] = {
        [CONCERN_SPACE] = "space",     [CONCERN_RUNWAY] = "runway",
        [CONCERN_LAST_IDS] = "space",  [CONCERN_EXHAUSTED] = "exhausted",
        [CONCERN_FAILING] = "failing", [CONCERN_STOPPED] = "stopped",
    };
    const leaf_counter_stats *counter = &tally->counter;
    json_t *json = object();
    put(json, "tag", json_of_text(counter->tag));
    put(json, "digits", json_of_digits(counter->digits));
    put(json, "description", json_of_text(tally->description));
    const struct listed_rule *listed = tally->listed_rule;
    put(json, "rule", listed ? json_of_rule(&listed->rule) : json_null());
    put(json, "example", json_of_text(listed ? listed->example : NULL));
    put(json, "problem", json_of_text(listed ? listed->problem : NULL));
    put(json, "has_buffers", json_boolean(listed_rule_allows_buffers(listed)));
    put(json, "known", json_boolean(tally->known));
    put(json, "loaded", json_boolean(tally->loaded));
    put(json, "step", json_integer(counter->step));
    put(json, "issued", json_of_id(counter->issued));
    put(json, "buffered_per_second", json_real(counter->buffered_per_second));
    put(json, "sequence_per_second", json_real(counter->sequence_per_second));
    put(json, "current_size", json_of_id(counter->current_size));
    put(json, "current_left", json_of_id(counter->current_left));
    put(json, "spare_left", json_of_id(counter->spare_left));
    put(json, "runway_seconds", isinf(tally->runway_s) ? json_null() : json_real(tally->runway_s));
    put(json, "high_water", json_of_id(counter->high_water));
    put(json, "limit", json_of_id(counter->limit));
    put(json, "unreserved", json_of_id(tally->unreserved));
    /* Rounding must not make "nearly all" read as "all". */
    put(json, "used", json_real(tally->used < 1 ? MIN(tally->used, 0.9999) : 1));
    put(json, "used_by_plain_ids", json_boolean(tally->used_by_plain_ids));
    put(json, "refused", refused_json(&tally->refused));
    put(json, "concern", json_of_text(concerns[tally->concern]));
    return json;
}

static json_t *summary_json(const struct tag_view *view)
{
    const struct listing *listing = view->listing;
    const size_t *concerns = view->concerns;
    const size_t low_on_space = concerns[CONCERN_SPACE] + concerns[CONCERN_LAST_IDS];
    json_t *pressing = allocated(json_array());
    for (size_t i = 0; i < PRESSING_MAX && view->pressing[i]; i++) {
        json_array_append_new(pressing, tally_json(view->pressing[i]));
    }
    json_t *json = object();
    put(json, "total", json_integer((json_int_t)view->census.count));
    put(json, "loaded", json_integer((json_int_t)view->loaded));
    put(json, "matching", json_integer((json_int_t)view->match_count));
    put(json, "stopped", json_integer((json_int_t)concerns[CONCERN_STOPPED]));
    put(json, "failing", json_integer((json_int_t)concerns[CONCERN_FAILING]));
    put(json, "exhausted", json_integer((json_int_t)concerns[CONCERN_EXHAUSTED]));
    put(json, "low_on_runway", json_integer((json_int_t)concerns[CONCERN_RUNWAY]));
    put(json, "low_on_space", json_integer((json_int_t)low_on_space));
    put(json, "pressing", pressing);
    put(json, "shortest_runway", view->shortest ? tally_json(view->shortest) : json_null());
    put(json, "listed_at_ms", listed_at_json(listing));
    put(json, "complete", json_boolean(listing->complete));
    return json;
}

static json_t *tags_json(const struct tag_view *view, const struct status_query *query)
{
    json_t *tags = allocated(json_array());
    for (size_t i = (size_t)query->offset;
         i < view->match_count && json_array_size(tags) < (size_t)query->limit; i++) {
        json_array_append_new(tags, tally_json(view->matches[i]));
    }
    return tags;
}

void status_write(const struct server *server, const struct status_query *query, FILE *out)
{
    /* The tags take the longest, and the clock must date them, so they are read first. */
    struct tag_view view;
    tag_view_open(&view, server, FRESH_FOR_STATUS, query->filter, query->order);
    const bool has_tags = leaf_settings_number(server->settings, "leaf.segment.enable");
    leaf_node_stats stats;
    leaf_stats(server->node, &stats);
    json_t *json = object();
    put(json, "node", node_json(server, &stats));
    put(json, "store", store_json(server, &stats, view.listing));
    put(json, "nodes", members_json(&view.listing->members));
    put(json, "snowflake", snowflake_state_json(&stats));
    put(json, "traffic", traffic_json(server, &stats));
    put(json, "tag_summary", has_tags ? summary_json(&view) : json_null());
    put(json, "tags", tags_json(&view, query));
    tag_view_close(&view);
    json_dumpf(json, out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(json);
}
