#include "reports.h"

#include "base/error.h"
#include "exchange.h"
#include "server/monitor/metrics.h"
#include "server/monitor/monitor.h"
#include "server/monitor/status.h"

enum {
    /* Once callers have left this much unread, further reports are refused. */
    UNSENT_BYTES_MAX = 32 * 1024 * 1024,
    TURN_WAIT_MS = 5000,
};

struct report {
    const struct server *server;
    const char *type;
    void (*write)(const struct report *report, FILE *out);
    struct status_query query;
    uint64_t deadline_ns;
    const char *refusal; /* or else there is a body */
    char *body;
    size_t length;
};

static void write_report(void *context)
{
    struct report *report = context;
    struct monitor *monitor = report->server->monitor;
    uv_mutex_lock(&monitor->turn);
    if (uv_hrtime() > report->deadline_ns) {
        report->refusal = "too many reports are being asked for; try again";
    } else if (monitor->unsent_bytes > UNSENT_BYTES_MAX) {
        report->refusal = "too many reports are waiting for their callers to read them; try again";
    } else {
        FILE *out = allocated(open_memstream(&report->body, &report->length));
        report->write(report, out);
        if (ferror(out) || fclose(out) != 0) {
            abort(); /* out of memory */
        }
        monitor->unsent_bytes += report->length;
    }
    uv_mutex_unlock(&monitor->turn);
}

static void free_report(void *context)
{
    struct report *report = context;
    report->server->monitor->unsent_bytes -= report->length;
    free(report->body);
    free(report);
}

static void send_report(struct exchange *exchange, void *context)
{
    struct report *report = context;
    if (report->refusal) {
        struct fault fault;
        fault_set(&fault, FAULT_OVERLOADED, "%s", report->refusal);
        reply_fault_unreported(exchange, &fault);
        free_report(report);
    } else {
        reply_lent(exchange, MHD_HTTP_OK, report->type, (struct text){report->body, report->length},
                   free_report, report);
    }
}

static void defer(struct exchange *exchange, const struct report *wanted)
{
    struct report *report = allocated(malloc(sizeof *report));
    *report = *wanted;
    report->server = exchange->loop->server;
    report->deadline_ns = uv_hrtime() + TURN_WAIT_MS * UINT64_C(1000000);
    exchange_defer(exchange, write_report, send_report, report);
}

static void write_metrics(const struct report *report, FILE *out)
{
    metrics_write(report->server, out);
}

void report_answer_metrics(struct exchange *exchange)
{
    defer(exchange, &(struct report){.type = "text/plain; version=0.0.4; charset=utf-8",
                                     .write = write_metrics});
}

static bool read_filter(struct text filter, struct status_query *query, struct fault *fault)
{
    if (!filter.data) {
        return true;
    }
    if (filter.length >= sizeof query->filter || memchr(filter.data, '\0', filter.length)) {
        return refuse(fault, FAULT_BAD_REQUEST, "the filter must be text of %zu bytes at most",
                      sizeof query->filter - 1);
    }
    memcpy(query->filter, filter.data, filter.length);
    return true;
}

static bool read_order(struct text order, struct status_query *query, struct fault *fault)
{
    for (query->order = 0; query->order < ORDER_COUNT; query->order++) {
        if (!order.data || text_is(order, tag_order_names[query->order])) {
            return true;
        }
    }
    return refuse(fault, FAULT_BAD_REQUEST,
                  "the order must be concern, name, rate, runway or used");
}

static bool read_number(const struct exchange *exchange, const char *name, int most,
                        int64_t *number, struct fault *fault)
{
    struct text text = exchange_parameter(exchange, name);
    return !text.data || text_to_number(text, 0, most, number) ||
           refuse(fault, FAULT_BAD_REQUEST, "the %s must be a whole number from 0 to %d", name,
                  most);
}

static void write_status(const struct report *report, FILE *out)
{
    status_write(report->server, &report->query, out);
}

void report_answer_status(struct exchange *exchange)
{
    struct report report = {
        .type = REPLY_JSON, .write = write_status, .query.limit = STATUS_LIMIT_DEFAULT};
    struct status_query *query = &report.query;
    struct fault fault;
    if (read_filter(exchange_parameter(exchange, "filter"), query, &fault) &&
        read_order(exchange_parameter(exchange, "order"), query, &fault) &&
        read_number(exchange, "offset", INT32_MAX, &query->offset, &fault) &&
        read_number(exchange, "limit", STATUS_LIMIT_MAX, &query->limit, &fault)) {
        defer(exchange, &report);
    } else {
        reply_fault(exchange, &fault);
    }
}
