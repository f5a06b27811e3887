#include "membership/verdict.h"

#include "base/error.h"

#include <inttypes.h>

#define HOLD_MAX_US (10 * SECOND_US)
#define SETTLER_DEAD_US (5 * SECOND_US)
/* Every node counts the others, so each does it less often the more there are. */
#define COUNT_PER_NODE_US (10 * MILLISECOND_US)
#define SILENCE_MAX_MS (600 * SECOND_MS)
/* What a killed node may have issued after it last saved its floors. */
#define UNSAVED_MS (2 * SECOND_MS)

void watch_update(struct watch *watch, const struct standing *standing)
{
    const int64_t now_us = clock_steady_us();
    if (watch->epoch != standing->epoch) {
        *watch =
            (struct watch){standing->epoch, now_us, standing->revision, now_us, .next_count_us = 0};
    } else if (watch->revision != standing->revision) {
        watch->revision = standing->revision;
        watch->revised_us = now_us;
    }
}

/* Returns false if the hold must go on. `by` is 0 if there is nothing to skip. */
static bool decide(const struct survey *survey, int64_t absent, bool overdue, struct skip *skip)
{
    const struct standing *standing = &survey->standing;
    const int64_t evidence = standing->evidence;
    const bool all_in_doubt = evidence & EVIDENCE_ALL_IN_DOUBT;
    const bool vouched = (evidence & (EVIDENCE_VOUCHED | EVIDENCE_LOST)) == EVIDENCE_VOUCHED;
    *skip = (struct skip){.by = SKIP_BY_ESTIMATE,
                          .silence_ms = survey->now_ms - standing->silent_since_ms,
                          .rates_since_ms = standing->silent_since_ms - LATELY_MS};
    /* Once all are in doubt, nothing tells which of them were before. */
    const bool needs_operator = all_in_doubt && (evidence & EVIDENCE_OLDER_DOUBT);
    if (!needs_operator && (absent == 0 || (overdue && vouched))) {
        skip->kind = all_in_doubt ? SKIP_RESUME : SKIP_CAUTIOUS;
        skip->doubted_only = all_in_doubt;
        skip->by = evidence & EVIDENCE_INCOMPLETE ? SKIP_BY_ESTIMATE : 0;
        skip->doubts_keyed = evidence & (EVIDENCE_INCOMPLETE | EVIDENCE_UNJOURNALED);
        skip->silence_ms = UNSAVED_MS;
        return true;
    }
    const bool brief = skip->silence_ms >= 0 && skip->silence_ms <= SILENCE_MAX_MS;
    skip->kind = brief && !all_in_doubt ? SKIP_CAUTIOUS : SKIP_DOUBT;
    return overdue && standing->phase != PHASE_DOUBTED;
}

static void report(const struct runtime *runtime, const struct skip *skip, int64_t absent)
{
    if (skip->kind == SKIP_CAUTIOUS && (skip->by != 0 || skip->left_in_doubt > 0)) {
        runtime_log(runtime, LEAF_LOG_ERROR,
                    "the store may have lost commits that no node remembers, as when a backup is "
                    "restored; %" PRId64 " counters have skipped ahead, and %" PRId64
                    " that are keyed, restart or have too little room await `leafctl store resume`",
                    skip->moved, skip->left_in_doubt);
    } else if (skip->kind != SKIP_DOUBT && absent > 0) {
        runtime_log(runtime, LEAF_LOG_WARN,
                    "going on without %" PRId64 " silent nodes, as the others miss no commit",
                    absent);
    }
}

leaf_status verdict_seek(const struct runtime *runtime, struct watch *watch,
                         struct connection *connection, struct survey *survey, leaf_error *error)
{
    const enum phase phase = survey->standing.phase;
    const int64_t now_us = clock_steady_us(), waited_us = now_us - watch->began_us;
    if (phase == PHASE_OPEN || waited_us < HOLD_MIN_US || now_us < watch->next_count_us ||
        (phase == PHASE_SETTLING && now_us - watch->revised_us < SETTLER_DEAD_US)) {
        return LEAF_OK;
    }
    struct attendance attendance;
    TRY(hold_count(connection, survey, &attendance, error));
    watch->next_count_us = now_us + attendance.listed * COUNT_PER_NODE_US;

    struct skip skip;
    if (!decide(survey, attendance.absent, phase != PHASE_HELD || waited_us >= HOLD_MAX_US,
                &skip)) {
        return LEAF_OK;
    }
    bool won;
    const bool skips = skip.by != 0 || skip.doubted_only || skip.doubts_keyed;
    TRY(hold_end(connection, survey, skips ? &skip : NULL, &won, error));
    if (won) {
        report(runtime, &skip, attendance.absent);
    }
    return LEAF_OK;
}
