/* What a node knows of the keys that tags claim, for requests whose tag may hold a key.
 *
 * Nothing is kept or asked for each key. A key goes to a claimer only if that had no rival within
 * the last second, and to a tag of its very name only if nothing claimed it once that tag existed.
 * So of two tags that overlap, the one that was added later never answers to the key. */
#ifndef LEAF_COUNTERS_CLAIMS_H
#define LEAF_COUNTERS_CLAIMS_H

#include "counters/tags.h"
#include "store/claims.h"

/* It starts as all zero. */
struct known_claims {
    struct claims claims;
    int64_t read_us; /* when their reading began; 0 if they must not be relied on */
    int64_t lookup;  /* the one that read them, after its tags */
    bool wanted;     /* they should be read again */
};

/* Whether they can decide for a request that arrived then. */
bool claims_are_fresh(const struct known_claims *known, int64_t arrived_us);

/* Parts the request's tag into a claimer and a key, if it has one. `may_hold_key` is cleared once
 * the tag that is meant is certain. LEAF_PENDING means that the claims must be read first. */
LEAF_CHECKED leaf_status claims_resolve(struct known_claims *known, const struct tags *tags,
                                        leaf_request *request, leaf_details *details,
                                        int64_t arrived_us, leaf_error *error);

/* Sets `awaited_in` of every tag that the request may turn out to be for. */
void claims_mark_candidates(const struct tags *tags, const leaf_request *request, int64_t lookup);

#endif
