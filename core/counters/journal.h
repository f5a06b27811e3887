/* What the node has lately committed to leaf_counter and leaf_receipt. It keeps no floors of those,
 * so this is all that it can put back if the store loses commits. It is bounded, and is lost with
 * the process. */
#ifndef LEAF_JOURNAL_H
#define LEAF_JOURNAL_H

#include "store/keyed_rows.h"

struct journal;

struct journal *journal_new(void);
void journal_free(struct journal *journal);

/* `serial` is that of the commit, or a later one. */
void journal_note_counter(struct journal *journal, const struct counter_row *row, int64_t serial);
void journal_note_receipt(struct journal *journal, const struct receipt_row *row, int64_t serial);

/* It has all of this process's commits whose serials are above this. */
int64_t journal_horizon(const struct journal *journal);

/* Puts back those above `serial`. It blocks, and needs no lock while the node has no clearance,
 * since nothing is noted then. */
LEAF_CHECKED leaf_status journal_put_back(const struct journal *journal, int64_t serial,
                                          struct connection *connection, leaf_error *error);

#endif
