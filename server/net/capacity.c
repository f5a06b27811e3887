#include "capacity.h"

#include "base/number.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* Kept back from callers, so that they cannot keep the node from its store and files. */
    DESCRIPTORS_RESERVED = 64,
    DESCRIPTORS_PER_LOOP = 10,
    /* For tags, reports and the threads that start later. */
    BYTES_RESERVED = 64 << 20,
    /* What one holds while a batch is written to it, which any of them may ask for. */
    BYTES_PER_CONNECTION = 160 << 10,
    /* Each arena takes address space 64 MiB at a time, which no other can use. */
    BYTES_PER_ARENA = 1 << 30,
};

static int64_t limit_on(unsigned resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    return limit.rlim_cur > INT64_MAX ? INT64_MAX : (int64_t)limit.rlim_cur;
}

static int64_t descriptors_reserved(const leaf_settings *settings)
{
    return DESCRIPTORS_RESERVED +
           DESCRIPTORS_PER_LOOP * leaf_settings_number(settings, "leaf.threads");
}

void capacity_prepare(const leaf_settings *settings)
{
    rlim_t wanted = (rlim_t)(leaf_settings_number(settings, "leaf.limit.connections") +
                             descriptors_reserved(settings));
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < wanted) {
        limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (limit_on(RLIMIT_AS) < INT64_MAX) {
        mallopt(M_ARENA_MAX, (int)larger(1, smaller(limit_on(RLIMIT_AS) / BYTES_PER_ARENA, 1024)));
    }
}

/* `field` is the line of /proc/self/status that the resource limits. */
static int64_t room_in_memory(unsigned resource, const char *field)
{
    int64_t used_kib = 0;
    FILE *status = fopen("/proc/self/status", "re");
    if (status) {
        for (char line[256]; fgets(line, sizeof line, status);) {
            if (strncmp(line, field, strlen(field)) == 0) {
                used_kib = strtoll(line + strlen(field), NULL, 10);
            }
        }
        fclose(status);
    }
    return (limit_on(resource) - used_kib * 1024 - BYTES_RESERVED) / BYTES_PER_CONNECTION;
}

int64_t capacity_for_connections(const struct server *server)
{
    const struct {
        const char *name;
        int64_t room;
    } limits[] = {
        {"the hard limit on open files",
         limit_on(RLIMIT_NOFILE) - descriptors_reserved(server->settings)},
        {"the limit on address space", room_in_memory(RLIMIT_AS, "VmSize:")},
        {"the limit on data size", room_in_memory(RLIMIT_DATA, "VmData:")},
    };
    int64_t wanted = leaf_settings_number(server->settings, "leaf.limit.connections");
    int64_t allowed = wanted;
    for (size_t i = 0; i < sizeof limits / sizeof limits[0]; i++) {
        int64_t room = larger(1, limits[i].room);
        if (room < allowed) {
            allowed = room;
            log_write(server->log, room < wanted / 2 ? LEAF_LOG_WARN : LEAF_LOG_DEBUG,
                      "%s leaves room for %" PRId64 " connections, not the %" PRId64
                      " of leaf.limit.connections",
                      limits[i].name, room, wanted);
        }
    }
    return allowed;
}
