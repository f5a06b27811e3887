/* What a split refuses. */
#include "admin/split.h"
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/hold.h"
#include "store/workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define POLL_US (100 * MILLISECOND_US)
#define HOLD_PATIENCE_US (12 * SECOND_US)

/* A store that may lack commits may lack the marks that the target must start above. */
static leaf_status await_open_source(struct split *split, leaf_error *error)
{
    struct survey *survey = &split->survey;
    const int64_t began_us = clock_steady_us();
    for (;;) {
        TRY(standing_survey(split->source, 0, survey, error));
        /* A hold that no node has begun by now will not end either. */
        if (!hold_is_pending(survey) ||
            clock_steady_us() - began_us > (hold_is_due(survey) ? HOLD_MIN_US : HOLD_PATIENCE_US)) {
            break;
        }
        clock_sleep_us(POLL_US);
    }
    if (hold_is_pending(survey) || hold_left_doubt(&survey->standing)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the store has restarted, or been copied or restored, and may lack commits; "
                    "start its nodes, or run `leafctl store resume`, with --nothing-lost if it "
                    "has them all");
    }
    split->source->pass.epoch = survey->standing.epoch;
    return LEAF_OK;
}

static bool is_owner(const char *owner, const char *identity)
{
    return identity[0] != '\0' && strcspn(owner, " ") == strlen(identity) &&
           strncmp(owner, identity, strlen(identity)) == 0;
}

static leaf_status refuse_unless_empty(struct split *split, leaf_error *error)
{
    const struct meta *meta = &split->target_meta;
    if (strcmp(meta->lanes_text, NO_LANES_YET) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the target awaits %s; finish that split, or name a new, empty database",
                    meta->origin);
    }
    bool used = meta->lanes_text[0] != '\0' || meta->layout[0] != '\0' || meta->secret[0] != '\0';
    const int listings[] = {SQL_LIST_NAMES, SQL_LIST_MARKS, SQL_LIST_SPANS};
    for (size_t i = 0; !used && i < sizeof listings / sizeof *listings; i++) {
        struct step list = {listings[i], ARGUMENTS(TAG(""), NUMBER(1)), note_any_row,
                            .context = &used};
        if (ledger_read(split->target, list, error) != LEAF_OK &&
            split->target->fault != STORE_NO_TABLE) {
            return error->status;
        }
    }
    if (used) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the target is in use: it has tags, or a node has run on it; name a new, empty "
                    "database");
    }
    return LEAF_OK;
}

static leaf_status examine_target(struct split *split, leaf_error *error)
{
    struct meta *meta = &split->target_meta;
    if (ledger_inspect_meta(split->target, meta, error) != LEAF_OK &&
        split->target->fault != STORE_NO_TABLE) {
        return fail(error, error->status, "the target: %s", error->message);
    }
    if (strcmp(meta->identity, split->source_meta.identity) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the target is this store itself, or a copy of it; name a new, empty database");
    }
    char lanes[LEAF_LANES_SIZE];
    snprintf(split->origin, META_SIZE, "lanes %s of store %.64s",
             leaf_lanes_text(split->lanes, lanes), split->source_meta.identity);
    /* A source that has been moved since has another identity, but still names the target. */
    const size_t before_identity = (size_t)(strrchr(split->origin, ' ') - split->origin);
    const bool claimed =
        strcmp(meta->origin, split->origin) == 0 ||
        (strncmp(meta->origin, split->origin, before_identity) == 0 &&
         is_owner(split->source_meta.lanes.owners[lanes_lowest(split->lanes)], meta->identity));
    if (claimed && strcmp(meta->lanes_text, NO_LANES_YET) == 0) {
        split->target_state = TARGET_CLAIMED;
    } else if (claimed && meta->lanes.own != 0 && (meta->lanes.own & ~split->lanes) == 0) {
        split->target_state = TARGET_COMPLETE;
    } else {
        split->target_state = TARGET_EMPTY;
        return refuse_unless_empty(split, error);
    }
    return LEAF_OK;
}

static leaf_status check_lanes(const struct split *split, leaf_error *error)
{
    const struct lane_map *map = &split->source_meta.lanes;
    char own[LEAF_LANES_SIZE];
    leaf_lanes_text(map->own, own);
    if (lanes_have(split->lanes, lanes_lowest(map->own))) {
        return fail(error, LEAF_BAD_REQUEST,
                    "a store keeps its lowest lane, which is %d; give others of its lanes %s",
                    lanes_lowest(map->own), own);
    }
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        const char *owner = map->owners[lane];
        const bool targets = owner[0] != '\0' ? is_owner(owner, split->target_meta.identity) &&
                                                    split->target_state != TARGET_EMPTY
                                              : split->target_state == TARGET_COMPLETE;
        if (lanes_have(split->lanes & ~map->own, lane) && !targets) {
            return fail(error, LEAF_MISCONFIGURED,
                        "lane %d belongs to another store (%s), whose IDs a second owner would "
                        "repeat; this one has lanes %s",
                        lane, owner[0] != '\0' ? owner : "unknown", own);
        }
    }
    return LEAF_OK;
}

leaf_status split_examine_lanes(struct split *split, leaf_error *error)
{
    TRY(ledger_read_meta(split->source, &split->source_meta, error));
    return check_lanes(split, error);
}

struct pin_search {
    const struct split *split;
    struct span found; /* its token is 0 for none */
};

static void note_pin(void *context, const struct value *row)
{
    struct pin_search *search = context;
    const struct split *split = search->split;
    if (row[2].number != 0 && row[1].number < split->source->config->snowflake.layout.lease_from &&
        lanes_have(split->lanes, leaf_lane_of_worker(row[1].number))) {
        search->found = (struct span){row[0].number, row[1].number, .token = row[2].number};
    }
}

static leaf_status check_workers(struct split *split, lane_set kept, leaf_error *error)
{
    const struct config *config = split->source->config;
    const struct layout *layout = &config->snowflake.layout;
    if (split->source_meta.layout[0] != '\0') {
        TRY(ledger_agree_layout(split->source, &split->source_meta, error));
    }
    unsigned leasable = 0;
    const int64_t highest = INT64_MAX >> (63 - layout->worker_bits);
    for (int64_t i = 0; i < LANE_COUNT && highest - i >= layout->lease_from; i++) {
        leasable |= 1U << leaf_lane_of_worker(highest - i);
    }
    if (config->snowflake.enabled && (!(leasable & kept) || !(leasable & split->lanes))) {
        char text[LEAF_LANES_SIZE];
        return fail(
            error, LEAF_MISCONFIGURED,
            "the %s would have no snowflake worker to lease: those from "
            "leaf.snowflake.lease_from up are in lanes %s, so leave each store one of these",
            leasable & kept ? "target" : "source", leaf_lanes_text(leasable, text));
    }
    struct pin_search search = {.split = split};
    TRY(ledger_read(split->source, (struct step){SQL_LIST_SPANS, .on_row = note_pin, &search},
                    error));
    if (search.found.token != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "snowflake worker %" PRId64 " of datacenter %" PRId64
                    " is pinned, and in lane %d; first stop its node and pin it in a lane that "
                    "stays, or if it is gone for good, run `leafctl worker release %" PRId64 "`",
                    search.found.worker, search.found.datacenter,
                    leaf_lane_of_worker(search.found.worker), search.found.worker);
    }
    return LEAF_OK;
}

static leaf_status check_last_id(const struct split *split, const struct stored_rule *stored,
                                 lane_set kept, leaf_error *error)
{
    const leaf_rule *rule = &stored->row.rule;
    const bool opaque = rule->mode != NULL && strcmp(rule->mode, "opaque") == 0;
    if (rule->max <= 0 || opaque || rules_show_lane(&stored->row)) {
        return LEAF_OK;
    }
    struct tag_marks tag = {.name = stored->tag};
    TRY(tag_marks_read(split->source, &tag, error));
    const int64_t end = capped_sum(rule->max, 1);
    const leaf_range left = {smaller(tag_marks_next(&tag, 0), end), end};
    const bool source_has = lanes_count(kept, left) > 0;
    if (tag.exists && source_has != (lanes_count(split->lanes, left) > 0)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the tag \"%s\" ends at %" PRId64 ", so the %s would have none of its IDs, "
                    "whose lane is their millions digit; raise its --max, or give other lanes",
                    tag.name, rule->max, source_has ? "target" : "source");
    }
    return LEAF_OK;
}

static leaf_status read_both(struct split *split, leaf_error *error)
{
    TRY(store_read_source(split->source, &split->source_meta, error));
    return examine_target(split, error);
}

leaf_status split_examine(struct split *split, leaf_error *error)
{
    split->source->pass = (struct pass){.epoch = 0};
    TRY(standing_survey(split->source, 0, &split->survey, error));
    TRY(read_both(split, error));
    /* A restored backup must lose the lanes before any node or skip counts on them. */
    if (split->target_state != TARGET_COMPLETE) {
        TRY(await_open_source(split, error));
        TRY(read_both(split, error));
    }
    TRY(check_lanes(split, error));
    const lane_set own = split->source_meta.lanes.own, kept = own & (lane_set)~split->lanes;
    /* Once the target may be using the lanes, nothing is safer than to give them up. */
    if (kept == own || split->target_state == TARGET_COMPLETE) {
        return LEAF_OK;
    }
    TRY(check_workers(split, kept, error));
    TRY(carry_read(&split->carry, error));
    for (size_t i = 0; i < split->carry.rules.rows.count; i++) {
        TRY(check_last_id(split, &split->carry.rules.list[i], kept, error));
    }
    return LEAF_OK;
}
