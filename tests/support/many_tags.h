/* Tags by the thousand: a prefix, and a number from 0. */
#ifndef TESTS_SUPPORT_MANY_TAGS_H
#define TESTS_SUPPORT_MANY_TAGS_H

#include "tests/support/leafd.h"

void many_tags_add(struct db *db, const char *prefix, int count); /* from 1, in steps of 1,000 */

/* Asks a node that was started WITH_REDIS for a segment ID of each, many at a time. Returns the
 * lowest, or 0 if any was refused. */
int64_t many_tags_take(struct leafd *node, const char *prefix, int count);

#endif
