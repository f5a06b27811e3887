/* A time zone from the system's copy of the IANA database. Any thread may use it. */
#ifndef LEAF_ZONE_H
#define LEAF_ZONE_H

#include "leaf.h"

enum {
    ZONE_NAME_BYTES_MAX = 64
};

struct zone;

/* Anything but a name in that database is LEAF_BAD_REQUEST. */
LEAF_CHECKED leaf_status zone_open(const char *name, struct zone **zone, leaf_error *error);
void zone_close(struct zone *zone);

/* The date there at a Unix time. Asking again within the same second costs one load. */
int zone_date(struct zone *zone, int64_t unix_us);

#endif
