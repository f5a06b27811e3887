/* A data folder belongs to one store, or what it remembers of one would be written to another. */
#ifndef LEAF_HOME_H
#define LEAF_HOME_H

#include "folder/memory.h"

#define EMBEDDED_ADDRESS "embedded"

/* Reads the home for a node. A folder that has lost it has lost its floors too, so its nodes can no
 * longer answer for what they issued, and start as new ones. */
LEAF_CHECKED leaf_status home_open(struct home *home, leaf_error *error);

/* Refuses a store that is not the folder's, given its identity or empty text. It writes nothing. A
 * folder that records no home gets the key that it is to use. */
LEAF_CHECKED leaf_status home_check(struct home *home, const char *identity, leaf_error *error);

/* Records the store that has passed that check, which now has `identity`. */
LEAF_CHECKED leaf_status home_settle(struct home *home, const char *identity, leaf_error *error);

/* Gives the folder to the store that `config` names, whichever it belonged to. */
LEAF_CHECKED leaf_status home_adopt(const struct config *config, const char *identity,
                                    bool keep_floors, leaf_error *error);

/* The same for the target of a move, unless the folder is its own already. Claims are moved too. */
LEAF_CHECKED leaf_status home_pass_on(const struct config *config, const char *identity,
                                      leaf_error *error);

/* The error for a folder with no embedded store, when the settings name no store either. */
leaf_status home_refuse_unnamed(const struct config *config, leaf_error *error);

#endif
