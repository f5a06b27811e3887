/* docs/examples/client.sh, against real nodes. */
#include "tests/support/leafd.h"
#include "tests/support/wire.h"

#define ACCEPTED "leaf_connections_accepted_total{protocol=\"http\"}"

static struct outcome run_client(const char *tag, const char *const *nodes)
{
    return process_run(args_join(ARGS("docs/examples/client.sh", url_escape(tag)), nodes));
}

static const char *dead_node(void)
{
    return textf("http://127.0.0.1:%d", wire_reserve_port());
}

static struct leafd *node_without_a_store(void)
{
    const char *url = textf("mysql://leaf@127.0.0.1:%d/leaf", wire_reserve_port());
    return leafd_wait_listening(leafd_spawn(.args = ARGS("--db-url", url, "--timeout", "100ms")));
}

TEST(it_passes_a_dead_and_a_failing_node_and_keeps_its_connection)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "a b+c/d", 9007199254740993, 1000);
    struct leafd *failing = node_without_a_store(), *good = leafd_start(.db = db);
    int64_t before = leafd_metric(good, ACCEPTED);

    struct outcome outcome = run_client("a b+c/d", ARGS(dead_node(), failing->url, good->url));
    ck_assert_msg(outcome.status == 0, "%s", outcome.log);
    ck_assert_str_eq(outcome.output, "9007199254740993\n9007199254740994\n9007199254740995\n"
                                     "9007199254740996\n9007199254740997\n");
    ck_assert_int_eq(leafd_metric(failing, "leaf_errors_total{code=\"unavailable\"}"), 1);
    /* Reading the metric takes one connection. */
    ck_assert_int_eq(leafd_metric(good, ACCEPTED) - before - 1, 1);
}

TEST(it_does_not_retry_its_own_mistake)
{
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED));
    struct outcome outcome = run_client("mistyped", ARGS(node->url, node->url));
    ck_assert_int_eq(outcome.status, 1);
    ck_assert_str_eq(outcome.output, "");
    assert_contains(outcome.log, "unknown_tag");
    ck_assert_int_eq(leafd_metric(node, "leaf_errors_total{code=\"unknown_tag\"}"), 1);
}

TEST(it_fails_when_every_node_is_dead)
{
    struct outcome outcome = run_client("orders", ARGS(dead_node(), dead_node()));
    ck_assert_int_eq(outcome.status, 1);
    ck_assert_str_eq(outcome.output, "");
}
