/* What the nodes of one host remember of their store, in case it forgets. Every function blocks. */
#ifndef LEAF_MEMORY_H
#define LEAF_MEMORY_H

#include "store/marks.h"

struct floor {
    const char *tag;
    int digits;
    struct mark mark;
};

LEAF_CHECKED leaf_status memory_recall_floors(const struct config *config, const struct value *tags,
                                              size_t count,
                                              void (*each)(void *context, const struct floor *),
                                              void *context, leaf_error *error);

/* Keeps the higher of each floor and the one saved, since processes may share the folder. */
LEAF_CHECKED leaf_status memory_save_floors(const struct config *config, const struct floor *floors,
                                            size_t count, leaf_error *error);

/* Leaves `secret` alone if none is saved. */
LEAF_CHECKED leaf_status memory_recall_secret(const struct config *config, char secret[META_SIZE],
                                              leaf_error *error);
LEAF_CHECKED leaf_status memory_save_secret(const struct config *config, const char *secret,
                                            leaf_error *error);

#endif
