#include "tests/support/busy_cluster.h"

#include "tests/support/load.h"

#include <stdio.h>

/* The warm tag's buffers outlast a test. The other tags reserve all the time. */
static const struct traffic {
    const char *path;
    void (*assert_promise)(struct history *);
    bool never_fails, idempotent;
} traffic[] = {
    {"/api/segment/get/leaf-segment-test", assert_rising_on_each_node, .never_fails = true},
    {"/api/snowflake/get", assert_rising_on_each_node, .never_fails = true},
    {"/api/segment/get/busy?count=10", .assert_promise = assert_rising_on_each_node},
    {"/api/sequence/get/invoices", .assert_promise = assert_rising_across_nodes},
    {"/api/opaque/get/orders?count=10", .assert_promise = assert_unique},
    {"/api/id/bills?key=hasty", .assert_promise = assert_rising_across_nodes},
    {"/api/id/bills?key=careful", assert_unique, .idempotent = true},
    {"/api/id/receipts", assert_unique, .idempotent = true},
};

/* Requests with idempotency keys are few, since each is repeated at the end, one by one. */
static int pause_ms(const struct traffic *kind)
{
    return kind->idempotent ? 100 : 20;
}

struct busy_cluster *busy_cluster_start(const char *const *options)
{
    struct busy_cluster *cluster = test_alloc(sizeof *cluster);
    cluster->nodes = cluster_start(options);
    cluster->loads = test_alloc(LENGTH(traffic) * sizeof(struct load *));
    cluster_do("leafctl", "tag", "add", "busy", "invoices", "orders", "probe", "--step=100");
    cluster_do("leafctl", "tag", "add", "bills", "--keyed");
    cluster_do("leafctl", "tag", "add", "receipts", "--mode=sequence");
    return cluster;
}

void wait_for_traffic(struct busy_cluster *cluster)
{
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        load_wait_served(cluster->loads[i], 800 / (size_t)pause_ms(&traffic[i]));
    }
}

void start_traffic(struct busy_cluster *cluster)
{
    struct leafd *nodes = cluster->nodes;
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        struct history *history = history_new();
        for (int n = 0; n < CLUSTER_NODES && !traffic[i].idempotent; n++) {
            WAIT_UNTIL(history_try(history, &nodes[n], traffic[i].path) != 0);
        }
        history->failed = 0;
        cluster->loads[i] =
            load_start(history, NODES(&nodes[0], &nodes[1], &nodes[2]), traffic[i].path,
                       .clients = CLUSTER_NODES, .pause_ms = pause_ms(&traffic[i]),
                       .idempotent = traffic[i].idempotent);
    }
    wait_for_traffic(cluster);
}

void change_primary(struct busy_cluster *cluster, const char *command, int64_t promised_ms)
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
    ck_assert_int_le(recovery_ms, with_slack_ms(promised_ms));
}

/* Every key is sent again, which must bring the same IDs and no other. */
static void assert_replayed(struct leafd *node, const char *path, struct history *first)
{
    struct history *again = load_run(.nodes = NODES(node), .path = path, .clients = 1,
                                     .requests = (int)first->served, .idempotent = true);
    assert_unique(first);
    assert_unique(again);
    for (size_t i = 0; i < first->run_count; i++) {
        ck_assert_int_eq(again->runs[i].first, first->runs[i].first);
    }
}

static void end_traffic(struct busy_cluster *cluster, bool lossless)
{
    wait_for_traffic(cluster);
    struct history *histories[LENGTH(traffic)];
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        histories[i] = load_stop(cluster->loads[i]);
    }
    size_t served = 0, failed = 0;
    for (size_t i = 0; i < LENGTH(traffic); i++) {
        struct history *history = histories[i];
        traffic[i].assert_promise(history);
        if (traffic[i].never_fails) {
            assert_all_served(history);
        }
        if (traffic[i].idempotent) {
            assert_replayed(cluster->nodes, traffic[i].path, history);
        }
        if (traffic[i].idempotent && lossless) {
            assert_gapless(history);
        }
        served += history->served;
        failed += history->failed;
    }
    printf("# %zu requests served, and %zu refused for want of a reservation\n", served, failed);
}

void assert_promises_kept(struct busy_cluster *cluster)
{
    end_traffic(cluster, false);
}

void assert_nothing_lost(struct busy_cluster *cluster)
{
    end_traffic(cluster, true);
    ck_assert_uint_eq(cluster_times_logged("lost commits"), 0);
    ck_assert_int_lt(cluster_number("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'probe'"), 100);
}
