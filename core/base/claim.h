/* The names by which a keyed tag claims keys: `order:` claims `order:20270104`. */
#ifndef LEAF_BASE_CLAIM_H
#define LEAF_BASE_CLAIM_H

#include <stdbool.h>
#include <stddef.h>

/* ASCII punctuation, whatever the locale. */
static inline bool claim_may_end_in(char last)
{
    return (last >= '!' && last <= '/') || (last >= ':' && last <= '@') ||
           (last >= '[' && last <= '`') || (last >= '{' && last <= '~');
}

/* The length of the longest tag that could claim a name, or 0 for none. With that as `length`, it
 * gives the next. */
static inline size_t claim_longest(const char *name, size_t length)
{
    while (length > 0 && --length > 0 && !claim_may_end_in(name[length - 1])) {
    }
    return length;
}

#endif
