#include "tests/sim/witness.h"

#include "base/number.h"
#include "tests/sim/host.h"

#include <string.h>

/* A look-up that a slow disk has held up may bring an older rule back, until the next audit. */
#define HEEDING_US (1200 * MILLISECOND_US)

static void note_mark(struct witness *witness, const struct reply_row *row)
{
    const struct value *read = row->values, *terms = row->step->arguments;
    const int64_t digits = read[3].number;
    int64_t *mark = &witness->marks[world_tag_named(read[0].text)][digits];
    const bool reserved = (row->step[-1].statement == SQL_RAISE_MARKS ||
                           row->step[-1].statement == SQL_RAISE_MAX_IDS) &&
                          digits == terms[TERM_DIGITS].number && terms[TERM_SIZE].number > 0 &&
                          read[8].number == terms[TERM_TAG_COUNT].number;
    witness->has_secret |= reserved && digits != 0;
    /* An audit watches the counters that the node has reserved from. */
    if (reserved || (*mark > 0 && strcmp(fiber_self()->name, "leaf-audit") == 0)) {
        *mark = larger(*mark, read[4].number);
    }
}

/* A look at the open store counts once another shows that nothing came between. */
static void note_standing(struct process *process, const struct value *read)
{
    struct witness *witness = &process->witness;
    const bool open = read[6].number == PHASE_OPEN && strcmp(read[1].text, read[3].text) == 0;
    if (open && process->troubled_until_us < witness->looked_us) {
        witness->in_touch_us = witness->looked_us;
    }
    /* One that the store has not counted as started is not yet up. */
    const bool up = witness->last_commit > 0 && primary.rows[witness->row].node.starts > 0;
    witness->looked_us = open && up ? now_us() - 2 * world.latency_us : -1;
}

/* A node throws away what it reserved just before a hold or a split. */
static bool is_current(const struct session *session)
{
    const struct row *row = &primary.rows[STORE_KEY];
    return session->open && row->store.site == primary.site && row->store.epoch == session->epoch &&
           (session->signed_commit == 0 || session->lanes == database_lanes(&primary));
}

void witness_note_reply(const struct session *session, const struct reply *reply)
{
    struct witness *witness = &session->process->witness;
    witness->last_commit = larger(witness->last_commit, session->signed_commit);
    witness->knows_split |=
        session->signed_commit > 0 && session->lanes != ALL_LANES && session->lanes != 0;
    for (const struct reply_row *row = reply->rows; row < reply->rows + reply->count; row++) {
        if (row->step->statement == SQL_READ_STANDING) {
            note_standing(session->process, row->values);
        }
        const bool reads_marks = row->step->statement == SQL_READ_TAGS ||
                                 row->step->statement == SQL_READ_TAGS_AND_RULES;
        witness->has_read_pin |= row->step->statement == SQL_READ_SPANS && session->open;
        if (reads_marks && world.company == FORGETFUL && is_current(session)) {
            note_mark(witness, row);
        }
    }
}

void witness_note_rules(struct process *process, const struct reply *reply)
{
    for (const struct reply_row *row = reply->rows; world.ruled && row < reply->rows + reply->count;
         row++) {
        /* A skip and a width's first use read them too, but heed them no further. */
        if (row->step->statement == SQL_READ_TAGS_AND_RULES && row->step->on_row != NULL &&
            strcmp(fiber_self()->name, "leaf-contact") != 0 &&
            strcmp(fiber_self()->name, "leaf-reserve") != 0) {
            struct told_max *told = &process->witness.maxes[world_tag_named(row->values[0].text)];
            const int64_t max = row->values[RULE_COLUMN + 2].number;
            const int64_t last = max > 0 ? max : INT64_MAX;
            if (last != told->latest) {
                *told = (struct told_max){last, larger(told->former, told->latest), now_us()};
            }
        }
    }
}

int64_t witness_max(const struct process *process, int tag, int64_t sent_us)
{
    const struct told_max *told = &process->witness.maxes[tag];
    if (told->latest == 0) {
        return INT64_MAX;
    }
    const bool heeded = sent_us > larger(told->changed_us, process->troubled_until_us) + HEEDING_US;
    return heeded ? told->latest : larger(told->latest, told->former);
}

void witness_note_error(struct process *process, const char *message)
{
    process->witness.owes_report &= strstr(message, "has lost commits") == NULL;
}
