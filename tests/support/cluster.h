/* scripts/throwaway-cluster, in the test's folder. */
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

const char *cluster_log(int node);
void cluster_signal(int node, int signal_number);

#endif
