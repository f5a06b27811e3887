/* All that the tag "orders" and the snowflakes have given, across nodes, releases and restores. */
#ifndef TESTS_SUPPORT_ISSUED_H
#define TESTS_SUPPORT_ISSUED_H

#include "tests/support/history.h"

#define SEGMENT "/api/segment/get/orders"
#define SEQUENCE "/api/sequence/get/orders"
#define OPAQUE "/api/opaque/get/orders"
#define SNOWFLAKE "/api/snowflake/get"

struct issued {
    struct history *plain, *opaque, *snowflake;
};

struct issued issued_new(void);

/* Takes a batch of each kind, waiting out any hold, and expects no repeat. Returns `node`. */
struct leafd *issued_take(struct issued issued, struct leafd *node);

/* The next sequence ID, once the node can reserve. */
int64_t issued_next(struct issued issued, const struct leafd *node);

#endif
