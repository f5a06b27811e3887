/* What the nodes of one data folder remember of their store, in case it forgets: memory.db. Every
 * function blocks. */
#ifndef LEAF_MEMORY_H
#define LEAF_MEMORY_H

#include "store/marks.h"

enum {
    ADDRESS_SIZE = 560
};

/* The store that a folder belongs to. */
struct home {
    const struct config *config;
    char identity[META_SIZE];   /* empty while the store has none */
    char address[ADDRESS_SIZE]; /* where it was last found; empty if the folder has no home */
    char key[ADDRESS_SIZE];     /* under which its floors, secret and lanes are kept */
};

/* Fills in a home whose `config` is set. */
LEAF_CHECKED leaf_status memory_recall_home(struct home *home, leaf_error *error);

/* Unless `replace`, a home that another process has saved stands, and is read back. */
LEAF_CHECKED leaf_status memory_save_home(struct home *home, bool replace, leaf_error *error);

/* Calls `each` for every key that has floors or a secret. */
LEAF_CHECKED leaf_status memory_list_keys(const struct config *config,
                                          void (*each)(void *context, const char *key),
                                          void *context, leaf_error *error);

struct floor {
    const char *tag;
    int digits;
    struct mark mark;
};

typedef void floor_fn(void *context, const struct floor *floor);

LEAF_CHECKED leaf_status memory_recall_floors(const struct home *home, const struct value *tags,
                                              size_t count, floor_fn *each, void *context,
                                              leaf_error *error);

/* Up to `most` floors, in order, from the one after `after`. */
LEAF_CHECKED leaf_status memory_list_floors(const struct home *home, const struct floor *after,
                                            size_t most, floor_fn *each, void *context,
                                            leaf_error *error);

/* Keeps the higher of each floor and the one saved, since processes may share the folder. */
LEAF_CHECKED leaf_status memory_save_floors(const struct home *home, const struct floor *floors,
                                            size_t count, leaf_error *error);

/* Leaves `secret` alone if none is saved. */
LEAF_CHECKED leaf_status memory_recall_secret(const struct home *home, char secret[META_SIZE],
                                              leaf_error *error);
LEAF_CHECKED leaf_status memory_save_secret(const struct home *home, const char *secret,
                                            leaf_error *error);

/* A lane that has been saved as another store's stays so. */
LEAF_CHECKED leaf_status memory_recall_lanes(const struct home *home, struct lane_map *map,
                                             leaf_error *error);
LEAF_CHECKED leaf_status memory_save_lanes(const struct home *home, const struct lane_map *map,
                                           leaf_error *error);

#endif
