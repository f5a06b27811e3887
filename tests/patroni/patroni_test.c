/* The failovers that only PostgreSQL has. Those of tests/integration/cluster_test.c run beside. */
#include "tests/support/busy_cluster.h"

#define DOUBTFUL_PATH "/api/id/doubtful?key=a"
#define COUNT_RECEIPTS "SELECT COUNT(*) FROM leaf_receipt WHERE idempotency_key = 'cancelled'"

enum {
    SILENCE_MS = 2000 /* how long a node waits for a server, by default */
};

/* Until the primary dies. */
static void keep_cancelling_waits(void)
{
    process_start(NULL, ARGS("scripts/throwaway-cluster", "sql", "--command",
                             "DO $$ BEGIN LOOP"
                             "  PERFORM pg_cancel_backend(pid) FROM pg_stat_activity"
                             "    WHERE wait_event = 'SyncRep';"
                             "  PERFORM pg_stat_clear_snapshot(), pg_sleep(0.02);"
                             "END LOOP; END $$"));
}

/* PostgreSQL reports such a commit as a success, and shows it to everyone. */
TEST(a_commit_whose_wait_for_the_standby_was_cancelled_is_never_served)
{
    struct busy_cluster *cluster = busy_cluster_start(NULL);
    struct leafd *nodes = cluster->nodes;
    /* A tag of its own, since one whose batch repeats an idempotency key needs a second commit. */
    cluster_do("leafctl", "tag", "add", "doubtful", "--keyed");
    start_traffic(cluster);
    ck_assert_int_eq(reply_id(leafd_get_once(&nodes[0], DOUBTFUL_PATH, "before")), 1);
    keep_cancelling_waits();
    cluster_do("cut-replicas");
    for (int tries = 0; cluster_number(COUNT_RECEIPTS) == 0; tries++) {
        ck_assert_int_lt(tries, 10);
        assert_refused(leafd_get_once(&nodes[0], DOUBTFUL_PATH, "cancelled"), 503, "unavailable");
    }
    for (int n = 0; n < CLUSTER_NODES; n++) {
        assert_refused(leafd_get_once(&nodes[n], DOUBTFUL_PATH, "cancelled"), 503, "unavailable");
    }
    ck_assert_uint_gt(cluster_times_logged("the wait for a synchronous standby was cancelled"), 0);

    cluster_do("kill-primary");
    change_primary(cluster, "promote", RECOVERY_MS);
    ck_assert_int_eq(cluster_number(COUNT_RECEIPTS), 0);
    ck_assert_int_eq(reply_id(leafd_get_once(&nodes[1], DOUBTFUL_PATH, "after")), 2);
    ck_assert_int_eq(reply_id(leafd_get_once(&nodes[0], DOUBTFUL_PATH, "cancelled")), 3);
    ck_assert_int_eq(reply_id(leafd_get_once(&nodes[2], DOUBTFUL_PATH, "before")), 1);
    /* Nodes have read the cancelled commits' marks, so they report those as lost. */
    assert_promises_kept(cluster);
}

/* It takes logins and writes, but has no standby left to confirm a commit. */
TEST(nodes_leave_an_old_primary_that_nothing_has_stopped)
{
    struct busy_cluster *cluster = busy_cluster_start(NULL);
    start_traffic(cluster);
    cluster_do("orphan-primary");
    wait_for_traffic(cluster);
    change_primary(cluster, "promote", RECOVERY_MS + SILENCE_MS);
    cluster_do("leafctl", "tag", "add", "later");
    assert_promises_kept(cluster);
}

TEST(nodes_pass_over_a_primary_that_has_fallen_silent)
{
    struct busy_cluster *cluster = busy_cluster_start(NULL);
    start_traffic(cluster);
    cluster_do("freeze-primary");
    assert_refused(leafd_get(&cluster->nodes[0], WRITER_PATH), 503, "unavailable");
    change_primary(cluster, "promote", RECOVERY_MS + SILENCE_MS);
    assert_nothing_lost(cluster);
}
