/* A reservation is sent on terms that are nearly always right, and the database takes nothing
 * unless they are. The same trip reads the rows, and the few that took nothing are tried again on
 * terms that fit what was read. */
#include "store/reservation.h"

#include "base/error.h"
#include "base/number.h"
#include "store/receipts.h"

#include <string.h>

enum {
    /* A repair leaves room for this many strides that other nodes may have taken unseen. */
    REPAIR_STRIDES = 10,
    TRIPS_MAX = 4,
    STEPS_PER_GROUP = 4 + RECEIPT_STEPS,
    /* A run takes this share of what is left below a last ID, and never over twice that. */
    LAST_IDS_SHARE = 16,
};

/* See enum term. Counters with equal terms can share their statements. */
struct terms {
    int64_t writes, digits, size, from, last_start, generation, new_generation, stride;
    int64_t apart; /* unlike any other's, for one that has receipts */
};

struct attempt {
    struct reservation *reservation;
    struct terms terms;
    int64_t floor;
    struct found {
        bool exists;
        int64_t max_id, step, plain_high_water;
        struct mark mark;
    } found;
};

/* Attempts in the order of their names, which all take their range or none does. */
struct group {
    struct attempt *attempts;
    size_t count;
    struct value arguments[TERM_COUNT];
    struct tag_reader reader;
    struct receipts *receipts;
    int64_t held; /* how many of its rows were locked */
};

/* Sets the size, and where the range may start, for a counter that stands at `next`. */
static void size_terms(struct attempt *attempt, int64_t next, int64_t limit, bool read)
{
    const struct reservation *wanted = attempt->reservation;
    struct terms *terms = &attempt->terms;
    const int64_t ordered =
        orders_choose(wanted->orders, (struct room){next, limit, wanted->lanes, read});
    const bool shrinks = wanted->max > 0 && wanted->digits == 0 && wanted->size > wanted->at_least;
    const int64_t run =
        shrinks ? larger(smaller(wanted->size, (limit - next) / LAST_IDS_SHARE), wanted->at_least)
                : wanted->size;
    terms->size = 0;
    terms->last_start = counter_limit(wanted->digits);
    if (ordered == 0 && run == 0) {
        return;
    }
    const leaf_range stretch = lanes_stretch(wanted->lanes, next, larger(ordered, 1));
    if (stretch.first >= limit) {
        return;
    }
    const int64_t end = lanes_advance(wanted->lanes, stretch.first, capped_sum(ordered, run));
    terms->size = smaller(end, limit) - stretch.first;
    terms->last_start = limit - terms->size;
    if (shrinks && run > wanted->at_least) {
        terms->last_start = smaller(terms->last_start, limit - run * (LAST_IDS_SHARE / 2));
    }
    /* A run of many blocks has its share of the lanes wherever it starts. */
    if (ordered > 0 || run < LANE_BLOCK) {
        terms->last_start = smaller(terms->last_start, stretch.end - larger(ordered, 1));
    }
    if (stretch.first > next || (read && wanted->lanes != ALL_LANES)) {
        terms->from = stretch.first;
    }
    terms->last_start = larger(terms->last_start, stretch.first);
}

static bool has_receipts(struct orders orders)
{
    for (size_t i = 0; i < orders.count; i++) {
        if (orders.list[i].idempotency_key != NULL) {
            return true;
        }
    }
    return false;
}

static struct attempt first_attempt(struct reservation *wanted, size_t index)
{
    wanted->repaired = wanted->lowered = false;
    struct attempt attempt = {
        wanted,
        {.digits = wanted->digits,
         .from = larger(wanted->from, 1),
         .generation = wanted->floor.generation,
         .new_generation = wanted->floor.generation,
         .apart = has_receipts(wanted->orders) ? (int64_t)index + 1 : 0},
        .floor = wanted->floor.high_water,
    };
    size_terms(&attempt, larger(attempt.floor, attempt.terms.from),
               counter_limit_under(wanted->digits, wanted->max), false);
    attempt.terms.writes = attempt.terms.size > 0;
    attempt.terms.stride = larger(attempt.terms.size, wanted->stride);
    return attempt;
}

static int compare_attempts(const void *left, const void *right)
{
    const struct attempt *a = left, *b = right;
    int order = memcmp(&a->terms, &b->terms, sizeof a->terms);
    return order != 0 ? order : strcmp(a->reservation->tag, b->reservation->tag);
}

static int compare_name(const void *name, const void *attempt)
{
    return strcmp(name, ((const struct attempt *)attempt)->reservation->tag);
}

static void note_row(void *context, const struct tag_row *row)
{
    struct group *group = context;
    struct attempt *attempt =
        bsearch(row->name, group->attempts, group->count, sizeof *attempt, compare_name);
    if (attempt == NULL || strlen(row->name) != row->length) {
        return;
    }
    group->held = attempt->terms.writes ? row->held : 0;
    attempt->found.exists = true;
    attempt->found.max_id = row->max_id;
    attempt->found.step = row->step;
    if (row->digits == 0) {
        attempt->found.plain_high_water = row->mark.high_water;
    }
    if (row->digits == attempt->terms.digits) {
        attempt->found.mark = row->mark;
    }
}

/* Writes the group's steps, and returns their end. `tags` has room for its names. */
static struct step *add_steps(struct group *group, struct value *tags, bool wait, struct step *step)
{
    const struct terms *terms = &group->attempts->terms;
    int64_t floor = INT64_MAX;
    for (size_t i = 0; i < group->count; i++) {
        tags[i] = TAG(group->attempts[i].reservation->tag);
        floor = smaller(floor, group->attempts[i].floor);
        group->attempts[i].found = (struct found){.exists = false};
    }
    struct value *arguments = group->arguments;
    arguments[TERM_TAGS] = LIST(tags, group->count);
    arguments[TERM_TAG_COUNT] = NUMBER((int64_t)group->count);
    arguments[TERM_DIGITS] = NUMBER(terms->digits);
    arguments[TERM_SIZE] = NUMBER(terms->size);
    arguments[TERM_FROM] = NUMBER(terms->from);
    arguments[TERM_LAST_START] = NUMBER(terms->last_start);
    arguments[TERM_FLOOR] = NUMBER(floor);
    arguments[TERM_GENERATION] = NUMBER(terms->generation);
    arguments[TERM_NEW_GENERATION] = NUMBER(terms->new_generation);
    arguments[TERM_STRIDE] = NUMBER(terms->stride);
    group->reader = (struct tag_reader){note_row, group};

    const struct reservation *first = group->attempts->reservation;
    receipts_include(&group->receipts, first->orders.count, first->orders, terms->size);

    if (terms->writes) {
        *step++ = (struct step){wait ? SQL_HOLD_TAGS : SQL_HOLD_FREE_TAGS, .arguments = arguments};
    }
    step = receipts_check(group->receipts, first->tag, step);
    if (terms->writes) {
        *step++ = (struct step){SQL_RAISE_MARKS, .arguments = arguments};
    }
    if (terms->writes && terms->digits == 0) {
        *step++ = (struct step){SQL_RAISE_MAX_IDS, .arguments = arguments};
        step = receipts_add(group->receipts, step);
    }
    *step++ = marks_bare_step(arguments, &group->reader);
    return step;
}

static bool is_outgrown(const struct attempt *attempt)
{
    const struct found *found = &attempt->found;
    return counter_is_outgrown(attempt->reservation->digits,
                               larger(found->max_id, found->plain_high_water));
}

static void settle(const struct attempt *attempt, leaf_range range)
{
    struct reservation *reservation = attempt->reservation;
    reservation->outcome = OUTCOME_RESERVED;
    reservation->outgrown = is_outgrown(attempt);
    reservation->range.end = range.end;
    reservation->range.first =
        reservation->outgrown ? range.end : orders_fill(reservation->orders, range.first);
    reservation->ran_out =
        reservation->outgrown ||
        (reservation->size > 0 && lanes_stretch(reservation->lanes, range.end, 1).first >=
                                      counter_limit_under(reservation->digits, reservation->max));
    reservation->mark = attempt->found.mark;
    reservation->step = attempt->found.step;
}

/* Sets the terms that fit the row as it was found, which may be to write nothing. */
static void fit_terms(struct attempt *attempt, struct mark before)
{
    struct reservation *wanted = attempt->reservation;
    const struct found *found = &attempt->found;
    const int64_t limit = counter_limit(wanted->digits);
    struct terms *terms = &attempt->terms;
    terms->generation = terms->new_generation = found->mark.generation;
    attempt->floor = found->mark.high_water;
    wanted->mark = found->mark;

    if (mark_is_below(before, wanted->floor) && !wanted->repaired) {
        int64_t stride =
            larger(wanted->floor.stride, smaller(found->step, larger(wanted->size, 1)));
        terms->from = lanes_advance(wanted->lanes, wanted->floor.high_water,
                                    capped_product(stride, REPAIR_STRIDES));
        terms->from = smaller(larger(terms->from, wanted->from), limit);
        wanted->repaired = true;
        wanted->found = before.high_water;
    }
    if (found->mark.generation > wanted->floor.generation) {
        terms->from = larger(wanted->from, 1);
        wanted->repaired = false;
    } else {
        terms->new_generation = wanted->floor.generation;
    }
    if (wanted->digits == 0 && found->mark.high_water > larger(found->max_id, 1)) {
        terms->from = larger(terms->from, found->mark.high_water);
        wanted->lowered = true;
        wanted->found = wanted->repaired ? wanted->found : found->max_id;
    }

    int64_t first = larger(larger(found->mark.high_water, terms->from),
                           wanted->digits == 0 ? found->max_id : 1);
    size_terms(attempt, first,
               is_outgrown(attempt) ? 0 : counter_limit_under(wanted->digits, wanted->max), true);
    terms->stride = terms->size > 0 ? larger(terms->size, wanted->stride) : wanted->floor.stride;
    terms->writes = terms->size > 0 || ((wanted->repaired || wanted->lowered) && first <= limit);
    if (!terms->writes) {
        settle(attempt, (leaf_range){first, first});
    }
}

static bool wants_ids(const struct reservation *reservation)
{
    bool wants = reservation->size > 0;
    for (size_t i = 0; i < reservation->orders.count; i++) {
        const struct order *order = &reservation->orders.list[i];
        wants = wants || (order->state == ORDER_OPEN && order->count > 0);
    }
    return wants;
}

/* Settles the attempt, or prepares the next. */
static void judge(struct attempt *attempt, const struct group *group)
{
    struct reservation *reservation = attempt->reservation;
    const bool replayed = receipts_replay(group->receipts);
    if (!attempt->found.exists) {
        reservation->outcome = OUTCOME_NO_TAG;
        return;
    }
    const struct terms tried = attempt->terms;
    const int64_t tried_floor = attempt->floor, end = attempt->found.mark.high_water;
    struct mark before = attempt->found.mark;
    if (group->held == (int64_t)group->count) {
        /* The statements saw only the group's lowest floor. And where leaf_alloc takes no locks,
         * another writer may have got in between them. */
        before.high_water -= tried.size;
        if (!mark_is_below(before, reservation->floor) && before.high_water <= tried.last_start &&
            (reservation->digits != 0 || attempt->found.max_id == end)) {
            settle(attempt, (leaf_range){before.high_water, end});
            return;
        }
    }
    if (attempt->found.mark.stride < 0 && wants_ids(reservation)) {
        reservation->outcome = OUTCOME_IN_DOUBT;
        return;
    }
    fit_terms(attempt, before);

    const struct terms *fitting = &attempt->terms;
    if (reservation->outcome == OUTCOME_FAILED && group->held == 0 && tried.writes && !replayed &&
        end >= tried_floor && fitting->size == tried.size && fitting->from == tried.from &&
        fitting->last_start == tried.last_start && fitting->generation == tried.generation) {
        reservation->outcome = OUTCOME_PASSED_OVER;
    }
}

static size_t group_length(const struct attempt *attempts, size_t most)
{
    size_t length = 1;
    while (length < most &&
           memcmp(&attempts[length].terms, &attempts->terms, sizeof attempts->terms) == 0) {
        length++;
    }
    return length;
}

static leaf_status make_trip(struct connection *connection, struct attempt *attempts, size_t count,
                             size_t group_max, bool wait, leaf_error *error)
{
    struct group *groups = allocated(calloc(count, sizeof *groups)), *groups_end = groups;
    struct value *tags = allocated(calloc(count, sizeof *tags));
    struct step *steps = allocated(calloc(STEPS_PER_GROUP * count, sizeof *steps)), *end = steps;
    for (size_t i = 0; i < count; i += groups_end++->count) {
        groups_end->attempts = &attempts[i];
        groups_end->count =
            group_length(&attempts[i], count - i < group_max ? count - i : group_max);
        end = add_steps(groups_end, &tags[i], wait, end);
    }
    const size_t total = (size_t)(end - steps);
    leaf_status status = total == (size_t)(groups_end - groups)
                             ? ledger_read_all(connection, steps, total, error)
                             : ledger_write(connection, steps, total, error);
    for (const struct group *group = groups; status == LEAF_OK && group < groups_end; group++) {
        for (size_t i = 0; i < group->count; i++) {
            judge(&group->attempts[i], group);
        }
    }
    for (const struct group *group = groups; group < groups_end; group++) {
        receipts_free(group->receipts);
    }
    free(steps);
    free(tags);
    free(groups);
    return status;
}

leaf_status ledger_reserve(struct connection *connection, struct reservation *reservations,
                           size_t count, bool wait, leaf_error *error)
{
    struct attempt *attempts = allocated(calloc(count, sizeof *attempts));
    size_t open = 0;
    for (size_t i = 0; i < count; i++) {
        if (reservations[i].outcome == OUTCOME_FAILED) {
            attempts[open++] = first_attempt(&reservations[i], i);
        }
    }
    count = open;
    qsort(attempts, count, sizeof *attempts, compare_attempts);

    leaf_status status = LEAF_OK;
    for (int trip = 0; trip < TRIPS_MAX && count > 0 && status == LEAF_OK; trip++) {
        /* One locked row fails its whole group, so the later trips have none. */
        status = make_trip(connection, attempts, count,
                           trip == 0 ? connection->driver->list_max : 1, wait, error);
        size_t unsettled = 0;
        for (size_t i = 0; i < count; i++) {
            if (attempts[i].reservation->outcome == OUTCOME_FAILED) {
                attempts[unsettled++] = attempts[i];
            }
        }
        count = unsettled;
    }
    for (size_t i = 0; i < count && status == LEAF_OK; i++) {
        attempts[i].reservation->outcome = OUTCOME_PASSED_OVER;
    }
    free(attempts);
    return status;
}
