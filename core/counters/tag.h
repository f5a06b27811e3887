/* A tag that the node has found in its store, as the files of this folder share it. Each field
 * needs the lock unless it is marked otherwise. */
#ifndef LEAF_TAG_H
#define LEAF_TAG_H

#include "ids/buffer.h"
#include "ids/demand.h"
#include "ids/permutation.h"
#include "runtime/parking.h"
#include "store/reservation.h"

enum {
    PLAIN = 0 /* the digits of the counter behind segment and sequence IDs */
};

struct refusal {
    int64_t until_us;
    leaf_error error;
};

struct counter {
    struct buffer buffer;
    struct tag *tag;                    /* constant */
    int digits;                         /* constant */
    _Atomic(struct counter *) next;     /* the tag's opaque counters follow its plain one */
    uint8_t key[PERMUTATION_KEY_BYTES]; /* set once, before the buffer first opens */
    bool has_key;
    bool prefetching;   /* its buffer is in use, and the counter has not run out */
    bool refilling;     /* the reservation under way includes a run for the buffer */
    bool needs_mending; /* the audit saw something that a reservation must look into */
    bool unsaved;       /* its floor has risen since it was last remembered */
    bool audited;       /* the audit's read has shown its mark */
    struct mark floor;
    struct demand demand;
    struct refusal *refusal;         /* the last that the store gave, if any */
    struct checkpoint recorded_rate; /* in the store: when, and how many a second */
    struct queue waiters;
    struct counter *next_unsaved;
    int64_t sequence_issued, issued_at_audit;
    struct rate buffered_rate, sequence_rate;
};

enum activity {
    TAG_GONE,   /* it has no row, as far as the node knows */
    TAG_ACTIVE, /* audited about once a second */
    TAG_IDLE,   /* its buffers are paused, so its next request comes to the lock */
    ACTIVITY_COUNT,
};

/* A tag's rule as the node last read it. The first three change only while nobody reads the table
 * of tags, so its readers need no lock for them. */
struct ruling {
    struct rule *rule;
    int64_t max;   /* its last ID, or 0 */
    int lane;      /* what {lane} spells: the store's lowest, which it never gives up */
    bool unfixed;  /* the store must first record that IDs are issued under it */
    char *problem; /* why the tag is stopped, if it is */
};

TAILQ_HEAD(tag_list, tag);

struct tag {
    struct counter plain;
    int64_t step;
    struct queue sequence_waiters;
    struct demand sequence_demand;
    struct counter *last_reserved;
    struct ruling ruling;
    bool awaits_fixing; /* its requests wait for the look-up, which is to fix the rule */
    struct keyed_tag keyed;

    /* tags.c's */
    _Atomic int keepers; /* the table, and whoever uses the tag without the lock */
    bool shown;          /* its name has been promised to last as long as the node */
    enum activity activity;
    TAILQ_ENTRY(tag) by_activity;
    struct tag *next_in_bucket;

    /* lookup.c's, by the number of a look-up */
    int64_t found_in;
    int64_t awaited_in; /* by a request that may turn out to be for this tag */

    /* audit.c's */
    bool asked;   /* a request has come to the lock since the last look */
    bool audited; /* the read has shown its row */
    int64_t used_us;

    /* schedule.c's */
    struct turn {
        struct tag_list *list; /* where it waits for a reservation, if anywhere */
        TAILQ_ENTRY(tag) in_list;
        int64_t due_us;           /* when its rest there ends */
        int64_t callers_expected; /* whom its last commit served, and who are not back yet */
        bool under_way;
        bool alone;                     /* it may be what made a shared transaction fail */
        int setbacks;                   /* since its last success */
        enum store_fault fault, logged; /* of its last reservation, and as the log last said */
    } turn;

    uint64_t hash; /* constant, as is the name */
    size_t length;
    char name[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `counter` */
#define FOR_EACH_COUNTER(counter, tag) \
    for (struct counter *counter = &(tag)->plain; (counter) != NULL; (counter) = (counter)->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* It needs no lock. */
static inline struct counter *tag_find_counter(struct tag *tag, int digits)
{
    struct counter *counter = &tag->plain;
    while (counter != NULL && counter->digits != digits) {
        counter = counter->next;
    }
    return counter;
}

static inline bool counter_is_awaited(const struct counter *counter)
{
    return counter->waiters.length > 0 ||
           (counter->digits == PLAIN && counter->tag->sequence_waiters.length > 0);
}

static inline bool counter_needs_refill(const struct counter *counter)
{
    return counter->waiters.length > 0 ||
           (counter->prefetching && buffer_wants_spare(&counter->buffer));
}

#endif
