/* The demand that was refused, by counter. Its size is fixed. Names that are not known to be tags,
 * which callers can invent while the store cannot be asked, have a small part of it to themselves,
 * so they never push out a real tag. Any thread may call these. */
#ifndef SERVER_MONITOR_REFUSALS_H
#define SERVER_MONITOR_REFUSALS_H

#include "server/common/fault.h"

enum {
    REFUSALS_KNOWN_MAX = 4096,
    REFUSALS_UNKNOWN_MAX = 64,
    REFUSALS_MATTER_S = 3600, /* after this long, a refusal says nothing of what callers want */
};

/* What became of one counter's callers. */
struct refused {
    int64_t requests;     /* 0 if none was refused, and then so is the rest */
    double per_second;    /* IDs, lately */
    int64_t batch;        /* what the last refused request for buffered IDs needed, or 0 */
    double seconds_ago;   /* since the last request, which the remaining fields describe */
    enum fault_code code; /* unavailable, overloaded, exhausted or wrong_mode */
    bool buffered;        /* a buffer could have served it */
};

struct refusals;

struct refusals *refusals_new(void);
void refusals_free(struct refusals *refusals);

/* Ignores a request that was bad, or has no tag. */
void refusals_note(struct refusals *refusals, const leaf_request *request, enum fault_code code);

/* Says which tags exist, in place of what was said before. */
void refusals_know(struct refusals *refusals, const char *const *tags, size_t count);

/* `each` must not block, and `tag` is valid during the call alone. */
void refusals_visit(struct refusals *refusals,
                    void (*each)(void *context, const char *tag, int digits,
                                 const struct refused *refused),
                    void *context);

#endif
