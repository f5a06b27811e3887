/* Three nodes under load on scripts/throwaway-cluster, while its primary dies or changes. With
 * TEST_DB_BIN set, MySQL's Group Replication stands in for semi-synchronous MariaDB. With
 * TEST_PATRONI, PostgreSQL does throughout. */
#include "tests/support/busy_cluster.h"

static const char *const *lossless(void)
{
    const char *mysql = getenv("TEST_DB_BIN");
    return mysql && !cluster_is_patroni() ? args_join(ARGS("--group", mysql), NULL) : NULL;
}

TEST(a_planned_switch_and_then_a_killed_primary_lose_nothing)
{
    struct busy_cluster *cluster = busy_cluster_start(lossless());
    start_traffic(cluster);
    change_primary(cluster, "switch", RECOVERY_MS);
    wait_for_traffic(cluster);
    if (cluster_is_patroni()) {
        cluster_do("wait-for-standbys"); /* it restarts the old primary as one */
    } else {
        ck_assert(cluster_times_logged("read-only") + cluster_times_logged("read only") > 0);
    }

    cluster_do("kill-primary");
    assert_refused(leafd_get(&cluster->nodes[0], WRITER_PATH), 503, "unavailable");
    change_primary(cluster, "promote", RECOVERY_MS);
    assert_nothing_lost(cluster);
}

TEST(a_primary_cut_off_from_its_replicas_grants_nothing_that_they_lack)
{
    struct busy_cluster *cluster = busy_cluster_start(NULL);
    start_traffic(cluster);
    cluster_do("cut-replicas");
    assert_refused(leafd_get(&cluster->nodes[0], WRITER_PATH), 503, "unavailable");
    cluster_do("kill-primary");
    change_primary(cluster, "promote", RECOVERY_MS);
    assert_nothing_lost(cluster);
}

TEST(nodes_repair_the_tags_leases_and_key_that_a_lagging_replica_lacks)
{
    struct busy_cluster *cluster = busy_cluster_start(ARGS("--async"));
    cluster_do("cut-replicas");
    const char *count_renewed =
        textf("SELECT COUNT(*) FROM leaf_worker WHERE reserved_until_ms > %" PRId64,
              cluster_number("SELECT COALESCE(MAX(reserved_until_ms), 0) FROM leaf_worker"));
    start_traffic(cluster);
    while (cluster_number(count_renewed) < CLUSTER_NODES) {
        wait_for_traffic(cluster);
    }
    const char *ask_key = "SELECT value FROM leaf_meta WHERE name = 'opaque_key'";
    const char *key = cluster_do("query", ask_key);
    ck_assert_uint_gt(strlen(key), 1);

    cluster_do("kill-primary");
    change_primary(cluster, "promote", RECOVERY_MS);
    WAIT_UNTIL(cluster_times_logged("forgot the lease") == CLUSTER_NODES);
    WAIT_UNTIL(cluster_times_logged("lost the opaque key; repaired") > 0);
    WAIT_UNTIL(cluster_times_logged("the mark of tag \"leaf-segment-test\"") > 0);
    WAIT_UNTIL(cluster_times_logged("the mark of tag \"busy\"") > 0);
    WAIT_UNTIL(cluster_times_logged("the mark of tag \"invoices\"") > 0);
    WAIT_UNTIL(cluster_times_logged("the mark of tag \"orders\" (digits 15)") > 0);
    for (int n = 0; n < CLUSTER_NODES; n++) {
        assert_contains(cluster_log(n), "has lost commits: it has this node's");
    }
    assert_promises_kept(cluster);
    ck_assert_str_eq(cluster_do("query", ask_key), key);
    ck_assert_int_eq(cluster_number(count_renewed), CLUSTER_NODES);
}
