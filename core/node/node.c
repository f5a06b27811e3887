/* Opening and closing a node. */
#include "node/node.h"

#include "base/error.h"
#include "modes/snowflake.h"
#include "store/memory.h"
#include "system/pin_file.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t span_chore(leaf_node *node)
{
    return node->snowflake.pin != NULL ? pin_chore(node) : lease_chore(node);
}

static const struct chore chores[CHORE_COUNT] = {
    [CHORE_TIMER] = {"leaf-timer", timer_chore, 1},
    [CHORE_LOOKUP] = {"leaf-lookup", lookup_chore, 1},
    [CHORE_RESERVE] = {"leaf-reserve", reserve_chore, RESERVE_THREADS},
    [CHORE_AUDIT] = {"leaf-audit", audit_chore, 1},
    [CHORE_SPAN] = {"leaf-span", span_chore, 1},
    [CHORE_REMEMBER] = {"leaf-remember", floors_chore, 1},
};

void node_lock(leaf_node *node)
{
    pthread_mutex_lock(&node->lock);
}

void node_unlock(leaf_node *node)
{
    struct waiter_queue finished = TAILQ_HEAD_INITIALIZER(finished);
    TAILQ_CONCAT(&finished, &node->finished, in_queue);
    pthread_mutex_unlock(&node->lock);
    waiters_deliver(&finished);
}

void node_log(const leaf_node *node, leaf_log_level level, const char *format, ...)
{
    if (node->options.log != NULL) {
        char message[2048];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        node->options.log(node->options.context, level, message);
    }
}

static leaf_node *node_new(const struct config *config, const leaf_options *options)
{
    leaf_node *node = allocated(aligned_alloc(CACHE_LINE, sizeof *node));
    memset(node, 0, sizeof *node);
    node->forks_at_open = fork_count;
    node->config = *config;
    node->options = options != NULL ? *options : (leaf_options){0};
    node->opened_us = clock_steady_us();
    node->threads = threads_new(node, chores, CHORE_COUNT);
    pthread_mutex_init(&node->lock, NULL);
    tags_init(&node->tags);
    TAILQ_INIT(&node->parked);
    TAILQ_INIT(&node->finished);
    TAILQ_INIT(&node->lookup.queue);
    TAILQ_INIT(&node->reserve.fresh.awaited);
    TAILQ_INIT(&node->reserve.fresh.ahead);
    TAILQ_INIT(&node->reserve.failed.awaited);
    TAILQ_INIT(&node->reserve.failed.ahead);
    TAILQ_INIT(&node->reserve.gathering);
    TAILQ_INIT(&node->snowflake.waiters);
    stamper_init(&node->snowflake.stamper, &config->snowflake.layout, config->snowflake.borrow_ms);
    node->snowflake.span.worker = -1;
    return node;
}

static leaf_status start(leaf_node *node, leaf_error *error)
{
    const struct config *config = &node->config;
    struct snowflake *snowflake = &node->snowflake;
    bool pinned = config->snowflake.enabled && config->snowflake.pinned_worker >= 0;
    snowflake->wanted = pinned || (config->snowflake.enabled && node->options.lease_at_once);
    node->state.status = pinned && !config->segment.enabled ? LEAF_OK : LEAF_UNAVAILABLE;

    TRY(memory_recall_secret(config, node->opaque.secret, error));
    if (pinned) {
        TRY(pin_file_open(config, &snowflake->pin, &snowflake->span.until_ms, error));
    }
    id_clock_init(&node->clock, clock_steady_us(), clock_wall_us(),
                  snowflake->span.until_ms * MILLISECOND_US,
                  config->snowflake.layout.epoch_ms * MILLISECOND_US);

    /* The first audit runs here, so that a store that refuses the node is an error at once. */
    audit_chore(node);
    if (node->state.status == LEAF_MISCONFIGURED) {
        *error = node->state;
        return LEAF_MISCONFIGURED;
    }
    node->running = true;
    return threads_start(node->threads, error);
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

leaf_status leaf_state(leaf_node *node, leaf_error *error)
{
    TRY(node_check_process(node, error));
    node_lock(node);
    leaf_status status = node->state.status;
    if (status == LEAF_MISCONFIGURED) {
        *error = node->state;
    } else if (status != LEAF_OK) {
        error_set(error, status, "the node has not started yet: %s", fault_text(node->pool.fault));
    }
    node_unlock(node);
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
    node_lock(node);
    while (!TAILQ_EMPTY(&node->parked)) {
        waiter_refuse(node, TAILQ_FIRST(&node->parked), &closing);
    }
    node_unlock(node);
    threads_stop(node->threads);

    /* Stamping stops before any time is given back. */
    const struct span span = node->snowflake.span;
    const int64_t end_ms = snowflake_release(node);
    if (span.worker >= 0 && node->snowflake.pin != NULL) {
        pin_give_back(node, end_ms);
    } else if (span.worker >= 0) {
        lease_give_back(node, &span, end_ms);
    }
    if (node->snowflake.pin != NULL) {
        pin_file_close(node->snowflake.pin);
    }
    floors_save(node);
    pool_close(&node->pool);
    threads_free(node->threads);
    tags_free(&node->tags);
    pthread_mutex_destroy(&node->lock);
    free(node);
}
