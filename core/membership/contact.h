/* The chore that asks, once a second, whether the node and its store suit each other. The first
 * answer decides the node's state. Later ones repair, or stop what is no longer safe. */
#ifndef LEAF_CONTACT_H
#define LEAF_CONTACT_H

#include "membership/membership.h"
#include "snowflake/pin.h"

struct contact;

/* `pin` may be NULL. The caller frees the result. */
struct contact *contact_new(struct runtime *runtime, struct link *link, struct home *home,
                            struct counters *counters, struct snowflake *snowflake, struct pin *pin,
                            struct membership *membership);

/* Asks once before the threads start, so that a store that refuses the node is an error at once. */
LEAF_CHECKED leaf_status contact_start(struct contact *contact, leaf_error *error);

/* Has it ask now. */
void contact_hasten(struct contact *contact);

/* As leaf_state. */
LEAF_CHECKED leaf_status contact_state(const struct contact *contact, leaf_error *error);

void contact_view(const struct contact *contact, leaf_store_view *view);

#endif
