#include "counters/schedule.h"

#include "base/error.h"
#include "base/number.h"
#include "store/link.h"

#define GATHER_MAX_US (2 * MILLISECOND_US)
#define PASSED_REST_US (2 * MILLISECOND_US)
#define STUCK_REST_US (200 * MILLISECOND_US)

enum {
    /* A tag is stuck after this many setbacks, or after failing by itself. */
    SETBACKS_MAX = 8,
    /* Of the threads. Those that wait for a row, or work on stuck tags, count as apart too. */
    APART_MAX = RESERVE_THREADS - 1,
    WAITING_MAX = 2,
    STUCK_MAX = 2,
};

/* Tags that a caller waits for, and those that only need a spare. */
struct backlog {
    struct tag_list awaited, ahead;
    unsigned turn;
};

struct schedule {
    struct chore *reserver;
    struct backlog fresh, passed, stuck;
    struct tag_list gathering;
    int apart, waiting, on_stuck;
};

struct schedule *schedule_new(struct chore *reserver)
{
    struct schedule *schedule = allocated(calloc(1, sizeof *schedule));
    schedule->reserver = reserver;
    struct backlog *backlogs[] = {&schedule->fresh, &schedule->passed, &schedule->stuck};
    for (size_t i = 0; i < sizeof backlogs / sizeof(struct backlog *); i++) {
        TAILQ_INIT(&backlogs[i]->awaited);
        TAILQ_INIT(&backlogs[i]->ahead);
    }
    TAILQ_INIT(&schedule->gathering);
    return schedule;
}

static void enlist(struct tag *tag, struct tag_list *list, int64_t due_us)
{
    if (tag->turn.list != NULL) {
        TAILQ_REMOVE(tag->turn.list, tag, turn.in_list);
    }
    tag->turn.list = list;
    tag->turn.due_us = due_us;
    if (list != NULL) {
        TAILQ_INSERT_TAIL(list, tag, turn.in_list);
    }
}

static struct backlog *backlog_of(struct schedule *schedule, const struct tag *tag)
{
    return tag->turn.setbacks >= SETBACKS_MAX ? &schedule->stuck
           : tag->turn.setbacks > 0           ? &schedule->passed
                                              : &schedule->fresh;
}

void schedule_add(struct schedule *schedule, struct tag *tag, bool awaited)
{
    struct backlog *backlog = backlog_of(schedule, tag);
    struct tag_list *list = awaited ? &backlog->awaited : &backlog->ahead;
    if (tag->turn.under_way || tag->turn.list == list || (tag->turn.list != NULL && !awaited)) {
        return;
    }
    /* Whoever takes the list's first tag takes this one too, or wakes another who will. */
    const bool first = TAILQ_EMPTY(list);
    enlist(tag, list, backlog == &schedule->fresh ? 0 : tag->turn.due_us);
    if (first) {
        chore_wake(schedule->reserver);
    }
}

void schedule_add_sequence(struct schedule *schedule, struct tag *tag)
{
    if (tag->turn.list != &schedule->gathering || --tag->turn.callers_expected == 0) {
        schedule_add(schedule, tag, true);
    }
}

/* The tag's counters take turns. */
static struct counter *next_in_need(struct tag *tag)
{
    struct counter *counter = tag->last_reserved;
    do {
        counter = counter->next != NULL ? counter->next : &tag->plain;
        if (tag->activity != TAG_GONE && (counter_is_awaited(counter) || counter->needs_mending ||
                                          counter_needs_refill(counter))) {
            return counter;
        }
    } while (counter != tag->last_reserved);
    return NULL;
}

struct moment {
    int64_t now_us, due_us; /* the second is when the first rest that was met ends */
};

static struct tag *first_if_rested(struct tag_list *list, struct moment *moment)
{
    struct tag *tag = TAILQ_FIRST(list);
    if (tag != NULL && tag->turn.due_us > moment->now_us) {
        moment->due_us = smaller(moment->due_us, tag->turn.due_us);
        return NULL;
    }
    return tag;
}

/* The lists alternate, so that neither busy callers nor a backlog of spares starves the other. */
static struct tag_list *next_list(struct backlog *backlog, struct moment *moment)
{
    const bool awaited = first_if_rested(&backlog->awaited, moment) != NULL;
    const bool ahead = first_if_rested(&backlog->ahead, moment) != NULL;
    return ahead && (!awaited || backlog->turn++ % 2 == 1) ? &backlog->ahead
           : awaited                                       ? &backlog->awaited
                                                           : NULL;
}

static void fill(struct batch *batch, struct tag_list *list, size_t most, struct moment *moment)
{
    struct tag *tag;
    while (batch->count < most && (tag = first_if_rested(list, moment)) != NULL &&
           !(tag->turn.alone && batch->count > 0)) {
        enlist(tag, NULL, 0);
        struct counter *counter = next_in_need(tag);
        if (counter != NULL) {
            tag->turn.under_way = true;
            tag->last_reserved = batch->counters[batch->count++] = counter;
            most = tag->turn.alone ? 1 : most;
        }
    }
}

static bool is_empty(const struct backlog *backlog)
{
    return TAILQ_EMPTY(&backlog->awaited) && TAILQ_EMPTY(&backlog->ahead);
}

int64_t schedule_begin(struct schedule *schedule, struct batch *batch)
{
    struct moment moment = {clock_steady_us(), NEVER};
    for (struct tag *tag; (tag = first_if_rested(&schedule->gathering, &moment)) != NULL;) {
        enlist(tag, &schedule->fresh.awaited, 0);
    }
    const bool room_apart = schedule->apart < APART_MAX;
    struct tag_list *list = room_apart ? next_list(&schedule->passed, &moment) : NULL;
    batch->stuck = list == NULL && room_apart && schedule->on_stuck < STUCK_MAX &&
                   (list = next_list(&schedule->stuck, &moment)) != NULL;
    batch->apart = list != NULL;
    list = batch->apart ? list : next_list(&schedule->fresh, &moment);
    batch->count = 0;
    if (list == NULL) {
        return moment.due_us;
    }

    /* Waiting is what gets a turn at a row that other nodes keep busy. Stuck tags leave a place. */
    const bool may_wait = room_apart && schedule->waiting < WAITING_MAX - batch->stuck;
    fill(batch, list, batch->apart && may_wait ? 1 : BATCH_MAX, &moment);
    if (batch->count == 0) {
        return 0;
    }
    batch->wait = may_wait && batch->count == 1;
    batch->apart = batch->apart || batch->wait;
    schedule->apart += batch->apart;
    schedule->waiting += batch->wait;
    schedule->on_stuck += batch->stuck;
    /* Wake-ups merge, so each thread that finds work passes one on. */
    if (!is_empty(&schedule->fresh) || !is_empty(&schedule->passed) ||
        !is_empty(&schedule->stuck) || !TAILQ_EMPTY(&schedule->gathering)) {
        chore_wake(schedule->reserver);
    }
    return 0;
}

static void note_setbacks(struct turn *turn, const struct batch *batch, struct ending ending)
{
    const enum store_fault before = turn->fault;
    turn->fault = ending.outcome == OUTCOME_FAILED        ? ending.fault
                  : ending.outcome == OUTCOME_PASSED_OVER ? STORE_BUSY
                                                          : STORE_FINE;
    if (turn->fault == STORE_FINE) {
        turn->logged = STORE_FINE;
        turn->setbacks = 0;
        turn->alone = false;
    } else if (ending.outcome == OUTCOME_PASSED_OVER) {
        turn->setbacks += turn->setbacks < SETBACKS_MAX;
        turn->alone = false;
    } else if (ending.sent && (before != STORE_FINE || !fault_is_outage(turn->fault))) {
        /* One broken connection says nothing about a tag. Nor does a wait that timed out make it a
         * danger to others, as a shared transaction passes over it. */
        turn->setbacks = batch->count == 1 ? SETBACKS_MAX : (int)larger(turn->setbacks, 1);
        turn->alone = !(batch->wait && turn->fault == STORE_BUSY);
    }
}

void schedule_end_tag(struct schedule *schedule, const struct batch *batch, struct tag *tag,
                      struct ending ending)
{
    tag->turn.under_way = false;
    tag->turn.callers_expected = ending.callers_served;
    note_setbacks(&tag->turn, batch, ending);
    struct backlog *backlog = backlog_of(schedule, tag);
    const int64_t now_us = clock_steady_us();
    tag->turn.due_us = backlog == &schedule->stuck    ? now_us + STUCK_REST_US
                       : backlog == &schedule->passed ? now_us + PASSED_REST_US
                                                      : 0;
    if (ending.callers_served > 1) {
        /* Callers who were just served tend to come straight back. Were the next commit to start
         * without them, they would split into two groups that each wait for the other's commit. */
        enlist(tag, &schedule->gathering, now_us + smaller(2 * ending.took_us, GATHER_MAX_US));
    } else if (next_in_need(tag) != NULL) {
        bool awaited = false;
        FOR_EACH_COUNTER (counter, tag) {
            awaited = awaited || counter_is_awaited(counter);
        }
        enlist(tag, awaited ? &backlog->awaited : &backlog->ahead, tag->turn.due_us);
    }
}

void schedule_end(struct schedule *schedule, const struct batch *batch)
{
    schedule->apart -= batch->apart;
    schedule->waiting -= batch->wait;
    schedule->on_stuck -= batch->stuck;
}
