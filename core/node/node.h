/* A node joins the parts. Nothing below it knows of it. */
#ifndef LEAF_NODE_H
#define LEAF_NODE_H

#include "counters/counters.h"
#include "snowflake/snowflake.h"
#include "system/fork_guard.h"

struct leaf_node {
    alignas(CACHE_LINE) _Atomic int64_t next_uuid;
    /* Read on every request and seldom written. */
    alignas(CACHE_LINE) unsigned forks_at_open;
    struct id_clock clock;
    struct counters *counters;
    struct snowflake *snowflake;
    struct lease *lease; /* one of these two is NULL */
    struct pin *pin;
    struct membership *membership;
    struct contact *contact;
    struct link *link;
    struct parking *parking;
    struct timer *timer;
    struct runtime runtime;
    struct home home;
    int64_t steer_at_us;
};

/* leaf_open, for settings that are already resolved. */
LEAF_CHECKED leaf_status node_open(const struct config *config, const leaf_options *options,
                                   leaf_node **node, leaf_error *error);

static inline bool node_is_inherited(const leaf_node *node)
{
    return node->forks_at_open != fork_count;
}

/* Refuses a node that was inherited through fork(). */
LEAF_CHECKED leaf_status node_check_process(const leaf_node *node, leaf_error *error);

#endif
