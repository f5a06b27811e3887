#include "metrics.h"

#include "monitor.h"
#include "server/common/text.h"
#include "server/net/loop.h"
#include "tag_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* Those of concern come first, for the alerts' sake, and then those in use. */
    COUNTERS_MAX = 11000
};

/* ---- The format ------------------------------------------------------------------------------ */

/* The metric whose samples are being written. */
struct family {
    FILE *out;
    const char *name;
};

static struct family family(FILE *out, const char *type, const char *name, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return (struct family){out, name};
}

/* `text` has no line break. */
static void write_label_value(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\\' || *text == '"') {
            putc_unlocked('\\', out);
        }
        putc_unlocked(*text, out);
    }
}

/* Prometheus keeps doubles, which hold every whole number up to 2^53. */
static void write_value(FILE *out, double value)
{
    if (isinf(value)) {
        fputs(" +Inf\n", out);
    } else if (value > -0x1p53 && value < 0x1p53 && value == (double)(int64_t)value) {
        fprintf(out, " %" PRId64 "\n", (int64_t)value);
    } else {
        fprintf(out, " %.12g\n", value);
    }
}

static void plain(struct family family, double value)
{
    fputs(family.name, family.out);
    write_value(family.out, value);
}

static void labelled(struct family family, const char *label, const char *text, int64_t value)
{
    fprintf(family.out, "%s{%s=\"%s\"} %" PRId64 "\n", family.name, label, text, value);
}

/* For a metric that only carries labels. `start` leads up to the value of the last. */
static void info(struct family family, const char *start, const char *text)
{
    char *printable = text_printable(text);
    fprintf(family.out, "%s{%s=\"", family.name, start);
    write_label_value(family.out, printable);
    fputs("\"} 1\n", family.out);
    free(printable);
}

static void gauge(FILE *out, const char *name, double value, const char *help)
{
    plain(family(out, "gauge", name, help), value);
}

static void counter(FILE *out, const char *name, int64_t value, const char *help)
{
    plain(family(out, "counter", name, help), (double)value);
}

/* ---- The node -------------------------------------------------------------------------------- */

static void write_identity(FILE *out, const struct server *server)
{
    info(family(out, "gauge", "leaf_info", "The version and leaf.name, as labels."),
         "version=\"" LEAF_VERSION "\",name", leaf_settings_text(server->settings, "leaf.name"));
    gauge(out, "leaf_start_time_seconds", (double)server->monitor->started_at_ms / 1e3,
          "When the node started, in Unix time.");
    gauge(out, "leaf_ready", server_state(server) == SERVER_SERVING,
          "1 while /readyz answers 200.");
}

static void write_traffic(FILE *out, const struct server *server, const leaf_node_stats *stats)
{
    struct counts counts;
    loop_sum_counts(server, &counts);
    struct family ids = family(out, "counter", "leaf_ids_issued_total", "IDs given to callers.");
    for (leaf_mode mode = 0; mode < LEAF_MODE_COUNT; mode++) {
        if (census_mode_name(mode)) {
            labelled(ids, "mode", census_mode_name(mode), counts.ids[mode]);
        }
    }
    struct family errors = family(out, "counter", "leaf_errors_total", "Requests that failed.");
    for (enum fault_code code = FAULT_NONE + 1; code < FAULT_CODE_COUNT; code++) {
        labelled(errors, "code", fault_kinds[code].name, counts.faults[code]);
    }
    struct family open = family(out, "gauge", "leaf_connections", "Open connections.");
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        labelled(open, "protocol", server->protocols[i]->scheme, counts.connections_open[i]);
    }
    struct family accepted =
        family(out, "counter", "leaf_connections_accepted_total", "Connections accepted.");
    for (size_t i = 0; i < PROTOCOL_COUNT; i++) {
        labelled(accepted, "protocol", server->protocols[i]->scheme, counts.connections_total[i]);
    }
    gauge(out, "leaf_connections_limit", (double)server->connections_max,
          "How many connections may be open.");
    gauge(out, "leaf_parked_requests", (double)stats->parked, "Requests that are waiting for IDs.");
    counter(out, "leaf_parked_requests_total", stats->parked_total,
            "Requests that had to wait, as every sequence request does.");
}

static void write_store_calls(FILE *out, const leaf_node_stats *stats)
{
    gauge(out, "leaf_store_up", stats->store_problem == NULL, "1 while the store answers.");
    gauge(out, "leaf_store_latency_seconds", (double)stats->store_latency_us / 1e6,
          "How long the store's last answer took.");
    counter(out, "leaf_store_failures_total", stats->store_failures,
            "Calls to the store that failed.");
    counter(out, "leaf_store_lookups_total", stats->lookups, "Look-ups of tags not yet loaded.");
    counter(out, "leaf_store_audits_total", stats->audits, "Audits of the loaded counters.");
    counter(out, "leaf_repairs_total", stats->repairs,
            "Times that this node put back what the store had lost.");

    const char *name = "leaf_reservation_duration_seconds";
    family(out, "histogram", name, "How long reservations took.");
    for (size_t i = 0; i < LEAF_LATENCY_BUCKETS; i++) {
        fprintf(out, "%s_bucket{le=\"%g\"} %" PRId64 "\n", name,
                (double)stats->reservation_latency[i].up_to_us / 1e6,
                stats->reservation_latency[i].count);
    }
    fprintf(out, "%s_bucket{le=\"+Inf\"} %" PRId64 "\n", name, stats->reservations);
    fprintf(out, "%s_sum %.6f\n", name, (double)stats->reservation_total_us / 1e6);
    fprintf(out, "%s_count %" PRId64 "\n", name, stats->reservations);
}

static void write_store_state(FILE *out, const struct server *server, const struct members *members)
{
    leaf_store_view view;
    leaf_view_store(server->node, &view);
    struct family store =
        family(out, "gauge", "leaf_store_info", "The store's identity, as a label.");
    if (view.identity[0] != '\0') {
        info(store, "identity", view.identity);
    }
    gauge(out, "leaf_store_held", view.held,
          "1 while reservations wait for the nodes to repair the store.");
    gauge(out, "leaf_store_in_doubt", view.in_doubt,
          "1 while counters await leafctl store resume.");
    struct family risk =
        family(out, "gauge", "leaf_store_at_risk", "1 if it can lose commits in that way.");
    labelled(risk, "risk", "unflushed", view.unflushed);
    labelled(risk, "risk", "asynchronous", view.asynchronous);
    struct family nodes =
        family(out, "gauge", "leaf_store_nodes", "Nodes that the database lists.");
    for (size_t i = 0; i < MEMBER_STATES; i++) {
        labelled(nodes, "state", member_state_names[i], (int64_t)members->counts[i]);
    }
}

static double seconds_until(const leaf_node_stats *stats, int64_t time_ms)
{
    return time_ms > stats->clock_ms ? (double)(time_ms - stats->clock_ms) / 1e3 : 0;
}

static void write_snowflake(FILE *out, const leaf_node_stats *stats)
{
    gauge(out, "leaf_clock_skew_seconds", (double)stats->skew_ms / 1e3,
          "How far the ID clock is ahead of the wall clock.");
    if (!stats->snowflake.enabled) {
        return;
    }
    gauge(out, "leaf_snowflake_datacenter", (double)stats->snowflake.datacenter,
          "This node's datacenter number.");
    gauge(out, "leaf_snowflake_worker", (double)stats->snowflake.worker,
          "This node's worker number, or -1 while it has none.");
    gauge(out, "leaf_snowflake_runway_seconds",
          stats->snowflake.pinned ? INFINITY : seconds_until(stats, stats->snowflake.span_end_ms),
          "How long snowflake IDs would go on without the store; +Inf if pinned.");
    gauge(out, "leaf_snowflake_layout_left_seconds",
          seconds_until(stats, stats->snowflake.layout_end_ms), "Until the time bits run out.");
}

/* ---- The tags -------------------------------------------------------------------------------- */

static double issued(const struct tally *tally)
{
    return (double)tally->counter.issued;
}

static double buffered(const struct tally *tally)
{
    return (double)(tally->counter.current_left + tally->counter.spare_left);
}

static double runway(const struct tally *tally)
{
    return tally->runway_s;
}

static double high_water(const struct tally *tally)
{
    return (double)tally->counter.high_water;
}

static double used(const struct tally *tally)
{
    return tally->used;
}

static double failing(const struct tally *tally)
{
    return tally->failing;
}

static double stopped(const struct tally *tally)
{
    return tally->concern == CONCERN_STOPPED;
}

static double ids_left(const struct tally *tally)
{
    return (double)tally->unreserved;
}

static double refused(const struct tally *tally)
{
    return (double)tally->refused.requests;
}

static bool is_asked_for(const struct tally *tally)
{
    return tally->loaded || tally->refused.requests > 0;
}

static bool has_buffers(const struct tally *tally)
{
    return is_asked_for(tally) && listed_rule_allows_buffers(tally->listed_rule);
}

static bool has_rule(const struct tally *tally)
{
    return tally->listed_rule != NULL;
}

/* Counters by key or period come and go, so what they have left shows no trend. */
static bool has_one_end(const struct tally *tally)
{
    return tally->listed_rule && tally->listed_rule->rule.max > 0 && tally->counter.digits == 0 &&
           !listed_rule_has_counters(tally->listed_rule);
}

static const struct tag_metric {
    const char *type, *name;
    double (*value)(const struct tally *tally);
    bool (*applies)(const struct tally *tally); /* NULL for every counter */
    const char *help;
} tag_metrics[] = {
    {"counter", "leaf_tag_ids_issued_total", issued, is_asked_for,
     "IDs that this node has issued."},
    {"counter", "leaf_tag_refused_total", refused, is_asked_for, "Requests that got 503 or 409."},
    {"gauge", "leaf_tag_failing", failing, is_asked_for, "1 while requests are being refused."},
    {"gauge", "leaf_tag_stopped", stopped, has_rule, "1 while its rule is bad or has been edited."},
    {"gauge", "leaf_tag_buffered_ids", buffered, has_buffers, "IDs reserved and not yet issued."},
    {"gauge", "leaf_tag_runway_seconds", runway, has_buffers,
     "How long the buffered IDs meet the recent demand; +Inf if idle."},
    {"gauge", "leaf_tag_high_water", high_water, NULL, "The first position not yet reserved."},
    {"gauge", "leaf_tag_space_used_ratio", used, NULL, "The share of the ID space that is gone."},
    {"gauge", "leaf_tag_ids_left", ids_left, has_one_end, "IDs not yet reserved, up to the last."},
};

static void write_tag_metric(FILE *out, const struct tag_metric *metric, const struct tally *tally)
{
    fputs(metric->name, out);
    fputs("{tag=\"", out);
    write_label_value(out, tally->counter.tag);
    if (tally->counter.digits != 0) {
        fprintf(out, "\",digits=\"%d", tally->counter.digits);
    }
    fputs("\"}", out);
    write_value(out, metric->value(tally));
}

/* Callers must not be able to invent labels. And a row that SQL has added may have any name, such
 * as one with a line break, which would spoil the whole answer. */
static bool gets_series(const struct tally *tally)
{
    const char *tag = tally->counter.tag;
    leaf_error error;
    return tally->known && leaf_tag_check(tag, strlen(tag), &error) == LEAF_OK;
}

static void write_tags(FILE *out, struct tag_view *view)
{
    size_t known = 0;
    for (size_t i = 0; i < view->match_count; i++) {
        if (gets_series(view->matches[i])) {
            view->matches[known++] = view->matches[i];
        }
    }
    const size_t shown = known < COUNTERS_MAX ? known : COUNTERS_MAX;
    gauge(out, "leaf_tag_counters", (double)view->loaded,
          "Loaded counters: one for each tag, and one for each opaque width in use.");
    gauge(out, "leaf_tag_counters_omitted", (double)(known - shown),
          "Counters, loaded or not, that have no series, as there are too many.");
    gauge(out, "leaf_tag_listing_time_seconds", (double)view->listing->listed_at_ms / 1e3,
          "When the store last listed its counters, in Unix time, or 0.");
    for (size_t i = 0; i < sizeof tag_metrics / sizeof tag_metrics[0]; i++) {
        family(out, tag_metrics[i].type, tag_metrics[i].name, tag_metrics[i].help);
        for (size_t j = 0; j < shown; j++) {
            const struct tally *tally = view->matches[j];
            if (!tag_metrics[i].applies || tag_metrics[i].applies(tally)) {
                write_tag_metric(out, &tag_metrics[i], tally);
            }
        }
    }
}

void metrics_write(const struct server *server, FILE *out)
{
    struct tag_view view;
    tag_view_open(&view, server, FRESH_FOR_METRICS, "", ORDER_CONCERN);
    leaf_node_stats stats;
    leaf_stats(server->node, &stats);
    write_identity(out, server);
    write_traffic(out, server, &stats);
    write_store_calls(out, &stats);
    write_store_state(out, server, &view.listing->members);
    write_snowflake(out, &stats);
    write_tags(out, &view);
    tag_view_close(&view);
}
