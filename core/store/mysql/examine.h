/* What a MySQL server must allow and keep, for no ID to repeat. */
#ifndef LEAF_MYSQL_EXAMINE_H
#define LEAF_MYSQL_EXAMINE_H

#include "store/driver.h"

extern const struct examination mysql_examinations[];

enum {
    TABLE_NAME_SIZE = 2 * 256 + 3 /* quoted */
};

/* Gives the quoted name of a table besides leaf_alloc that has its columns, or empty text. */
LEAF_CHECKED leaf_status mysql_find_tags(struct connection *connection, bool *has_leaf_alloc,
                                         char other[TABLE_NAME_SIZE], leaf_error *error);

#endif
