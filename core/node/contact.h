/* The chore that asks, once a second, whether the node and its store suit each other. The first
 * answer decides the node's state. Later ones repair, or stop the mode concerned. */
#ifndef LEAF_CONTACT_H
#define LEAF_CONTACT_H

#include "counters/counters.h"
#include "snowflake/snowflake.h"

struct contact;

/* The caller frees it. */
struct contact *contact_new(struct runtime *runtime, struct link *link, struct counters *counters,
                            struct snowflake *snowflake);

/* Asks once before the threads start, so that a store that refuses the node is an error at once. */
LEAF_CHECKED leaf_status contact_start(struct contact *contact, leaf_error *error);

/* As leaf_state. */
LEAF_CHECKED leaf_status contact_state(const struct contact *contact, leaf_error *error);

#endif
