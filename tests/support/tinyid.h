/* A caller that behaves as Tinyid's Java client does. */
#ifndef TESTS_SUPPORT_TINYID_H
#define TESTS_SUPPORT_TINYID_H

#include "tests/support/history.h"

/* Posts an empty form, with the token and the tag in the query as they are. Returns the body. */
const char *tinyid_post(const struct leafd *node, const char *call, const char *token,
                        const char *tag);

/* Asks for a segment, records the IDs that the client would issue, and returns the first. */
int64_t tinyid_take_segment(struct history *history, const struct leafd *node, const char *token,
                            const char *tag);

#endif
