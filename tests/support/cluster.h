/* scripts/throwaway-cluster, in the test's folder. With TEST_PATRONI set, it uses Patroni. */
#ifndef TESTS_SUPPORT_CLUSTER_H
#define TESTS_SUPPORT_CLUSTER_H

#include "tests/support/leafd.h"

enum {
    CLUSTER_NODES = 3
};

/* Returns the nodes, which have only a `url`. `options` may be NULL. */
struct leafd *cluster_start(const char *const *options);

/* Runs a command of the script, which must succeed, and returns its output. */
#define cluster_do(...) cluster_run(ARGS(__VA_ARGS__))
const char *cluster_run(const char *const *args);

#define cluster_number(query) ((int64_t)strtoll(cluster_do("query", query), NULL, 10))

bool cluster_is_patroni(void);
const char *cluster_log(int node);
size_t cluster_times_logged(const char *text); /* by all the nodes */
void cluster_signal(int node, int signal_number);

#endif
