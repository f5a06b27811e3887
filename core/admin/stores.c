/* The administration calls that concern a store as a whole, its nodes and its workers. */
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "folder/home.h"
#include "store/fence.h"
#include "store/hold.h"
#include "store/workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

leaf_status leaf_store_show(leaf_store *store, leaf_store_view *view, leaf_error *error)
{
    struct meta meta;
    struct survey survey;
    TRY(ledger_read_meta(&store->connection, &meta, error));
    TRY(standing_survey(&store->connection, 0, &survey, error));
    *view = (leaf_store_view){.held = hold_is_pending(&survey),
                              .in_doubt = hold_left_doubt(&survey.standing)};
    lane_map_show(&meta.lanes, view);
    snprintf(view->identity, sizeof view->identity, "%.*s", 2 * IDENTITY_BYTES, meta.identity);
    return LEAF_OK;
}

leaf_status leaf_store_fence(leaf_store *store, bool confirmed, leaf_error *error)
{
    return fence_ensure(&store->connection, confirmed, error);
}

struct member_listener {
    void (*each)(void *context, const leaf_member *member);
    void *context;
};

static void pass_member(void *context, const struct member *member, int64_t now_ms)
{
    const struct member_listener *listener = context;
    const leaf_member_state state = member->stopped                        ? LEAF_MEMBER_STOPPED
                                    : now_ms - member->seen_ms > LATELY_MS ? LEAF_MEMBER_SILENT
                                                                           : LEAF_MEMBER_RUNNING;
    listener->each(listener->context,
                   &(leaf_member){member->id, member->host, member->listeners, member->version,
                                  member->datacenter, member->worker, member->seen_ms, state});
}

leaf_status leaf_store_list_nodes(leaf_store *store,
                                  void (*each)(void *context, const leaf_member *member),
                                  void *context, leaf_error *error)
{
    return standing_list_members(&store->connection, pass_member,
                                 &(struct member_listener){each, context}, error);
}

static void count_running(void *count, const leaf_member *member)
{
    *(int64_t *)count += member->state == LEAF_MEMBER_RUNNING;
}

leaf_status leaf_store_fork(leaf_store *store, leaf_error *error)
{
    struct connection *connection = &store->connection;
    struct survey survey;
    int64_t running = 0;
    TRY(standing_survey(connection, 0, &survey, error));
    TRY(leaf_store_list_nodes(store, count_running, &running, error));
    /* A copy lists the original's nodes, but is on another site. */
    if (running > 0 && !hold_is_due(&survey)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%" PRId64 " nodes are using this store, and would lose it; if it is the copy, "
                    "stop them first",
                    running);
    }
    char identity[META_SIZE];
    meta_make_random(identity, IDENTITY_BYTES);
    struct standing fresh = {survey.standing.revision, .epoch = standing_next_epoch(&survey),
                             .opaque_skipped = survey.standing.opaque_skipped};
    struct skip lift = {SKIP_CONFIRMED, .doubted_only = true};
    while (!lift.done && (survey.standing.evidence & EVIDENCE_SOME_IN_DOUBT)) {
        TRY(skip_next_page(connection, &lift, error));
    }
    bool won;
    TRY(standing_expire_members(connection, INT64_MAX, error));
    TRY(standing_write(connection, &fresh, &won, error));
    TRY(won ? LEAF_OK : store_fail_as_outrun(connection, error));
    struct step steps[] = {
        {SQL_RELEASE_PINS,
         .arguments = ARGUMENTS(NUMBER(store->config.snowflake.layout.lease_from))},
        {SQL_PUT_META, .arguments = ARGUMENTS(TEXT(META_IDENTITY), TEXT(identity))},
    };
    TRY(ledger_begin(connection, error));
    TRY(RUN(connection, steps, error));
    TRY(ledger_commit(connection, error));
    /* An embedded store is served from its own folder, or not at all. */
    return store->config.db.embedded ? home_adopt(&store->config, identity, true, error) : LEAF_OK;
}

/* Begins the hold that the first node would have begun, and gives running nodes the time to put
 * back their floors and leases, which no skip is sure to pass. */
static leaf_status survey_and_hold(struct connection *connection, struct survey *survey,
                                   bool *waited, leaf_error *error)
{
    bool won = true;
    TRY(standing_survey(connection, 0, survey, error));
    TRY(hold_is_due(survey) ? hold_begin(connection, survey, 0, &won, error) : LEAF_OK);
    *waited = won && survey->standing.phase == PHASE_HELD;
    if (*waited) {
        const int64_t epoch = survey->standing.epoch;
        clock_sleep_us(HOLD_MIN_US);
        TRY(standing_survey(connection, 0, survey, error));
        won = survey->standing.epoch == epoch && !hold_is_due(survey);
    }
    return won ? LEAF_OK : store_fail_as_outrun(connection, error);
}

static leaf_status end_hold(struct connection *connection, struct survey *survey, struct skip *skip,
                            leaf_error *error)
{
    bool won;
    TRY(hold_end(connection, survey, skip, &won, error));
    return won ? LEAF_OK : store_fail_as_outrun(connection, error);
}

leaf_status store_doubt_if_held(struct connection *connection, leaf_error *error)
{
    struct survey survey;
    struct attendance attendance = {.absent = 0};
    bool waited;
    TRY(survey_and_hold(connection, &survey, &waited, error));
    if (survey.standing.phase == PHASE_HELD) {
        TRY(hold_count(connection, &survey, &attendance, error));
    }
    if (attendance.absent == 0) {
        return LEAF_OK;
    }
    /* An operator skips for a loss, so the nodes that miss nothing must not lift this doubt. */
    survey.standing.evidence |= EVIDENCE_LOST;
    return end_hold(connection, &survey, &(struct skip){.kind = SKIP_DOUBT}, error);
}

leaf_status leaf_store_resume(leaf_store *store, const leaf_resume *resume, leaf_error *error)
{
    struct connection *connection = &store->connection;
    struct survey survey;
    bool waited;
    TRY(survey_and_hold(connection, &survey, &waited, error));
    const struct standing *standing = &survey.standing;
    const bool some_in_doubt = standing->evidence & EVIDENCE_SOME_IN_DOUBT;
    const bool held = standing->phase == PHASE_HELD || standing->phase == PHASE_SETTLING;
    struct skip skip = {
        resume->confirmed ? SKIP_CONFIRMED : SKIP_RESUME,
        .doubted_only = resume->skip == 0 || (some_in_doubt && !held),
        .by = resume->skip,
        .silence_ms = standing->silent_since_ms > 0
                          ? larger(survey.now_ms - standing->silent_since_ms, 0)
                          : 0,
        .rates_since_ms = standing->silent_since_ms - LATELY_MS,
        .each = resume->each,
        .context = resume->context,
    };
    if (standing->phase != PHASE_OPEN || some_in_doubt || resume->skip > 0) {
        TRY(end_hold(connection, &survey, &skip, error));
        TRY(ledger_begin(connection, error));
        TRY(ledger_announce_edit(connection, error));
        return ledger_commit(connection, error);
    }
    /* A slow settler may have put a counter in doubt after another had ended the hold. */
    skip.doubted_only = true;
    while (!skip.done) {
        TRY(skip_next_page(connection, &skip, error));
    }
    if (resume->skip < 0 && !waited && skip.moved + skip.left_in_doubt == 0) {
        return fail(
            error, LEAF_BAD_REQUEST,
            "this store is not in doubt; if it has lost commits all the same, give --skip N");
    }
    return LEAF_OK;
}

struct worker_listener {
    void (*each)(void *context, const leaf_worker *worker);
    void *context;
    int64_t lease_from;
};

static void pass_worker(void *context, const struct value *row)
{
    const struct worker_listener *listener = context;
    const bool held = row[1].number < listener->lease_from
                          ? row[2].number != 0
                          : row[4].number > clock_wall_us() / MILLISECOND_US;
    listener->each(listener->context, &(leaf_worker){row[0].number, row[1].number, row[3].number,
                                                     row[4].number, held, row[5].text});
}

leaf_status leaf_store_list_workers(leaf_store *store,
                                    void (*each)(void *context, const leaf_worker *worker),
                                    void *context, leaf_error *error)
{
    struct worker_listener listener = {each, context, store->config.snowflake.layout.lease_from};
    return ledger_read(&store->connection,
                       (struct step){SQL_LIST_SPANS, .on_row = pass_worker, &listener}, error);
}

leaf_status leaf_store_release_worker(leaf_store *store, int64_t worker, leaf_error *error)
{
    const struct config *config = &store->config;
    if (worker >= config->snowflake.layout.lease_from) {
        return fail(error, LEAF_BAD_REQUEST,
                    "worker %" PRId64
                    " is leased, not pinned, and is free once its span has passed",
                    worker);
    }
    struct worker_row row;
    TRY(ledger_read_worker(&store->connection, config->snowflake.datacenter, worker, &row, error));
    if (!row.exists) {
        return fail(error, LEAF_BAD_REQUEST,
                    "no node has claimed worker %" PRId64 " of datacenter %" PRId64
                    "; leafctl worker list shows them all",
                    worker, config->snowflake.datacenter);
    }
    if (row.span.token == 0) {
        return LEAF_OK;
    }
    /* A holder that was cut off from the store has stamped past its row. */
    const int64_t now_ms = clock_wall_us() / MILLISECOND_US;
    const int64_t end_ms =
        larger(row.span.until_ms, now_ms + config->snowflake.borrow_ms + SECOND_MS);
    return ledger_give_back(&store->connection, &row.span, end_ms, 0, error);
}
