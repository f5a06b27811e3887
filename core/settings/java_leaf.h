/* The keys of Java Leaf, its forks and Spring that are not settings of ours. */
#ifndef LEAF_SETTINGS_JAVA_LEAF_H
#define LEAF_SETTINGS_JAVA_LEAF_H

#include "table.h"

/* Spring's server.port and server.address, which make the default of leaf.listen. */
bool java_leaf_is_listen_key(const char *key);
LEAF_CHECKED leaf_status java_leaf_listen(leaf_settings *settings, const char *key,
                                          const char *value, leaf_error *error);

/* Whether a key or variable is one that leafd can do without. If so, it is logged as such. */
bool java_leaf_skip(leaf_settings *settings, const char *name, const char *value);

/* Refuses a file whose nodes got their workers from Java Leaf and now have nothing in its place. */
LEAF_CHECKED leaf_status java_leaf_check(const leaf_settings *settings, leaf_error *error);

#endif
