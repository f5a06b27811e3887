/* A data folder: its memory, pin files and records, in place of those files of core/folder. */
#ifndef SIM_FOLDER_H
#define SIM_FOLDER_H

#include "folder/memory.h"
#include "folder/record.h"
#include "tests/sim/world.h"

struct host;
struct process;

struct record {
    int64_t birth; /* 0 until it is first opened */
    bool copy;
    struct process *holder;
    int64_t numbers[RECORD_NUMBERS_MAX], synced[RECORD_NUMBERS_MAX];
};

struct folder {
    struct home home; /* the floors and the secret are kept under its key */
    struct mark floors[TAGS_MAX][WIDTHS];
    char secret[META_SIZE];
    lane_set foreign_lanes;
    const char *owner; /* of them all */
    struct pin_file {
        int64_t reserved_until_ms;
    } pins[HOSTS_MAX];
    struct record seats[HOSTS_MAX], claims[HOSTS_MAX];
    int64_t broken_until_us;
    int64_t failed_us; /* when its disk last failed, or lost what was not synced; -1 for never */
};

void folder_empty(struct folder *folder);
void folder_copy(struct folder *to, const struct folder *from);

/* Whether the host's belongs to another store than the host does. */
bool folder_is_foreign(const struct host *host);

/* Frees the process's records. The power may have gone too. */
void folder_note_crash(struct folder *folder, const struct process *process);

#endif
