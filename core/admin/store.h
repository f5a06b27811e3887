/* What the administration calls share. */
#ifndef LEAF_ADMIN_STORE_H
#define LEAF_ADMIN_STORE_H

#include "store/marks.h"

enum {
    TAGS_PER_ROUND_TRIP = 64
};

struct leaf_store {
    struct config config;
    struct connection connection;
};

/* Some forks of Leaf have no leaf_alloc.description. Call it outside a transaction. */
LEAF_CHECKED leaf_status store_has_descriptions(struct connection *connection, bool *has,
                                                leaf_error *error);

/* Checks what is given of a tag. A number of 0 counts as not given. */
LEAF_CHECKED leaf_status store_check_tag(const leaf_tag *tag, leaf_error *error);

/* What stood where a tag was to be inserted. */
enum found {
    FOUND_NOTHING,
    FOUND_ALIKE,
    FOUND_FURTHER, /* alike, but past the start */
    FOUND_BEFORE_START,
    FOUND_OTHER_STEP,
    FOUND_OTHER_DESCRIPTION,
};

/* Inserts the rows of leaf_alloc that are missing, in an open transaction, and fills `found`. */
LEAF_CHECKED leaf_status store_insert_tags(struct connection *connection, const leaf_tag *tags,
                                           size_t count, bool described, enum found *found,
                                           leaf_error *error);

/* Locks a tag's row, which covers its marks, in an open transaction, and reads them. */
LEAF_CHECKED leaf_status store_lock_tag(struct connection *connection, const char *tag,
                                        struct tag_marks *marks, leaf_error *error);

/* Calls `write` in a transaction, and commits if it succeeds. If what it wrote needs a fence that
 * the store lacks, that is undone, and done again behind one. So a refused edit fences nothing. */
typedef leaf_status store_write_fn(struct connection *connection, void *context, bool *needs_fence,
                                   leaf_error *error);
LEAF_CHECKED leaf_status store_transact(struct connection *connection, store_write_fn *write,
                                        void *context, bool confirmed, leaf_error *error);

/* Puts every counter in doubt if a hold is due or under way and a node is missing. The end of that
 * hold would otherwise undo what an operator now does to one tag. */
LEAF_CHECKED leaf_status store_doubt_if_held(struct connection *connection, leaf_error *error);

/* Reads the source of a move or a split, and refuses one that has no identity. */
LEAF_CHECKED leaf_status store_read_source(struct connection *connection, struct meta *meta,
                                           leaf_error *error);

/* The source's settings, but for the database at `url`. A URL with no login has the source's. */
LEAF_CHECKED leaf_status store_read_target(const struct config *source, const char *url,
                                           struct config *target, leaf_error *error);

/* Takes out of the store the lanes that its data folder remembers as another's, as a node would. */
LEAF_CHECKED leaf_status store_put_back_lanes(struct connection *connection, leaf_error *error);

/* For a conditional write that another got in ahead of. */
leaf_status store_fail_as_outrun(struct connection *connection, leaf_error *error);

/* Fills `error` for a tag that has no row, and returns LEAF_UNKNOWN_TAG. */
leaf_status store_refuse_unknown_tag(const char *tag, leaf_error *error);

#endif
