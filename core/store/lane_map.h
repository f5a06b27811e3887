/* Which lanes a store owns, and who has the others. They are rows of leaf_meta.
 *
 * Each write of a node share-locks the row `lanes`, and takes effect only if that is as the node
 * knows it. So once a change of lanes is committed, nothing more is reserved under the old ones. */
#ifndef LEAF_LANE_MAP_H
#define LEAF_LANE_MAP_H

#include "ids/lanes.h"
#include "store/driver.h"

#define META_LANES "lanes"
#define NO_LANES_YET "none" /* in the target of a split, until it is complete */
#define META_OWNER "lane_"  /* and the lane's digit */

struct lane_map {
    lane_set own; /* 0 for NO_LANES_YET, or for what is no list */
    /* For each other lane, the identity and the address of the store that had it when this one last
     * took part in a split. Empty if that is not known. */
    char owners[LANE_COUNT][LEAF_OWNER_SIZE];
};

/* Takes in a row of leaf_meta, if it is one of these. */
void lane_map_note(struct lane_map *map, const char *name, const char *value);

/* What is left of `map` without the lanes that `other` lacks, with the owners that either knows. */
struct lane_map lane_map_narrow(const struct lane_map *map, const struct lane_map *other);

void lane_map_show(const struct lane_map *map, leaf_store_view *view);

/* Records `map` at a stroke, unless the store's lanes are no longer `before`. An owner that is
 * recorded stands. Read the rows again to see what came of it. */
LEAF_CHECKED leaf_status lane_map_write(struct connection *connection, lane_set before,
                                        const struct lane_map *map, leaf_error *error);

#endif
