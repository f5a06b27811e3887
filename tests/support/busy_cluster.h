/* A cluster whose nodes are asked for IDs of every mode, while its primary changes. */
#ifndef TESTS_SUPPORT_BUSY_CLUSTER_H
#define TESTS_SUPPORT_BUSY_CLUSTER_H

#include "tests/support/cluster.h"

/* An answer shows a reservation that was made after it was asked for. */
#define WRITER_PATH "/api/sequence/get/probe"

enum {
    RECOVERY_MS = 3000
};

struct busy_cluster {
    struct leafd *nodes;
    struct load **loads;
};

/* It has the tags, but no traffic yet. */
struct busy_cluster *busy_cluster_start(const char *const *options);
void start_traffic(struct busy_cluster *cluster);

/* Long enough for each node to empty the buffers of the busy tags. */
void wait_for_traffic(struct busy_cluster *cluster);

/* Runs "promote" or "switch", after which every node must reserve within `promised_ms`. */
void change_primary(struct busy_cluster *cluster, const char *command, int64_t promised_ms);

/* Each ends the traffic. The second also finds no alarm, no skip, and no gap for callers that
 * have idempotency keys. */
void assert_promises_kept(struct busy_cluster *cluster);
void assert_nothing_lost(struct busy_cluster *cluster);

#endif
