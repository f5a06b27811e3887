#include "tests/sim/folder.h"

#include "base/error.h"
#include "store/statements.h"
#include "system/pin_file.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"

#define DISK_US (2 * MILLISECOND_US)
#define SLOW_DISK_US SECOND_US

static struct folder *own_folder(void)
{
    return fiber_self()->process->host->folder;
}

/* Takes the time of one access, and returns whether it works. */
static bool use_disk(void)
{
    if (process_has_crashed()) {
        return false;
    }
    bool mishap = world_has_mishap(), slow = mishap && one_in(2);
    fiber_sleep(dice_below(slow ? SLOW_DISK_US : DISK_US));
    process_sit_out_pause();
    return !process_has_crashed() && (slow || !mishap) && now_us() >= own_folder()->broken_until_us;
}

leaf_status pin_file_open(const struct config *config, struct pin_file **file,
                          int64_t *reserved_until_ms, leaf_error *error)
{
    (void)error;
    *file = &own_folder()->pins[config->snowflake.pinned_worker];
    *reserved_until_ms = (*file)->reserved_until_ms;
    return LEAF_OK;
}

leaf_status pin_file_save(struct pin_file *file, int64_t reserved_until_ms, leaf_error *error)
{
    bool works = use_disk();
    if (works || (!process_has_crashed() && one_in(2))) {
        file->reserved_until_ms = reserved_until_ms;
    }
    return works ? LEAF_OK : fail(error, LEAF_UNAVAILABLE, "the disk fails");
}

void pin_file_close(struct pin_file *file)
{
    (void)file;
}

static void recall_floors(const struct folder *folder, const struct step *step)
{
    const struct value *names = &step->arguments[1];
    for (size_t i = 0; i < names->length; i++) {
        int tag = world_tag_named(names->list[i].text);
        for (int digits = 0; digits < WIDTHS; digits++) {
            struct mark floor = folder->floors[tag][digits];
            if (floor.high_water > 0) {
                losses_note_recall(fiber_self()->process, tag, digits, floor);
                step->on_row(step->context,
                             ARGUMENTS(TEXT(tag_names[tag]), NUMBER(digits),
                                       NUMBER(floor.high_water), NUMBER(floor.stride),
                                       NUMBER(floor.generation)));
            }
        }
    }
}

static void save_floor(struct folder *folder, const struct value *arguments)
{
    struct mark *saved = &folder->floors[world_tag_named(arguments[1].text)][arguments[2].number];
    struct mark floor = {arguments[3].number, arguments[4].number, arguments[5].number, 0};
    if (floor.generation > saved->generation ||
        (floor.generation == saved->generation && floor.high_water > saved->high_water)) {
        *saved = floor;
    }
}

static leaf_status run(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error)
{
    struct folder *folder = own_folder();
    /* The floors of a transaction take one access, and land one by one. */
    const bool accesses = steps->statement != &sql_save_floor && steps->statement != &sql_commit;
    if (accesses ? !use_disk() : process_has_crashed()) {
        if (steps->statement == &sql_begin_reading) {
            losses_note_failed_recall(fiber_self()->process);
        }
        return connection_fail(connection, STORE_DOWN, error, "the disk fails");
    }
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->statement == &sql_recall_floors) {
            recall_floors(folder, step);
        } else if (step->statement == &sql_save_floor) {
            save_floor(folder, step->arguments);
        } else if (step->statement == &sql_recall_key && folder->secret[0] != '\0') {
            step->on_row(step->context, ARGUMENTS(TEXT(folder->secret)));
        } else if (step->statement == &sql_save_key && folder->secret[0] == '\0') {
            snprintf(folder->secret, sizeof folder->secret, "%s", step->arguments[1].text);
        }
    }
    return LEAF_OK;
}

static leaf_status open_memory(struct connection *connection, leaf_error *error)
{
    (void)error;
    connection->session = own_folder();
    return LEAF_OK;
}

static void close_memory(struct connection *connection)
{
    (void)connection;
}

const struct driver memory_driver = {open_memory, NULL, run, close_memory};
