/* Reading text that may not be UTF-8 at all. */
#ifndef LEAF_UTF8_H
#define LEAF_UTF8_H

#include "leaf.h"

/* Reads the first character of one or more bytes. Returns its size, or 0 if it is broken. */
size_t utf8_read(const char *text, size_t length, uint32_t *character);

/* Replaces each byte that is no part of a character, as after a cut, with a question mark. */
void utf8_mend(char *text);

/* Whether it is a control or formatting character, or breaks a line. */
bool utf8_is_unseen(uint32_t character);

/* Accepts up to `most` characters, none of them broken or a control character. A fault is
 * LEAF_BAD_REQUEST, and its message calls the text `what`. */
LEAF_CHECKED leaf_status utf8_check_line(const char *what, const char *text, size_t length,
                                         size_t most, leaf_error *error);

#endif
