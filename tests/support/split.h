/* Stores that are split, and the lanes of their IDs, worked out apart from the product. */
#ifndef TESTS_SUPPORT_SPLIT_H
#define TESTS_SUPPORT_SPLIT_H

#include "tests/support/history.h"
#include "tests/support/leafctl.h"

#define try_split(source, target, lanes) \
    leafctl(source, "store", "split", (target)->url, "--lanes", lanes, "--yes")
#define split(source, target, lanes) assert_succeeded(try_split(source, target, lanes))

/* `lanes` has a digit for each, as in "01234". A snowflake has the default layout. */
void assert_value_in(const char *lanes, int64_t value);
void assert_values_in(const char *lanes, const struct history *history);
bool is_snowflake_in(const char *lanes, int64_t id);

#endif
