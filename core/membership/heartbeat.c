#include "membership/heartbeat.h"

#include "base/error.h"
#include "base/utf8.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    RATES_MAX = 256,
    LISTENERS_SIZE = 1024,
};

/* The node looks once a second, and must not miss a beat by a hair. */
#define PERIOD_US ((HEARTBEAT_MS - 100) * MILLISECOND_US)

struct heartbeat {
    struct runtime *runtime;
    struct counters *counters;
    struct snowflake *snowflake;
    char listeners[LISTENERS_SIZE];
    /* The rest is for one thread at a time, and needs no lock. */
    int64_t due_us, worker_sent;
    char listeners_sent[LISTENERS_SIZE];
    struct counter_rate rates[RATES_MAX]; /* not yet recorded */
    size_t rate_count;
};

struct heartbeat *heartbeat_new(struct runtime *runtime, struct counters *counters,
                                struct snowflake *snowflake)
{
    struct heartbeat *heartbeat = allocated(malloc(sizeof *heartbeat));
    *heartbeat = (struct heartbeat){runtime, counters, .snowflake = snowflake};
    return heartbeat;
}

static void forget_rates(struct heartbeat *heartbeat)
{
    while (heartbeat->rate_count > 0) {
        free(heartbeat->rates[--heartbeat->rate_count].tag);
    }
}

void heartbeat_free(struct heartbeat *heartbeat)
{
    forget_rates(heartbeat);
    free(heartbeat);
}

void heartbeat_set_listeners(struct heartbeat *heartbeat, const char *listeners)
{
    snprintf(heartbeat->listeners, sizeof heartbeat->listeners, "%s", listeners);
    utf8_mend(heartbeat->listeners); /* the column takes nothing else */
}

leaf_status heartbeat_send(struct heartbeat *heartbeat, struct connection *connection,
                           struct member *member, int64_t new_starts, bool urgent,
                           leaf_error *error)
{
    char listeners[LISTENERS_SIZE], host[HOST_NAME_MAX + 1] = "";
    runtime_lock(heartbeat->runtime);
    memcpy(listeners, heartbeat->listeners, LISTENERS_SIZE);
    member->worker = snowflake_span(heartbeat->snowflake).worker;
    if (!member->stopped) {
        heartbeat->rate_count +=
            counters_take_rates(heartbeat->counters, heartbeat->rates + heartbeat->rate_count,
                                RATES_MAX - heartbeat->rate_count);
    }
    runtime_unlock(heartbeat->runtime);

    const int64_t now_us = clock_steady_us();
    if (!urgent && now_us < heartbeat->due_us && heartbeat->rate_count == 0 &&
        member->worker == heartbeat->worker_sent &&
        strcmp(listeners, heartbeat->listeners_sent) == 0) {
        return LEAF_OK;
    }
    gethostname(host, sizeof host - 1);
    struct member whole = *member;
    whole.datacenter = heartbeat->runtime->config.snowflake.datacenter;
    whole.host = host;
    whole.listeners = listeners;
    whole.version = LEAF_VERSION;
    TRY(standing_put_member(connection, &whole, new_starts, heartbeat->rates, heartbeat->rate_count,
                            error));
    heartbeat->due_us = now_us + PERIOD_US;
    heartbeat->worker_sent = member->worker;
    memcpy(heartbeat->listeners_sent, listeners, LISTENERS_SIZE);
    forget_rates(heartbeat);
    return LEAF_OK;
}
