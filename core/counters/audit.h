/* The chore that compares the node's tags with the store, a few at a time, and lets go of those
 * that are no longer used. Between its steps it deletes the receipts that have expired.
 *
 * It reads without locks, so what it sees may be older than what a reservation has just learnt. It
 * therefore acts alone only where a mistake costs a gap, and leaves repairs to a reservation. */
#ifndef LEAF_AUDIT_H
#define LEAF_AUDIT_H

#include "counters/lookup.h"
#include "store/standing.h"

struct audit;

struct audit *audit_new(const struct serving *serving, struct lookup *lookup);
void audit_free(struct audit *audit);

/* Moves up to `most` rates that the store should record to `rates`. The caller frees their tags. */
size_t audit_take_rates(struct audit *audit, struct counter_rate *rates, size_t most);

/* Has it look at every tag at once, idle ones too. */
void audit_everything(struct audit *audit);

void audit_stats(const struct audit *audit, leaf_node_stats *stats);

#endif
