#ifndef LEAF_TAKE_H
#define LEAF_TAKE_H

#include "node/node.h"

bool mode_has_tags(leaf_mode mode);

/* Refuses a request that could never be served, and fills in its defaults. */
LEAF_CHECKED leaf_status take_check(const leaf_node *node, leaf_request *request,
                                    leaf_error *error);

/* leaf_take_with, for a request that it may change. */
LEAF_CHECKED leaf_status take_ids(leaf_node *node, leaf_request *request,
                                  const leaf_details *details, leaf_ids *ids, leaf_error *error);

#endif
