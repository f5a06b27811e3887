/* A pinned worker's file in the data folder: the time it has reserved, and its lock. */
#ifndef LEAF_PIN_FILE_H
#define LEAF_PIN_FILE_H

#include "settings/settings.h"

struct pin_file;

/* Refuses a worker that another node holds, a damaged file, and one made under another layout. */
LEAF_CHECKED leaf_status pin_file_open(const struct config *config, struct pin_file **file,
                                       int64_t *reserved_until_ms, leaf_error *error);

/* On LEAF_OK the time is on disk. On failure either it or the one before is. */
LEAF_CHECKED leaf_status pin_file_save(struct pin_file *file, int64_t reserved_until_ms,
                                       leaf_error *error);

void pin_file_close(struct pin_file *file);

#endif
