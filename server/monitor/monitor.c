#include "monitor.h"

#include "base/error.h"

struct monitor *monitor_new(const struct server *server)
{
    leaf_node_stats stats;
    leaf_stats(server->node, &stats);
    struct monitor *monitor = allocated(malloc(sizeof *monitor));
    *monitor = (struct monitor){.catalog = catalog_new(server),
                                .refusals = refusals_new(),
                                .leafctl = leafctl_line_new(server->settings, server->arguments),
                                .started_at_ms = stats.clock_ms};
    if (uv_mutex_init(&monitor->turn) != 0) {
        abort();
    }
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    catalog_free(monitor->catalog);
    refusals_free(monitor->refusals);
    leafctl_line_free(&monitor->leafctl);
    uv_mutex_destroy(&monitor->turn);
    free(monitor);
}
