#include "tests/sim/folder.h"

#include "base/error.h"
#include "base/number.h"
#include "folder/pin_file.h"
#include "tests/sim/dice.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"

#include <stdlib.h>
#include <string.h>

#define DISK_US (2 * MILLISECOND_US)
#define SLOW_DISK_US SECOND_US

static int64_t births;

static struct folder *own_folder(void)
{
    return fiber_self()->process->host->folder;
}

void folder_empty(struct folder *folder)
{
    *folder = (struct folder){.failed_us = folder->failed_us};
}

void folder_copy(struct folder *to, const struct folder *from)
{
    const int64_t failed_us = larger(to->failed_us, from->failed_us);
    *to = *from;
    to->failed_us = failed_us;
    for (int i = 0; i < HOSTS_MAX; i++) {
        to->seats[i] = (struct record){.copy = from->seats[i].birth != 0 || from->seats[i].copy};
        to->claims[i] = (struct record){.copy = from->claims[i].birth != 0 || from->claims[i].copy};
    }
}

bool folder_is_foreign(const struct host *host)
{
    const char *identity = host->folder->home.identity;
    return identity[0] != '\0' && strcmp(identity, host->database->rows[IDENTITY_KEY].text) != 0;
}

void folder_note_crash(struct folder *folder, const struct process *process)
{
    for (int i = 0; i < 2 * HOSTS_MAX; i++) {
        struct record *record = i < HOSTS_MAX ? &folder->seats[i] : &folder->claims[i - HOSTS_MAX];
        if (record->holder == process && world.mishap_odds > 0 && one_in(8)) {
            trace("what it had not synced is lost");
            memcpy(record->numbers, record->synced, sizeof record->numbers);
            folder->failed_us = now_us();
        }
        record->holder = record->holder == process ? NULL : record->holder;
    }
}

static bool disk_works(bool mishap)
{
    if (process_has_crashed()) {
        return false;
    }
    if (mishap || now_us() < own_folder()->broken_until_us) {
        own_folder()->failed_us = now_us();
        process_note_trouble(fiber_self()->process, now_us());
        return false;
    }
    return true;
}

/* Takes the time of one access, and returns whether it works. */
static bool use_disk(void)
{
    if (process_has_crashed()) {
        return false;
    }
    const bool mishap = world_has_mishap(), slow = mishap && one_in(2);
    const int64_t duration_us = dice_below(slow ? SLOW_DISK_US : DISK_US);
    process_note_trouble(fiber_self()->process, slow ? now_us() + duration_us : 0);
    fiber_sleep(duration_us);
    process_sit_out_pause();
    return disk_works(mishap && !slow);
}

static leaf_status fail_unless(bool works, leaf_error *error)
{
    return works ? LEAF_OK : fail(error, LEAF_UNAVAILABLE, "the disk fails");
}

#define USE_DISK() TRY(fail_unless(use_disk(), error))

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
    return fail_unless(works, error);
}

void pin_file_close(struct pin_file *file)
{
    (void)file;
}

leaf_status record_open(const struct config *config, const char *name, int64_t *numbers,
                        size_t count, struct record **record, leaf_error *error)
{
    TRY(fail_unless(!process_has_crashed(), error));
    struct process *process = fiber_self()->process;
    const bool seat = strncmp(name, RECORD_OF_NODE, strlen(RECORD_OF_NODE)) == 0;
    struct record *found =
        seat ? &own_folder()->seats[strtol(name + strlen(RECORD_OF_NODE), NULL, 10)]
             : &own_folder()->claims[config->snowflake.pinned_worker];
    *record = found->holder == NULL ? found : NULL;
    if (*record != NULL) {
        found->holder = process;
        found->copy = found->copy && found->birth == 0;
        found->birth = found->birth != 0 ? found->birth : ++births;
        process->witness.seat = seat ? found->birth : process->witness.seat;
        memcpy(numbers, found->numbers, count * sizeof *numbers);
    }
    return LEAF_OK;
}

bool record_is_copy(const struct record *record)
{
    return record->copy;
}

leaf_status record_save(struct record *record, size_t first, const int64_t *numbers, size_t count,
                        bool sync, leaf_error *error)
{
    TRY(fail_unless(disk_works(false), error));
    memcpy(record->numbers + first, numbers, count * sizeof *numbers);
    if (sync) {
        USE_DISK();
        memcpy(record->synced, record->numbers, sizeof record->synced);
    }
    return LEAF_OK;
}

void record_close(struct record *record)
{
    record->holder = process_has_crashed() ? record->holder : NULL;
}

void record_delete(const struct config *config, const char *kind)
{
    (void)config;
    struct folder *folder = own_folder();
    memset(strcmp(kind, RECORD_OF_NODE) == 0 ? folder->seats : folder->claims, 0,
           sizeof folder->seats);
}

leaf_status memory_recall_home(struct home *home, leaf_error *error)
{
    (void)error;
    const struct config *config = home->config;
    *home = own_folder()->home;
    home->config = config;
    return LEAF_OK;
}

leaf_status memory_save_home(struct home *home, bool replace, leaf_error *error)
{
    USE_DISK();
    struct folder *folder = own_folder();
    if (replace && strcmp(home->key, folder->home.key) != 0) {
        memset(folder->floors, 0, sizeof folder->floors);
        folder->secret[0] = '\0';
        folder->foreign_lanes = 0;
    }
    if (replace || folder->home.address[0] == '\0') {
        folder->home = *home;
    }
    return memory_recall_home(home, error);
}

/* Only a folder of release 1.0.0 has keys and no home. */
leaf_status memory_list_keys(const struct config *config,
                             void (*each)(void *context, const char *key), void *context,
                             leaf_error *error)
{
    (void)config;
    (void)each;
    (void)context;
    USE_DISK();
    return LEAF_OK;
}

static void pass_floors(int tag, floor_fn *each, void *context)
{
    for (int digits = 0; digits < WIDTHS; digits++) {
        const struct mark floor = own_folder()->floors[tag][digits];
        if (floor.high_water > 0) {
            each(context, &(struct floor){tag_names[tag], digits, floor});
        }
    }
}

leaf_status memory_recall_floors(const struct home *home, const struct value *tags, size_t count,
                                 floor_fn *each, void *context, leaf_error *error)
{
    (void)home;
    USE_DISK();
    for (size_t i = 0; i < count; i++) {
        if (!world_is_filler(tags[i].text)) {
            pass_floors(world_tag_named(tags[i].text), each, context);
        }
    }
    return LEAF_OK;
}

leaf_status memory_list_floors(const struct home *home, const struct floor *after, size_t most,
                               floor_fn *each, void *context, leaf_error *error)
{
    (void)home;
    expect(after->tag[0] == '\0' && most > TAGS_MAX * WIDTHS, "the floors take more than a page");
    USE_DISK();
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        pass_floors(tag, each, context);
    }
    return LEAF_OK;
}

leaf_status memory_save_floors(const struct home *home, const struct floor *floors, size_t count,
                               leaf_error *error)
{
    (void)home;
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

leaf_status memory_recall_secret(const struct home *home, char secret[META_SIZE], leaf_error *error)
{
    (void)home;
    USE_DISK();
    if (own_folder()->secret[0] != '\0') {
        memcpy(secret, own_folder()->secret, META_SIZE);
    }
    return LEAF_OK;
}

leaf_status memory_save_secret(const struct home *home, const char *secret, leaf_error *error)
{
    (void)home;
    USE_DISK();
    if (own_folder()->secret[0] == '\0') {
        snprintf(own_folder()->secret, META_SIZE, "%s", secret);
    }
    return LEAF_OK;
}

leaf_status memory_recall_lanes(const struct home *home, struct lane_map *map, leaf_error *error)
{
    (void)home;
    USE_DISK();
    *map = (struct lane_map){.own = ALL_LANES & ~own_folder()->foreign_lanes};
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        if (!lanes_have(map->own, lane)) {
            snprintf(map->owners[lane], LEAF_OWNER_SIZE, "%s", own_folder()->owner);
        }
    }
    fiber_self()->process->witness.knows_split |= map->own != ALL_LANES;
    return LEAF_OK;
}

leaf_status memory_save_lanes(const struct home *home, const struct lane_map *map,
                              leaf_error *error)
{
    (void)home;
    USE_DISK();
    own_folder()->foreign_lanes |= ALL_LANES & ~map->own;
    own_folder()->owner = database_keep_text(map->owners[lanes_lowest(world.given_lanes)]);
    return LEAF_OK;
}
