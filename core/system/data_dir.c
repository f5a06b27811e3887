#include "system/data_dir.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static leaf_status unwritable(const char *folder, leaf_error *error)
{
    return fail(error, LEAF_MISCONFIGURED,
                "cannot write to the data folder %s: %s; set leaf.data_dir to one that can be "
                "written",
                folder, strerror(errno));
}

leaf_status data_dir_path(const char *folder, const char *name, char path[PATH_MAX],
                          leaf_error *error)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return unwritable(folder, error);
    }
    return LEAF_OK;
}

static bool sync_folder(const char *folder)
{
    int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool synced = fsync(file) == 0;
    close(file);
    return synced;
}

/* Makes the folders that lead to `path`, durably: a store must not vanish with its folder. */
static bool make_parents(char *path)
{
    char parent[PATH_MAX + sizeof "/.."];
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        snprintf(parent, sizeof parent, "%s/..", path);
        bool there = mkdir(path, 0700) == 0 ? sync_folder(parent) : errno == EEXIST;
        *slash = '/';
        if (!there) {
            return false;
        }
    }
    return true;
}

static bool finish_draft(const char *folder, int file)
{
    /* What root makes with leafctl must stay usable by the service that owns the folder. */
    struct stat owner;
    if (geteuid() == 0 && stat(folder, &owner) == 0 && owner.st_uid != 0 &&
        fchown(file, owner.st_uid, owner.st_gid) != 0) {
        return false;
    }
    return fsync(file) == 0;
}

leaf_status data_dir_ensure(const char *folder, const char *name, data_dir_fill_fn *fill,
                            const void *context, leaf_error *error)
{
    char path[PATH_MAX], draft[PATH_MAX];
    TRY(data_dir_path(folder, name, path, error));
    TRY(data_dir_path(folder, ".new-XXXXXX", draft, error));
    if ((access(folder, F_OK) != 0 && !make_parents(path)) || eaccess(folder, W_OK | X_OK) != 0) {
        return unwritable(folder, error);
    }
    if (access(path, F_OK) == 0) {
        return LEAF_OK;
    }

    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        return unwritable(folder, error);
    }
    leaf_status status = fill(file, draft, context, error);
    if (status == LEAF_OK && !finish_draft(folder, file)) {
        status = unwritable(folder, error);
    }
    /* Before anyone can open it: a close drops all of this process's SQLite locks on a file. */
    close(file);
    /* If another process has got there first, its file stands. */
    if (status == LEAF_OK &&
        ((link(draft, path) != 0 && errno != EEXIST) || !sync_folder(folder))) {
        status = unwritable(folder, error);
    }
    unlink(draft);
    return status;
}

int64_t data_dir_birth(const char *folder, const char *name)
{
    char path[PATH_MAX];
    leaf_error unused;
    struct statx facts;
    if (data_dir_path(folder, name, path, &unused) != LEAF_OK ||
        statx(AT_FDCWD, path, 0, STATX_BTIME, &facts) != 0) {
        return 0;
    }
    return facts.stx_mask & STATX_BTIME
               ? facts.stx_btime.tv_sec * 1000000000 + facts.stx_btime.tv_nsec
               : 1;
}

leaf_status data_dir_fail(const char *path, leaf_status status, leaf_error *error)
{
    return fail(error, status, "cannot use %s in leaf.data_dir: %s", path, strerror(errno));
}

leaf_status data_dir_open_locked(const char *folder, const char *name, char path[PATH_MAX],
                                 int *descriptor, leaf_error *error)
{
    TRY(data_dir_path(folder, name, path, error));
    *descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (*descriptor < 0) {
        return data_dir_fail(path, LEAF_MISCONFIGURED, error);
    }
    if (flock(*descriptor, LOCK_EX | LOCK_NB) == 0) {
        return LEAF_OK;
    }
    leaf_status status =
        errno == EWOULDBLOCK ? LEAF_OK : data_dir_fail(path, LEAF_MISCONFIGURED, error);
    close(*descriptor);
    *descriptor = -1;
    return status;
}

void data_dir_close_locked(int descriptor)
{
    /* Closing alone would leave the lock with any child that inherited the descriptor. */
    flock(descriptor, LOCK_UN);
    close(descriptor);
}
