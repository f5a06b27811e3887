/* What the administration calls share. */
#ifndef LEAF_ADMIN_STORE_H
#define LEAF_ADMIN_STORE_H

#include "store/marks.h"

struct leaf_store {
    struct config config;
    struct connection connection;
};

/* Some forks of Leaf have no leaf_alloc.description. Call it outside a transaction. */
LEAF_CHECKED leaf_status store_has_descriptions(struct connection *connection, bool *has,
                                                leaf_error *error);

/* Inserts rows of leaf_alloc as leaf_store_add_tags does, but into an open transaction, which is
 * rolled back if this fails. */
LEAF_CHECKED leaf_status store_insert_tags(struct connection *connection, const leaf_tag *tags,
                                           size_t count, bool described, bool if_missing,
                                           size_t *added, leaf_error *error);

/* Puts every counter in doubt if a hold is due or under way and a node is missing. The end of that
 * hold would otherwise undo what an operator now does to one tag. */
LEAF_CHECKED leaf_status store_doubt_if_held(struct connection *connection, leaf_error *error);

/* Fills `error` for a tag that has no row, and returns LEAF_UNKNOWN_TAG. */
leaf_status store_refuse_unknown_tag(const char *tag, leaf_error *error);

#endif
