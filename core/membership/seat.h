/* A node's place in its data folder: who it is to the store, and what it last knew of it. A process
 * takes the first that is free, so one that replaces another carries on as the same node. */
#ifndef LEAF_SEAT_H
#define LEAF_SEAT_H

#include "settings/settings.h"

struct recollection {
    int64_t node;
    int64_t starts, starts_known; /* its own, and the store's */
    int64_t contact_ms;           /* when it last found the store open, by the database's clock */
    int64_t tables;               /* their age, as the site then had it */
    int64_t running;              /* 0 after a clean stop, with every floor saved */
    int64_t unsaved_serial;       /* the last commit of a process that did not stop so */
};

struct seat;

LEAF_CHECKED leaf_status seat_take(const struct config *config, struct seat **seat, int64_t *serial,
                                   struct recollection *recollection, leaf_error *error);
void seat_leave(struct seat *seat);

/* For any thread, with the seat as `context`. It does not wait for the disk, so it outlasts a kill
 * but perhaps no power cut. */
void seat_save_serial(void *context, int64_t serial);

LEAF_CHECKED leaf_status seat_save(struct seat *seat, const struct recollection *recollection,
                                   bool sync, leaf_error *error);

#endif
