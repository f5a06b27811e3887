/* A queue of bytes that grows as needed. Its users bound it. Zeroed, it is empty. */
#ifndef SERVER_REDIS_BYTES_H
#define SERVER_REDIS_BYTES_H

#include "server/common/text.h"

struct bytes {
    char *memory;
    size_t capacity, start, length;
};

/* Valid until the queue next changes. */
static inline struct text bytes_text(const struct bytes *bytes)
{
    return (struct text){bytes->memory ? bytes->memory + bytes->start : "", bytes->length};
}

/* Returns room for `size` more, above 0. The caller adds what it wrote there to `length`. */
char *bytes_make_room(struct bytes *bytes, size_t size);

void bytes_append(struct bytes *bytes, struct text text);

/* Removes the first `size`. A large queue that this empties gives its memory back. */
void bytes_drop(struct bytes *bytes, size_t size);

/* Leaves it empty and usable. */
void bytes_free(struct bytes *bytes);

#endif
