/* Which keys a store's tags claim. A claimer is a tag that is keyed, or once was, and whose name
 * ends in punctuation. It claims every longer name that begins with its own. A rival is a tag, past
 * or present, that has such a name. Two counters behind one key would repeat IDs, so neither gets
 * it. */
#ifndef LEAF_STORE_CLAIMS_H
#define LEAF_STORE_CLAIMS_H

#include "store/ledger.h"

/* It starts as all zero. */
struct claims {
    struct tag_names {
        char **sorted;
        size_t count, capacity;
    } claimers, rivals;
};

/* Replaces the claims with the store's. Each claimer's rivals are read after it is. It sees what an
 * open transaction has written if that is `within` one. */
LEAF_CHECKED leaf_status claims_read(struct claims *claims, struct connection *connection,
                                     bool within, leaf_error *error);
void claims_clear(struct claims *claims);

/* Gives the length of the one tag that claims `name`, or 0. A name that two tags could answer to is
 * LEAF_BAD_REQUEST. */
LEAF_CHECKED leaf_status claims_find(const struct claims *claims, const char *name, size_t length,
                                     size_t *claimer_length, leaf_error *error);

/* Refuses, as LEAF_BAD_REQUEST, a tag that shares a key with another. The claims must have been
 * read after its rows were written. */
LEAF_CHECKED leaf_status claims_check_tag(const struct claims *claims, const char *tag,
                                          leaf_error *error);

#endif
