#include "tests/sim/folder.h"

#include "base/error.h"
#include "folder/memory.h"
#include "folder/pin_file.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"

#include <string.h>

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

#define USE_DISK() TRY(use_disk() ? LEAF_OK : fail(error, LEAF_UNAVAILABLE, "the disk fails"))

leaf_status memory_recall_floors(const struct config *config, const struct value *tags,
                                 size_t count, void (*each)(void *context, const struct floor *),
                                 void *context, leaf_error *error)
{
    (void)config;
    if (!use_disk()) {
        losses_note_failed_recall(fiber_self()->process);
        return fail(error, LEAF_UNAVAILABLE, "the disk fails");
    }
    for (size_t i = 0; i < count; i++) {
        int tag = world_tag_named(tags[i].text);
        for (int digits = 0; digits < WIDTHS; digits++) {
            struct mark floor = own_folder()->floors[tag][digits];
            if (floor.high_water > 0) {
                losses_note_recall(fiber_self()->process, tag, digits, floor);
                each(context, &(struct floor){tag_names[tag], digits, floor});
            }
        }
    }
    return LEAF_OK;
}

leaf_status memory_save_floors(const struct config *config, const struct floor *floors,
                               size_t count, leaf_error *error)
{
    (void)config;
    USE_DISK();
    for (const struct floor *floor = floors; floor < floors + count; floor++) {
        struct mark *saved = &own_folder()->floors[world_tag_named(floor->tag)][floor->digits];
        if (mark_is_below(*saved, floor->mark)) {
            *saved = floor->mark;
            saved->drop_below = 0;
        }
    }
    return LEAF_OK;
}

leaf_status memory_recall_secret(const struct config *config, char secret[META_SIZE],
                                 leaf_error *error)
{
    (void)config;
    USE_DISK();
    if (own_folder()->secret[0] != '\0') {
        memcpy(secret, own_folder()->secret, META_SIZE);
    }
    return LEAF_OK;
}

leaf_status memory_save_secret(const struct config *config, const char *secret, leaf_error *error)
{
    (void)config;
    USE_DISK();
    if (own_folder()->secret[0] == '\0') {
        snprintf(own_folder()->secret, META_SIZE, "%s", secret);
    }
    return LEAF_OK;
}
