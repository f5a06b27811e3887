/* A node's part among those that share a store: it records itself there, tells when the store has
 * lost a commit of its own, and checks in to each new epoch by putting back what it remembers. */
#ifndef LEAF_MEMBERSHIP_H
#define LEAF_MEMBERSHIP_H

#include "counters/counters.h"
#include "snowflake/snowflake.h"

struct membership;

struct membership *membership_new(struct runtime *runtime, struct link *link,
                                  struct counters *counters, struct snowflake *snowflake);

/* Once the threads have stopped. It records the stop, so it blocks. `saved` says that the folder
 * has every floor. */
void membership_free(struct membership *membership, bool saved);

/* These two block, and take the lock themselves. The first looks at the store, and begins a hold if
 * one is due. The connection may then put back what the store has lost, and its pass must get the
 * lanes. The second checks in, gives the link its clearance and the connection its pass, and says
 * when to come again. */
LEAF_CHECKED leaf_status membership_survey(struct membership *membership,
                                           struct connection *connection, leaf_error *error);
LEAF_CHECKED leaf_status membership_attend(struct membership *membership,
                                           struct connection *connection, int64_t *due_us,
                                           leaf_error *error);

/* Deletes the rows of nodes that are long gone, unless a hold may still need them. It blocks. */
LEAF_CHECKED leaf_status membership_expire(struct membership *membership,
                                           struct connection *connection, leaf_error *error);

void membership_set_listeners(struct membership *membership, const char *listeners);

void membership_stats(const struct membership *membership, leaf_node_stats *stats);
void membership_view(const struct membership *membership, leaf_store_view *view);

#endif
