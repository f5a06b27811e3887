#include "tests/support/split.h"

static bool ends_in(const char *lanes, int64_t number)
{
    return strchr(lanes, '0' + (int)(number % 10)) != NULL;
}

void assert_value_in(const char *lanes, int64_t value)
{
    if (!ends_in(lanes, value / 1000000)) {
        ck_abort_msg("%" PRId64 " is outside lanes %s", value, lanes);
    }
}

void assert_values_in(const char *lanes, const struct history *history)
{
    ck_assert_uint_gt(history->run_count, 0);
    for (size_t i = 0; i < history->run_count; i++) {
        const struct history_run run = history->runs[i];
        for (int64_t block = run.first / 1000000; block <= run.last / 1000000; block++) {
            assert_value_in(lanes, block * 1000000);
        }
    }
}

bool is_snowflake_in(const char *lanes, int64_t id)
{
    return ends_in(lanes, snowflake_worker(id));
}
