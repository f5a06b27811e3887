#include "refusals.h"

#include "base/error.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <uv.h>

enum {
    /* A counter's hash picks this many places, where it replaces the one refused longest ago. */
    WAYS = 16,
    SMOOTHING_S = 3,
    RATE_ENDS_S = 15,
};

struct entry {
    char *tag; /* NULL for a free place */
    int digits;
    uint64_t hash; /* of the tag */
    uint64_t at_ns;
    struct refused refused;
};

struct refusals {
    unsigned char key[crypto_shorthash_KEYBYTES]; /* so that callers cannot aim at a place */
    uv_mutex_t lock;
    uint64_t *known; /* the hashes of the tags that exist, sorted */
    size_t known_count;
    struct entry entries[REFUSALS_KNOWN_MAX + REFUSALS_UNKNOWN_MAX];
};

static uint64_t hash_of(const struct refusals *refusals, const char *tag, size_t length)
{
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)tag, length, refusals->key);
    return hash;
}

static int by_value(const void *one, const void *other)
{
    const uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static bool is_known(const struct refusals *refusals, uint64_t hash)
{
    return refusals->known &&
           bsearch(&hash, refusals->known, refusals->known_count, sizeof hash, by_value);
}

static bool holds(const struct entry *entry, uint64_t hash, int digits)
{
    return entry->tag && entry->hash == hash && entry->digits == digits;
}

/* The counter's entry in one of the two parts, or else the one that it would replace. */
static struct entry *place_for(struct refusals *refusals, bool known, uint64_t hash, int digits)
{
    struct entry *part = refusals->entries + (known ? 0 : REFUSALS_KNOWN_MAX);
    const size_t groups = known ? REFUSALS_KNOWN_MAX / WAYS : REFUSALS_UNKNOWN_MAX / WAYS;
    struct entry *group = part + (hash + (unsigned)digits) % groups * WAYS, *oldest = group;
    for (struct entry *entry = group; entry < group + WAYS; entry++) {
        if (holds(entry, hash, digits)) {
            return entry;
        }
        oldest = entry->at_ns < oldest->at_ns ? entry : oldest;
    }
    return oldest;
}

static void replace(struct entry *place, struct entry entry)
{
    free(place->tag);
    *place = entry;
}

/* The rate falls from the last refusal on, and is 0 once that is old. */
static struct refused as_of(const struct entry *entry, uint64_t now_ns)
{
    struct refused refused = entry->refused;
    refused.seconds_ago = (double)(now_ns - entry->at_ns) / 1e9;
    refused.per_second *=
        refused.seconds_ago < RATE_ENDS_S ? SMOOTHING_S / (SMOOTHING_S + refused.seconds_ago) : 0;
    refused.batch = refused.seconds_ago < REFUSALS_MATTER_S ? refused.batch : 0;
    return refused;
}

static void add_request(struct entry *entry, const leaf_request *request, enum fault_code code)
{
    const uint64_t now_ns = uv_hrtime();
    const struct refused before = as_of(entry, now_ns);
    const double pause_s = before.per_second > 0 ? before.seconds_ago : 0;
    /* What a tag can never serve is no demand on its buffers. */
    const bool takes = request->mode != LEAF_HIGHEST && code != FAULT_WRONG_MODE;
    const int64_t count = takes ? MAX(request->count, 1) : 0;
    const int64_t needed = request->mode == LEAF_RANGE ? 1 : count;
    const bool buffered = takes && request->mode != LEAF_SEQUENCE;
    entry->at_ns = now_ns;
    entry->refused = (struct refused){
        .requests = before.requests + 1,
        .per_second = before.per_second + (double)count / (SMOOTHING_S + pause_s),
        .batch = buffered ? needed : before.batch,
        .code = code,
        .buffered = buffered,
    };
}

void refusals_note(struct refusals *refusals, const leaf_request *request, enum fault_code code)
{
    leaf_error error;
    if ((code != FAULT_UNAVAILABLE && code != FAULT_OVERLOADED && code != FAULT_EXHAUSTED &&
         code != FAULT_WRONG_MODE) ||
        !request->tag || leaf_tag_check(request->tag, request->tag_length, &error) != LEAF_OK) {
        return;
    }
    const int width = request->digits != 0 ? request->digits : LEAF_DIGITS_DEFAULT;
    const int digits = request->mode == LEAF_OPAQUE && code != FAULT_WRONG_MODE ? width : 0;
    const uint64_t hash = hash_of(refusals, request->tag, request->tag_length);

    uv_mutex_lock(&refusals->lock);
    struct entry *entry = place_for(refusals, true, hash, digits);
    if (!holds(entry, hash, digits) && !is_known(refusals, hash)) {
        entry = place_for(refusals, false, hash, digits);
    }
    if (!holds(entry, hash, digits)) {
        char *tag = allocated(strndup(request->tag, request->tag_length));
        replace(entry, (struct entry){.tag = tag, .digits = digits, .hash = hash});
    }
    add_request(entry, request, code);
    uv_mutex_unlock(&refusals->lock);
}

void refusals_know(struct refusals *refusals, const char *const *tags, size_t count)
{
    uint64_t *known = allocated(calloc(count + 1, sizeof *known));
    for (size_t i = 0; i < count; i++) {
        known[i] = hash_of(refusals, tags[i], strlen(tags[i]));
    }
    qsort(known, count, sizeof *known, by_value);

    uv_mutex_lock(&refusals->lock);
    uint64_t *old = refusals->known;
    refusals->known = known;
    refusals->known_count = count;
    for (size_t i = 0; i < REFUSALS_UNKNOWN_MAX; i++) {
        struct entry *entry = &refusals->entries[REFUSALS_KNOWN_MAX + i];
        if (entry->tag && is_known(refusals, entry->hash)) {
            replace(place_for(refusals, true, entry->hash, entry->digits), *entry);
            *entry = (struct entry){0};
        }
    }
    uv_mutex_unlock(&refusals->lock);
    free(old);
}

void refusals_visit(struct refusals *refusals,
                    void (*each)(void *context, const char *tag, int digits,
                                 const struct refused *refused),
                    void *context)
{
    /* The loops may be waiting for the lock, so it is held for one entry at a time. */
    for (size_t i = 0; i < REFUSALS_KNOWN_MAX + REFUSALS_UNKNOWN_MAX; i++) {
        uv_mutex_lock(&refusals->lock);
        const struct entry *entry = &refusals->entries[i];
        if (entry->tag) {
            const struct refused refused = as_of(entry, uv_hrtime());
            each(context, entry->tag, entry->digits, &refused);
        }
        uv_mutex_unlock(&refusals->lock);
    }
}

struct refusals *refusals_new(void)
{
    struct refusals *refusals = allocated(calloc(1, sizeof *refusals));
    randombytes_buf(refusals->key, sizeof refusals->key);
    if (uv_mutex_init(&refusals->lock) != 0) {
        abort();
    }
    return refusals;
}

void refusals_free(struct refusals *refusals)
{
    for (size_t i = 0; i < REFUSALS_KNOWN_MAX + REFUSALS_UNKNOWN_MAX; i++) {
        free(refusals->entries[i].tag);
    }
    free(refusals->known);
    uv_mutex_destroy(&refusals->lock);
    free(refusals);
}
