/* The secret behind the opaque IDs. A second one would map the same positions to other IDs, some of
 * them issued already, so a node holds on to the first that it meets. */
#ifndef LEAF_SECRET_H
#define LEAF_SECRET_H

#include "counters/tag.h"
#include "folder/memory.h"

struct secret;

/* The caller frees it. */
struct secret *secret_new(struct runtime *runtime, const struct home *home);

/* Whether the store holds another, so that no opaque ID may be served. */
bool secret_is_disputed(const struct secret *secret);

/* Gives a counter its key, once the secret is agreed. */
void secret_key_counter(const struct secret *secret, struct counter *counter);

/* These block, and take the lock themselves. The first reads the data folder's secret. The second
 * compares the store's with the node's, and puts it back if the store has none. The third does that
 * unless it has been done, and makes one if neither has any. */
LEAF_CHECKED leaf_status secret_recall(struct secret *secret, leaf_error *error);
LEAF_CHECKED leaf_status secret_check(struct secret *secret, struct connection *connection,
                                      struct meta *meta, leaf_error *error);
LEAF_CHECKED leaf_status secret_agree(struct secret *secret, struct connection *connection,
                                      leaf_error *error);

#endif
