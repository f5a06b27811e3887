/* The chore that makes the reservations which the schedule calls for. */
#ifndef LEAF_RESERVE_H
#define LEAF_RESERVE_H

#include "counters/serving.h"

struct reserver;

/* It also makes `serving`'s schedule. The caller frees both. */
struct reserver *reserver_new(struct serving *serving);

void reserver_stats(const struct reserver *reserver, leaf_node_stats *stats);

#endif
