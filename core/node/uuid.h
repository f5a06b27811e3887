#ifndef LEAF_UUID_H
#define LEAF_UUID_H

#include "leaf.h"

#include <stdatomic.h>

/* Takes the positions of version 7 UUIDs from `next`, with no lock. */
leaf_range uuid_take_ordered(_Atomic int64_t *next, int64_t now_ms, int64_t count);

#endif
