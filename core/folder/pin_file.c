/* The file is two lines: the reserved time as 19 digits, then the layout. Only the first is ever
 * rewritten, in place and within one sector, so a crash cannot tear it. */
#include "folder/pin_file.h"

#include "base/error.h"
#include "system/data_dir.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIME_FORMAT "%019" PRId64

enum {
    TIME_DIGITS = 19,
    TIME_ZEROS = 4, /* that lead every time before the year 33000 */
};

struct pin_file {
    int descriptor;
    char path[PATH_MAX];
};

static leaf_status fill(int descriptor, const char *path, const void *layout, leaf_error *error)
{
    if (dprintf(descriptor, TIME_FORMAT "\n%s\n", INT64_C(0), (const char *)layout) < 0) {
        return data_dir_fail(path, LEAF_MISCONFIGURED, error);
    }
    return LEAF_OK;
}

static leaf_status read_time(struct pin_file *file, const char *layout, int64_t *reserved_until_ms,
                             leaf_error *error)
{
    char text[TIME_DIGITS + LAYOUT_TEXT_SIZE + 2] = "";
    ssize_t size = pread(file->descriptor, text, sizeof text - 1, 0);
    if (size < TIME_DIGITS + 2 || strspn(text, "0123456789") != TIME_DIGITS ||
        strspn(text, "0") < TIME_ZEROS || text[size - 1] != '\n') {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s is damaged; delete it only if the clock is past every ID of this worker",
                    file->path);
    }
    text[size - 1] = '\0';
    *reserved_until_ms = strtoll(text, NULL, 10);
    return layout_check(layout, text + TIME_DIGITS + 1, file->path, error);
}

leaf_status pin_file_open(const struct config *config, struct pin_file **file,
                          int64_t *reserved_until_ms, leaf_error *error)
{
    char name[64], layout[LAYOUT_TEXT_SIZE];
    snprintf(name, sizeof name, "worker-%" PRId64 "-%" PRId64, config->snowflake.datacenter,
             config->snowflake.pinned_worker);
    layout_text(&config->snowflake.layout, layout);
    TRY(data_dir_ensure(config->data_dir, name, fill, layout, error));

    struct pin_file opened;
    TRY(data_dir_open_locked(config->data_dir, name, opened.path, &opened.descriptor, error));
    if (opened.descriptor < 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "another node holds %s; give each its own leaf.snowflake.worker", opened.path);
    }
    leaf_status status = read_time(&opened, layout, reserved_until_ms, error);
    if (status != LEAF_OK) {
        data_dir_close_locked(opened.descriptor);
        return status;
    }
    *file = allocated(malloc(sizeof opened));
    **file = opened;
    return LEAF_OK;
}

leaf_status pin_file_save(struct pin_file *file, int64_t reserved_until_ms, leaf_error *error)
{
    char digits[TIME_DIGITS + 2];
    snprintf(digits, sizeof digits, TIME_FORMAT, reserved_until_ms);
    if (pwrite(file->descriptor, digits, TIME_DIGITS, 0) != TIME_DIGITS ||
        fdatasync(file->descriptor) != 0) {
        return data_dir_fail(file->path, LEAF_UNAVAILABLE, error);
    }
    return LEAF_OK;
}

void pin_file_close(struct pin_file *file)
{
    data_dir_close_locked(file->descriptor);
    free(file);
}
