#ifndef LEAF_SETTINGS_PATHS_H
#define LEAF_SETTINGS_PATHS_H

#include "leaf.h"

/* Refuses text that a shell, Spring or Windows would have read as some other path. The error says
 * what was expected. */
LEAF_CHECKED leaf_status path_check(const char *text, leaf_error *error);

#endif
