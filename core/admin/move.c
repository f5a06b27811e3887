/* From the embedded store to a database. The source is sealed in one transaction and the target is
 * written in a later one, so wherever this stops, no range can be reserved in both. */
#include "admin/carry.h"
#include "admin/store.h"
#include "base/error.h"
#include "folder/home.h"
#include "store/hold.h"

#include <string.h>

struct move {
    struct config source_config, target_config;
    struct connection source, target;
    char target_name[1024];
    struct carry carry;
};

static leaf_status read_source(struct move *move, leaf_error *error)
{
    TRY(carry_read(&move->carry, error));
    const char *sealed_for = rows_value(&move->carry.meta, META_SEALED);
    if (sealed_for != NULL && strcmp(sealed_for, move->target_name) != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the embedded store is already sealed for %s; a second database would repeat "
                    "that one's IDs",
                    sealed_for);
    }
    return LEAF_OK;
}

/* The target would have no doubts, and the folder's floors stay behind. */
static leaf_status refuse_unless_open(const struct survey *source, leaf_error *error)
{
    if (hold_is_pending(source) || hold_left_doubt(&source->standing)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the embedded store has been copied or restored, and may lack commits; first "
                    "run `leafctl store resume`, with --nothing-lost if it has them all");
    }
    return LEAF_OK;
}

static leaf_status seal(struct move *move, leaf_error *error)
{
    struct survey source;
    TRY(standing_survey(&move->source, 0, &source, error));
    TRY(refuse_unless_open(&source, error));
    TRY(store_put_back_lanes(&move->source, error));
    TRY(read_source(move, error));

    /* A rehearsal, rolled back, so that a target that cannot take it all stops no node. */
    TRY(carry_write(&move->carry, error));
    connection_close(&move->target);
    TRY(carry_fence(&move->carry, error));
    TRY(carry_skip(&move->target, source.standing.opaque_skipped, error));

    struct step steps[] = {
        {.statement = SQL_OPEN},
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_SEALED), TEXT(move->target_name))}};
    return RUN(&move->source, steps, error);
}

static leaf_status finish(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    TRY(carry_counters(&move->carry, error));
    TRY(carry_write(&move->carry, error));
    TRY(ledger_commit(&move->target, error));
    struct meta meta;
    TRY(ledger_read_meta(&move->target, &meta, error));
    return home_pass_on(&move->target_config, meta.identity, error);
}

static leaf_status run_move(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    if (rows_value(&move->carry.meta, META_SEALED) == NULL) {
        TRY(seal(move, error));
    }
    leaf_status status = finish(move, error);
    if (status != LEAF_OK) {
        return fail(error, status, "%s; the embedded store is sealed, so run this again to finish",
                    error->message);
    }
    return LEAF_OK;
}

leaf_status leaf_store_move(const leaf_settings *settings, leaf_moved *moved, leaf_error *error)
{
    struct move move = {0};
    TRY(settings_resolve(settings, &move.target_config, error));
    if (move.target_config.db.embedded) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the target of a move must be a mysql:// or postgres:// URL");
    }
    leaf_settings_describe_store(settings, move.target_name, sizeof move.target_name);
    move.source_config = move.target_config;
    move.source_config.db.embedded = true;
    move.source = connection_to_store(&move.source_config);
    move.source.pass.reads_sealed = true;
    move.target = connection_to_store(&move.target_config);
    move.carry = (struct carry){&move.source, .target = &move.target};

    leaf_status status = run_move(&move, error);
    *moved = (leaf_moved){move.carry.tags.count, move.carry.marks.count, move.carry.workers.count};
    connection_close(&move.source);
    connection_close(&move.target);
    drivers_leave_thread();
    carry_clear(&move.carry);
    return status;
}
