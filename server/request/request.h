/* The one way from a front end to IDs: limits, tokens, parking and counting. All of it runs on the
 * thread of the loop that is passed. */
#ifndef SERVER_REQUEST_REQUEST_H
#define SERVER_REQUEST_REQUEST_H

#include "server/auth/tokens.h"
#include "server/net/loop.h"

enum {
    REQUEST_LIST_MAX = 100000
};

/* Its text need only last through request_take. */
struct request {
    leaf_mode mode;
    struct text tag; /* ignored in the modes that have none */
    struct text token;
    int64_t count;
    int digits;   /* 0 for the default */
    bool as_ends; /* the answer names only its first or last ID, so it may span LEAF_COUNT_MAX */

    /* For tags with rules, as in leaf_details. Text that is left out is absent. */
    struct text key, idempotency_key;
    int date;
    bool by_rule; /* the tag's rule chooses the mode and the spelling; `mode` is LEAF_SEGMENT */
    bool may_hold_key; /* the token must then be granted the tag that turns out to be meant */
    bool starts;
    int64_t start_after;
};

/* `ids` is valid if the fault's code is FAULT_NONE. */
struct result {
    leaf_ids ids;
    /* NULL for bare numbers. It lasts until the loop's next request_take, or until `done` ends. */
    const leaf_form *form;
    bool claimed; /* the tag did hold a key */
    struct fault fault;
};

/* Each sets a field from a caller's text, or says what is allowed. Set `as_ends` first. */
LEAF_CHECKED bool request_read_count(struct request *request, struct text count,
                                     struct fault *fault);
LEAF_CHECKED bool request_read_digits(struct request *request, struct text digits,
                                      struct fault *fault);
LEAF_CHECKED bool request_read_date(struct request *request, struct text date, struct fault *fault);

/* Checks the token and the tag's spelling as request_take would, and takes nothing. */
LEAF_CHECKED bool request_check(struct loop *loop, const struct request *request,
                                struct fault *fault);

enum request_progress {
    REQUEST_ANSWERED,
    REQUEST_PARKED,
};

typedef void request_done_fn(void *context, const struct result *result);

/* Fills `result` at once, or parks. Then `done` is called exactly once, on this loop, after this
 * returns and within leaf.timeout. `context` must last until then, even if the caller hangs up. */
LEAF_CHECKED enum request_progress request_take(struct loop *loop, const struct request *request,
                                                struct result *result, request_done_fn *done,
                                                void *context);

#endif
