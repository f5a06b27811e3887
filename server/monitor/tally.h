/* All that is known of one counter, and what it means for the supply of IDs. */
#ifndef SERVER_MONITOR_TALLY_H
#define SERVER_MONITOR_TALLY_H

#include "listed_rule.h"
#include "refusals.h"

/* The most pressing comes last. */
enum concern {
    CONCERN_NONE,
    CONCERN_SPACE,     /* 80% of the IDs are gone */
    CONCERN_RUNWAY,    /* the buffers last less than a tenth of leaf.segment.reserve_for */
    CONCERN_LAST_IDS,  /* 95% are gone */
    CONCERN_EXHAUSTED, /* this node can issue no more */
    CONCERN_FAILING,   /* a request has just been refused, or the last one would be again */
    CONCERN_STOPPED,   /* by a rule that is bad, or has been edited */
    CONCERN_COUNT,
};

struct tally {
    leaf_counter_stats counter; /* its limit is 0 if only refusals tell of it */
    bool known;                 /* the tag exists; otherwise callers have merely named it */
    bool loaded;                /* the counter is in use on this node */
    const char *description;    /* may be NULL */
    const struct listed_rule *listed_rule; /* likewise */
    unsigned lanes;                        /* that it issues from, once the store has listed it */
    struct refused refused;

    /* What tally_assess makes of those. */
    double runway_s;        /* infinite while there is no demand on the buffers */
    int64_t unreserved;     /* how many IDs the store can still give out */
    double used;            /* the share of the ID space that is gone, from 0 to 1 */
    bool used_by_plain_ids; /* an opaque width ends when the tag's plain IDs grow as long */
    bool failing;
    enum concern concern;
};

struct circumstances {
    bool store_down;
    double short_runway_s;
    int64_t plain_high_water; /* of the same tag */
};

void tally_assess(struct tally *tally, const struct circumstances *circumstances);

#endif
