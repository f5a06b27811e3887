#include "membership/seat.h"

#include "base/error.h"
#include "folder/record.h"
#include "system/random.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* The record has the serial, and then the recollection. */
enum {
    RECOLLECTED = sizeof(struct recollection) / sizeof(int64_t)
};

struct seat {
    struct record *record;
    /* Threads save their serials in any order, and one that fell would hide a loss. */
    pthread_mutex_t saving;
    int64_t saved_serial;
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
    **seat = (struct seat){record, PTHREAD_MUTEX_INITIALIZER, *serial};
    return LEAF_OK;
}

void seat_leave(struct seat *seat)
{
    record_close(seat->record);
    free(seat);
}

void seat_save_serial(void *context, int64_t serial)
{
    struct seat *seat = context;
    /* If this fails, the next seat_save reports the disk. */
    leaf_error error;
    pthread_mutex_lock(&seat->saving);
    if (serial > seat->saved_serial &&
        record_save(seat->record, 0, &serial, 1, false, &error) == LEAF_OK) {
        seat->saved_serial = serial;
    }
    pthread_mutex_unlock(&seat->saving);
}

leaf_status seat_save(struct seat *seat, const struct recollection *recollection, bool sync,
                      leaf_error *error)
{
    int64_t numbers[RECOLLECTED];
    memcpy(numbers, recollection, sizeof numbers);
    return record_save(seat->record, 1, numbers, RECOLLECTED, sync, error);
}
