/* Which requests a rule takes. */
#include "base/digits.h"
#include "base/error.h"
#include "base/utf8.h"
#include "ids/date.h"
#include "ids/rule_parts.h"
#include "system/clock.h"

#include <inttypes.h>

#define BY_RULE "/api/id/<tag> or LEAF.NEXT id"

static leaf_status check_unused(const struct rule *rule, const leaf_details *details,
                                leaf_error *error)
{
    if (details->key != NULL && !rule->keyed) {
        return fail(error, LEAF_BAD_REQUEST, "the tag is not keyed; leave the key out");
    }
    if (details->date != 0 && rule->zone == NULL) {
        return fail(error, LEAF_BAD_REQUEST, "the tag's IDs show no date; leave the date out");
    }
    return LEAF_OK;
}

static int digits_of(const leaf_request *request)
{
    if (request->mode != LEAF_OPAQUE) {
        return 0;
    }
    return request->digits != 0 ? request->digits : LEAF_DIGITS_DEFAULT;
}

/* This is for a rule's own width too, since the last ID may have been lowered since. */
static leaf_status check_width(const leaf_request *request, int64_t max, leaf_error *error)
{
    const int digits = digits_of(request);
    if (max == 0 || decimal_width_end((size_t)digits) - 1 <= max) {
        return LEAF_OK;
    }
    const bool some_fit = decimal_width_end(LEAF_DIGITS_MIN) - 1 <= max;
    return fail(error, LEAF_WRONG_MODE,
                "opaque IDs of %d digits could pass the tag's max of %" PRId64
                "; raise that, or ask for %s",
                digits, max, some_fit ? "fewer digits" : "segment or sequence IDs");
}

static leaf_status check_mode(const struct rule *rule, const leaf_request *request,
                              leaf_error *error)
{
    const int digits = digits_of(request);
    const leaf_mode mode = request->mode == LEAF_RANGE ? LEAF_SEGMENT : request->mode;
    if (!rule->has_mode || mode == LEAF_HIGHEST || (mode == rule->mode && digits == rule->digits)) {
        return LEAF_OK;
    }
    if (rule->mode == LEAF_OPAQUE) {
        return fail(error, LEAF_WRONG_MODE,
                    "the tag serves only opaque IDs of %d digits; ask for those, or with " BY_RULE,
                    rule->digits);
    }
    return fail(error, LEAF_WRONG_MODE,
                "the tag serves only %s IDs; ask for those, or with " BY_RULE, rule->mode_text);
}

static leaf_status check_bare(const struct rule *rule, const leaf_request *request,
                              const leaf_details *details, leaf_error *error)
{
    if (rule->restart != RESTART_NEVER || rule_shows_lane(rule)) {
        return fail(
            error, LEAF_WRONG_MODE,
            "the tag gives no bare numbers, since they repeat in each %s; ask with " BY_RULE,
            rule->restart != RESTART_NEVER ? "period" : "lane");
    }
    if (rule->keyed && details->key == NULL) {
        return fail(error, LEAF_WRONG_MODE,
                    "the tag has a counter for each key; ask with /api/id/<tag>?key=<key> or "
                    "LEAF.NEXT id <tag> KEY <key>");
    }
    TRY(check_mode(rule, request, error));
    if (details->date != 0) {
        return fail(error, LEAF_BAD_REQUEST,
                    "bare numbers show no date; leave the date out, or ask with " BY_RULE);
    }
    return LEAF_OK;
}

static leaf_status choose_mode(const struct rule *rule, leaf_request *request, leaf_error *error)
{
    /* The mode that it replaces may have allowed this. */
    if (request->count == 0) {
        return fail(error, LEAF_BAD_REQUEST, "count must be 1 to %d, not 0", LEAF_COUNT_MAX);
    }
    request->mode = rule->mode;
    request->digits = rule->digits;
    return LEAF_OK;
}

static leaf_status check_key(const leaf_details *details, leaf_error *error)
{
    if (details->key == NULL || details->key_length == 0) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the key is %s; the tag has a counter for each key, so name one",
                    details->key == NULL ? "missing" : "empty");
    }
    return utf8_check_line("key", details->key, details->key_length, LEAF_TAG_CHARACTERS_MAX,
                           error);
}

static leaf_status check_idempotency_key(const leaf_details *details, leaf_error *error)
{
    const size_t length = details->idempotency_key_length;
    if (length == 0 || length > LEAF_IDEMPOTENCY_KEY_BYTES_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "the idempotency key must have 1 to %d bytes, not %zu",
                    LEAF_IDEMPOTENCY_KEY_BYTES_MAX, length);
    }
    return utf8_check_line("idempotency key", details->idempotency_key, length, length, error);
}

leaf_status rule_admit(const struct rule *rule, int64_t max, leaf_request *request,
                       const leaf_details *details, int *date, leaf_error *error)
{
    static const leaf_details no_details;
    rule = rule_or_none(rule);
    details = details != NULL ? details : &no_details;
    *date = 0;
    TRY(check_unused(rule, details, error));
    TRY(details->form != NULL ? choose_mode(rule, request, error)
                              : check_bare(rule, request, details, error));
    TRY(check_width(request, max, error));
    if (rule->keyed) {
        TRY(check_key(details, error));
    }
    if (request->mode == LEAF_SEQUENCE && details->idempotency_key != NULL) {
        TRY(check_idempotency_key(details, error));
    }
    if (details->date != 0) {
        TRY(date_check(details->date, error));
        *date = details->date;
    } else if (details->form != NULL && rule->zone != NULL) {
        *date = zone_date(rule->zone, clock_wall_us());
    }
    return LEAF_OK;
}
