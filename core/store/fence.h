/* Shutting release 1.0.0 out of a store, since its nodes would break a rule or a split.
 *
 * A running one heeds no format, so format 2 renames a column that each of its reservations needs,
 * and one that each of its leases does. A store that 1.0.0 made has format 1 until it is fenced. */
#ifndef LEAF_FENCE_H
#define LEAF_FENCE_H

#include "store/ledger.h"

/* On LEAF_OK the store has format 2. If it had already, that took one read. After any failure it
 * can be called again, and no transaction may be open.
 *
 * It is LEAF_MISCONFIGURED, with the way out, if the account may not alter the tables, or unless
 * `confirmed` while a 1.0.0 node is seen at work. The connection's fault is then STORE_FINE, since
 * all that needs no fence can go on, and the message may be shown to a caller. */
LEAF_CHECKED leaf_status fence_ensure(struct connection *connection, bool confirmed,
                                      leaf_error *error);

/* Whether the store has format 2 in full. It takes one read at most. */
LEAF_CHECKED leaf_status fence_stands(struct connection *connection, bool *stands,
                                      leaf_error *error);

/* For drivers. The first rewrites statements, which must hold no user's text, to suit a store's old
 * columns. The second takes a row of one `enum old_column` into a connection. */
void fence_respell(const struct connection *connection, char *sql);
void fence_note_old_column(void *connection, const struct value *row);

#endif
