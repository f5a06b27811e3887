/* A round looks at every active tag, and at a few idle ones in turn. */
#include "counters/audit.h"

#include "base/error.h"
#include "base/number.h"
#include "counters/ruling.h"
#include "store/receipts.h"

#include <malloc.h>
#include <string.h>

enum {
    STEP_MAX = 256,
    /* So many tags stay active, and so many more keep their buffers, however little they
     * are used. */
    ACTIVE_KEPT = 128,
    IDLE_KEPT = 4096,
    IDLE_PER_ROUND = 64,
    FREED_PER_TRIM = 1024,
    RATES_MAX = 256,
    /* The least skip after a restore covers a counter that is slower. */
    RATE_RECORDED_MIN = 10,
};

#define IDLE_AFTER_US (10 * SECOND_US)
#define ROUND_US SECOND_US
/* A round of very many tags is spread out, though not so far that a deletion takes 5 s. */
#define ROUND_MAX_US (2500 * MILLISECOND_US)
#define TAG_US 25
#define RATE_LIFE_US (3600 * SECOND_US)
#define EXPIRE_US (300 * SECOND_US)
#define EXPIRE_REST_US (10 * MILLISECOND_US)

struct audit {
    const struct serving *serving;
    struct lookup *lookup;
    struct chore *chore;
    size_t left[ACTIVITY_COUNT]; /* to be looked at in this round */
    bool thorough;               /* this round looks at all that are idle */
    bool missed_some;            /* so the next must too */
    int64_t round_began_us, tag_us, rounds;
    int64_t expire_at_us;
    size_t freed;
    struct counter_rate rates[RATES_MAX];
    size_t rate_count;
};

struct audit_step {
    const struct serving *serving;
    struct lookup *lookup;
    struct tag *tags[STEP_MAX]; /* no other thread frees tags, so these need no keeping */
    size_t count;
};

static void suspect(const struct serving *serving, struct counter *counter)
{
    counter->needs_mending = true;
    schedule_add(serving->schedule, counter->tag, false);
}

static void check_mark(const struct serving *serving, struct counter *counter,
                       const struct tag_row *row)
{
    counter->audited = true;
    if (row->mark.generation != counter->floor.generation ||
        row->mark.high_water < counter->floor.high_water) {
        suspect(serving, counter);
        return;
    }
    floors_learn(serving->floors, counter, row->mark);
    if (counter->digits == PLAIN && row->mark.high_water > larger(row->max_id, 1)) {
        suspect(serving, counter);
    } else if (counter_needs_refill(counter)) {
        schedule_add(serving->schedule, counter->tag, false);
    }
}

static void check_row(void *context, const struct tag_row *row)
{
    const struct audit_step *step = context;
    const struct serving *serving = step->serving;
    struct ruling ruling = ruling_read(row);
    runtime_lock(serving->runtime);
    struct tag *tag = tags_find(serving->tags, row->name, row->length);
    if (tag != NULL && tag->activity != TAG_GONE) {
        tag->audited = true;
        tag->step = row->step;
        lookup_adopt_ruling(step->lookup, tag, &ruling);
        FOR_EACH_COUNTER (counter, tag) {
            if (counter->digits == row->digits) {
                check_mark(serving, counter, row);
            }
            if (counter_is_outgrown(counter->digits, row->max_id)) {
                serving_stop_buffering(counter);
            }
        }
    }
    runtime_unlock(serving->runtime);
    ruling_clear(&ruling);
}

/* Draws the conclusions from what the rows did not show. */
static void check_absences(const struct serving *serving, struct tag *tag)
{
    if (!tag->audited) {
        serving_forget(serving, tag);
        return;
    }
    FOR_EACH_COUNTER (counter, tag) {
        if (!counter->audited && counter->floor.high_water > 0) {
            suspect(serving, counter);
        }
        if (counter->digits != PLAIN && secret_is_disputed(serving->secret)) {
            serving_stop_buffering(counter);
        }
    }
}

/* A rate is recorded when it has doubled or fallen far, so a steady load costs the
 * store nothing. */
static void note_rate(struct audit *audit, struct counter *counter, int64_t now_us)
{
    const int64_t rate =
        (int64_t)(counter->buffered_rate.per_second + counter->sequence_rate.per_second);
    struct checkpoint *recorded = &counter->recorded_rate;
    const bool outdated = rate > 2 * recorded->total || rate < recorded->total / 8 ||
                          now_us - recorded->at_us > RATE_LIFE_US;
    if (outdated && larger(rate, recorded->total) >= RATE_RECORDED_MIN &&
        audit->rate_count < RATES_MAX) {
        *recorded = (struct checkpoint){now_us, rate};
        audit->rates[audit->rate_count++] =
            (struct counter_rate){allocated(strdup(counter->tag->name)), counter->digits, rate};
    }
}

static void note_use(struct audit *audit, struct tag *tag, int64_t now_us)
{
    tag->audited = false;
    FOR_EACH_COUNTER (counter, tag) {
        const int64_t issued = buffer_issued(&counter->buffer);
        counter->audited = false;
        tag->asked = tag->asked || issued != counter->issued_at_audit;
        counter->issued_at_audit = issued;
        rate_update(&counter->buffered_rate, issued, now_us);
        rate_update(&counter->sequence_rate, counter->sequence_issued, now_us);
        note_rate(audit, counter, now_us);
    }
    tag->used_us = tag->asked ? now_us : tag->used_us;
    tag->asked = false;
}

/* Returns how many of the tags are gone. */
static size_t conclude(struct audit *audit, const struct audit_step *step, int64_t now_us)
{
    struct tags *tags = step->serving->tags;
    size_t gone = 0;
    for (size_t i = 0; i < step->count; i++) {
        struct tag *tag = step->tags[i];
        check_absences(step->serving, tag);
        gone += tag->activity == TAG_GONE;
        if (tag->activity == TAG_ACTIVE && !tag->asked && now_us - tag->used_us > IDLE_AFTER_US &&
            tags_count(tags, TAG_ACTIVE) > ACTIVE_KEPT) {
            tags_set_activity(tags, tag, TAG_IDLE);
            /* It joins the walk ahead of those that the walk has last passed. */
            audit->left[TAG_IDLE] += audit->thorough;
        }
    }
    return gone;
}

/* It is called with the lock, which it releases meanwhile. Rates are measured even in an outage. */
static void compare_some(struct audit *audit, enum activity activity, int64_t now_us)
{
    const struct serving *serving = audit->serving;
    struct audit_step step = {serving, audit->lookup, .count = 0};
    struct value names[STEP_MAX];
    const size_t most = (size_t)smaller((int64_t)tags_count(serving->tags, activity), STEP_MAX);
    for (; step.count < most && audit->left[activity] > 0; audit->left[activity]--) {
        struct tag *tag = tags_walk(serving->tags, activity);
        note_use(audit, tag, now_us);
        names[step.count] = TAG(tag->name);
        step.tags[step.count++] = tag;
    }
    if (most == 0) {
        audit->left[activity] = 0;
        return;
    }
    bool compared = link_usable_at_us(serving->link) <= now_us;
    if (compared) {
        runtime_unlock(serving->runtime);
        leaf_error error;
        struct loan loan = link_borrow(serving->link);
        compared = marks_read(&loan.connection, names, step.count,
                              (struct tag_reader){check_row, &step}, &error) == LEAF_OK;
        link_return(serving->link, &loan, &error);
        runtime_lock(serving->runtime);
    }
    audit->missed_some = audit->missed_some || (!compared && audit->thorough);
    /* Where some idle tags have been deleted, more are likely to be. */
    if (compared && conclude(audit, &step, now_us) > step.count / 4 && activity == TAG_IDLE) {
        audit->left[TAG_IDLE] = (size_t)larger((int64_t)audit->left[TAG_IDLE], STEP_MAX);
    }
}

static void free_gone(struct audit *audit)
{
    struct tags *tags = audit->serving->tags;
    for (int i = 0; i < STEP_MAX && audit->left[TAG_GONE] > 0; i++, audit->left[TAG_GONE]--) {
        struct tag *tag = tags_walk(tags, TAG_GONE);
        audit->freed += tag != NULL && tags_let_go(tags, tag);
    }
}

/* A buffer is sized to last reserve_for, so one that is unused for that long is worth little.
 * Returns whether there may be more. */
static bool free_idle(struct audit *audit, int64_t now_us)
{
    struct tags *tags = audit->serving->tags;
    const int64_t lifetime_us =
        audit->serving->runtime->config.segment.reserve_for_ms * MILLISECOND_US;
    for (int i = 0; i < STEP_MAX; i++) {
        struct tag *tag = tags_oldest(tags, TAG_IDLE);
        if (tags_count(tags, TAG_IDLE) <= IDLE_KEPT || now_us - tag->used_us <= lifetime_us) {
            return false;
        }
        if (tags_let_go(tags, tag)) {
            audit->freed++;
        } else {
            tags_set_activity(tags, tag, TAG_ACTIVE);
            tag->used_us = now_us;
        }
    }
    return true;
}

static void begin_round(struct audit *audit, bool thorough, int64_t now_us)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        audit->left[activity] = tags_count(audit->serving->tags, activity);
    }
    if (!thorough) {
        audit->left[TAG_IDLE] = (size_t)smaller((int64_t)audit->left[TAG_IDLE], IDLE_PER_ROUND);
    }
    audit->thorough = thorough;
    audit->missed_some = false;
    audit->round_began_us = now_us;
    const size_t count = audit->left[TAG_ACTIVE] + audit->left[TAG_IDLE];
    audit->tag_us = smaller(TAG_US, ROUND_MAX_US / (int64_t)(count + 1));
    audit->rounds++;
}

/* Returns false if the round is over. */
static bool continue_round(struct audit *audit, int64_t now_us)
{
    if (audit->left[TAG_ACTIVE] > 0) {
        compare_some(audit, TAG_ACTIVE, now_us);
    } else if (audit->left[TAG_IDLE] > 0) {
        compare_some(audit, TAG_IDLE, now_us);
    } else if (audit->left[TAG_GONE] > 0) {
        free_gone(audit);
    } else {
        return free_idle(audit, now_us);
    }
    return true;
}

static void expire_receipts(struct audit *audit)
{
    leaf_error error;
    bool more = false;
    struct loan loan = link_borrow(audit->serving->link);
    const bool expired = receipts_expire(&loan.connection, &more, &error) == LEAF_OK;
    link_return(audit->serving->link, &loan, &error);
    audit->expire_at_us = clock_steady_us() + (expired && more ? EXPIRE_REST_US : EXPIRE_US);
}

static int64_t take_step(void *context)
{
    struct audit *audit = context;
    runtime_lock(audit->serving->runtime);
    const int64_t now_us = clock_steady_us();
    bool busy = continue_round(audit, now_us);
    if (!busy && now_us >= audit->round_began_us + ROUND_US) {
        begin_round(audit, audit->missed_some, now_us);
        busy = continue_round(audit, now_us);
    }
    const bool trim = audit->freed >= FREED_PER_TRIM && audit->left[TAG_GONE] == 0;
    const int64_t due_us =
        busy ? now_us + STEP_MAX * audit->tag_us : audit->round_began_us + ROUND_US;
    const bool usable = link_fault(audit->serving->link) == STORE_FINE &&
                        link_usable_at_us(audit->serving->link) <= now_us;
    runtime_unlock(audit->serving->runtime);
    if (usable && now_us >= audit->expire_at_us) {
        expire_receipts(audit);
    }
    if (trim) {
        /* Tags lie scattered over the heap, which by itself gives back only its top. */
        audit->freed = 0;
        malloc_trim(0);
    }
    return usable ? smaller(due_us, audit->expire_at_us) : due_us;
}

struct audit *audit_new(const struct serving *serving, struct lookup *lookup)
{
    struct audit *audit = allocated(calloc(1, sizeof *audit));
    audit->serving = serving;
    audit->lookup = lookup;
    audit->expire_at_us = clock_steady_us() + 2 * ROUND_US;
    audit->chore = threads_add(serving->runtime->threads, "leaf-audit", 1, take_step, audit);
    return audit;
}

void audit_free(struct audit *audit)
{
    while (audit->rate_count > 0) {
        free(audit->rates[--audit->rate_count].tag);
    }
    free(audit);
}

size_t audit_take_rates(struct audit *audit, struct counter_rate *rates, size_t most)
{
    const size_t count = audit->rate_count < most ? audit->rate_count : most;
    memcpy(rates, audit->rates, count * sizeof *rates);
    audit->rate_count -= count;
    memmove(audit->rates, audit->rates + count, audit->rate_count * sizeof *rates);
    return count;
}

void audit_everything(struct audit *audit)
{
    begin_round(audit, true, clock_steady_us());
    chore_wake(audit->chore);
}

void audit_stats(const struct audit *audit, leaf_node_stats *stats)
{
    stats->audits = audit->rounds;
}
