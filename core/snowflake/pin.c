#include "snowflake/pin.h"

#include "base/error.h"
#include "folder/pin_file.h"
#include "snowflake/claim.h"

#include <inttypes.h>

#define SPAN_MIN_MS INT64_C(100)

struct pin {
    struct runtime *runtime;
    struct link *link;
    struct snowflake *snowflake;
    struct chore *chore;
    struct pin_file *file;
    struct claim *claim;
    bool claimed;
    bool is_new;        /* its file had no time */
    int64_t saved_ms;   /* the end of the time in the file */
    int64_t free_at_ms; /* and of any that an earlier holder may have used */
};

static int64_t extend(void *context)
{
    static const char unwritable[] = "the pinned snowflake worker cannot write to leaf.data_dir";

    struct pin *pin = context;
    const struct config *config = &pin->runtime->config;
    const int64_t length_ms = larger(config->snowflake.borrow_ms, SPAN_MIN_MS);
    const int64_t due_us = clock_steady_us() + length_ms * MILLISECOND_US / 2;
    runtime_lock(pin->runtime);
    struct span span = snowflake_plan_span(pin->snowflake, length_ms);
    const bool wanted =
        pin->claimed &&
        span.until_ms > larger(span.from_ms, larger(pin->saved_ms, pin->free_at_ms));
    runtime_unlock(pin->runtime);
    if (!wanted) {
        return due_us;
    }

    leaf_error error;
    leaf_status status = pin_file_save(pin->file, span.until_ms, &error);
    runtime_lock(pin->runtime);
    span.worker = config->snowflake.pinned_worker;
    span.from_ms = larger(span.from_ms, larger(pin->saved_ms, pin->free_at_ms));
    if (status != LEAF_OK) {
        snowflake_set_trouble(pin->snowflake, unwritable, error.message);
    } else if (pin->claimed && span.from_ms < span.until_ms) {
        pin->saved_ms = span.until_ms;
        snowflake_hold(pin->snowflake, &span);
    }
    runtime_unlock(pin->runtime);
    return due_us;
}

leaf_status pin_open(struct runtime *runtime, struct link *link, struct snowflake *snowflake,
                     struct pin **pin, leaf_error *error)
{
    struct pin opened = {runtime, link, .snowflake = snowflake};
    TRY(pin_file_open(&runtime->config, &opened.file, &opened.saved_ms, error));
    opened.is_new = opened.saved_ms == 0;
    if (claim_open(&runtime->config, !opened.is_new, &opened.claim, &opened.claimed, error) !=
        LEAF_OK) {
        pin_file_close(opened.file);
        return error->status;
    }
    *pin = allocated(malloc(sizeof opened));
    **pin = opened;
    (*pin)->chore = threads_add(runtime->threads, "leaf-span", 1, extend, *pin);
    snowflake_set_supplier(snowflake, (*pin)->chore, true);
    snowflake_skip_to(snowflake, opened.saved_ms);
    return LEAF_OK;
}

bool pin_is_claimed(const struct pin *pin)
{
    return pin->claimed;
}

/* With no word of its predecessor, it leaves out all that one could have borrowed. */
static void begin(struct pin *pin, int64_t predecessor_ms)
{
    if (predecessor_ms > 0) {
        snowflake_release(pin->snowflake);
        snowflake_skip_to(pin->snowflake, predecessor_ms);
        pin->free_at_ms = larger(pin->free_at_ms, predecessor_ms);
    } else if (pin->is_new) {
        pin->free_at_ms =
            snowflake_plan_span(pin->snowflake, pin->runtime->config.snowflake.borrow_ms + 1)
                .until_ms;
    }
    pin->claimed = true;
    pin->is_new = false;
    chore_wake(pin->chore);
}

static void give_up(struct pin *pin)
{
    pin->claimed = false;
    snowflake_release(pin->snowflake);
}

void pin_do_without_store(struct pin *pin)
{
    begin(pin, 0);
}

static void explain_refusal(const struct pin *pin, struct claim_result result, lane_set lanes,
                            leaf_error *error)
{
    const int64_t worker = pin->runtime->config.snowflake.pinned_worker;
    char text[LEAF_LANES_SIZE];
    if (result.verdict == CLAIM_FOREIGN) {
        error_set(error, LEAF_MISCONFIGURED,
                  "snowflake worker %" PRId64 " is in lane %d, which belongs to another store; set "
                  "leaf.snowflake.worker to one whose last digit is in %s",
                  worker, leaf_lane_of_worker(worker), leaf_lanes_text(lanes, text));
    } else {
        error_set(error, LEAF_MISCONFIGURED,
                  "snowflake worker %" PRId64
                  " is claimed by another node (see `leafctl worker list`); "
                  "give each its own leaf.snowflake.worker, or if that node is gone for good, run "
                  "`leafctl worker release %" PRId64 "`",
                  worker, worker);
    }
}

leaf_status pin_claim(struct pin *pin, struct connection *connection, bool first, leaf_error *error)
{
    static const char taken[] = "another node or store holds the pinned snowflake worker";

    runtime_lock(pin->runtime);
    const struct clearance clearance = link_clearance(pin->link);
    const struct span planned = snowflake_plan_span(pin->snowflake, 0);
    const bool stamping = snowflake_span(pin->snowflake).worker >= 0;
    const struct claimant claimant = {larger(planned.until_ms, pin->saved_ms), stamping,
                                      pin->is_new,
                                      .may_take = clearance.epoch != 0 && !clearance.held};
    runtime_unlock(pin->runtime);

    struct claim_result result = {.verdict = CLAIM_UNDECIDED};
    const leaf_status status = claim_check(pin->claim, connection, claimant, &result, error);
    const bool refused = result.verdict == CLAIM_TAKEN || result.verdict == CLAIM_FOREIGN;
    if (status != LEAF_OK && (refused || result.was_free)) {
        runtime_lock(pin->runtime);
        give_up(pin);
        runtime_unlock(pin->runtime);
    }
    TRY(status);
    runtime_lock(pin->runtime);
    if (result.verdict == CLAIM_HELD &&
        (!pin->claimed || pin->is_new || result.predecessor_ms > 0)) {
        begin(pin, result.predecessor_ms);
    } else if (refused) {
        explain_refusal(pin, result, connection->pass.lanes, error);
        give_up(pin);
        if (!first) {
            snowflake_set_trouble(pin->snowflake, taken, error->message);
        }
    }
    runtime_unlock(pin->runtime);
    return refused && first ? LEAF_MISCONFIGURED : LEAF_OK;
}

void pin_close(struct pin *pin)
{
    /* Stamping stops before any time is given back. */
    const bool held = snowflake_span(pin->snowflake).worker >= 0;
    const int64_t used_ms = snowflake_release(pin->snowflake);
    const int64_t end_ms = larger(held ? used_ms : pin->saved_ms, pin->free_at_ms);
    leaf_error error;
    if (held && pin_file_save(pin->file, end_ms, &error) != LEAF_OK) {
        runtime_log(pin->runtime, LEAF_LOG_WARN, "%s", error.message);
    }
    if (pin->claimed && link_is_attached(pin->link)) {
        struct loan loan = link_borrow_to_leave(pin->link);
        if (claim_release(pin->claim, &loan.connection, end_ms, &error) != LEAF_OK) {
            runtime_log(pin->runtime, LEAF_LOG_WARN,
                        "the pinned snowflake worker stays claimed by this data folder: %s",
                        error.message);
        }
        link_return(pin->link, &loan, &error);
    }
    claim_close(pin->claim);
    pin_file_close(pin->file);
    free(pin);
}
