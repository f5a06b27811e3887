/* The chore that makes the reservations which the schedule calls for. */
#ifndef LEAF_RESERVE_H
#define LEAF_RESERVE_H

#include "counters/serving.h"

struct reserver;

/* It also makes `serving`'s schedule. The caller frees that. */
struct reserver *reserver_new(struct serving *serving);
void reserver_free(struct reserver *reserver);

/* Logs and counts what a reservation has put right. */
void reserver_report_mending(struct reserver *reserver, const struct reservation *reservation);

void reserver_stats(const struct reserver *reserver, leaf_node_stats *stats);

#endif
