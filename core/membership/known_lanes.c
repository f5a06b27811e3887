#include "membership/known_lanes.h"

#include "base/error.h"

#include <string.h>

static void learn(struct known_lanes *known, struct runtime *runtime, const struct home *home,
                  const struct lane_map *map)
{
    const bool changed = memcmp(map, &known->map, sizeof *map) != 0;
    leaf_error error;
    const bool failed = (changed || known->unsaved) && map->own != ALL_LANES &&
                        memory_save_lanes(home, map, &error) != LEAF_OK;
    if (failed && !known->unsaved) {
        runtime_log(runtime, LEAF_LOG_WARN,
                    "cannot remember the store's lanes, and will keep trying: %s", error.message);
    }
    known->unsaved = failed;
    if (map->own != known->map.own && map->own != ALL_LANES) {
        char text[LEAF_LANES_SIZE];
        runtime_log(runtime, LEAF_LOG_INFO, "the store has been split, and issues from lanes %s",
                    leaf_lanes_text(map->own, text));
    }
    runtime_lock(runtime);
    known->map = *map;
    runtime_unlock(runtime);
}

leaf_status known_lanes_agree(struct known_lanes *known, struct runtime *runtime,
                              const struct home *home, struct connection *connection,
                              struct meta *meta, leaf_error *error)
{
    struct lane_map map = known->map;
    TRY(map.own == 0 ? memory_recall_lanes(home, &map, error) : LEAF_OK);
    char stored[LEAF_LANES_SIZE], remembered[LEAF_LANES_SIZE];
    leaf_lanes_text(meta->lanes.own, stored);
    leaf_lanes_text(map.own, remembered);
    map = lane_map_narrow(&meta->lanes, &map);
    if (map.own == 0) {
        return connection_fail(connection, STORE_REFUSED, error,
                               "the store owns lanes %s, but had %s when this data folder served "
                               "it; put those back in leaf_meta, or set another leaf.data_dir",
                               stored, remembered);
    }
    const bool lost = map.own != meta->lanes.own;
    if (lost || meta->lanes_text[0] == '\0') {
        TRY(lane_map_write(connection, meta->lanes.own, &map, error));
        TRY(ledger_read_meta(connection, meta, error));
    }
    if (map.own != meta->lanes.own) {
        return connection_fail(connection, STORE_BUSY, error, "its lanes changed meanwhile");
    }
    if (lost) {
        runtime_log(runtime, LEAF_LOG_ERROR,
                    "the store has lost commits: it owned lanes %s again, as before a split, and "
                    "this node remembers %s; repaired",
                    stored, remembered);
    }
    learn(known, runtime, home, &map);
    connection->pass.lanes = map.own;
    return LEAF_OK;
}
