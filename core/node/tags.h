/* The tags that a node has found in its store, and their counters.
 *
 * Neither is freed before the node is, so both can be found and kept without the lock, and a
 * deleted tag keeps its floors. Only names that had a row get in, which bounds the table. */
#ifndef LEAF_TAGS_H
#define LEAF_TAGS_H

#include "ids/buffer.h"
#include "ids/demand.h"
#include "ids/permutation.h"
#include "node/waiters.h"
#include "store/ledger.h"

/* Each field needs the node's lock unless it is marked otherwise. */
struct counter {
    struct buffer buffer;
    struct tag *tag;                    /* constant */
    int digits;                         /* constant; 0 for the plain counter */
    _Atomic(struct counter *) next;     /* the tag's opaque counters follow its plain one */
    uint8_t key[PERMUTATION_KEY_BYTES]; /* set once, before the buffer first opens */
    bool keyed;
    bool prefetching; /* its buffer is in use, and the counter has not run out */
    bool in_doubt;    /* the audit saw something that a reservation must look into */
    bool unsaved;     /* its floor has risen since it was last remembered */
    uint32_t audited; /* the last audit that saw its mark */
    struct mark floor;
    struct demand demand;
    int64_t sequence_issued;
    struct waiter_queue waiters;
    struct counter *next_unsaved;
    struct rates {
        int64_t at_us, buffered, sequence;
        double buffered_per_second, sequence_per_second;
    } rates;
};

TAILQ_HEAD(tag_queue, tag);

struct tag {
    struct counter plain;
    bool present; /* it has a row, as far as the node knows */
    bool reserving;
    enum store_fault fault; /* of its last reservation */
    uint32_t audited;       /* the last audit that saw its row */
    int64_t step;
    struct waiter_queue sequence_waiters;
    int64_t sequence_expected; /* callers whom its last commit served, and who are not back yet */
    struct demand sequence_demand;
    struct counter *last_reserved;
    struct tag_queue *queue; /* where it waits for a reservation, if anywhere */
    TAILQ_ENTRY(tag) in_queue;
    int64_t due_us; /* when its rest in that queue ends */
    uint64_t hash;  /* constant, as is the name */
    size_t length;
    char name[];
};

struct tags {
    _Atomic(struct tag_index *) index;
    uint8_t hash_key[16];
    struct tag **all; /* in the order of arrival */
    size_t count;
};

void tags_init(struct tags *tags);
void tags_free(struct tags *tags);

/* These three need no lock. */
uint64_t tags_hash(const struct tags *tags, const char *name, size_t length);
struct tag *tags_find(struct tags *tags, const char *name, size_t length);
struct counter *tag_find_counter(struct tag *tag, int digits);

/* Each finds the entry, or makes it. A new tag is not yet present. */
struct tag *tags_get(struct tags *tags, const char *name);
struct counter *tag_get_counter(struct tag *tag, int digits);

#endif
