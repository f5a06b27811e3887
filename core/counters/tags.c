#include "counters/tags.h"

#include "base/error.h"
#include "system/random.h"

#include <assert.h>
#include <sched.h>
#include <sodium.h>
#include <string.h>

enum {
    READER_LOCKS = 16,
    BUCKET_BITS_MIN = 6,
};

struct tags {
    /* A reader takes the one of its processor, so readers share no cache line. A writer
     * takes all. */
    struct {
        alignas(CACHE_LINE) pthread_rwlock_t lock;
    } readers[READER_LOCKS];
    uint8_t hash_key[16];
    /* By the hash's top bits, and each chain in its order, so that no resize disturbs a listing. */
    struct tag **buckets;
    int bucket_bits;
    size_t count;
    struct roll {
        struct tag_list tags;
        size_t count;
        struct tag *next_in_walk; /* NULL for the first */
    } rolls[ACTIVITY_COUNT];
};

unsigned tags_begin_reading(struct tags *tags)
{
    const unsigned reader = (unsigned)sched_getcpu() % READER_LOCKS;
    pthread_rwlock_rdlock(&tags->readers[reader].lock);
    return reader;
}

void tags_end_reading(struct tags *tags, unsigned reader)
{
    pthread_rwlock_unlock(&tags->readers[reader].lock);
}

static void for_each_reader(struct tags *tags, int (*action)(pthread_rwlock_t *))
{
    for (size_t i = 0; i < READER_LOCKS; i++) {
        action(&tags->readers[i].lock);
    }
}

uint64_t tags_hash(const struct tags *tags, const char *name, size_t length)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, length, tags->hash_key);
    return hash >> 1;
}

/* Where the first tag of the bucket with at least that hash is, or would be. */
static struct tag **place_of(const struct tags *tags, uint64_t hash)
{
    struct tag **place = &tags->buckets[hash >> (63 - tags->bucket_bits)];
    while (*place != NULL && (*place)->hash < hash) {
        place = &(*place)->next_in_bucket;
    }
    return place;
}

struct tag *tags_find(const struct tags *tags, const char *name, size_t length)
{
    const uint64_t hash = tags_hash(tags, name, length);
    for (struct tag *tag = *place_of(tags, hash); tag && tag->hash == hash;
         tag = tag->next_in_bucket) {
        if (tag->length == length && memcmp(tag->name, name, length) == 0) {
            return tag;
        }
    }
    return NULL;
}

struct tag *tags_find_from(const struct tags *tags, uint64_t hash)
{
    const uint64_t last_in_bucket = (uint64_t)INT64_MAX >> tags->bucket_bits;
    for (; hash <= INT64_MAX; hash = (hash | last_in_bucket) + 1) {
        struct tag *tag = *place_of(tags, hash);
        if (tag != NULL) {
            return tag;
        }
    }
    return NULL;
}

static void add_to_bucket(struct tags *tags, struct tag *tag)
{
    struct tag **place = place_of(tags, tag->hash);
    tag->next_in_bucket = *place;
    *place = tag;
}

static void resize(struct tags *tags, int bucket_bits)
{
    free(tags->buckets);
    tags->buckets = allocated(calloc((size_t)1 << bucket_bits, sizeof(struct tag *)));
    tags->bucket_bits = bucket_bits;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        struct tag *tag;
        TAILQ_FOREACH (tag, &tags->rolls[i].tags, by_activity) {
            add_to_bucket(tags, tag);
        }
    }
}

struct tags *tags_new(void)
{
    struct tags *tags = allocated(aligned_alloc(CACHE_LINE, sizeof *tags));
    *tags = (struct tags){.count = 0};
    /* With more threads than processors, readers overlap for ever unless a writer goes first. */
    for (size_t i = 0; i < READER_LOCKS; i++) {
        tags->readers[i].lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    }
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        TAILQ_INIT(&tags->rolls[i].tags);
    }
    random_fill(tags->hash_key, sizeof tags->hash_key);
    resize(tags, BUCKET_BITS_MIN);
    return tags;
}

static void enrol(struct tags *tags, struct tag *tag, enum activity activity)
{
    tag->activity = activity;
    TAILQ_INSERT_TAIL(&tags->rolls[activity].tags, tag, by_activity);
    tags->rolls[activity].count++;
}

static void strike_off(struct tags *tags, struct tag *tag)
{
    struct roll *roll = &tags->rolls[tag->activity];
    if (roll->next_in_walk == tag) {
        roll->next_in_walk = TAILQ_NEXT(tag, by_activity);
    }
    TAILQ_REMOVE(&roll->tags, tag, by_activity);
    roll->count--;
}

void tags_free(struct tags *tags)
{
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        for (struct tag *tag = TAILQ_FIRST(&tags->rolls[i].tags), *next; tag != NULL; tag = next) {
            next = TAILQ_NEXT(tag, by_activity);
            tag_release(tag);
        }
    }
    free(tags->buckets);
    free(tags);
}

static void counter_init(struct counter *counter, struct tag *tag, int digits)
{
    const int64_t now_us = clock_steady_us();
    *counter = (struct counter){.tag = tag,
                                .digits = digits,
                                .demand = demand_start(now_us),
                                .buffered_rate = rate_start(0, now_us),
                                .sequence_rate = rate_start(0, now_us)};
    buffer_init(&counter->buffer);
    queue_init(&counter->waiters);
}

struct tag *tags_get(struct tags *tags, const char *name)
{
    const size_t length = strlen(name);
    struct tag *tag = tags_find(tags, name, length);
    if (tag != NULL) {
        return tag;
    }
    const size_t lines = (offsetof(struct tag, name) + length) / CACHE_LINE + 1;
    tag = allocated(aligned_alloc(CACHE_LINE, lines * CACHE_LINE));
    *tag = (struct tag){.step = 1,
                        .last_reserved = &tag->plain,
                        .keepers = 1,
                        .hash = tags_hash(tags, name, length),
                        .length = length};
    memcpy(tag->name, name, length + 1);
    counter_init(&tag->plain, tag, PLAIN);
    queue_init(&tag->sequence_waiters);
    tag->sequence_demand = tag->plain.demand;

    for_each_reader(tags, pthread_rwlock_wrlock);
    if (++tags->count >> tags->bucket_bits > 0) {
        resize(tags, tags->bucket_bits + 1);
    }
    add_to_bucket(tags, tag);
    for_each_reader(tags, pthread_rwlock_unlock);
    enrol(tags, tag, TAG_GONE);
    return tag;
}

struct counter *tag_get_counter(struct tag *tag, int digits)
{
    struct counter *counter = tag_find_counter(tag, digits);
    if (counter == NULL) {
        assert(tag->activity != TAG_IDLE);
        counter = allocated(aligned_alloc(CACHE_LINE, sizeof *counter));
        counter_init(counter, tag, digits);
        counter->next = tag->plain.next;
        tag->plain.next = counter;
    }
    return counter;
}

void tags_swap_ruling(struct tags *tags, struct tag *tag, struct ruling *ruling)
{
    const struct ruling old = tag->ruling;
    for_each_reader(tags, pthread_rwlock_wrlock);
    tag->ruling = *ruling;
    for_each_reader(tags, pthread_rwlock_unlock);
    *ruling = old;
}

void ruling_clear(struct ruling *ruling)
{
    rule_free(ruling->rule);
    free(ruling->problem);
    *ruling = (struct ruling){.rule = NULL};
}

void tags_set_activity(struct tags *tags, struct tag *tag, enum activity activity)
{
    FOR_EACH_COUNTER (counter, tag) {
        if (activity == TAG_IDLE) {
            buffer_pause(&counter->buffer);
        }
        if (tag->activity == TAG_IDLE) {
            buffer_resume(&counter->buffer);
            counter->buffered_rate = rate_start(counter->buffer.issued, clock_steady_us());
            counter->sequence_rate = rate_start(counter->sequence_issued, clock_steady_us());
        }
    }
    strike_off(tags, tag);
    enrol(tags, tag, activity);
}

size_t tags_count(const struct tags *tags, enum activity activity)
{
    return tags->rolls[activity].count;
}

struct tag *tags_oldest(const struct tags *tags, enum activity activity)
{
    return TAILQ_FIRST(&tags->rolls[activity].tags);
}

struct tag *tags_walk(struct tags *tags, enum activity activity)
{
    struct roll *roll = &tags->rolls[activity];
    struct tag *tag = roll->next_in_walk != NULL ? roll->next_in_walk : TAILQ_FIRST(&roll->tags);
    roll->next_in_walk = tag != NULL ? TAILQ_NEXT(tag, by_activity) : NULL;
    return tag;
}

static bool is_needed(struct tag *tag)
{
    bool needed = tag->keepers > 1 || tag->shown || tag->turn.list != NULL || tag->turn.under_way;
    FOR_EACH_COUNTER (counter, tag) {
        needed = needed || counter->unsaved || counter_is_awaited(counter);
    }
    return needed;
}

bool tags_let_go(struct tags *tags, struct tag *tag)
{
    if (is_needed(tag)) {
        return false;
    }
    strike_off(tags, tag);
    struct tag **place = place_of(tags, tag->hash);
    while (*place != tag) {
        assert(*place != NULL);
        place = &(*place)->next_in_bucket;
    }
    for_each_reader(tags, pthread_rwlock_wrlock);
    *place = tag->next_in_bucket;
    if (--tags->count >> (tags->bucket_bits - 3) == 0 && tags->bucket_bits > BUCKET_BITS_MIN) {
        resize(tags, tags->bucket_bits - 1);
    }
    for_each_reader(tags, pthread_rwlock_unlock);
    tag_release(tag);
    return true;
}

struct tag *tag_keep(struct tag *tag)
{
    tag->keepers++;
    return tag;
}

void tag_release(struct tag *tag)
{
    if (--tag->keepers > 0) {
        return;
    }
    for (struct counter *counter = tag->plain.next, *next; counter != NULL; counter = next) {
        next = counter->next;
        free(counter->refusal);
        free(counter);
    }
    ruling_clear(&tag->ruling);
    free(tag->plain.refusal);
    free(tag);
}
