/* What stays the same throughout a run: the settings, and the kind of place that it happens in. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "ids/lanes.h"
#include "settings/settings.h"

enum {
    HOSTS_MAX = 4,
    RULED_TAG = 1,      /* the second of the tags that are asked in every mode may have a rule */
    FIRST_SOLD_TAG = 2, /* from here on they always do, and only sales.h asks for them */
    TAGS_MAX = 4,
    WIDTHS = LEAF_DIGITS_MAX + 1, /* a tag's counters, by their digits; 0 is the plain one */
    LEASES_MAX = 32,              /* workers from lease_from up */
    NODES_MAX = 40,               /* that a store ever lists */
    COUNTERS_MAX = 48,            /* rows of leaf_counter */
    SALES_MAX = 40,               /* and so receipts */
};

#define START_MS INT64_C(1800000000000) /* the true Unix time at the start */

/* Each rules out the faults that nothing could survive together with it. */
enum company {
    ALONE,     /* rows are edited in every way */
    JAVA_LEAF, /* shares the tags; it heeds no mark, so max_id only ever rises */
    FORGETFUL, /* the database loses commits */
};

struct world {
    struct config config;
    int hosts, tags;
    const struct numbering *numberings[TAGS_MAX]; /* of the sold tags; NULL for no such tag */
    bool ruled;                                   /* rules are edited, and sales are made */
    bool all_retry;                               /* every sale has an idempotency key */
    lane_set given_lanes;                         /* to the offshoot; 0 if it is never split off */
    enum company company;
    bool myisam;         /* leaf_alloc takes no locks, and its writes are never rolled back */
    bool shared_folder;  /* among all hosts */
    int64_t latency_us;  /* to the store, one way, at most */
    int64_t mishap_odds; /* one call in this many to the store or a disk goes wrong; 0 for none */
    int64_t idled_us;    /* time that has passed at a stroke, while no node ran */
};

/* Any number of tags whose names start so have a row too, but can only be read. */
#define FILLER "filler-"

extern struct world world;
extern const char *const tag_names[TAGS_MAX];

/* One host with leafd's defaults, but only LEASES_MAX workers, and nothing going wrong. */
void world_make_plain(void);
void world_make_random(void);

/* The true Unix time, which is also the database's. */
int64_t world_time_ms(void);

bool world_is_filler(const char *name);
int world_tag_named(const char *name);
int64_t world_top_worker(void);

/* Rolls the dice for one call, and counts a mishap. */
bool world_has_mishap(void);

#endif
