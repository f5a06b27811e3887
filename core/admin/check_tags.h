/* Rows of leaf_alloc that will not behave as their owners may expect. */
#ifndef LEAF_ADMIN_CHECK_TAGS_H
#define LEAF_ADMIN_CHECK_TAGS_H

#include "admin/store.h"

LEAF_CHECKED leaf_status check_tags(leaf_store *store, const struct findings *findings,
                                    leaf_error *error);

#endif
