/* What the reports on a server share. They are written off the loops, one at a time. */
#ifndef SERVER_MONITOR_MONITOR_H
#define SERVER_MONITOR_MONITOR_H

#include "catalog.h"
#include "leafctl_line.h"
#include "refusals.h"

#include <uv.h>

struct monitor {
    struct catalog *catalog;
    struct refusals *refusals;
    struct leafctl_line leafctl;
    int64_t started_at_ms;
    uv_mutex_t turn; /* held while a report is written, so that reports take one core at most */
    _Atomic size_t unsent_bytes;
};

struct monitor *monitor_new(const struct server *server);

/* Call it once the loops have ended. */
void monitor_free(struct monitor *monitor);

#endif
