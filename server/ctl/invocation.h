/* One run of leafctl: a command and what it was given. */
#ifndef SERVER_CTL_INVOCATION_H
#define SERVER_CTL_INVOCATION_H

#include "base/error.h"

enum option_id {
    OPTION_START,
    OPTION_STEP,
    OPTION_DESCRIPTION,
    OPTION_MODE,
    OPTION_DIGITS,
    OPTION_MAX,
    OPTION_PATTERN,
    OPTION_ZONE,
    OPTION_RESTART,
    OPTION_KEYED,
    OPTION_IF_MISSING,
    OPTION_KEY,
    OPTION_DATE,
    OPTION_ALLOW_DUPLICATES,
    OPTION_KEEP_FLOORS,
    OPTION_DROP_FLOORS,
    OPTION_SKIP,
    OPTION_NOTHING_LOST,
    OPTION_LANES,
    OPTION_YES,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
};

struct invocation {
    leaf_settings *settings;
    const char *options[OPTION_COUNT]; /* NULL for one not given, and empty for a switch */
    char **operands;
    size_t operand_count;
    leaf_store *store; /* after invocation_open_store */
};

static inline bool invocation_has(const struct invocation *invocation, enum option_id option)
{
    return invocation->options[option] != NULL;
}

/* Says on stderr which store the settings name. */
void invocation_announce_store(const struct invocation *invocation);

/* Each announces the store, and adds the tables that it lacks. The first makes a store only if the
 * settings name it, the second in any case, and the third never. */
LEAF_CHECKED leaf_status invocation_open_store(struct invocation *invocation, leaf_error *error);
LEAF_CHECKED leaf_status invocation_open_or_make_store(struct invocation *invocation,
                                                       leaf_error *error);
LEAF_CHECKED leaf_status invocation_open_existing_store(struct invocation *invocation,
                                                        leaf_error *error);

/* Reads an argument that the error calls `name`. Absent text leaves `number` alone. */
LEAF_CHECKED leaf_status invocation_number(const char *name, const char *text, int64_t most,
                                           int64_t *number, leaf_error *error);

/* The tag that is the first operand, with --key and --date. */
LEAF_CHECKED leaf_status invocation_counter(const struct invocation *invocation,
                                            leaf_counter_name *name, leaf_error *error);

#endif
