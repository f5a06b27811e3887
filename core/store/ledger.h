/* The ledger: what is reserved in a store, by the same rules for every driver. This header has its
 * transactions and what all nodes must agree on. The rest of this folder builds on it.
 *
 * Every function blocks, and fails if the store is read-only, sealed, or not as the connection's
 * pass says. After a failed write nobody knows whether it took effect, so nothing that it would
 * have reserved may be used. */
#ifndef LEAF_LEDGER_H
#define LEAF_LEDGER_H

#include "store/lane_map.h"

/* Each is a whole transaction in one round trip, so no lock is held while the database waits for a
 * node. The writes must be conditional on `open`, and their rows are of no use if this fails. */
LEAF_CHECKED leaf_status ledger_read(struct connection *connection, struct step query,
                                     leaf_error *error);
LEAF_CHECKED leaf_status ledger_read_all(struct connection *connection, struct step *queries,
                                         size_t count, leaf_error *error);
LEAF_CHECKED leaf_status ledger_write(struct connection *connection, struct step *steps,
                                      size_t count, leaf_error *error);

/* A transaction of several round trips, for administration. Closing the connection undoes it. */
LEAF_CHECKED leaf_status ledger_begin(struct connection *connection, leaf_error *error);
LEAF_CHECKED leaf_status ledger_commit(struct connection *connection, leaf_error *error);

/* Makes sure that the store has every table. A new one gets `identity`, or a random one
 * for NULL. */
LEAF_CHECKED leaf_status ledger_attach(struct connection *connection, const char *identity,
                                       leaf_error *error);

/* Fails while a dump may still be loading. A table or row that a node added would end the restore
 * half way, with marks missing. */
LEAF_CHECKED leaf_status ledger_check_at_rest(struct connection *connection, leaf_error *error);

/* Adds the way out to the error of a call that found a table missing or forbidden. */
leaf_status ledger_explain_tables(const struct connection *connection, leaf_error *error);

#define STORE_FORMAT "2" /* fence.h tells how 1 differs */

#define META_FORMAT "format"
#define META_IDENTITY "identity"
#define META_LAYOUT "snowflake_layout"
#define META_SECRET "opaque_key"
#define META_SEALED "sealed"  /* of a store that has been moved: the URL of the target */
#define META_ORIGIN "origin"  /* of the target of a split: its lanes, and the source's identity */
#define META_BEHIND "behind"  /* of the same: "yes" while it has yet to pass a restored source */
#define META_EDIT "last_edit" /* changes whenever nodes must drop IDs that they hold */

enum {
    META_SIZE = LAYOUT_TEXT_SIZE,
    IDENTITY_BYTES = 16,
};

/* Text that is not recorded is empty. The identity and the secret are hexadecimal. */
struct meta {
    char format[META_SIZE], identity[META_SIZE], layout[META_SIZE], secret[META_SIZE],
        edit[META_SIZE], origin[META_SIZE], behind[META_SIZE], sealed[META_SIZE],
        lanes_text[META_SIZE];
    struct lane_map lanes; /* all of them, if none are recorded */
};

/* Both refuse a format that this release does not know. The second also refuses a store that is
 * sealed, or has no lanes, as the target of an unfinished split. */
LEAF_CHECKED leaf_status ledger_inspect_meta(struct connection *connection, struct meta *meta,
                                             leaf_error *error);
LEAF_CHECKED leaf_status ledger_read_meta(struct connection *connection, struct meta *meta,
                                          leaf_error *error);

/* Records a value unless one is there already, then reads what stands. */
LEAF_CHECKED leaf_status ledger_offer_meta(struct connection *connection, const char *name,
                                           const char *value, struct meta *meta, leaf_error *error);

/* Writes `bytes` random bytes, at most 32, in hexadecimal. */
void meta_make_random(char text[META_SIZE], size_t bytes);

/* Has every node look again at all its tags, once the open transaction is committed. */
LEAF_CHECKED leaf_status ledger_announce_edit(struct connection *connection, leaf_error *error);

#endif
