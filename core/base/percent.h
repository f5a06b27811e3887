#ifndef LEAF_PERCENT_H
#define LEAF_PERCENT_H

#include <stdbool.h>
#include <stddef.h>

/* Decodes each %XX of the `*length` bytes of `text` once into `out`, which has that much room and
 * may be the same memory, and updates `length`. A percent sign that starts no escape is copied, and
 * makes the answer false. */
bool percent_decode(const char *text, size_t *length, char *out);

#endif
