/* A lagging asynchronous replica is promoted again and again, under load. Each time every node
 * loses commits, and the first to ask for a tag that has lost IDs has never seen it. */
#include "tests/support/cluster.h"
#include "tests/support/load.h"

#include <stdio.h>

#define LOSS "has lost commits: it has this node's"
#define PROBE "/api/sequence/get/invoices"

static const char *const paths[] = {"/api/segment/get/busy?count=10", PROBE,
                                    "/api/opaque/get/orders?count=10", "/api/snowflake/get"};

/* Returns how long after the promotion the novice was served. */
static int64_t lose_commits_and_promote(struct leafd *nodes, int round)
{
    const int knower = round % CLUSTER_NODES;
    struct leafd *novice = &nodes[(knower + 1) % CLUSTER_NODES];
    const char *tag = textf("round%d", round), *path = textf("/api/sequence/get/%s", tag);
    cluster_do("leafctl", "tag", "add", tag);
    cluster_do("cut-replicas");
    struct history *history = history_new();
    size_t losses[CLUSTER_NODES];
    for (int n = 0; n < CLUSTER_NODES; n++) {
        WAIT_UNTIL(leafd_get(&nodes[n], PROBE).status == 200);
        losses[n] = text_count(cluster_log(n), LOSS);
    }
    WAIT_UNTIL(history_try(history, &nodes[knower], textf("%s?count=50", path)) != 0);
    cluster_do("kill-primary");

    /* Every other time, the node that remembers is slow as well. */
    if (round % 2 == 0) {
        cluster_signal(knower, SIGSTOP);
    }
    struct load *asking = load_start(history, NODES(novice), path, .clients = 4, .pause_ms = 5);
    cluster_do("promote");
    const int64_t promoted_ms = steady_ms();
    if (round % 2 == 0) {
        leafd_get(novice, "%s", PROBE);
        cluster_signal(knower, SIGCONT);
    }
    load_wait_served(asking, 1);
    const int64_t recovery_ms = steady_ms() - promoted_ms;
    load_wait_served(asking, 50);
    assert_rising_across_nodes(load_stop(asking));
    for (int n = 0; n < CLUSTER_NODES; n++) {
        WAIT_UNTIL(text_count(cluster_log(n), LOSS) > losses[n]);
    }
    cluster_do("revive");
    return recovery_ms;
}

TEST(no_promotion_repeats_an_id_and_every_loss_is_logged)
{
    const char *wanted = getenv("PROMOTIONS");
    const int rounds = wanted ? (int)strtol(wanted, NULL, 10) : 1;
    struct leafd *nodes = cluster_start(ARGS("--async"));
    cluster_do("leafctl", "tag", "add", "busy", "invoices", "orders", "--step=100");
    struct load *loads[LENGTH(paths)];
    for (size_t i = 0; i < LENGTH(paths); i++) {
        loads[i] = load_start(.nodes = NODES(&nodes[0], &nodes[1], &nodes[2]), .path = paths[i],
                              .clients = CLUSTER_NODES, .pause_ms = 20);
    }
    for (int round = 1; round <= rounds; round++) {
        printf("# promotion %d: served after %" PRId64 " ms\n", round,
               lose_commits_and_promote(nodes, round));
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct history *history = load_stop(loads[i]);
        assert_unique(history);
        printf("# %s: %" PRId64 " IDs, and %zu requests refused\n", paths[i], history->id_count,
               history->failed);
    }
}
