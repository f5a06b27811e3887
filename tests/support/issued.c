#include "tests/support/issued.h"

struct issued issued_new(void)
{
    return (struct issued){history_new(), history_new(), history_new()};
}

static int64_t take(struct history *history, const struct leafd *node, const char *path)
{
    int64_t last = 0;
    WAIT_UNTIL((last = history_try(history, node, path)) != 0);
    assert_unique(history);
    return last;
}

struct leafd *issued_take(struct issued issued, struct leafd *node)
{
    take(issued.plain, node, SEQUENCE "?count=500");
    take(issued.plain, node, SEGMENT "?count=500");
    take(issued.opaque, node, OPAQUE "?count=500");
    take(issued.snowflake, node, SNOWFLAKE "?count=500");
    return node;
}

int64_t issued_next(struct issued issued, const struct leafd *node)
{
    return take(issued.plain, node, SEQUENCE);
}
