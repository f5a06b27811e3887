/* A small file of numbers in the data folder, which one process holds at a time.
 *
 * Each is a line of 19 digits, rewritten in place and within one sector, so a crash cannot tear it.
 * The first line tells the file from a copy. A copy reads as new, since its original may be
 * in use. */
#ifndef LEAF_RECORD_H
#define LEAF_RECORD_H

#include "settings/settings.h"

enum {
    RECORD_NUMBERS_MAX = 12
};

struct record;

/* A new file's numbers are 0. `*record` is NULL if another process holds the file. */
LEAF_CHECKED leaf_status record_open(const struct config *config, const char *name,
                                     int64_t *numbers, size_t count, struct record **record,
                                     leaf_error *error);

bool record_is_copy(const struct record *record);

/* Writes the numbers from `first` on, which are never negative. They survive the process at once,
 * and with `sync` the machine. Threads may write different numbers at the same time. */
LEAF_CHECKED leaf_status record_save(struct record *record, size_t first, const int64_t *numbers,
                                     size_t count, bool sync, leaf_error *error);

void record_close(struct record *record);

/* Deletes the records of one of the two kinds below, which say nothing of another store. */
void record_delete(const struct config *config, const char *kind);

#define RECORD_OF_NODE "node-"
#define RECORD_OF_CLAIM "claim-"

#endif
