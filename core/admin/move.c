/* From any store to a database. The source is sealed in one transaction and the target is
 * written in a later one, so wherever this stops, no range can be reserved in both. */
#include "admin/carry.h"
#include "admin/store.h"
#include "base/error.h"
#include "folder/home.h"
#include "settings/url.h"
#include "store/fence.h"
#include "store/hold.h"

#include <stdio.h>
#include <string.h>

/* In a database it goes before the lanes, which no node's write then finds as it knows them. */
#define SEALED_LANES "sealed "

struct move {
    struct config source_config, target_config;
    struct connection source, target;
    char target_name[1024];
    bool confirmed;
    struct carry carry;
};

static bool is_sealed(const struct move *move)
{
    return rows_value(&move->carry.meta, META_SEALED) != NULL;
}

/* The target gets the lanes as they were. */
static void unseal_lanes(struct rows *meta)
{
    const size_t prefix = strlen(SEALED_LANES);
    for (size_t i = 0; i < meta->count; i++) {
        struct value *row = &meta->values[i * meta->width];
        if (strcmp(row[0].text, META_LANES) == 0 &&
            strncmp(row[1].text, SEALED_LANES, prefix) == 0) {
            row[1].length -= prefix;
            memmove((char *)row[1].text, row[1].text + prefix, row[1].length + 1);
        }
    }
}

static leaf_status read_source(struct move *move, leaf_error *error)
{
    TRY(carry_read(&move->carry, error));
    const char *sealed_for = rows_value(&move->carry.meta, META_SEALED);
    if (sealed_for != NULL && strcmp(sealed_for, move->target_name) != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the source is already sealed for %s; a second database would repeat "
                    "that one's IDs",
                    sealed_for);
    }
    unseal_lanes(&move->carry.meta);
    return LEAF_OK;
}

/* The target would have no doubts, and the folder's floors stay behind. */
static leaf_status refuse_unless_open(const struct survey *source, leaf_error *error)
{
    if (hold_is_pending(source) || hold_left_doubt(&source->standing)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the source has been copied or restored, or its server restarted, and may lack "
                    "commits; first run `leafctl store resume`, with --nothing-lost if it has them "
                    "all");
    }
    return LEAF_OK;
}

/* Only its identity tells the source from the same database under another address. */
static leaf_status vet_database(struct move *move, struct meta *source, leaf_error *error)
{
    TRY(store_read_source(&move->source, source, error));
    struct meta target;
    if (ledger_read_meta(&move->target, &target, error) != LEAF_OK &&
        move->target.fault != STORE_NO_TABLE) {
        return error->status;
    }
    if (strcmp(source->identity, target.identity) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the target is the source, or a copy of it; choose a new database");
    }
    if (!move->confirmed) {
        return fail(
            error, LEAF_BAD_REQUEST,
            "this would seal a database for good, and Java Leaf and pinned nodes of release "
            "1.0.0 heed no seal; once none is left, confirm that with --yes. To move the "
            "embedded store instead, add --db-url embedded");
    }
    return LEAF_OK;
}

static leaf_status seal_database(struct move *move, lane_set lanes, leaf_error *error)
{
    char text[LEAF_LANES_SIZE], sealed[sizeof SEALED_LANES + LEAF_LANES_SIZE];
    const struct value old = TEXT(leaf_lanes_text(lanes, text));
    snprintf(sealed, sizeof sealed, SEALED_LANES "%s", text);
    struct step steps[] = {
        {.statement = SQL_LOCK_LANES},
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_LANES), old)},
        {SQL_OFFER_OWNER, .arguments = ARGUMENTS(TEXT(META_SEALED), TEXT(move->target_name), old)},
        {SQL_CHANGE_LANES, .arguments = ARGUMENTS(TEXT(sealed), old)},
    };
    TRY(fence_ensure(&move->source, true, error));
    return ledger_write(&move->source, steps, sizeof steps / sizeof *steps, error);
}

static leaf_status seal(struct move *move, leaf_error *error)
{
    struct survey source;
    TRY(standing_survey(&move->source, 0, &source, error));
    TRY(refuse_unless_open(&source, error));
    const bool embedded = move->source_config.db.embedded;
    struct meta meta = {.lanes.own = 0};
    TRY(embedded ? store_put_back_lanes(&move->source, error) : vet_database(move, &meta, error));
    TRY(read_source(move, error));

    /* A rehearsal, rolled back, so that a target that cannot take it all stops no node. */
    TRY(carry_write(&move->carry, error));
    connection_close(&move->target);
    TRY(carry_fence(&move->carry, error));
    TRY(carry_skip(&move->target, source.standing.opaque_skipped, error));

    if (!embedded) {
        return seal_database(move, meta.lanes.own, error);
    }
    struct step steps[] = {
        {.statement = SQL_OPEN},
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_SEALED), TEXT(move->target_name))}};
    return RUN(&move->source, steps, error);
}

/* A database is administered from any folder, so this one may belong to a third store. */
static leaf_status pass_folder_on(struct move *move, leaf_error *error)
{
    struct home home = {.config = &move->source_config};
    TRY(memory_recall_home(&home, error));
    const char *source = rows_value(&move->carry.meta, META_IDENTITY);
    if (!move->source_config.db.embedded &&
        (source == NULL || strcmp(home.identity, source) != 0)) {
        return LEAF_OK;
    }
    struct meta meta;
    TRY(ledger_read_meta(&move->target, &meta, error));
    return home_pass_on(&move->target_config, meta.identity, error);
}

static leaf_status finish(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    if (!is_sealed(move)) {
        return fail(error, LEAF_UNAVAILABLE, "the source was changed meanwhile");
    }
    TRY(carry_counters(&move->carry, error));
    TRY(carry_write(&move->carry, error));
    TRY(ledger_commit(&move->target, error));
    return pass_folder_on(move, error);
}

static leaf_status seal_and_finish(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    TRY(is_sealed(move) ? LEAF_OK : seal(move, error));
    leaf_status status = finish(move, error);
    if (status != LEAF_OK) {
        return fail(error, status, "%s; the source may be sealed, so run this again to finish",
                    error->message);
    }
    return LEAF_OK;
}

static leaf_status run_move(struct move *move, leaf_moved *moved, leaf_error *error)
{
    url_describe(&move->target_config.db, move->target_name, sizeof move->target_name);
    move->source = connection_to_store(&move->source_config);
    move->source.pass.reads_sealed = move->source_config.db.embedded;
    move->target = connection_to_store(&move->target_config);
    move->carry = (struct carry){&move->source, .target = &move->target};

    leaf_status status = seal_and_finish(move, error);
    *moved =
        (leaf_moved){move->carry.tags.count, move->carry.marks.count, move->carry.workers.count};
    connection_close(&move->source);
    connection_close(&move->target);
    drivers_leave_thread();
    carry_clear(&move->carry);
    return status;
}

leaf_status leaf_store_move(const leaf_settings *settings, leaf_moved *moved, leaf_error *error)
{
    struct move move = {0};
    TRY(settings_resolve(settings, &move.target_config, error));
    if (move.target_config.db.embedded) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the target of a move must be a mysql:// or postgres:// URL");
    }
    move.source_config = move.target_config;
    move.source_config.db.embedded = true;
    return run_move(&move, moved, error);
}

leaf_status leaf_store_move_database(const leaf_settings *settings, const char *url, bool confirmed,
                                     leaf_moved *moved, leaf_error *error)
{
    struct move move = {.confirmed = confirmed};
    TRY(settings_resolve(settings, &move.source_config, error));
    TRY(store_read_target(&move.source_config, url, &move.target_config, error));
    return run_move(&move, moved, error);
}
