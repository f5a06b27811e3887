#include "store/lane_map.h"

#include "store/ledger.h"

#include <stdio.h>
#include <string.h>

void lane_map_note(struct lane_map *map, const char *name, const char *value)
{
    if (strcmp(name, META_LANES) == 0) {
        /* A write compares the text, so it must be spelled just as a node would. */
        char text[LEAF_LANES_SIZE];
        const lane_set lanes = lanes_read(value);
        map->own = strcmp(leaf_lanes_text(lanes, text), value) == 0 ? lanes : 0;
    } else if (strncmp(name, META_OWNER, strlen(META_OWNER)) == 0) {
        const unsigned lane = (unsigned)(name[strlen(META_OWNER)] - '0');
        if (lane < LANE_COUNT) {
            snprintf(map->owners[lane], LEAF_OWNER_SIZE, "%s", value);
        }
    }
}

struct lane_map lane_map_narrow(const struct lane_map *map, const struct lane_map *other)
{
    struct lane_map narrowed = {.own = map->own & other->own};
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        if (!lanes_have(narrowed.own, lane)) {
            const struct lane_map *knower = map->owners[lane][0] != '\0' ? map : other;
            snprintf(narrowed.owners[lane], LEAF_OWNER_SIZE, "%s", knower->owners[lane]);
        }
    }
    return narrowed;
}

void lane_map_show(const struct lane_map *map, leaf_store_view *view)
{
    view->lanes = map->own;
    memcpy(view->lane_owners, map->owners, sizeof view->lane_owners);
}

leaf_status lane_map_write(struct connection *connection, lane_set before,
                           const struct lane_map *map, leaf_error *error)
{
    char old_text[LEAF_LANES_SIZE], new_text[LEAF_LANES_SIZE];
    char names[LANE_COUNT][sizeof META_OWNER + 1];
    const struct value old = TEXT(before != 0 ? leaf_lanes_text(before, old_text) : NO_LANES_YET);
    struct value owners[LANE_COUNT][3];
    struct step steps[LANE_COUNT + 3] = {
        {.statement = SQL_LOCK_LANES},
        /* A store that has no such row owns them all. */
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_LANES), old)},
    };
    size_t count = 2;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        if (map->owners[lane][0] != '\0') {
            snprintf(names[lane], sizeof names[lane], META_OWNER "%c", '0' + lane);
            owners[lane][0] = TEXT(names[lane]);
            owners[lane][1] = TEXT(map->owners[lane]);
            owners[lane][2] = old;
            steps[count++] = (struct step){SQL_OFFER_OWNER, .arguments = owners[lane]};
        }
    }
    const struct value change[] = {TEXT(leaf_lanes_text(map->own, new_text)), old};
    steps[count++] = (struct step){SQL_CHANGE_LANES, .arguments = change};
    return ledger_write(connection, steps, count, error);
}
