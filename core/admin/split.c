#include "admin/split.h"

#include "admin/store.h"
#include "base/error.h"
#include "base/utf8.h"
#include "folder/home.h"
#include "ids/permutation.h"
#include "settings/url.h"
#include "store/fence.h"
#include "store/hold.h"
#include "store/workers.h"

#include <stdio.h>
#include <string.h>

static void describe_owner(const struct connection *store, const struct meta *meta,
                           char owner[LEAF_OWNER_SIZE])
{
    char address[LEAF_OWNER_SIZE] = EMBEDDED_ADDRESS;
    if (!store->config->db.embedded) {
        url_describe(&store->config->db, address, sizeof address);
    }
    snprintf(owner, LEAF_OWNER_SIZE, "%.64s %.190s", meta->identity, address);
    utf8_mend(owner); /* the row takes nothing else */
}

/* The source's map, where `store` has `lanes` and the one who keeps the map has `own`. */
static struct lane_map map_for(const struct split *split, lane_set own, lane_set lanes,
                               const struct connection *store, const struct meta *meta)
{
    struct lane_map news = {.own = own};
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        if (lanes_have(lanes, lane)) {
            describe_owner(store, meta, news.owners[lane]);
        }
    }
    struct lane_map known = split->source_meta.lanes;
    known.own = ALL_LANES;
    return lane_map_narrow(&news, &known);
}

/* A node offers the row `lanes` before it does anything, so either it or this gets the target. */
static leaf_status claim_target(struct split *split, leaf_error *error)
{
    char identity[META_SIZE];
    meta_make_random(identity, IDENTITY_BYTES);
    const struct value none = TEXT(NO_LANES_YET);
    struct step steps[] = {
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_LANES), none)},
        {SQL_OFFER_OWNER, .arguments = ARGUMENTS(TEXT(META_ORIGIN), TEXT(split->origin), none)},
        {SQL_OFFER_OWNER, .arguments = ARGUMENTS(TEXT(META_IDENTITY), TEXT(identity), none)},
    };
    TRY(fence_ensure(split->target, true, error));
    return ledger_write(split->target, steps, sizeof steps / sizeof *steps, error);
}

/* A source that was restored from before it had these gets the target's. */
static leaf_status fix_key_and_layout(struct split *split, leaf_error *error)
{
    struct meta *meta = &split->source_meta;
    if (meta->secret[0] == '\0') {
        char fresh[META_SIZE];
        meta_make_random(fresh, SECRET_BYTES);
        const char *theirs = split->target_meta.secret;
        TRY(ledger_offer_meta(split->source, META_SECRET, theirs[0] != '\0' ? theirs : fresh, meta,
                              error));
    }
    if (meta->layout[0] == '\0' && split->target_meta.layout[0] != '\0') {
        return ledger_offer_meta(split->source, META_LAYOUT, split->target_meta.layout, meta,
                                 error);
    }
    return meta->layout[0] == '\0' ? ledger_agree_layout(split->source, meta, error) : LEAF_OK;
}

static leaf_status give_up_lanes(struct split *split, leaf_error *error)
{
    /* A store that no node has used has no epoch yet, by which to tell a loss. */
    if (split->target_state != TARGET_COMPLETE && hold_is_due(&split->survey)) {
        bool won;
        TRY(hold_begin(split->source, &split->survey, 0, &won, error));
        TRY(won ? LEAF_OK : store_fail_as_outrun(split->source, error));
        split->source->pass.epoch = split->survey.standing.epoch;
    }
    const lane_set own = split->source_meta.lanes.own;
    const struct lane_map map = map_for(split, own & (lane_set)~split->lanes, split->lanes,
                                        split->target, &split->target_meta);
    TRY(fix_key_and_layout(split, error));
    TRY(lane_map_write(split->source, own, &map, error));
    /* Running nodes now come to remember it, in case a failover loses the commit. And if the
     * store only looks unused because it has lost all their commits, they begin a hold. */
    clock_sleep_us(HOLD_MIN_US);
    TRY(split_examine_lanes(split, error));
    return split->source_meta.lanes.own & split->lanes ? store_fail_as_outrun(split->source, error)
                                                       : LEAF_OK;
}

static leaf_status open_target(struct split *split, leaf_error *error)
{
    /* It shows that all was read from the store that gave the lanes up. */
    TRY(split_examine_lanes(split, error));
    const struct lane_map map = map_for(split, split->lanes, split->source_meta.lanes.own,
                                        split->source, &split->source_meta);
    TRY(lane_map_write(split->target, 0, &map, error));
    return ledger_read_meta(split->target, &split->target_meta, error);
}

static leaf_status commit_behind(struct connection *target, const char *behind, leaf_error *error)
{
    struct step put = {SQL_PUT_META, .arguments = ARGUMENTS(TEXT(META_BEHIND), TEXT(behind))};
    TRY(connection_run(target, &put, 1, error));
    return ledger_commit(target, error);
}

static leaf_status carry_all(struct split *split, leaf_error *error)
{
    TRY(carry_read(&split->carry, error));
    TRY(carry_counters(&split->carry, error));
    TRY(carry_skip(split->target, split->survey.standing.opaque_skipped, error));
    TRY(carry_write(&split->carry, error));
    return split->target_state == TARGET_COMPLETE ? commit_behind(split->target, "no", error)
                                                  : ledger_commit(split->target, error);
}

/* It changes nothing, but that the target may get its tables. */
static leaf_status prepare(struct split *split, bool confirmed, leaf_error *error)
{
    TRY(split_examine(split, error));
    if (!confirmed) {
        return fail(error, LEAF_BAD_REQUEST,
                    "Java Leaf and pinned nodes of release 1.0.0 heed no lanes, and cannot be "
                    "seen; once none is left, confirm that with --yes. Other 1.0.0 nodes will be "
                    "shut out");
    }
    if (split->target_state == TARGET_EMPTY) {
        /* A rehearsal, rolled back, so that no lanes go to a target that cannot take it all. */
        TRY(carry_write(&split->carry, error));
        connection_close(split->target);
    }
    return LEAF_OK;
}

static leaf_status hand_over(struct split *split, leaf_error *error)
{
    /* First, so that an account that may not fence leaves the target unclaimed. */
    TRY(fence_ensure(split->source, true, error));
    TRY(split->target_state == TARGET_EMPTY ? claim_target(split, error) : LEAF_OK);
    /* The fence may have begun a hold, and a node may have got to the target first. */
    TRY(split_examine(split, error));
    TRY(split->target_state == TARGET_EMPTY ? store_fail_as_outrun(split->target, error) : LEAF_OK);
    /* A restored source may have issued from the lanes again, which the target must then pass.
     * That is recorded first, as nothing else shows it once the lanes are gone. */
    const bool had_them = split->source_meta.lanes.own & split->lanes;
    const bool complete = split->target_state == TARGET_COMPLETE;
    const bool behind = had_them || strcmp(split->target_meta.behind, "yes") == 0;
    if (complete && had_them) {
        TRY(ledger_begin(split->target, error));
        TRY(commit_behind(split->target, "yes", error));
    }
    TRY(give_up_lanes(split, error));
    TRY(behind || !complete ? carry_all(split, error) : LEAF_OK);
    return complete ? LEAF_OK : open_target(split, error);
}

leaf_status split_run(struct connection *source, struct connection *target, lane_set lanes,
                      bool confirmed, leaf_moved *moved, leaf_error *error)
{
    struct split split = {source, target, lanes, .carry = {source, target, .splits = true}};
    leaf_status status = prepare(&split, confirmed, error);
    if (status == LEAF_OK && (status = hand_over(&split, error)) != LEAF_OK) {
        error_set(error, status, "the split is unfinished, so run it again: %s", error->message);
    }
    source->pass = (struct pass){.epoch = 0};
    *moved =
        (leaf_moved){split.carry.tags.count, split.carry.marks.count, split.carry.workers.count};
    carry_clear(&split.carry);
    return status;
}

/* An embedded store may have no node running to learn of the split. */
static leaf_status tell_folder(leaf_store *store, leaf_error *error)
{
    struct home home = {.config = &store->config};
    struct meta meta;
    TRY(memory_recall_home(&home, error));
    TRY(ledger_read_meta(&store->connection, &meta, error));
    return strcmp(home.identity, meta.identity) == 0 ? memory_save_lanes(&home, &meta.lanes, error)
                                                     : LEAF_OK;
}

leaf_status leaf_store_split(leaf_store *store, const char *url, const char *lanes, bool confirmed,
                             leaf_moved *moved, leaf_error *error)
{
    if (lanes_read(lanes) == 0) {
        return fail(error, LEAF_BAD_REQUEST,
                    "bad lanes \"%.100s\": expected a list of 0 to 9, such as 5-9 or 3,7-8", lanes);
    }
    struct config config;
    TRY(store_read_target(&store->config, url, &config, error));
    TRY(store->config.db.embedded ? store_put_back_lanes(&store->connection, error) : LEAF_OK);
    struct connection target = connection_to_store(&config);
    const leaf_status status =
        split_run(&store->connection, &target, lanes_read(lanes), confirmed, moved, error);
    connection_close(&target);
    return status == LEAF_OK && store->config.db.embedded ? tell_folder(store, error) : status;
}
