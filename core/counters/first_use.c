#include "counters/first_use.h"

#include "base/error.h"
#include "base/number.h"

/* Finding the orphans reads every tag. Where that is slow, the answer serves ten times as long. */
#define SLOW_SEARCH_US (20 * MILLISECOND_US)

/* For each width, the lowest plain mark among the tags that have used it and lost their row. */
struct orphans {
    int64_t lowest[LEAF_DIGITS_MAX + 1];
    int64_t good_until_us;
};

struct first_use {
    struct runtime *runtime;
    struct orphans orphans;
};

struct first_use *first_use_new(struct runtime *runtime)
{
    struct first_use *first_use = allocated(calloc(1, sizeof *first_use));
    first_use->runtime = runtime;
    return first_use;
}

void first_use_free(struct first_use *first_use)
{
    free(first_use);
}

static void note_orphan(void *context, const struct value *row)
{
    struct orphans *orphans = context;
    if (row[1].number <= LEAF_DIGITS_MAX) {
        orphans->lowest[row[1].number] = smaller(orphans->lowest[row[1].number], row[2].number);
    }
}

static leaf_status find_orphans(struct first_use *first_use, struct connection *connection,
                                struct orphans *orphans, leaf_error *error)
{
    runtime_lock(first_use->runtime);
    *orphans = first_use->orphans;
    runtime_unlock(first_use->runtime);
    const int64_t began_us = clock_steady_us();
    if (began_us < orphans->good_until_us) {
        return LEAF_OK;
    }
    for (int digits = 0; digits <= LEAF_DIGITS_MAX; digits++) {
        orphans->lowest[digits] = INT64_MAX;
    }
    TRY(ledger_read(connection, (struct step){SQL_LIST_ORPHANS, .on_row = note_orphan, orphans},
                    error));
    const int64_t took_us = clock_steady_us() - began_us;
    orphans->good_until_us = took_us > SLOW_SEARCH_US ? began_us + 10 * took_us : 0;
    runtime_lock(first_use->runtime);
    first_use->orphans = *orphans;
    runtime_unlock(first_use->runtime);
    return LEAF_OK;
}

struct candidates {
    size_t count;
    struct reservation **reservations;
    struct tag_marks *tags;
    struct value *names;
};

static void note_row(void *context, const struct tag_row *row)
{
    const struct candidates *candidates = context;
    for (size_t i = 0; i < candidates->count; i++) {
        tag_marks_note(&candidates->tags[i], row);
    }
}

static leaf_status vet(struct first_use *first_use, struct loan *loan,
                       struct candidates *candidates, leaf_error *error)
{
    TRY(marks_read(&loan->connection, candidates->names, candidates->count,
                   (struct tag_reader){note_row, candidates}, error));
    struct orphans orphans;
    bool searched = false;
    for (size_t i = 0; i < candidates->count; i++) {
        struct reservation *reservation = candidates->reservations[i];
        const struct tag_marks *tag = &candidates->tags[i];
        if (!tag->exists || tag->marks[reservation->digits].high_water > 0) {
            continue;
        }
        reservation->from = lanes_advance(loan->clearance.lanes, 1, loan->clearance.opaque_skipped);
        if (loan->clearance.doubted) {
            reservation->outcome = OUTCOME_IN_DOUBT;
        } else if (tag->marks[0].drop_below == 0) {
            /* No operator has answered for this name. A renamed row keeps its max_id. */
            TRY(searched ? LEAF_OK : find_orphans(first_use, &loan->connection, &orphans, error));
            searched = true;
            const int64_t lowest = orphans.lowest[reservation->digits];
            if (lowest != INT64_MAX && tag_marks_next(tag, 0) >= lowest) {
                reservation->outcome = OUTCOME_RENAMED;
            }
        }
    }
    return LEAF_OK;
}

leaf_status first_use_vet(struct first_use *first_use, struct loan *loan,
                          struct reservation *reservations, size_t count, leaf_error *error)
{
    struct candidates candidates = {.count = 0};
    for (size_t i = 0; i < count; i++) {
        if (reservations[i].digits == 0 || reservations[i].floor.high_water > 0) {
            continue;
        }
        if (candidates.count == 0) {
            candidates.reservations = allocated(calloc(count, sizeof(struct reservation *)));
            candidates.tags = allocated(calloc(count, sizeof *candidates.tags));
            candidates.names = allocated(calloc(count, sizeof *candidates.names));
        }
        candidates.reservations[candidates.count] = &reservations[i];
        candidates.tags[candidates.count].name = reservations[i].tag;
        candidates.names[candidates.count++] = TAG(reservations[i].tag);
    }
    leaf_status status = candidates.count > 0 ? vet(first_use, loan, &candidates, error) : LEAF_OK;
    free(candidates.reservations);
    free(candidates.tags);
    free(candidates.names);
    return status;
}
