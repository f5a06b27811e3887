/* Opening and closing a node, and what it tells of itself. */
#include "node/node.h"

#include "base/error.h"
#include "folder/home.h"
#include "membership/contact.h"
#include "snowflake/lease.h"
#include "snowflake/pin.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

static void explain_timeout(void *context, const struct waiter *waiter, leaf_error *error)
{
    leaf_node *node = context;
    if (waiter->request.mode == LEAF_SNOWFLAKE && snowflake_explain_wait(node->snowflake, error)) {
        return;
    }
    enum store_fault fault = link_fault(node->link);
    fault = fault != STORE_FINE ? fault : counters_fault_of(node->counters, &waiter->request);
    error_set(error, LEAF_UNAVAILABLE,
              "no ID could be reserved within %" PRId64 " ms: %s; try again, or try another node",
              node->runtime.config.timeout_ms, fault_text(fault));
}

static int64_t steer_clock(void *context)
{
    leaf_node *node = context;
    const int64_t now_us = clock_steady_us();
    if (now_us >= node->steer_at_us) {
        id_clock_steer(&node->clock, now_us, clock_wall_us());
        node->steer_at_us = now_us + SECOND_US;
    }
    return node->steer_at_us;
}

static leaf_node *node_new(const struct config *config, const leaf_options *options)
{
    leaf_node *node = allocated(aligned_alloc(CACHE_LINE, sizeof *node));
    memset(node, 0, sizeof *node);
    node->forks_at_open = fork_count;
    struct runtime *runtime = &node->runtime;
    runtime_init(runtime, config, options, threads_new(drivers_leave_thread));
    node->timer = timer_new(runtime);
    timer_add(node->timer, steer_clock, node);
    node->parking = parking_new(runtime, node->timer, explain_timeout, node);
    node->link = link_new(runtime);
    node->home.config = &runtime->config;
    node->counters = counters_new(runtime, node->parking, node->link, &node->home);
    node->snowflake = snowflake_new(runtime, node->timer, node->parking, &node->clock);
    node->membership = membership_new(runtime, node->link, node->counters, node->snowflake);
    id_clock_init(&node->clock, clock_steady_us(), clock_wall_us(),
                  config->snowflake.layout.epoch_ms * MILLISECOND_US);
    return node;
}

static leaf_status start(leaf_node *node, leaf_error *error)
{
    const struct config *config = &node->runtime.config;
    TRY(home_open(&node->home, error));
    if (config->snowflake.enabled && config->snowflake.pinned_worker >= 0) {
        TRY(pin_open(&node->runtime, node->link, node->snowflake, &node->pin, error));
    } else {
        node->lease = lease_new(&node->runtime, node->link, node->snowflake);
    }
    node->contact = contact_new(&node->runtime, node->link, &node->home, node->counters,
                                node->snowflake, node->pin, node->membership);
    TRY(contact_start(node->contact, error));
    return threads_start(node->runtime.threads, error);
}

leaf_status node_open(const struct config *config, const leaf_options *options, leaf_node **node,
                      leaf_error *error)
{
    if (sodium_init() < 0) {
        return fail(error, LEAF_UNAVAILABLE, "libsodium cannot start");
    }
    fork_guard_install();
    *node = node_new(config, options);
    leaf_status status = start(*node, error);
    if (status != LEAF_OK) {
        leaf_close(*node);
        *node = NULL;
    }
    return status;
}

leaf_status leaf_open(const leaf_settings *settings, const leaf_options *options, leaf_node **node,
                      leaf_error *error)
{
    struct config config;
    TRY(settings_resolve(settings, &config, error));
    return node_open(&config, options, node, error);
}

leaf_status node_check_process(const leaf_node *node, leaf_error *error)
{
    if (node_is_inherited(node)) {
        return fail(error, LEAF_FORKED,
                    "the node was opened before fork() and holds the parent's IDs; open another");
    }
    return LEAF_OK;
}

leaf_status leaf_state(leaf_node *node, leaf_error *error)
{
    TRY(node_check_process(node, error));
    runtime_lock(&node->runtime);
    leaf_status status = contact_state(node->contact, error);
    runtime_unlock(&node->runtime);
    return status;
}

void leaf_close(leaf_node *node)
{
    /* A child has none of the threads, and must not speak on the parent's connections. */
    if (node == NULL || node_is_inherited(node)) {
        return;
    }
    leaf_error closing;
    error_set(&closing, LEAF_UNAVAILABLE, "the node is stopping; try another");
    runtime_lock(&node->runtime);
    parking_refuse_all(node->parking, &closing);
    runtime_unlock(&node->runtime);
    threads_stop(node->runtime.threads);

    if (node->pin != NULL) {
        pin_close(node->pin);
    } else if (node->lease != NULL) {
        lease_free(node->lease);
    }
    membership_free(node->membership, counters_free(node->counters));
    link_free(node->link);
    threads_free(node->runtime.threads);
    free(node->contact);
    free(node->snowflake);
    free(node->parking);
    free(node->timer);
    free(node);
}

void leaf_stats(leaf_node *node, leaf_node_stats *stats)
{
    *stats = (leaf_node_stats){.store_problem = "the node belongs to the parent process"};
    if (node_is_inherited(node)) {
        return;
    }
    runtime_lock(&node->runtime);
    link_stats(node->link, stats);
    parking_stats(node->parking, stats);
    counters_stats(node->counters, stats);
    snowflake_stats(node->snowflake, stats);
    membership_stats(node->membership, stats);
    runtime_unlock(&node->runtime);
    const int64_t clock_us = id_clock_us(&node->clock, clock_steady_us());
    stats->clock_ms = clock_us / MILLISECOND_US;
    stats->skew_ms = (clock_us - clock_wall_us()) / MILLISECOND_US;
}

void leaf_view_store(leaf_node *node, leaf_store_view *view)
{
    *view = (leaf_store_view){.held = false};
    if (!node_is_inherited(node)) {
        runtime_lock(&node->runtime);
        contact_view(node->contact, view);
        membership_view(node->membership, view);
        runtime_unlock(&node->runtime);
    }
}

void leaf_set_listeners(leaf_node *node, const char *listeners)
{
    if (!node_is_inherited(node)) {
        runtime_lock(&node->runtime);
        membership_set_listeners(node->membership, listeners);
        contact_hasten(node->contact);
        runtime_unlock(&node->runtime);
    }
}

/* Without `each`, the names must outlast the call. */
static size_t describe_counters(leaf_node *node, size_t *position, leaf_counter_stats *counters,
                                size_t most, leaf_counters_fn *each, void *context)
{
    if (node_is_inherited(node)) {
        return 0;
    }
    size_t count = 0;
    runtime_lock(&node->runtime);
    for (size_t added = 1; added > 0 && count + LEAF_COUNTERS_PER_TAG <= most; count += added) {
        added = counters_describe_next(node->counters, position, each == NULL, counters + count);
        if (added > 0 && each != NULL) {
            each(context, counters + count, added);
        }
    }
    runtime_unlock(&node->runtime);
    return count;
}

size_t leaf_counter_stats_read(leaf_node *node, size_t *position, leaf_counter_stats *counters,
                               size_t most)
{
    return describe_counters(node, position, counters, most, NULL, NULL);
}

bool leaf_counter_stats_visit(leaf_node *node, size_t *position, leaf_counters_fn *each,
                              void *context)
{
    leaf_counter_stats counters[256];
    return describe_counters(node, position, counters, sizeof counters / sizeof *counters, each,
                             context) > 0;
}
