/* Which command does what. */
#ifndef SERVER_REDIS_COMMANDS_H
#define SERVER_REDIS_COMMANDS_H

#include "server/common/text.h"

struct call;

enum {
    COMMAND_OPEN = 1,         /* needs no known token; taking IDs has its own check */
    COMMAND_NEVER_QUEUED = 2, /* runs at once after MULTI */
    COMMAND_NAMES_TAG = 4,    /* its first argument is a tag */
    COMMAND_GIVES_NUMBER = 8, /* callers may take its reply for an ID */
    COMMAND_EXPIRES = 16,     /* only keyed counters take it */
};

struct redis_command {
    struct text name;
    const char *arguments;
    size_t words_min, words_max; /* with the name */
    /* Adds one reply for each of the call's repeats, or fills its fault and returns false. */
    bool (*run)(struct call *call);
    unsigned flags;
    /* Why it is not supported. Such a row has nothing else but its name and flags. */
    const char *refusal;
};

extern const struct redis_command redis_commands[];
extern const size_t redis_command_count;

/* Ignores case. Returns NULL if there is none. */
const struct redis_command *redis_command_find(struct text name);

#endif
