#include "membership/seat.h"

#include "base/error.h"
#include "folder/record.h"
#include "system/random.h"

#include <stdio.h>
#include <string.h>

/* The record has the serial, and then the recollection. */
enum {
    RECOLLECTED = sizeof(struct recollection) / sizeof(int64_t)
};

struct seat {
    struct record *record;
};

leaf_status seat_take(const struct config *config, struct seat **seat, int64_t *serial,
                      struct recollection *recollection, leaf_error *error)
{
    int64_t numbers[1 + RECOLLECTED];
    struct record *record = NULL;
    for (int place = 0; record == NULL; place++) {
        char name[32];
        snprintf(name, sizeof name, RECORD_OF_NODE "%d", place);
        TRY(record_open(config, name, numbers, 1 + RECOLLECTED, &record, error));
    }
    *serial = numbers[0];
    memcpy(recollection, numbers + 1, sizeof *recollection);
    if (recollection->node == 0) {
        *serial = 0;
        recollection->node = (int64_t)(random_number() >> 2) + 1;
    }
    *seat = allocated(malloc(sizeof **seat));
    (*seat)->record = record;
    return LEAF_OK;
}

void seat_leave(struct seat *seat)
{
    record_close(seat->record);
    free(seat);
}

void seat_save_serial(void *seat, int64_t serial)
{
    /* A serial that is too low only hides a loss, and the next seat_save reports the disk. */
    leaf_error error;
    leaf_status unused = record_save(((struct seat *)seat)->record, 0, &serial, 1, false, &error);
    (void)unused;
}

leaf_status seat_save(struct seat *seat, const struct recollection *recollection, bool sync,
                      leaf_error *error)
{
    int64_t numbers[RECOLLECTED];
    memcpy(numbers, recollection, sizeof numbers);
    return record_save(seat->record, 1, numbers, RECOLLECTED, sync, error);
}
