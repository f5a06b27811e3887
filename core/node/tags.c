#include "node/tags.h"

#include "base/error.h"
#include "system/clock.h"
#include "system/random.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* Open addressing, at most half full. It only ever gains entries, so readers need no lock. One
 * that it has outgrown may still have readers, and is kept: together they are smaller than it. */
struct tag_index {
    struct tag_index *outgrown;
    size_t size;
    _Atomic(struct tag *) slots[];
};

static void index_insert(struct tag_index *index, struct tag *tag)
{
    size_t slot = tag->hash & (index->size - 1);
    while (atomic_load_explicit(&index->slots[slot], memory_order_relaxed) != NULL) {
        slot = (slot + 1) & (index->size - 1);
    }
    atomic_store_explicit(&index->slots[slot], tag, memory_order_release);
}

static void grow(struct tags *tags, size_t size)
{
    struct tag_index *index = allocated(calloc(1, sizeof *index + size * sizeof index->slots[0]));
    index->outgrown = tags->index;
    index->size = size;
    for (size_t i = 0; i < tags->count; i++) {
        index_insert(index, tags->all[i]);
    }
    tags->all = allocated(realloc(tags->all, size / 2 * sizeof(struct tag *)));
    tags->index = index;
}

void tags_init(struct tags *tags)
{
    *tags = (struct tags){.count = 0};
    random_fill(tags->hash_key, sizeof tags->hash_key);
    grow(tags, 64);
}

void tags_free(struct tags *tags)
{
    for (size_t i = 0; i < tags->count; i++) {
        for (struct counter *counter = tags->all[i]->plain.next, *next; counter; counter = next) {
            next = counter->next;
            free(counter);
        }
        free(tags->all[i]);
    }
    free(tags->all);
    for (struct tag_index *index = tags->index, *next; index != NULL; index = next) {
        next = index->outgrown;
        free(index);
    }
}

uint64_t tags_hash(const struct tags *tags, const char *name, size_t length)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, length, tags->hash_key);
    return hash;
}

struct tag *tags_find(struct tags *tags, const char *name, size_t length)
{
    const uint64_t hash = tags_hash(tags, name, length);
    struct tag_index *index = tags->index;
    for (size_t slot = hash;; slot++) {
        struct tag *tag = index->slots[slot & (index->size - 1)];
        if (tag == NULL ||
            (tag->hash == hash && tag->length == length && memcmp(tag->name, name, length) == 0)) {
            return tag;
        }
    }
}

struct counter *tag_find_counter(struct tag *tag, int digits)
{
    struct counter *counter = &tag->plain;
    while (counter != NULL && counter->digits != digits) {
        counter = counter->next;
    }
    return counter;
}

static void counter_init(struct counter *counter, struct tag *tag, int digits)
{
    int64_t now_us = clock_steady_us();
    *counter = (struct counter){
        .tag = tag, .digits = digits, .demand = demand_start(now_us), .rates.at_us = now_us};
    buffer_init(&counter->buffer);
    TAILQ_INIT(&counter->waiters);
}

struct tag *tags_get(struct tags *tags, const char *name)
{
    size_t length = strlen(name);
    struct tag *tag = tags_find(tags, name, length);
    if (tag != NULL) {
        return tag;
    }
    size_t lines = (sizeof *tag + length) / CACHE_LINE + 1;
    tag = allocated(aligned_alloc(CACHE_LINE, lines * CACHE_LINE));
    *tag = (struct tag){.step = 1,
                        .last_reserved = &tag->plain,
                        .hash = tags_hash(tags, name, length),
                        .length = length};
    memcpy(tag->name, name, length + 1);
    counter_init(&tag->plain, tag, 0);
    TAILQ_INIT(&tag->sequence_waiters);
    tag->sequence_demand = tag->plain.demand;

    if (tags->count == tags->index->size / 2) {
        grow(tags, 2 * tags->index->size);
    }
    tags->all[tags->count++] = tag;
    index_insert(tags->index, tag);
    return tag;
}

struct counter *tag_get_counter(struct tag *tag, int digits)
{
    struct counter *counter = tag_find_counter(tag, digits);
    if (counter == NULL) {
        counter = allocated(aligned_alloc(CACHE_LINE, sizeof *counter));
        counter_init(counter, tag, digits);
        counter->next = tag->plain.next;
        tag->plain.next = counter;
    }
    return counter;
}
