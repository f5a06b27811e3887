/* The table of a node's tags, by name and by activity. Only names that had a row get in. */
#ifndef LEAF_TAGS_H
#define LEAF_TAGS_H

#include "counters/tag.h"

struct tags;

struct tags *tags_new(void);
void tags_free(struct tags *tags);

/* Between these two, the table may be searched and its tags used without the node's lock. Nothing
 * may block meanwhile. The first returns what the second takes. */
unsigned tags_begin_reading(struct tags *tags);
void tags_end_reading(struct tags *tags, unsigned reader);

/* It needs no lock. Hashes are below 2^63. */
uint64_t tags_hash(const struct tags *tags, const char *name, size_t length);

struct tag *tags_find(const struct tags *tags, const char *name, size_t length);

/* The tag with the lowest hash from `hash` up, or NULL. */
struct tag *tags_find_from(const struct tags *tags, uint64_t hash);

/* Each finds the entry, or makes it. A new tag is TAG_GONE. A tag that is idle gets no counter. */
struct tag *tags_get(struct tags *tags, const char *name);
struct counter *tag_get_counter(struct tag *tag, int digits);

/* Exchanges the tag's ruling with another, once no reader is using it. */
void tags_swap_ruling(struct tags *tags, struct tag *tag, struct ruling *ruling);
void ruling_clear(struct ruling *ruling);

/* Puts the tag last among those of an activity. */
void tags_set_activity(struct tags *tags, struct tag *tag, enum activity activity);
size_t tags_count(const struct tags *tags, enum activity activity);

/* Of one activity: the tag that has had it longest, and the next in a walk that goes round and
 * round them whatever joins or leaves. Each is NULL if there is none. */
struct tag *tags_oldest(const struct tags *tags, enum activity activity);
struct tag *tags_walk(struct tags *tags, enum activity activity);

/* Frees the tag unless something still needs it, and returns whether it did. */
bool tags_let_go(struct tags *tags, struct tag *tag);

/* A tag that is kept stays in the table, and its memory even outlasts that. Releasing needs no
 * lock. */
struct tag *tag_keep(struct tag *tag);
void tag_release(struct tag *tag);

#endif
