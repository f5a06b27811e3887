#include "bytes.h"

#include "base/error.h"

#include <sys/param.h>

enum {
    /* Enough for an ordinary pipeline to allocate nothing, and little for an idle one to hold. */
    KEPT_BYTES_MAX = 8 * 1024
};

char *bytes_make_room(struct bytes *bytes, size_t size)
{
    size_t needed = bytes->length + size;
    if (bytes->start > 0 && bytes->start + needed > bytes->capacity) {
        memmove(bytes->memory, bytes->memory + bytes->start, bytes->length);
        bytes->start = 0;
    }
    if (needed > bytes->capacity) {
        bytes->capacity = MAX(needed, 2 * bytes->capacity);
        bytes->memory = allocated(realloc(bytes->memory, bytes->capacity));
    }
    return bytes->memory + bytes->start + bytes->length;
}

void bytes_append(struct bytes *bytes, struct text text)
{
    if (text.length > 0) {
        memcpy(bytes_make_room(bytes, text.length), text.data, text.length);
        bytes->length += text.length;
    }
}

void bytes_drop(struct bytes *bytes, size_t size)
{
    bytes->length -= size;
    bytes->start = bytes->length > 0 ? bytes->start + size : 0;
    if (bytes->length == 0 && bytes->capacity > KEPT_BYTES_MAX) {
        bytes_free(bytes);
    }
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->memory);
    *bytes = (struct bytes){0};
}
