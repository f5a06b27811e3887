/* Debian's phpredis and Spring, at their default options. */
#include "tests/support/leafctl.h"
#include "tests/support/wire.h"

static struct leafd *start(struct db *db, const char *const *args)
{
    db_add_tag(db, "orders", 1, 1000);
    return leafd_start(.db = db, .args = args_join(ARGS("--redis-listen", "127.0.0.1:0"), args));
}

static const char *redis_port(struct leafd *node)
{
    return textf("%d", leafd_port(node, "redis://"));
}

static const char *output_of(const char *const *command)
{
    struct outcome outcome = process_run(command);
    ck_assert_msg(outcome.status == 0, "%s%s", outcome.output, outcome.log);
    return outcome.output;
}

#define PHP(node, ...) \
    output_of(ARGS("php", "tests/clients/phpredis.php", redis_port(node), __VA_ARGS__))

TEST(phpredis_counts_and_finds_its_key)
{
    struct leafd *node = start(db_new(DB_EMBEDDED), NULL);
    ck_assert_str_eq(PHP(node, "setnx orders 0", "incr orders", "incrBy orders 5", "get orders",
                         "exists orders", "exists none", "ttl orders", "expire orders 60"),
                     "false\n1\n6\n'6'\n1\n0\n-1\nfalse\n");
}

TEST(phpredis_counts_by_key)
{
    struct db *db = db_new(DB_EMBEDDED);
    leafctl_ok(db, "tag", "add", "order:", "--keyed");
    ck_assert_str_eq(PHP(start(db, NULL), "get order:1", "incr order:1", "expire order:1 60",
                         "hIncrBy order: 1 4", "setnx order:2 9", "setnx order:2 0", "incr order:2",
                         "setnx order:3 x", "rawCommand LEAF.NEXT segment order:"),
                     "false\n1\ntrue\n5\ntrue\nfalse\n10\nthrows BAD_REQUEST\nthrows WRONG_MODE\n");
}

TEST(phpredis_throws_where_it_gets_no_id)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "last", INT64_MAX - 5, 10);
    struct leafd *node =
        start(db, ARGS("--auth-file", temp_file("tokens", "secret orders last none\n")));
    ck_assert_str_eq(PHP(node, "incr orders", "auth secret", "incr other", "incr none", "get none",
                         "incrBy last 100"),
                     "throws NOAUTH\ntrue\nthrows NOPERM\nthrows UNKNOWN_TAG\nthrows "
                     "UNKNOWN_TAG\nthrows EXHAUSTED\n");
    ck_assert_str_eq(PHP(node, "incrBy orders -1", "decr orders", "hIncrBy orders a 0",
                         "eval return", "rawCommand LEAF.NEXT x",
                         textf("incr %s", text_repeat("x", 20000))),
                     text_repeat("throws BAD_REQUEST\n", 6));
}

TEST(phpredis_throws_while_the_database_is_down)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    struct leafd *node = start(db, ARGS("--timeout", "1s"));
    WAIT_UNTIL(leafd_get(node, "/api/sequence/get/orders").status == 200);
    proxy_set(db->proxy, PROXY_FROZEN);
    ck_assert_str_eq(PHP(node, "incr orders", "exists orders"),
                     text_repeat("throws UNAVAILABLE\n", 2));
    proxy_set(db->proxy, PROXY_OPEN);
}

TEST(phpredis_throws_beyond_the_connection_limit)
{
    struct leafd *node = leafd_wait_listening(
        leafd_spawn(.db = db_new(DB_EMBEDDED),
                    .args = ARGS("--redis-listen", "127.0.0.1:0", "--limit-connections", "1")));
    int only = wire_connect(leafd_port(node, "redis://"));
    assert_contains(PHP(node, "incr orders"), "throws ");
    close(only);
}

TEST(spring_reads_longs_and_health_and_its_serialized_key_is_a_tag)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "订单😀", 500, 1000);
    struct leafd *node = start(db, NULL);
    ck_assert_str_eq(output_of(ARGS("java", "SpringCaller", node->url, redis_port(node))),
                     "1\n2\n3\n4\ntrue\n-1\n{status=UP}\n:500\r\n+OK\r\n");
}
