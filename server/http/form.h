/* Parameters in the form a=1&b=2, as a query or a posted form has them. */
#ifndef SERVER_HTTP_FORM_H
#define SERVER_HTTP_FORM_H

#include "server/common/text.h"

struct form;

/* Returns a decoded copy, which the caller frees with free(). Nothing is refused: a percent sign
 * that starts no escape stands for itself, as some clients do not encode what they send. */
struct form *form_parse(struct text encoded);

/* The first value given for `name`. It is absent if there is none, or if `form` is NULL. */
struct text form_get(const struct form *form, const char *name);

/* The name of each field in turn, for an `index` from 0, and then absent text. */
struct text form_name(const struct form *form, size_t index);

#endif
