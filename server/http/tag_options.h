/* The options of `leafctl tag add`, as a JSON object. */
#ifndef SERVER_HTTP_TAG_OPTIONS_H
#define SERVER_HTTP_TAG_OPTIONS_H

#include "server/common/fault.h"
#include "server/common/text.h"

#include <jansson.h>

struct tag_options {
    leaf_tag tag; /* with no name */
    leaf_addition addition;
    json_t *json; /* holds their text; the caller releases it, even after a fault */
};

/* Checks names and types, and leaves the rule's sense to the library. A null is left out. */
LEAF_CHECKED bool tag_options_read(struct text body, struct tag_options *options,
                                   struct fault *fault);

#endif
