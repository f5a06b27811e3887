#include "tests/sim/losses.h"

#include "base/number.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/spaces.h"

#include <string.h>

/* What the guarantees promise of a hold. */
#define HOLD_MIN_US (1200 * MILLISECOND_US)
#define HOLD_MAX_US (10 * SECOND_US)
#define SKIP_MIN LEAF_COUNT_MAX
/* A node that has had no trouble for this long has checked in. */
#define CALM_US (2500 * MILLISECOND_US)

enum {
    GRANTS_MAX = 4096
};

/* A counter's range or a worker's time, as committed for a process. */
struct grant {
    int key;
    leaf_range range;
    const struct process *process;
    int64_t at_us, token;
    bool forgotten;   /* a worker's, until its holder writes it again */
    enum cause cause; /* for which it may be given out again */
    int64_t from;     /* but only by a counter that has got this far */
    int receipt;      /* the key of the one that has the range, or 0 */
};

static struct history {
    int64_t highest[LAYOUT_KEY], restored[LAYOUT_KEY], taken[LAYOUT_KEY];
    bool exposed[LAYOUT_KEY], forgotten_receipts[SALES_MAX];
    bool split, moved, opened_unheld;
    const char *secret;
    bool secret_replaced, ever_lost, said_lost; /* the last by an operator */
    int64_t hold_began_us;
    size_t grant_count;
} history;

static struct grant grants[GRANTS_MAX];

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare `each` */
#define FOR_EACH_GRANT(each) \
    for (struct grant *each = grants; each < grants + history.grant_count; each++)
#define FOR_EACH_PROCESS(each) \
    for (struct process *each = process_latest(); each != NULL; each = each->earlier)
/* NOLINTEND(bugprone-macro-parentheses) */

void losses_init(void)
{
    history = (struct history){0};
}

void losses_go_back(void)
{
    report.totals.losses++;
    history.ever_lost = true;
    database_copy(&primary, &replica);
    for (int key = FIRST_MARK_KEY; key < FIRST_WORKER_KEY; key++) {
        history.restored[key] = primary.rows[key].mark.high_water;
    }
    FOR_EACH_GRANT (grant) {
        const struct row *row = &primary.rows[grant->key];
        grant->forgotten |= grant->key >= FIRST_WORKER_KEY &&
                            (row->until_ms < grant->range.end ||
                             (grant->key >= FIRST_PIN_KEY && row->token != grant->token));
    }
    FOR_EACH_PROCESS (process) {
        struct witness *witness = &process->witness;
        witness->predates_loss = true;
        if (witness->last_commit > primary.commits) {
            trace("a commit of %s is lost", process->name);
            witness->misses_commit = true;
            /* A thread that is stuck in a later trip has not passed its commit on yet. */
            witness->owes_report |= process->troubled_until_us <= now_us();
            if (process->troubled_until_us > now_us()) {
                memset(witness->marks, 0, sizeof witness->marks);
            }
            witness->last_commit = 0;
        }
    }
}

int64_t losses_highest_committed(int key)
{
    return history.highest[key];
}

bool losses_have_exposed(int key)
{
    return history.exposed[key];
}

int64_t losses_taken(int key)
{
    return history.taken[key];
}

bool losses_have_happened(void)
{
    return history.ever_lost;
}

bool losses_have_moved_counters(void)
{
    return history.moved;
}

void losses_note_skip(void)
{
    history.moved = true;
}

bool losses_have_forgotten(int receipt)
{
    return history.forgotten_receipts[receipt - FIRST_RECEIPT_KEY];
}

const char *losses_only_secret(void)
{
    return history.secret_replaced ? NULL : history.secret;
}

/* ---- Who was there --------------------------------------------------------------------------- */

static bool has_checked_in(const struct process *process)
{
    const struct row *row = &primary.rows[process->witness.row];
    return process->witness.row != 0 && row->node.epoch == primary.rows[STORE_KEY].store.epoch;
}

static bool could_check_in(const struct process *process)
{
    return !process->stopping &&
           process->troubled_until_us < larger(history.hold_began_us, now_us() - CALM_US);
}

static bool is_awaited(const struct process *process)
{
    const struct row *row = &primary.rows[process->witness.row], *store = &primary.rows[STORE_KEY];
    return process->witness.row != 0 && row->exists && !row->node.stopped &&
           row->node.epoch >= store->store.open_epoch &&
           row->node.seen_ms >= store->store.silent_since_ms - LATELY_MS;
}

/* The last process to have had the same seat in the same folder. One that is running may have begun
 * earlier, and have taken the seat late. */
static const struct process *heir_of(const struct process *process)
{
    FOR_EACH_PROCESS (other) {
        if (!other->stopping && other->witness.seat != 0 &&
            other->witness.seat == process->witness.seat) {
            return other;
        }
    }
    const struct process *heir = process_latest();
    while (heir != process &&
           (heir->witness.seat != process->witness.seat || heir->witness.seat == 0)) {
        heir = heir->earlier;
    }
    return heir;
}

/* The lanes that the primary has again, as before the split. */
static lane_set lanes_taken_back(bool nodes_have_spoken)
{
    const lane_set lanes = history.split ? database_lanes(&primary) & world.given_lanes : 0;
    FOR_EACH_PROCESS (process) {
        expect(
            lanes == 0 || !nodes_have_spoken || process->database != &primary ||
                !process->witness.knows_split || process->stopping ||
                !(has_checked_in(process) || (could_check_in(process) && !history.opened_unheld)),
            "lanes that were given away are used although %s knows of the split", process->name);
    }
    return lanes;
}

/* ---- Counters -------------------------------------------------------------------------------- */

static bool ignores_lanes(int key)
{
    return key >= FIRST_COUNTER_KEY && world.numberings[counter_of_key(key)->tag]->shows_lane;
}

static lane_set lanes_of(const struct database *database, int key)
{
    return ignores_lanes(key) ? ALL_LANES : database_lanes(database);
}

struct ending {
    bool by_operator;
    bool missed, remembered; /* a commit, and the store before the loss, by a node that is there */
};

static enum cause cause_of(const struct grant *grant, struct ending ending)
{
    const struct process *process = grant->process;
    const int64_t held_us = now_us() - history.hold_began_us;
    if (process->stopping && process->folder->failed_us >= grant->at_us &&
        heir_of(process) != process) {
        return CAUSE_DISK;
    }
    if (has_checked_in(process)) {
        return process->stopping ? CAUSE_BEYOND_SKIP : NO_CAUSE;
    }
    if (could_check_in(heir_of(process)) || held_us < HOLD_MIN_US) {
        return NO_CAUSE;
    }
    if (ending.by_operator) {
        return CAUSE_BEYOND_SKIP;
    }
    if (!is_awaited(process)) {
        return CAUSE_UNLISTED;
    }
    return held_us < HOLD_MAX_US || ending.missed || !ending.remembered ? CAUSE_BEYOND_SKIP
                                                                        : CAUSE_UNMISSED;
}

static void excuse_receipt(const struct grant *grant, enum cause cause)
{
    if (grant->receipt != 0 && cause != NO_CAUSE &&
        primary.rows[grant->receipt].receipt.first_id != grant->range.first) {
        history.forgotten_receipts[grant->receipt - FIRST_RECEIPT_KEY] = true;
    }
}

static void judge_hold(bool by_operator)
{
    struct ending ending = {by_operator, .missed = false};
    FOR_EACH_PROCESS (process) {
        ending.remembered |= process->witness.predates_loss && has_checked_in(process);
        ending.missed |=
            process->witness.misses_commit && !process->stopping && has_checked_in(process);
    }
    FOR_EACH_GRANT (grant) {
        excuse_receipt(grant, cause_of(grant, ending));
        if (grant->key < FIRST_WORKER_KEY &&
            grant->range.end > primary.rows[grant->key].mark.high_water &&
            (grant->cause == NO_CAUSE || grant->cause == CAUSE_BEYOND_SKIP)) {
            const enum cause cause = cause_of(grant, ending);
            if (cause != NO_CAUSE) {
                const int64_t skipped =
                    lanes_advance(lanes_of(&primary, grant->key),
                                  larger(history.restored[grant->key], 1), SKIP_MIN);
                const int64_t before = grant->cause != NO_CAUSE ? grant->from : INT64_MAX;
                grant->from = cause == CAUSE_BEYOND_SKIP ? smaller(skipped, before) : 0;
                grant->cause = cause;
            }
        }
    }
}

/* A node may since have died with its receipts, or been followed by one whose folder knows less. */
static void judge_what_followed_the_hold(bool by_operator)
{
    FOR_EACH_GRANT (grant) {
        const enum cause cause = cause_of(grant, (struct ending){by_operator, .missed = false});
        excuse_receipt(grant, by_operator || cause == CAUSE_DISK ? cause : NO_CAUSE);
        if (cause == CAUSE_DISK && grant->cause == CAUSE_BEYOND_SKIP) {
            grant->cause = cause;
            grant->from = 0;
        }
    }
}

static struct grant *add_grant(const struct process *process, int key, leaf_range range)
{
    expect(history.grant_count < GRANTS_MAX, "the schedule has too many reservations");
    grants[history.grant_count] = (struct grant){key, range, process, .at_us = now_us()};
    return &grants[history.grant_count++];
}

static leaf_range overlap(leaf_range a, leaf_range b)
{
    return (leaf_range){larger(a.first, b.first), smaller(a.end, b.end)};
}

static void note_piece(const struct session *session, int key, leaf_range range)
{
    FOR_EACH_GRANT (grant) {
        /* A split's target counts a skip that it inherits in its own lanes. */
        const int64_t from = session->database == &offshoot
                                 ? smaller(grant->from, capped_sum(history.restored[key], SKIP_MIN))
                                 : grant->from;
        if (grant->key == key && grant->cause != NO_CAUSE && range.first >= from &&
            range.first < grant->range.end) {
            history.exposed[key] = true;
            space_waive(space_of_row(key), overlap(range, grant->range), grant->cause);
        }
    }
    space_expect_unissued(space_of_row(key), range);
    if (session->database == &primary) {
        add_grant(session->process, key, range);
    }
}

/* A node uses only what its store's lanes own of a range. */
static void note_range(const struct session *session, int key, leaf_range range)
{
    const lane_set lanes = lanes_of(session->database, key);
    /* A commit may arrive late, from before the hold. */
    const bool current = session->epoch == primary.rows[STORE_KEY].store.epoch;
    const lane_set shared =
        ignores_lanes(key) || session->database != &primary ? 0 : lanes_taken_back(current);
    for (leaf_range part = {0, range.first}; shared != 0 && part.end < range.end;) {
        part = lanes_stretch(shared, part.end, 1);
        history.exposed[key] = true;
        space_waive(space_of_row(key), overlap(part, range), CAUSE_LANES);
    }
    for (leaf_range part = lanes_stretch(lanes, range.first, 1); part.first < range.end;
         part = lanes_stretch(lanes, part.end, 1)) {
        note_piece(session, key, overlap(part, range));
    }
}

static void note_receipt(const struct process *process, int receipt, int counter, leaf_range range)
{
    add_grant(process, counter, range)->receipt = receipt;
}

void losses_note_replay(const struct session *session, int receipt)
{
    const struct grant *made = NULL;
    FOR_EACH_GRANT (grant) {
        made = grant->receipt == receipt &&
                       grant->range.first == primary.rows[receipt].receipt.first_id
                   ? grant
                   : made;
    }
    if (made != NULL && session->database == &primary) {
        note_receipt(session->process, receipt, made->key, made->range);
    }
}

static void trace_mark(int key, const struct mark *mark)
{
    if (key < FIRST_COUNTER_KEY) {
        trace("commits %s/%d up to %" PRId64 "%s", tag_names[(key - FIRST_MARK_KEY) / WIDTHS],
              (key - FIRST_MARK_KEY) % WIDTHS, mark->high_water,
              mark->stride < 0 ? ", in doubt" : "");
    } else {
        trace("commits %s \"%s\" %d up to %" PRId64, tag_names[counter_of_key(key)->tag],
              counter_of_key(key)->key, counter_of_key(key)->period, mark->high_water);
    }
}

static void note_mark(const struct session *session, const struct lock *lock)
{
    const struct process *process = session->process;
    const int key = lock->key;
    const struct mark *mark = &lock->row.mark, *before = &session->database->rows[key].mark;
    if (memcmp(mark, before, sizeof *mark) == 0) {
        return;
    }
    trace_mark(key, mark);
    history.taken[key] += lock->granted.end - lock->granted.first;
    if (process == NULL && mark->generation > before->generation) {
        space_waive(space_of_row(key), (leaf_range){mark->high_water, history.highest[key]},
                    CAUSE_RESET);
    }
    if (world.company == FORGETFUL && lock->granted.first < lock->granted.end) {
        note_range(session, key, lock->granted);
    }
    history.highest[key] = larger(history.highest[key], mark->high_water);
}

/* ---- Workers --------------------------------------------------------------------------------- */

/* The first snowflake ID of the tick that has that time, or the end of them all. */
static int64_t first_id_at(int64_t time_ms)
{
    const struct layout *layout = &world.config.snowflake.layout;
    const int64_t tick = larger((time_ms - layout->epoch_ms) / layout->tick_ms, 0);
    return capped_product(tick, INT64_C(1) << (layout->datacenter_bits + layout->worker_bits +
                                               layout->sequence_bits));
}

/* A process remembers only the lease that it has now. */
static bool is_superseded(const struct grant *span)
{
    FOR_EACH_GRANT (later) {
        if (later > span && later->process == span->process && later->key >= FIRST_WORKER_KEY) {
            return true;
        }
    }
    return false;
}

static void excuse_span(struct grant *span)
{
    const struct process *holder = span->process;
    const bool away = holder->stopping || is_superseded(span) ||
                      (!has_checked_in(holder) && !could_check_in(holder));
    if (span->forgotten && away && now_us() - history.hold_began_us >= HOLD_MIN_US) {
        span->cause = CAUSE_WORKER;
    }
}

static void waive_time(int key, leaf_range time, enum cause cause)
{
    const int64_t end_ms = time.end + world.config.snowflake.layout.tick_ms - 1;
    space_waive(space_of_row(key), (leaf_range){first_id_at(time.first), first_id_at(end_ms)},
                cause);
}

static bool is_taken_back(int key)
{
    /* A pin renews its claim in a hold too, before the others have checked in. */
    const bool early = key >= FIRST_PIN_KEY && primary.rows[STORE_KEY].store.phase == PHASE_HELD;
    return lanes_have(world.given_lanes, leaf_lane_of_worker(worker_of_key(key))) &&
           lanes_taken_back(!early) != 0;
}

static void note_span(const struct session *session, int key, const struct row *row)
{
    const struct process *process = session->database == &primary ? session->process : NULL;
    const struct row *before = &session->database->rows[key];
    if (before->exists && row->token == before->token && row->until_ms == before->until_ms) {
        return;
    }
    trace("commits worker %" PRId64 " from %" PRId64 " until %" PRId64 " ms, token %" PRId64,
          worker_of_key(key), row->from_ms - START_MS, row->until_ms - START_MS, row->token % 1000);
    history.highest[key] = larger(history.highest[key], row->until_ms);
    const leaf_range time = {row->from_ms, row->until_ms};
    struct grant *own = NULL;
    FOR_EACH_GRANT (span) {
        if (span->key == key && span->token == (row->token != 0 ? row->token : before->token)) {
            own = span;
        } else if (span->key == key && row->token != 0) {
            excuse_span(span);
            if (span->cause != NO_CAUSE) {
                waive_time(key, overlap(time, span->range), span->cause);
            }
        }
    }
    if (process != NULL && row->token != 0 && (own == NULL || time.end > own->range.end) &&
        is_taken_back(key)) {
        waive_time(key, time, CAUSE_LANES);
    }
    if (process != NULL && (own != NULL || row->token != 0)) {
        own = own != NULL ? own : add_grant(process, key, time);
        *own = (struct grant){key, time, process,
                              .token = row->token != 0 ? row->token : before->token};
    }
}

void losses_note_pinned_run(const struct process *process, leaf_range run)
{
    const int key = worker_key(process->pin);
    const int64_t token = process->host->folder->claims[process->pin].numbers[0];
    bool held_before = false;
    FOR_EACH_GRANT (span) {
        held_before |= span->key == key && span->token == token;
    }
    if (process->database == &primary && history.split &&
        lanes_have(database_lanes(&primary) & world.given_lanes, process->pin)) {
        space_waive(space_of_row(key), run, CAUSE_LANES);
    }
    if (held_before && primary.rows[key].token != token && !process->witness.has_read_pin) {
        space_waive(space_of_row(key), run, CAUSE_RELEASED_PIN);
    }
}

/* ---- The store as a whole -------------------------------------------------------------------- */

static void note_secret(const char *secret)
{
    if (history.secret == NULL) {
        history.secret = secret;
    } else if (strcmp(secret, history.secret) != 0 && !history.secret_replaced) {
        FOR_EACH_PROCESS (process) {
            expect(!process->witness.has_secret || process->stopping || !has_checked_in(process) ||
                       process->witness.misses_commit,
                   "a second opaque key is made although %s has the first", process->name);
        }
        history.secret_replaced = true;
        for (int key = FIRST_MARK_KEY; key < FIRST_COUNTER_KEY; key++) {
            if ((key - FIRST_MARK_KEY) % WIDTHS != 0 && history.highest[key] > 0) {
                space_waive(space_of_row(key), (leaf_range){0, INT64_MAX}, CAUSE_KEY);
            }
        }
    }
}

/* A change that lost nothing costs no gap, if a node was in touch before it and has checked in. */
static void expect_no_survivor(void)
{
    const int64_t silent_us =
        (primary.rows[STORE_KEY].store.silent_since_ms - START_MS) * MILLISECOND_US;
    FOR_EACH_PROCESS (process) {
        expect(process->stopping || !has_checked_in(process) ||
                   process->witness.in_touch_us <= larger(silent_us, 0),
               "counters are moved although nothing was lost, and %s can vouch for that",
               process->name);
    }
}

static void note_standing(const struct process *process, const struct row *row)
{
    static const char *const phases[] = {"open", "held", "settling", "in doubt"};
    const struct row *before = &primary.rows[STORE_KEY];
    if (row->store.revision == before->store.revision) {
        return;
    }
    trace("commits the store as %s in epoch %" PRId64 ", evidence %" PRId64 ", starts %" PRId64
          " of %" PRId64,
          phases[row->store.phase], row->store.epoch % 1000, row->store.evidence, row->store.starts,
          row->store.starts_known);
    if (row->store.epoch != before->store.epoch && row->store.phase != PHASE_OPEN) {
        history.hold_began_us = now_us();
        history.opened_unheld = false;
        report.totals.holds++;
    }
    if (row->store.phase == before->store.phase && row->store.epoch == before->store.epoch) {
        return;
    }
    report.totals.skips += row->store.phase == PHASE_OPEN && before->store.phase == PHASE_SETTLING;
    report.totals.doubts += row->store.phase == PHASE_DOUBTED;
    /* An operator who skips one tag during a hold leaves the rest in doubt. */
    history.said_lost |= process == NULL && (row->store.evidence & EVIDENCE_LOST);
    if (row->store.phase == PHASE_SETTLING && before->store.phase == PHASE_HELD &&
        process != NULL && !history.ever_lost && !history.said_lost &&
        !(row->store.evidence & EVIDENCE_ALL_IN_DOUBT)) {
        expect_no_survivor();
    }
    /* A store that no node had used opens with no hold. */
    if (row->store.phase == PHASE_OPEN && row->store.epoch != before->store.epoch) {
        history.opened_unheld = true;
        FOR_EACH_GRANT (grant) {
            excuse_receipt(grant, CAUSE_UNUSED);
            grant->cause = CAUSE_UNUSED;
            grant->from = 0;
        }
    } else if (row->store.phase != PHASE_HELD && before->store.phase == PHASE_HELD) {
        judge_hold(process == NULL);
        FOR_EACH_GRANT (span) {
            excuse_span(span);
        }
        FOR_EACH_PROCESS (present) {
            present->witness.misses_commit &= !has_checked_in(present);
        }
    } else if (row->store.phase == PHASE_OPEN) {
        judge_what_followed_the_hold(process == NULL);
    }
}

void losses_note_commit(const struct session *session, const struct lock *lock)
{
    struct process *process = session->process;
    const int key = lock->key;
    expect(process == NULL || process->stopping || !folder_is_foreign(process->host),
           "a node whose folder is another store's writes to this one");
    if (!lock->row.exists || key < FIRST_MARK_KEY) {
        return;
    }
    history.moved |= key == STORE_KEY && lock->row.store.phase == PHASE_SETTLING;
    if (key < FIRST_WORKER_KEY) {
        note_mark(session, lock);
    } else if (key < LAYOUT_KEY) {
        note_span(session, key, &lock->row);
    } else if (session->database != &primary) {
        return;
    } else if (key == LANES_KEY) {
        trace("commits the lanes %s", lock->row.text);
        history.split |= lanes_read(lock->row.text) != ALL_LANES;
    } else if (lock->granted.first < lock->granted.end && world.company == FORGETFUL) {
        note_receipt(process, key, lock->counter, lock->granted);
    } else if (key == SECRET_KEY) {
        note_secret(lock->row.text);
    } else if (key == STORE_KEY) {
        note_standing(process, &lock->row);
    } else if (key >= FIRST_NODE_KEY) {
        process->witness.row = key;
        if (lock->row.node.epoch != primary.rows[key].node.epoch) {
            trace("checks in");
        }
    }
}
