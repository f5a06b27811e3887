/* The syntax of Java's .properties files. */
#ifndef LEAF_SETTINGS_PROPERTIES_H
#define LEAF_SETTINGS_PROPERTIES_H

#include <stddef.h>

struct property {
    size_t line;             /* where it starts */
    const char *key, *value; /* the key is NULL if either has a \u that spells no character */
};

typedef void property_fn(void *context, const struct property *entry);

/* Calls `each` for every entry of `text`.
 *
 * It reads as java.util.Properties does, except that a BOM is skipped, bytes stand for themselves,
 * and blanks after a value are dropped unless they are escaped. */
void properties_parse(const char *text, property_fn *each, void *context);

#endif
