#include "service.h"

#include "base/error.h"
#include "reload.h"
#include "server/http/front.h"
#include "server/monitor/monitor.h"
#include "server/net/acceptor.h"
#include "server/net/capacity.h"
#include "server/redis/front.h"
#include "systemd.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

static const int handled_signals[] = {SIGHUP, SIGINT, SIGTERM};

enum {
    SIGNAL_COUNT = sizeof handled_signals / sizeof handled_signals[0]
};

struct service {
    struct server server;
    struct credentials credentials;
    struct listeners listeners;
    struct acceptor acceptor;
    uv_loop_t uv;
    uv_signal_t signals[SIGNAL_COUNT];
    uv_async_t state_changed;
    uv_timer_t drain;
    bool ready;
};

static void end_drain(uv_timer_t *drain)
{
    uv_stop(drain->loop);
}

/* A second signal cuts the drain short. Requests in flight are answered all the same. */
static void begin_drain(struct service *service, int signal_number)
{
    struct server *server = &service->server;
    bool again = atomic_exchange(&server->draining, true);
    int64_t drain_ms = again ? 0 : leaf_settings_number(server->settings, "leaf.drain");
    systemd_notify("STOPPING=1\nSTATUS=draining");
    log_write(server->log, LEAF_LOG_INFO, "got %s: draining for %" PRId64 " ms",
              signal_number == SIGINT ? "SIGINT" : "SIGTERM", drain_ms);
    uv_timer_start(&service->drain, end_drain, (uint64_t)drain_ms, 0);
}

static void on_signal(uv_signal_t *handle, int signal_number)
{
    struct service *service = handle->loop->data;
    if (signal_number == SIGHUP) {
        reload_credentials(&service->credentials, &service->server);
    } else {
        begin_drain(service, signal_number);
    }
}

static void on_state_changed(uv_async_t *handle)
{
    struct service *service = handle->loop->data;
    leaf_error error;
    leaf_status state = leaf_state(service->server.node, &error);
    if (state == LEAF_MISCONFIGURED) {
        uv_stop(&service->uv);
    } else if (state != LEAF_OK) {
        systemd_notify("STATUS=waiting for the store");
    } else if (!service->ready && !service->server.draining) {
        service->ready = true;
        systemd_notify("READY=1\nSTATUS=serving");
        log_write(service->server.log, LEAF_LOG_INFO, "ready");
    }
}

static void signal_state_change(void *context)
{
    struct service *service = context;
    uv_async_send(&service->state_changed);
}

static void log_for_node(void *context, leaf_log_level level, const char *message)
{
    struct service *service = context;
    log_message(service->server.log, level, message);
}

static bool start_loops(struct server *server, struct fault *fault)
{
    size_t count = (size_t)leaf_settings_number(server->settings, "leaf.threads");
    server->loops = allocated(calloc(count, sizeof *server->loops));
    for (; server->loop_count < count; server->loop_count++) {
        if (!loop_start(&server->loops[server->loop_count], server, fault)) {
            return false;
        }
    }
    return true;
}

/* Until the last has ended, any loop may read the counts of the others. */
static void stop_loops(struct server *server)
{
    for (size_t i = 0; i < server->loop_count; i++) {
        loop_stop(&server->loops[i]);
    }
    for (size_t i = 0; i < server->loop_count; i++) {
        loop_join(&server->loops[i]);
    }
    free(server->loops);
}

static void announce(struct service *service)
{
    char line[PATH_MAX];
    size_t length = (size_t)snprintf(line, sizeof line, "leafd %s, store: ", leaf_version());
    leaf_settings_describe_store(service->server.settings, line + length, sizeof line - length);
    log_announce(service->server.log, &(const char *){line}, 1);
    listeners_announce(&service->listeners, &service->server);
}

static bool serve(struct service *service, struct fault *fault)
{
    struct server *server = &service->server;
    server->connections_max = capacity_for_connections(server);
    reload_share(&service->credentials, server);
    acceptor_start(&service->acceptor, server, &service->listeners);
    announce(service);
    signal_state_change(service);
    uv_run(&service->uv, UV_RUN_DEFAULT);

    server->draining = true;
    acceptor_stop(&service->acceptor);
    leaf_error error;
    return leaf_state(server->node, &error) != LEAF_MISCONFIGURED ||
           give_up(fault, "%s", error.message);
}

static bool open_node_and_serve(struct service *service, struct fault *fault)
{
    struct server *server = &service->server;
    const leaf_options options = {.log = log_for_node,
                                  .state_changed = signal_state_change,
                                  .context = service,
                                  .lease_at_once = true};
    leaf_error error;
    if (leaf_open(server->settings, &options, &server->node, &error) != LEAF_OK) {
        return give_up(fault, "%s", error.message);
    }
    server->monitor = monitor_new(server);
    bool served = start_loops(server, fault) && serve(service, fault);
    stop_loops(server);
    monitor_free(server->monitor);
    leaf_close(server->node);
    return served;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    uv_close(handle, NULL);
}

bool service_run(const leaf_settings *settings, char *const *arguments, struct log *log,
                 struct fault *fault)
{
    struct service service = {
        .server.settings = settings,
        .server.arguments = arguments,
        .server.log = log,
        .server.protocols = {[PROTOCOL_HTTP] = &http_protocol,
                             [PROTOCOL_HTTPS] = &https_protocol,
                             [PROTOCOL_REDIS] = &redis_protocol},
    };
    int status = uv_loop_init(&service.uv);
    if (status != 0 ||
        (status = uv_async_init(&service.uv, &service.state_changed, on_state_changed)) != 0) {
        return give_up(fault, "cannot start: %s", uv_strerror(status));
    }
    service.uv.data = &service;
    uv_timer_init(&service.uv, &service.drain);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        uv_signal_init(&service.uv, &service.signals[i]);
        uv_signal_start(&service.signals[i], on_signal, handled_signals[i]);
    }

    /* The node comes last, so that a port in use or a bad file leases no worker. */
    bool served = credentials_read(&service.credentials, settings, fault) &&
                  listeners_open(&service.listeners, settings, fault) &&
                  open_node_and_serve(&service, fault);
    listeners_close(&service.listeners);
    credentials_free(&service.credentials);

    uv_walk(&service.uv, close_handle, NULL);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        signal(handled_signals[i], SIG_IGN); /* a late one must not cut the log short */
    }
    uv_run(&service.uv, UV_RUN_DEFAULT);
    uv_loop_close(&service.uv);
    return served;
}
