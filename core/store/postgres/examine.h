#ifndef LEAF_POSTGRES_EXAMINE_H
#define LEAF_POSTGRES_EXAMINE_H

#include "store/driver.h"

#define VIEW_OF_TAGS "CREATE VIEW leaf_alloc AS SELECT * FROM %s"

extern const struct examination postgres_examinations[];

#endif
