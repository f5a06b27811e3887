/* The nodes that the store lists. */
#ifndef SERVER_MONITOR_MEMBERS_H
#define SERVER_MONITOR_MEMBERS_H

#include "server/common/json_values.h"

/* It starts zeroed. */
struct members {
    size_t counts[MEMBER_STATES];
    json_t *lists[MEMBER_STATES]; /* of the first few hundred in each state; NULL for none */
};

/* For leaf_store_list_nodes, with a `struct members` as the context. */
void members_add(void *context, const leaf_member *member);
void members_free(struct members *members);

/* A new array, with the running nodes first and the stopped ones last. */
json_t *members_json(const struct members *members);

#endif
