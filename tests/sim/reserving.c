#include "tests/sim/reserving.h"

#include "base/number.h"

#define TERM(name) (step->arguments[TERM_##name].number)

static int64_t lowest_start(const struct step *step, const struct row *tag)
{
    return larger(TERM(FROM), TERM(DIGITS) == 0 ? tag->max_id : 1);
}

/* A row that is passed over reads as missing, as it does in an outer join. */
static enum store_fault lock_to_read(struct session *session, const struct step *step, int key,
                                     struct row *row)
{
    *row = (struct row){.exists = false};
    if (!session_read(session, key)->exists ||
        (step->statement == SQL_HOLD_FREE_TAGS && session_would_wait(session, key))) {
        return STORE_FINE;
    }
    const struct row *locked = session_lock(session, key);
    *row = locked != NULL ? *locked : *row;
    return locked != NULL ? STORE_FINE : STORE_BUSY;
}

static enum store_fault hold(struct session *session, struct step *step, int tag)
{
    struct row row, mark = {.exists = false};
    if (lock_to_read(session, step, tag_key(tag), &row) != STORE_FINE ||
        (row.exists &&
         lock_to_read(session, step, mark_key(tag, TERM(DIGITS)), &mark) != STORE_FINE)) {
        return STORE_BUSY;
    }
    session->held +=
        row.exists && lowest_start(step, &row) <= TERM(LAST_START) &&
        mark.mark.high_water >= TERM(FLOOR) &&
        mark.mark.high_water <= (TERM(DIGITS) == 0 ? lowest_start(step, &row) : TERM(LAST_START)) &&
        mark.mark.generation == TERM(GENERATION) && (TERM(SIZE) == 0 || mark.mark.stride >= 0);
    return STORE_FINE;
}

static enum store_fault raise_mark(struct session *session, struct step *step, int tag)
{
    const struct row row = *session_read(session, tag_key(tag));
    if (!row.exists) {
        return STORE_FINE;
    }
    struct row *mark = session_lock(session, mark_key(tag, TERM(DIGITS)));
    if (mark == NULL) {
        return STORE_BUSY;
    }
    const int64_t first = larger(mark->mark.high_water, lowest_start(step, &row));
    if (first > INT64_MAX - TERM(SIZE)) {
        return STORE_REJECTED;
    }
    const int key = mark_key(tag, TERM(DIGITS));
    session_grant(session, key, key, (leaf_range){first, first + TERM(SIZE)});
    mark->mark.stride = TERM(SIZE) == 0 && mark->exists ? mark->mark.stride : TERM(STRIDE);
    mark->exists = true;
    mark->mark.high_water = first + TERM(SIZE);
    mark->mark.generation = larger(mark->mark.generation, TERM(NEW_GENERATION));
    return STORE_FINE;
}

static enum store_fault raise_max_id(struct session *session, struct step *step, int tag)
{
    struct row *row = session_lock(session, tag_key(tag));
    if (row != NULL && row->exists) {
        if (lowest_start(step, row) > INT64_MAX - TERM(SIZE)) {
            return STORE_REJECTED;
        }
        row->max_id = lowest_start(step, row) + TERM(SIZE);
    }
    return row != NULL ? STORE_FINE : STORE_BUSY;
}

enum store_fault reserving_run(struct session *session, struct step *step)
{
    const bool holds = step->statement == SQL_HOLD_TAGS || step->statement == SQL_HOLD_FREE_TAGS;
    session->held = holds ? 0 : session->held;
    if (holds ? !session->open : session->held != TERM(TAG_COUNT)) {
        return STORE_FINE;
    }
    const struct value *tags = &step->arguments[TERM_TAGS];
    enum store_fault fault = STORE_FINE;
    for (size_t i = 0; i < tags->length && fault == STORE_FINE; i++) {
        const int tag = world_tag_named(tags->list[i].text);
        fault = holds                                ? hold(session, step, tag)
                : step->statement == SQL_RAISE_MARKS ? raise_mark(session, step, tag)
                                                     : raise_max_id(session, step, tag);
    }
    return fault;
}
