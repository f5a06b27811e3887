/* Real Redis clients from Debian, at their default options. */
#include "tests/support/leafctl.h"

static const char *start_for_port(const char *const *args)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000);
    leafctl_ok(db, "tag", "add", "order:", "--keyed");
    struct leafd *node = leafd_start(.db = db, .args = args_join(ARGS(WITH_REDIS), args));
    return textf("%d", leafd_port(node, "redis://"));
}

/* Returns the output of a command that must succeed with no warning. `$0` is the port. */
static const char *run(const char *port, const char *command)
{
    struct outcome outcome = process_run(ARGS("sh", "-c", command, port));
    ck_assert_msg(outcome.status == 0 && !outcome.log[0], "%s%s", outcome.output, outcome.log);
    return outcome.output;
}

TEST(redis_cli_takes_ids_in_each_of_its_ways)
{
    const char *port = start_for_port(NULL);
    ck_assert_str_eq(run(port, "redis-cli -p $0 INCR orders"), "1\n");
    ck_assert_str_eq(run(port, "redis-cli -p $0 -3 LEAF.NEXT sequence orders COUNT 2"), "2\n3\n");
    ck_assert_str_eq(run(port, "printf 'INCR orders\\nGET orders\\n' | redis-cli -p $0"), "4\n4\n");
    assert_contains(run(port, "yes INCR orders | head -n 100000 | redis-cli -p $0 --pipe"),
                    "errors: 0, replies: 100000");
    ck_assert_str_eq(run(port, "redis-cli -p $0 GET orders"), "100004\n");
}

TEST(redis_benchmark_runs_without_a_warning)
{
    const char *port = start_for_port(ARGS("--timeout", "30s"));
    assert_contains(run(port, "redis-benchmark -p $0 -q -n 500 -t ping"), "PING_INLINE: ");
    run(port, "redis-benchmark -p $0 -q -n 500 INCR orders");
    run(port, "redis-benchmark -p $0 -q -n 6400 -P 64 -c 1 INCR orders");
    ck_assert_int_ge(strtoll(run(port, "redis-cli -p $0 GET orders"), NULL, 10), 6900);
}

TEST(redis_py_works_with_pipelines_and_a_token)
{
    const char *port = start_for_port(
        ARGS("--timeout", "30s", "--auth-file", temp_file("tokens", "secret * @snowflake\n")));
    /* Debian's packages are for Debian's interpreter, which may not be the first in PATH. */
    ck_assert_str_eq(run(port, "/usr/bin/python3 tests/clients/redis_py.py $0"), "done\n");
}
