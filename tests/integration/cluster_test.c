/* Three nodes under load on scripts/throwaway-cluster, while its primary dies or changes. With
 * TEST_DB_BIN set, MySQL's Group Replication stands in for semi-synchronous MariaDB. */
#include "tests/support/cluster.h"
#include "tests/support/load.h"

#include <stdio.h>

#define WRITER_PATH "/api/sequence/get/probe"

enum {
    RECOVERY_MS = 3000
};

/* The warm tag's buffers outlast a test. The other tags reserve all the time. */
static const struct traffic {
    const char *path;
    bool never_fails;
    void (*assert_promise)(struct history *);
} traffic[] = {
    {"/api/segment/get/leaf-segment-test", true, assert_rising_on_each_node},
    {"/api/snowflake/get", true, assert_rising_on_each_node},
    {"/api/segment/get/busy?count=10", false, assert_rising_on_each_node},
    {"/api/sequence/get/invoices", false, assert_rising_across_nodes},
    {"/api/opaque/get/orders?count=10", false, assert_unique},
};

struct cluster {
    struct leafd *nodes;
    struct load *loads[LENGTH(traffic)];
};

static int64_t primary_number(const char *query)
{
    return strtoll(cluster_do("sql", "--batch", "--skip-column-names", "--execute", query), NULL,
                   10);
}

static const char *const *lossless(void)
{
    const char *mysql = getenv("TEST_DB_BIN");
    return mysql ? args_join(ARGS("--group", mysql), NULL) : NULL;
}

static struct cluster *start_cluster(const char *const *replication)
{
    struct cluster *cluster = test_alloc(sizeof *cluster);
    cluster->nodes = cluster_start(replication);
    cluster_do("leafctl", "tag", "add", "busy", "invoices", "orders", "probe", "--step=100");
    return cluster;
}

/* Long enough for each node to empty the buffers of the busy tags. */
static void wait_for_traffic(struct cluster *cluster)
{
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        load_wait_served(cluster->loads[i], 60);
    }
}

static void start_traffic(struct cluster *cluster)
{
    struct leafd *nodes = cluster->nodes;
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        struct history *history = history_new();
        for (int n = 0; n < CLUSTER_NODES; n++) {
            WAIT_UNTIL(history_try(history, &nodes[n], traffic[i].path) != 0);
        }
        history->failed = 0;
        cluster->loads[i] = load_start(history, NODES(&nodes[0], &nodes[1], &nodes[2]),
                                       traffic[i].path, .clients = CLUSTER_NODES, .pause_ms = 20);
    }
    wait_for_traffic(cluster);
}

static void assert_promises_kept(struct cluster *cluster)
{
    wait_for_traffic(cluster);
    size_t served = 0, failed = 0;
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        struct history *history = load_stop(cluster->loads[i]);
        traffic[i].assert_promise(history);
        if (traffic[i].never_fails) {
            assert_all_served(history);
        }
        served += history->served;
        failed += history->failed;
    }
    printf("# %zu requests served, and %zu refused for want of a reservation\n", served, failed);
}

/* A sequence ID shows a reservation that was made after it was asked for. */
static void change_primary(struct cluster *cluster, const char *command)
{
    int64_t began_ms = steady_ms();
    cluster_do(command);
    int64_t changed_ms = steady_ms();
    for (int i = 0; i < CLUSTER_NODES; i++) {
        WAIT_UNTIL(leafd_get(&cluster->nodes[i], WRITER_PATH).status == 200);
    }
    int64_t recovery_ms = steady_ms() - changed_ms;
    printf("# %s took %" PRId64 " ms, and all nodes reserved within %" PRId64 " ms more\n", command,
           changed_ms - began_ms, recovery_ms);
    ck_assert_int_le(recovery_ms, with_slack_ms(RECOVERY_MS));
}

static size_t times_logged(const char *text)
{
    size_t count = 0;
    for (int n = 0; n < CLUSTER_NODES; n++) {
        count += text_count(cluster_log(n), text);
    }
    return count;
}

static void assert_no_alarm(void)
{
    ck_assert_uint_eq(times_logged("lost commits"), 0);
    ck_assert_int_lt(primary_number("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'probe'"), 100);
}

TEST(a_planned_switch_and_then_a_killed_primary_lose_nothing)
{
    struct cluster *cluster = start_cluster(lossless());
    start_traffic(cluster);
    change_primary(cluster, "switch");
    wait_for_traffic(cluster);
    ck_assert_uint_ge(times_logged("read-only") + times_logged("read only"), 1);

    cluster_do("kill-primary");
    assert_refused(leafd_get(&cluster->nodes[0], WRITER_PATH), 503, "unavailable");
    change_primary(cluster, "promote");
    assert_promises_kept(cluster);
    assert_no_alarm();
}

TEST(a_primary_cut_off_from_its_replicas_grants_nothing_that_they_lack)
{
    struct cluster *cluster = start_cluster(NULL);
    start_traffic(cluster);
    cluster_do("cut-replicas");
    assert_refused(leafd_get(&cluster->nodes[0], WRITER_PATH), 503, "unavailable");
    cluster_do("kill-primary");
    change_primary(cluster, "promote");
    assert_promises_kept(cluster);
    assert_no_alarm();
}

TEST(nodes_repair_the_tags_leases_and_key_that_a_lagging_replica_lacks)
{
    struct cluster *cluster = start_cluster(ARGS("--async"));
    cluster_do("cut-replicas");
    const char *count_renewed =
        textf("SELECT COUNT(*) FROM leaf_worker WHERE reserved_until_ms > %" PRId64,
              primary_number("SELECT COALESCE(MAX(reserved_until_ms), 0) FROM leaf_worker"));
    start_traffic(cluster);
    while (primary_number(count_renewed) < CLUSTER_NODES) {
        wait_for_traffic(cluster);
    }
    const char *ask_key = "SELECT CRC32(value) FROM leaf_meta WHERE name = 'opaque_key'";
    int64_t key = primary_number(ask_key);
    ck_assert_int_ne(key, 0);

    cluster_do("kill-primary");
    change_primary(cluster, "promote");
    WAIT_UNTIL(times_logged("forgot the lease") == CLUSTER_NODES);
    WAIT_UNTIL(times_logged("lost the opaque key; repaired") > 0);
    WAIT_UNTIL(times_logged("the mark of tag \"leaf-segment-test\"") > 0);
    WAIT_UNTIL(times_logged("the mark of tag \"busy\"") > 0);
    WAIT_UNTIL(times_logged("the mark of tag \"invoices\"") > 0);
    WAIT_UNTIL(times_logged("the mark of tag \"orders\" (digits 15)") > 0);
    for (int n = 0; n < CLUSTER_NODES; n++) {
        assert_contains(cluster_log(n), "has lost commits: it has this node's");
    }
    assert_promises_kept(cluster);
    ck_assert_int_eq(primary_number(ask_key), key);
    ck_assert_int_eq(primary_number(count_renewed), CLUSTER_NODES);
}
