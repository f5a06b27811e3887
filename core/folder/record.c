#include "folder/record.h"

#include "base/error.h"
#include "system/data_dir.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE = 20,
    TEXT_SIZE = LINE * (RECORD_NUMBERS_MAX + 1) + 1,
};

struct record {
    int descriptor;
    bool copy;
    char path[PATH_MAX];
};

static bool write_lines(int descriptor, size_t first, const int64_t *numbers, size_t count)
{
    char text[TEXT_SIZE];
    for (size_t i = 0; i < count; i++) {
        snprintf(text + i * LINE, LINE + 1, "%019" PRIu64 "\n", (uint64_t)numbers[i] & INT64_MAX);
    }
    return pwrite(descriptor, text, count * LINE, (off_t)(first * LINE)) == (ssize_t)(count * LINE);
}

static leaf_status fill(int descriptor, const char *path, const void *count, leaf_error *error)
{
    const int64_t zeros[RECORD_NUMBERS_MAX + 1] = {0};
    return write_lines(descriptor, 0, zeros, *(const size_t *)count + 1)
               ? LEAF_OK
               : data_dir_fail(path, LEAF_MISCONFIGURED, error);
}

static leaf_status read_lines(struct record *record, int64_t birth, int64_t *numbers, size_t count,
                              leaf_error *error)
{
    char text[TEXT_SIZE] = "";
    int64_t lines[RECORD_NUMBERS_MAX + 1];
    bool whole =
        pread(record->descriptor, text, sizeof text - 1, 0) >= (ssize_t)((count + 1) * LINE);
    for (size_t i = 0; whole && i <= count; i++) {
        whole = strspn(text + i * LINE, "0123456789") == LINE - 1;
        lines[i] = strtoll(text + i * LINE, NULL, 10);
    }
    if (!whole) {
        return fail(error, LEAF_MISCONFIGURED, "%s is damaged; delete it", record->path);
    }
    record->copy = lines[0] != 0 && lines[0] != birth;
    if (lines[0] != birth) {
        memset(lines, 0, sizeof lines);
        lines[0] = birth;
        if (!write_lines(record->descriptor, 0, lines, count + 1)) {
            return data_dir_fail(record->path, LEAF_MISCONFIGURED, error);
        }
    }
    memcpy(numbers, lines + 1, count * sizeof *numbers);
    return LEAF_OK;
}

leaf_status record_open(const struct config *config, const char *name, int64_t *numbers,
                        size_t count, struct record **record, leaf_error *error)
{
    *record = NULL;
    struct record opened;
    TRY(data_dir_ensure(config->data_dir, name, fill, &count, error));
    TRY(data_dir_open_locked(config->data_dir, name, opened.path, &opened.descriptor, error));
    if (opened.descriptor < 0) {
        return LEAF_OK;
    }
    if (read_lines(&opened, data_dir_birth(config->data_dir, name), numbers, count, error) !=
        LEAF_OK) {
        data_dir_close_locked(opened.descriptor);
        return error->status;
    }
    *record = allocated(malloc(sizeof opened));
    **record = opened;
    return LEAF_OK;
}

bool record_is_copy(const struct record *record)
{
    return record->copy;
}

leaf_status record_save(struct record *record, size_t first, const int64_t *numbers, size_t count,
                        bool sync, leaf_error *error)
{
    if (!write_lines(record->descriptor, first + 1, numbers, count) ||
        (sync && fdatasync(record->descriptor) != 0)) {
        return data_dir_fail(record->path, LEAF_UNAVAILABLE, error);
    }
    return LEAF_OK;
}

void record_close(struct record *record)
{
    data_dir_close_locked(record->descriptor);
    free(record);
}

void record_delete(const struct config *config, const char *kind)
{
    DIR *folder = opendir(config->data_dir);
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        if (strncmp(entry->d_name, kind, strlen(kind)) == 0 &&
            isdigit((unsigned char)entry->d_name[strlen(kind)])) {
            unlinkat(dirfd(folder), entry->d_name, 0);
        }
    }
    if (folder != NULL) {
        closedir(folder);
    }
}
