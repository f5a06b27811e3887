/* Spring's ${NAME} and ${NAME:default}, in the values of a file. */
#ifndef LEAF_SETTINGS_PLACEHOLDERS_H
#define LEAF_SETTINGS_PLACEHOLDERS_H

#include "reading.h"

/* Fills them in from the environment. The caller frees `*expanded`, even after an error. */
LEAF_CHECKED leaf_status placeholders_expand(struct reading *reading, const char *text,
                                             char **expanded, leaf_error *error);

/* Whether a placeholder has read that variable. */
bool placeholders_used(const struct reading *reading, const char *variable);

#endif
