/* Files in the data folder. Errors name the setting. */
#ifndef LEAF_DATA_DIR_H
#define LEAF_DATA_DIR_H

#include "leaf.h"

#include <limits.h>

LEAF_CHECKED leaf_status data_dir_path(const char *folder, const char *name, char path[PATH_MAX],
                                       leaf_error *error);

/* Writes a new file's contents, through either its descriptor or its path. */
typedef leaf_status data_dir_fill_fn(int file, const char *path, const void *context,
                                     leaf_error *error);

/* Makes sure that the folder can be written and that the file exists.
 *
 * A new file is filled under another name and linked into place, so it is never seen half made:
 * one that is empty or broken has been damaged, and must not be taken for a fresh start. */
LEAF_CHECKED leaf_status data_dir_ensure(const char *folder, const char *name,
                                         data_dir_fill_fn *fill, const void *context,
                                         leaf_error *error);

/* Opens a file that one process may hold at a time. `descriptor` is -1 if another does. */
LEAF_CHECKED leaf_status data_dir_open_locked(const char *folder, const char *name,
                                              char path[PATH_MAX], int *descriptor,
                                              leaf_error *error);
void data_dir_close_locked(int descriptor);

/* Fills `error` from errno, and returns `status`. */
leaf_status data_dir_fail(const char *path, leaf_status status, leaf_error *error);

/* When a file was made, in nanoseconds, which tells it from a copy. 0 if there is no such file, and
 * 1 if its file system does not say. */
int64_t data_dir_birth(const char *folder, const char *name);

#endif
