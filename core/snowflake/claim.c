#include "snowflake/claim.h"

#include "base/error.h"
#include "base/number.h"
#include "folder/record.h"
#include "system/random.h"

#include <inttypes.h>
#include <stdio.h>

/* The row stays this far ahead of the holder, for whoever follows it after a crash. */
#define LEAD_MS (60 * SECOND_MS)

enum {
    TOKEN,
    SINCE_MS, /* when the store granted it; 0 if it has not, or if another has had it since */
    UNTIL_MS, /* saved before the row is given it, so a row that is further on is a clone's work */
    NUMBERS,
};

/* The claim of a folder that release 1.0.0 has served from: older than any other. */
#define SINCE_EVER 1

struct claim {
    const struct config *config;
    struct record *record;
    int64_t saved[NUMBERS];
};

static leaf_status save(struct claim *claim, int64_t since_ms, int64_t until_ms, leaf_error *error)
{
    const int64_t numbers[NUMBERS] = {claim->saved[TOKEN], since_ms, until_ms};
    TRY(record_save(claim->record, 0, numbers, NUMBERS, true, error));
    claim->saved[SINCE_MS] = since_ms;
    claim->saved[UNTIL_MS] = until_ms;
    return LEAF_OK;
}

leaf_status claim_open(const struct config *config, bool has_served, struct claim **claim,
                       bool *held, leaf_error *error)
{
    char name[64];
    snprintf(name, sizeof name, RECORD_OF_CLAIM "%" PRId64 "-%" PRId64,
             config->snowflake.datacenter, config->snowflake.pinned_worker);
    struct claim opened = {.config = config};
    TRY(record_open(config, name, opened.saved, NUMBERS, &opened.record, error));
    if (opened.record == NULL) {
        return fail(error, LEAF_MISCONFIGURED, "another node holds %s in leaf.data_dir", name);
    }
    if (opened.saved[TOKEN] == 0) {
        opened.saved[TOKEN] = (int64_t)(random_number() >> 2) + 1;
        if (save(&opened, has_served && !record_is_copy(opened.record) ? SINCE_EVER : 0, 0,
                 error) != LEAF_OK) {
            record_close(opened.record);
            return error->status;
        }
    }
    *held = opened.saved[SINCE_MS] != 0 && has_served;
    *claim = allocated(malloc(sizeof opened));
    **claim = opened;
    return LEAF_OK;
}

void claim_close(struct claim *claim)
{
    record_close(claim->record);
    free(claim);
}

leaf_status claim_check(struct claim *claim, struct connection *connection,
                        struct claimant claimant, struct claim_result *result, leaf_error *error)
{
    const int64_t *saved = claim->saved;
    struct worker_row row;
    TRY(ledger_read_worker(connection, claim->config->snowflake.datacenter,
                           claim->config->snowflake.pinned_worker, &row, error));
    const bool own = row.span.token == saved[TOKEN] && row.span.until_ms <= saved[UNTIL_MS];
    /* A row that is older than this folder's claim shows a store that has gone back in time. */
    const bool forgotten = !own && row.span.from_ms < saved[SINCE_MS];
    const bool released = row.span.token == 0 && !forgotten;
    const bool still_last = released && saved[SINCE_MS] != 0 && row.span.from_ms == saved[SINCE_MS];
    const bool foreign = !lanes_have(connection->pass.lanes, leaf_lane_of_worker(row.span.worker));
    if (foreign || (!own && !forgotten && !released)) {
        *result = (struct claim_result){.verdict = foreign ? CLAIM_FOREIGN : CLAIM_TAKEN};
        return saved[SINCE_MS] != 0 ? save(claim, 0, saved[UNTIL_MS], error) : LEAF_OK;
    }
    if (released && !still_last && !claimant.may_take) {
        *result = (struct claim_result){.verdict = CLAIM_UNDECIDED};
        return LEAF_OK;
    }
    const bool heeds_row = claimant.forgetful || (released && !(still_last && claimant.stamping));
    *result = (struct claim_result){CLAIM_HELD, heeds_row ? row.span.until_ms : 0, released};

    struct span span = row.span;
    span.token = saved[TOKEN];
    if (!own) {
        const bool keeps_date = (forgotten || still_last) && saved[SINCE_MS] != SINCE_EVER;
        span.from_ms =
            keeps_date ? saved[SINCE_MS] : larger(claimant.time_ms, row.span.from_ms + 1);
    }
    const int64_t time_ms = larger(claimant.time_ms, result->predecessor_ms);
    if (!own || row.span.until_ms - time_ms < LEAD_MS / 2) {
        span.until_ms = larger(time_ms + LEAD_MS, row.span.until_ms);
        TRY(save(claim, saved[SINCE_MS], larger(span.until_ms, saved[UNTIL_MS]), error));
        TRY(ledger_replace_worker(connection, &row, &span, error));
    }
    if (saved[SINCE_MS] != span.from_ms) {
        /* The claim was granted, but the answer or this save was lost, and with it the old end. */
        result->predecessor_ms = own ? row.span.until_ms : result->predecessor_ms;
        TRY(save(claim, span.from_ms, saved[UNTIL_MS], error));
    }
    return LEAF_OK;
}

leaf_status claim_release(struct claim *claim, struct connection *connection, int64_t end_ms,
                          leaf_error *error)
{
    const struct span span = {claim->config->snowflake.datacenter,
                              claim->config->snowflake.pinned_worker, .token = claim->saved[TOKEN]};
    return ledger_give_back(connection, &span, end_ms, 0, error);
}
