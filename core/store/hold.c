#include "store/hold.h"

#include "base/error.h"
#include "base/number.h"

#include <string.h>

bool hold_is_due(const struct survey *survey)
{
    return strcmp(survey->site, survey->standing.site) != 0;
}

bool hold_is_pending(const struct survey *survey)
{
    const struct standing *standing = &survey->standing;
    return standing->phase == PHASE_HELD || standing->phase == PHASE_SETTLING ||
           (hold_is_due(survey) && standing->site[0] != '\0');
}

bool hold_left_doubt(const struct standing *standing)
{
    return standing->phase == PHASE_DOUBTED || (standing->evidence & EVIDENCE_SOME_IN_DOUBT);
}

static void note_last_seen(void *last_ms, const struct member *member, int64_t now_ms)
{
    (void)now_ms;
    *(int64_t *)last_ms = larger(*(int64_t *)last_ms, member->seen_ms);
}

leaf_status hold_begin(struct connection *connection, struct survey *survey, int64_t evidence,
                       bool *won, leaf_error *error)
{
    struct standing next = survey->standing;
    next.epoch = standing_next_epoch(survey);
    memcpy(next.site, survey->site, SITE_SIZE);
    if (survey->standing.site[0] == '\0' && evidence == 0) {
        next.open_epoch = next.epoch;
        next.phase = PHASE_OPEN;
    } else if (next.phase == PHASE_OPEN) {
        next.phase = PHASE_HELD;
        next.evidence = evidence | (hold_left_doubt(&survey->standing)
                                        ? EVIDENCE_SOME_IN_DOUBT | EVIDENCE_OLDER_DOUBT
                                        : 0);
        next.silent_since_ms = 0;
        TRY(standing_list_members(connection, note_last_seen, &next.silent_since_ms, error));
    } else {
        /* The last hold is not over, so what it found still stands. But this may be a backup that
         * was taken during it, for which nobody has vouched. */
        next.phase = PHASE_HELD;
        next.evidence = evidence | (next.evidence & ~EVIDENCE_VOUCHED);
    }
    TRY(standing_write(connection, &next, won, error));
    survey->standing = *won ? next : survey->standing;
    return LEAF_OK;
}

struct count {
    const struct standing *standing;
    struct attendance attendance;
};

static void count_member(void *context, const struct member *member, int64_t now_ms)
{
    (void)now_ms;
    struct count *count = context;
    const struct standing *standing = count->standing;
    count->attendance.listed++;
    count->attendance.absent += !member->stopped && member->epoch >= standing->open_epoch &&
                                member->epoch != standing->epoch &&
                                member->seen_ms >= standing->silent_since_ms - LATELY_MS;
}

leaf_status hold_count(struct connection *connection, const struct survey *survey,
                       struct attendance *attendance, leaf_error *error)
{
    struct count count = {.standing = &survey->standing};
    TRY(standing_list_members(connection, count_member, &count, error));
    *attendance = count.attendance;
    attendance->absent =
        larger(attendance->absent, survey->standing.starts < survey->standing.starts_known);
    return LEAF_OK;
}

/* Each page is announced, so that the others can tell a settler at work from one that has died. */
static leaf_status settle(struct connection *connection, struct standing *standing,
                          struct skip *skip, bool *won, leaf_error *error)
{
    standing->phase = PHASE_SETTLING;
    /* Whoever ends the hold in its place may not look at the counters again. */
    standing->evidence |= EVIDENCE_SOME_IN_DOUBT;
    do {
        TRY(standing_write(connection, standing, won, error));
        TRY(*won ? skip_next_page(connection, skip, error) : LEAF_OK);
    } while (*won && !skip->done);
    standing->opaque_skipped = capped_sum(standing->opaque_skipped, skip->unmarked_by);
    if (skip->left_in_doubt == 0) {
        standing->evidence &= ~EVIDENCE_SOME_IN_DOUBT;
    }
    return LEAF_OK;
}

leaf_status hold_end(struct connection *connection, struct survey *survey, struct skip *skip,
                     bool *won, leaf_error *error)
{
    struct standing next = survey->standing;
    *won = true;
    TRY(skip != NULL ? settle(connection, &next, skip, won, error) : LEAF_OK);
    if (skip != NULL && skip->kind == SKIP_DOUBT) {
        next.phase = PHASE_DOUBTED;
        next.evidence |= EVIDENCE_ALL_IN_DOUBT;
    } else {
        next.phase = PHASE_OPEN;
        next.open_epoch = next.epoch;
        next.evidence &= ~EVIDENCE_ALL_IN_DOUBT;
        /* A skip answers for the nodes that are missing, however many any folder remembers. */
        next.starts =
            larger(larger(next.starts, next.starts_known), skip != NULL ? survey->now_ms : 0);
        if (skip != NULL && skip->by != 0 && skip->kind != SKIP_CAUTIOUS && !skip->doubts_keyed) {
            next.resumed_starts = next.starts;
        }
    }
    TRY(*won ? standing_write(connection, &next, won, error) : LEAF_OK);
    survey->standing = *won ? next : survey->standing;
    return LEAF_OK;
}
