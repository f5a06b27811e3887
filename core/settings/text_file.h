#ifndef LEAF_SETTINGS_TEXT_FILE_H
#define LEAF_SETTINGS_TEXT_FILE_H

#include "leaf.h"

/* Reads a whole file or pipe into `text` and terminates it. One that does not fit is an error,
 * which calls the file `purpose`. */
LEAF_CHECKED leaf_status text_file_read(const char *purpose, const char *path, char *text,
                                        size_t size, leaf_error *error);

/* The same, keeping only the first line that is not blank, with no BOM or blanks around it. */
LEAF_CHECKED leaf_status text_file_read_line(const char *purpose, const char *path, char *line,
                                             size_t size, leaf_error *error);

/* The length of `text` without any characters of `stray` at its end. */
size_t length_without_trailing(const char *text, const char *stray);

#endif
