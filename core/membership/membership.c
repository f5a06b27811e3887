#include "membership/membership.h"

#include "base/error.h"
#include "membership/heartbeat.h"
#include "membership/seat.h"
#include "membership/verdict.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PERIOD_US SECOND_US
#define HOLD_POLL_US (100 * MILLISECOND_US)

struct membership {
    struct runtime *runtime;
    struct link *link;
    struct counters *counters;
    struct snowflake *snowflake;
    struct heartbeat *heartbeat;

    /* These are for one thread at a time, and need no lock. */
    struct seat *seat; /* NULL until the folder is known to be the store's */
    struct recollection memory;
    bool inherited; /* from an earlier process, as this one has not found the store open */
    bool killed;    /* that process did not stop cleanly */
    bool cannot_save;
    int64_t synced_us;
    struct survey survey;
    struct watch watch;
    int64_t serial;       /* of its last commit before that survey */
    int64_t first_serial; /* of the last commit of the process before it */
    int64_t epoch;        /* in which it has checked in */
    lane_set lanes;
    int64_t recorded_ms; /* when its row was last up to date */
    struct {
        int64_t epoch; /* in which it has put back its floors */
        int64_t evidence;
        bool own_loss, stale_buffers;
    } pending;

    enum phase phase;
    bool some_in_doubt;
    int64_t losses;
};

struct membership *membership_new(struct runtime *runtime, struct link *link,
                                  struct counters *counters, struct snowflake *snowflake)
{
    struct membership *membership = allocated(malloc(sizeof *membership));
    *membership = (struct membership){
        runtime,          link, counters, snowflake, heartbeat_new(runtime, counters, snowflake),
        .inherited = true};
    return membership;
}

/* Its memory is synced as often as it beats, so that it can vouch for the store after a
 * power cut. */
static void save_memory(struct membership *membership)
{
    const int64_t now_us = clock_steady_us();
    const bool sync = now_us - membership->synced_us >= HEARTBEAT_MS * MILLISECOND_US ||
                      membership->memory.running == 0;
    leaf_error error;
    const bool failed = seat_save(membership->seat, &membership->memory, sync, &error) != LEAF_OK;
    if (failed && !membership->cannot_save) {
        runtime_log(membership->runtime, LEAF_LOG_WARN, "%s", error.message);
    }
    membership->cannot_save = failed;
    membership->synced_us = sync ? now_us : membership->synced_us;
}

static leaf_status take_seat(struct membership *membership, leaf_error *error)
{
    int64_t serial;
    TRY(seat_take(&membership->runtime->config, &membership->seat, &serial, &membership->memory,
                  error));
    membership->first_serial = serial;
    membership->killed = membership->memory.running != 0;
    membership->memory.running = 1;
    if (membership->killed) {
        membership->memory.unsaved_serial = serial;
    }
    membership->synced_us = clock_steady_us();
    save_memory(membership);
    runtime_lock(membership->runtime);
    link_track_serial(membership->link, serial, seat_save_serial, membership->seat);
    runtime_unlock(membership->runtime);
    return LEAF_OK;
}

static bool misses_own_commit(const struct membership *membership)
{
    const struct survey *survey = &membership->survey;
    const int64_t contact_ms = larger(membership->memory.contact_ms, membership->recorded_ms);
    const bool expired = survey->own.epoch == 0 && contact_ms > 0 &&
                         survey->standing.starts >= membership->memory.starts_known &&
                         survey->now_ms - contact_ms > MEMBER_LIFE_MS - LATELY_MS;
    return survey->own.serial < membership->serial && !expired;
}

static void note_own_loss(struct membership *membership)
{
    const struct survey *survey = &membership->survey;
    /* Unless a hold has stopped them since, others may have been given the same ranges. */
    const bool late = survey->standing.phase != PHASE_HELD && !hold_is_due(survey);
    runtime_lock(membership->runtime);
    membership->losses++;
    const int64_t horizon =
        larger(counters_horizon(membership->counters), membership->first_serial);
    if (late) {
        counters_drop_buffers(membership->counters);
    }
    runtime_unlock(membership->runtime);
    runtime_log(membership->runtime, LEAF_LOG_ERROR,
                "the store has lost commits: it has this node's up to serial %" PRId64
                " of %" PRId64 "%s",
                survey->own.serial, membership->serial,
                late ? ", and has been open since, so IDs may have repeated, unless the counters "
                       "were first skipped past them, as by `leafctl store resume`"
                     : "");
    membership->pending.own_loss = true;
    membership->pending.stale_buffers = !late;
    membership->pending.epoch = 0;
    membership->pending.evidence |= EVIDENCE_LOST;
    /* An operator's resume has answered for all that the node took before it. */
    const bool answered_for = membership->memory.starts_known < survey->standing.resumed_starts &&
                              survey->own.epoch < survey->standing.open_epoch;
    if (!answered_for) {
        membership->pending.evidence |=
            (survey->own.serial < horizon ? EVIDENCE_UNJOURNALED : 0) |
            (survey->own.serial < membership->memory.unsaved_serial ? EVIDENCE_INCOMPLETE : 0);
    }
}

static bool must_check_in(const struct membership *membership)
{
    const struct survey *survey = &membership->survey;
    return membership->epoch != survey->standing.epoch || survey->own.epoch == 0 ||
           membership->pending.own_loss;
}

/* A reservation that is answered from now on is thrown away, so the floors are complete. */
static void withdraw_clearance(struct membership *membership)
{
    runtime_lock(membership->runtime);
    link_withdraw(membership->link);
    runtime_unlock(membership->runtime);
}

leaf_status membership_survey(struct membership *membership, struct connection *connection,
                              leaf_error *error)
{
    TRY(membership->seat == NULL ? take_seat(membership, error) : LEAF_OK);
    struct survey *survey = &membership->survey;
    for (bool settled = false; !settled;) {
        runtime_lock(membership->runtime);
        membership->serial = link_serial(membership->link);
        runtime_unlock(membership->runtime);
        TRY(standing_survey(connection, membership->memory.node, survey, error));
        if (misses_own_commit(membership) && !membership->pending.own_loss) {
            note_own_loss(membership);
        }
        const bool short_of_starts = survey->standing.starts < membership->memory.starts_known;
        const bool lost = membership->pending.own_loss || short_of_starts;
        membership->pending.evidence |= lost ? EVIDENCE_LOST : 0;
        settled = !hold_is_due(survey) && !(lost && survey->standing.phase == PHASE_OPEN);
        if (!settled) {
            withdraw_clearance(membership);
            TRY(hold_is_due(survey) && survey->standing.site[0] != '\0'
                    ? ledger_check_at_rest(connection, error)
                    : LEAF_OK);
            TRY(hold_begin(connection, survey, membership->pending.evidence, &settled, error));
        }
    }
    watch_update(&membership->watch, &survey->standing);
    if (must_check_in(membership)) {
        withdraw_clearance(membership);
    }
    connection->pass = (struct pass){.epoch = survey->standing.epoch};
    return LEAF_OK;
}

/* Only memory that reaches the store's last heartbeat can vouch for it. A running node looks once a
 * second. A folder is as late as its last beat, which is enough if its node died with
 * the server. */
static bool can_vouch(const struct membership *membership)
{
    const struct survey *survey = &membership->survey;
    const struct standing *standing = &survey->standing;
    const struct recollection *memory = &membership->memory;
    int64_t reach_ms = larger(memory->contact_ms,
                              survey->own.epoch == standing->open_epoch ? survey->own.seen_ms : 0);
    if (!membership->inherited) {
        reach_ms += 3 * PERIOD_US / 2 / MILLISECOND_US;
    } else if (memory->starts_known < standing->starts) {
        return false;
    } else if (membership->killed && memory->tables == strtoll(survey->site, NULL, 10)) {
        reach_ms += HEARTBEAT_MS + 2 * SECOND_MS;
    }
    return memory->contact_ms > 0 && reach_ms >= standing->silent_since_ms;
}

/* Repairs the store, and tells the hold what that showed. `told` is false if it must try again. */
static leaf_status testify(struct membership *membership, struct connection *connection, bool *told,
                           leaf_error *error)
{
    struct standing *standing = &membership->survey.standing;
    if (membership->pending.epoch != standing->epoch) {
        bool lost = membership->pending.evidence & EVIDENCE_LOST;
        leaf_status status = counters_put_back(membership->counters, connection,
                                               membership->survey.own.serial, &lost, error);
        membership->pending.evidence |= lost ? EVIDENCE_LOST : 0;
        TRY(status);
        TRY(snowflake_put_back(membership->snowflake, connection, error));
        membership->pending.epoch = standing->epoch;
    }
    struct standing next = *standing;
    next.evidence |= membership->pending.evidence | (can_vouch(membership) ? EVIDENCE_VOUCHED : 0);
    next.starts_known = larger(next.starts_known, membership->memory.starts_known);
    *told = next.evidence == standing->evidence &&
            next.starts_known <= larger(standing->starts_known, standing->starts);
    /* A write would make whoever is moving the counters begin again. */
    if (!*told && standing->phase != PHASE_SETTLING) {
        TRY(standing_write(connection, &next, told, error));
        *standing = *told ? next : *standing;
    }
    return LEAF_OK;
}

static leaf_status record_itself(struct membership *membership, struct connection *connection,
                                 leaf_error *error)
{
    struct survey *survey = &membership->survey;
    struct recollection *memory = &membership->memory;
    const bool checks_in = must_check_in(membership);
    membership->serial = larger(membership->serial, connection->pass.serial);
    /* It starts to serve if a hold would not have awaited it until now. */
    const bool starts = survey->standing.phase == PHASE_OPEN &&
                        (membership->inherited || checks_in || survey->own.stopped ||
                         survey->own.seen_ms < survey->now_ms - LATELY_MS + HEARTBEAT_MS);
    struct member member = {memory->node, checks_in ? membership->serial : 0,
                            larger(memory->starts, survey->own.starts) + starts,
                            .epoch = survey->standing.epoch};
    connection->pass =
        (struct pass){member.epoch, member.id, membership->serial,
                      .next_serial = larger(membership->serial, survey->own.serial) + 1,
                      .lanes = membership->lanes};
    const int64_t new_starts = member.starts - survey->own.starts;
    TRY(heartbeat_send(membership->heartbeat, connection, &member, new_starts,
                       checks_in || new_starts > 0, error));
    survey->standing.starts += new_starts;
    survey->own.starts = memory->starts = member.starts;
    survey->own.seen_ms = membership->recorded_ms = survey->now_ms;
    survey->own.stopped = false;
    membership->serial = connection->pass.serial;
    membership->epoch = survey->own.epoch = member.epoch;
    membership->pending.own_loss = false;
    membership->pending.evidence = 0;
    return LEAF_OK;
}

static struct clearance clearance_of(const struct membership *membership)
{
    const struct standing *standing = &membership->survey.standing;
    struct clearance clearance = {membership->memory.node,
                                  standing->epoch,
                                  .held = standing->phase == PHASE_HELD ||
                                          standing->phase == PHASE_SETTLING,
                                  .doubted = standing->phase == PHASE_DOUBTED,
                                  standing->opaque_skipped,
                                  INT64_MAX,
                                  membership->lanes};
    /* A lease need not await the silent nodes if it keeps clear of their workers. */
    if (standing->phase == PHASE_HELD) {
        const bool early = clock_steady_us() - membership->watch.began_us < HOLD_MIN_US;
        clearance.lease_horizon_ms =
            early || standing->starts < standing->starts_known ? -1 : standing->silent_since_ms;
    }
    return clearance;
}

static void announce(struct membership *membership, enum phase phase)
{
    if (phase == PHASE_HELD) {
        runtime_log(membership->runtime, LEAF_LOG_WARN,
                    "the store has restarted, moved or gone back in time; reservations wait while "
                    "the nodes put back what they remember, and buffered IDs still serve");
    } else if (phase == PHASE_DOUBTED) {
        runtime_log(membership->runtime, LEAF_LOG_ERROR,
                    "the store may be a restored backup, and may have lost commits that no node "
                    "remembers; its tags answer 503 until `leafctl store resume` is run");
    } else if (phase == PHASE_OPEN) {
        runtime_log(membership->runtime, LEAF_LOG_INFO, "reservations go on");
    }
}

static void publish(struct membership *membership, bool cleared)
{
    const struct standing *standing = &membership->survey.standing;
    const struct clearance clearance = clearance_of(membership);
    runtime_lock(membership->runtime);
    if (standing->phase != membership->phase) {
        announce(membership, standing->phase);
    }
    membership->phase = standing->phase;
    membership->some_in_doubt = standing->evidence & EVIDENCE_SOME_IN_DOUBT;
    /* The hold may not have been the first since the loss. Now they are refilled at once. */
    if (cleared && !clearance.held && membership->pending.stale_buffers) {
        membership->pending.stale_buffers = false;
        counters_drop_buffers(membership->counters);
    }
    link_raise_serial(membership->link, membership->serial);
    if (cleared) {
        link_clear(membership->link, clearance);
    }
    runtime_unlock(membership->runtime);
}

leaf_status membership_attend(struct membership *membership, struct connection *connection,
                              int64_t *due_us, leaf_error *error)
{
    struct survey *survey = &membership->survey;
    const int64_t began_us = clock_steady_us();
    membership->lanes = connection->pass.lanes;
    bool told = true;
    if (survey->standing.phase != PHASE_OPEN) {
        TRY(must_check_in(membership) ? testify(membership, connection, &told, error) : LEAF_OK);
        publish(membership, false);
        TRY(told ? record_itself(membership, connection, error) : LEAF_OK);
        if (told || survey->standing.phase == PHASE_SETTLING) {
            TRY(verdict_seek(membership->runtime, &membership->watch, connection, survey, error));
        }
    }
    if (told && survey->standing.phase == PHASE_OPEN) {
        TRY(record_itself(membership, connection, error));
        membership->inherited = false;
        membership->memory.starts_known = survey->standing.starts;
        membership->memory.contact_ms = survey->now_ms;
        membership->memory.tables = strtoll(survey->site, NULL, 10);
    }
    save_memory(membership);
    seat_save_serial(membership->seat, membership->serial);
    publish(membership, told);
    *due_us = began_us + (told && !clearance_of(membership).held ? PERIOD_US : HOLD_POLL_US);
    return LEAF_OK;
}

void membership_free(struct membership *membership, bool saved)
{
    if (membership->seat != NULL) {
        struct member member = {membership->memory.node, .starts = membership->memory.starts,
                                .epoch = membership->epoch, .stopped = true};
        if (link_usable_at_us(membership->link) <= clock_steady_us()) {
            leaf_error error;
            struct loan loan = link_borrow_to_leave(membership->link);
            if (heartbeat_send(membership->heartbeat, &loan.connection, &member, 0, true, &error) !=
                LEAF_OK) {
                runtime_log(membership->runtime, LEAF_LOG_WARN, "cannot record the stop: %s",
                            error.message);
            }
            link_return(membership->link, &loan, &error);
        }
        /* One that never caught up can vouch only as the killed process before it could. */
        membership->memory.running = !saved || (membership->inherited && membership->killed);
        save_memory(membership);
        seat_leave(membership->seat);
    }
    heartbeat_free(membership->heartbeat);
    free(membership);
}

leaf_status membership_expire(struct membership *membership, struct connection *connection,
                              leaf_error *error)
{
    struct survey *survey = &membership->survey;
    const int64_t before_ms =
        survey->standing.phase == PHASE_OPEN ? survey->now_ms - MEMBER_LIFE_MS : 0;
    if (survey->own.seen_ms < before_ms) {
        survey->own = (struct member){.epoch = 0};
    }
    return standing_expire_members(connection, before_ms, error);
}

void membership_set_listeners(struct membership *membership, const char *listeners)
{
    heartbeat_set_listeners(membership->heartbeat, listeners);
}

void membership_stats(const struct membership *membership, leaf_node_stats *stats)
{
    stats->repairs += membership->losses;
}

void membership_view(const struct membership *membership, leaf_store_view *view)
{
    view->held = membership->phase == PHASE_HELD || membership->phase == PHASE_SETTLING;
    view->in_doubt = membership->phase == PHASE_DOUBTED || membership->some_in_doubt;
}
