/* Text that comes from outside: any bytes, with no terminator. */
#ifndef SERVER_COMMON_TEXT_H
#define SERVER_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* `data` is NULL for text that is absent, as opposed to empty. */
struct text {
    const char *data;
    size_t length;
};

/* Initialises one from a literal. */
/* clang-format off */
#define TEXT(literal) {literal, sizeof(literal) - 1}
/* clang-format on */

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_is(struct text text, const char *string)
{
    return text.data && text.length == strlen(string) &&
           memcmp(text.data, string, text.length) == 0;
}

static inline bool text_is_caseless(struct text text, const char *string)
{
    return text.data && text.length == strlen(string) &&
           strncasecmp(text.data, string, text.length) == 0;
}

/* Removes and returns what comes before the first `separator`, which is dropped. If there is none,
 * it returns everything and leaves `rest` absent. */
struct text text_cut(struct text *rest, char separator);

/* Drops spaces and tabs from both ends. */
struct text text_trim(struct text text);

/* Accepts decimal digits alone, with a value from `least` to `most`. */
bool text_to_number(struct text text, int64_t least, int64_t most, int64_t *number);

/* Decodes each %XX once into `out`, which has room for `text` and may be the same memory. A percent
 * sign that starts no escape is copied, and makes the answer false. */
bool text_percent_decode(struct text text, char *out, struct text *decoded);

/* Finds `text` among `names`, which end with NULL. The fault lists them, as the `kind` allowed. */
struct fault;
bool text_find(struct text text, const char *const *names, const char *kind, size_t *index,
               struct fault *fault);

/* Returns valid UTF-8 on one line, which the caller frees. Broken bytes, control characters and
 * whatever else could disguise a line on a terminal are spelled \xNN. */
char *text_printable(const char *string);

enum {
    TEXT_TIME_SIZE = 40
};

/* Writes a time in the form 2027-01-02T17:38:21.168Z. */
void text_from_time(int64_t unix_ms, char out[TEXT_TIME_SIZE]);

#endif
