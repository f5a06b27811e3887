/* What a MySQL server must allow and keep, for no ID to repeat. */
#ifndef LEAF_MYSQL_EXAMINE_H
#define LEAF_MYSQL_EXAMINE_H

#include "store/driver.h"

extern const struct examination mysql_examinations[];

#endif
