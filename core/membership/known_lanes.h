/* The store's lanes as a node and its data folder remember them. They only ever get fewer, so a
 * store that shows more has gone back to before a split, and would issue another store's IDs. */
#ifndef LEAF_KNOWN_LANES_H
#define LEAF_KNOWN_LANES_H

#include "folder/memory.h"
#include "runtime/runtime.h"

/* It starts as zero. Its thread alone writes to it, and others read `map` under the lock. */
struct known_lanes {
    struct lane_map map; /* it owns none until the folder has been read */
    bool unsaved;
};

/* Learns the lanes from `meta`, which is as last read, or puts back what the store has lost. Then
 * it gives them to the connection's pass. It blocks, and takes the lock itself. */
LEAF_CHECKED leaf_status known_lanes_agree(struct known_lanes *known, struct runtime *runtime,
                                           const struct home *home, struct connection *connection,
                                           struct meta *meta, leaf_error *error);

#endif
