/* A data folder: the node's memory and its pin file, in place of core/folder. */
#ifndef SIM_FOLDER_H
#define SIM_FOLDER_H

#include "store/marks.h"
#include "tests/sim/world.h"

struct folder {
    struct mark floors[TAGS_MAX][WIDTHS];
    char secret[META_SIZE];
    struct pin_file {
        int64_t reserved_until_ms;
    } pins[HOSTS_MAX];
    int64_t broken_until_us;
};

#endif
