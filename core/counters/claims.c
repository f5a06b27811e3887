#include "counters/claims.h"

#include "base/claim.h"
#include "base/error.h"

#define LIFE_US SECOND_US

bool claims_are_fresh(const struct known_claims *known, int64_t arrived_us)
{
    return known->read_us != 0 && arrived_us - known->read_us < LIFE_US;
}

static leaf_status check_allowed(const leaf_details *details, size_t tag_length, leaf_error *error)
{
    if (details->may_name != NULL &&
        (tag_length > LEAF_TAG_BYTES_MAX || !details->may_name[tag_length])) {
        return fail(error, LEAF_UNKNOWN_TAG, "no tag that may be named has this key");
    }
    return LEAF_OK;
}

leaf_status claims_resolve(struct known_claims *known, const struct tags *tags,
                           leaf_request *request, leaf_details *details, int64_t arrived_us,
                           leaf_error *error)
{
    size_t claimer;
    const leaf_status found =
        claims_find(&known->claims, request->tag, request->tag_length, &claimer, error);
    const size_t meant = claimer > 0 ? claimer : request->tag_length;
    /* Even an old guess serves to say which tag is failing in an outage. */
    if (details->meant_length != NULL) {
        *details->meant_length = meant;
    }
    known->wanted = known->wanted || !claims_are_fresh(known, arrived_us + LIFE_US / 2);
    if (!claims_are_fresh(known, arrived_us)) {
        return LEAF_PENDING;
    }
    TRY(check_allowed(details, meant, error));
    TRY(found);
    if (claimer > 0) {
        details->key = request->tag + claimer;
        details->key_length = request->tag_length - claimer;
        details->may_hold_key = false;
        request->tag_length = claimer;
        return LEAF_OK;
    }
    const struct tag *tag = tags_find(tags, request->tag, request->tag_length);
    if (tag == NULL || tag->activity == TAG_GONE) {
        return leaf_tag_check(request->tag, request->tag_length, error);
    }
    if (tag->found_in > known->lookup) {
        return LEAF_PENDING;
    }
    details->may_hold_key = details->starts = false;
    return LEAF_OK;
}

void claims_mark_candidates(const struct tags *tags, const leaf_request *request, int64_t lookup)
{
    for (size_t length = request->tag_length; length > 0;
         length = claim_longest(request->tag, length)) {
        struct tag *tag = tags_find(tags, request->tag, length);
        if (tag != NULL && (length == request->tag_length || rule_is_keyed(tag->ruling.rule))) {
            tag->awaited_in = lookup;
        }
    }
}
