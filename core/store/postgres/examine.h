#ifndef LEAF_POSTGRES_EXAMINE_H
#define LEAF_POSTGRES_EXAMINE_H

#include "store/driver.h"

extern const struct examination postgres_examinations[];

#endif
