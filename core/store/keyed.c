#include "store/keyed.h"

#include "base/error.h"
#include "base/number.h"
#include "store/receipts.h"

#include <string.h>

enum {
    TRIPS_MAX = 4,
    STEPS_PER_GROUP = 4 + RECEIPT_STEPS,
};

/* One counter, with its orders. */
struct row {
    struct reservation *reservation;
    struct orders orders;
    /* Counters of one tag with equal terms share their statements. */
    struct terms {
        int64_t period, from, end;
    } terms;
    int64_t size;
    bool read;
    int64_t next, taken;        /* as last read; 0 if there is no such row */
    struct value start_with[4]; /* if an order is to start it */
    const struct step *start;
};

struct group {
    struct row *rows;
    size_t count;
    struct value to_vet[4], to_take[6], to_read[3];
    struct receipts *receipts;
    struct {
        bool exists, doubted, held;
        int64_t start, skipped, skipped_through;
    } tag;
};

static const char *key_of(const struct row *row)
{
    return row->orders.list->key;
}

static int64_t lowest_id(const struct reservation *wanted, int64_t period)
{
    const struct keyed_tag *tag = &wanted->keyed;
    return lanes_advance(wanted->lanes, larger(tag->start, 1),
                         period <= tag->skipped_through ? tag->skipped : 0);
}

/* A trip cannot tell afterwards whether a counter existed before it took from it. So while that is
 * unknown, the reads that come first, or an order to start it, go alone. */
static struct orders next_orders(struct row *row)
{
    struct orders orders = row->orders;
    while (orders.list->state != ORDER_OPEN) {
        orders = (struct orders){orders.list + 1, orders.count - 1};
    }
    if (row->next == 0 && orders.list->count == 0) {
        size_t reads = 1;
        while (orders.list->start == 0 && reads < orders.count && orders.list[reads].count == 0 &&
               orders.list[reads].start == 0) {
            reads++;
        }
        orders.count = reads;
    }
    return orders;
}

static void plan(struct row *row)
{
    const struct reservation *wanted = row->reservation;
    const int64_t period = row->orders.list->period, lowest = lowest_id(wanted, period);
    const int64_t limit = counter_limit_under(0, wanted->max);
    /* Only in a split store does it matter where a counter stands. */
    const bool guess = !row->read && wanted->lanes != ALL_LANES && key_of(row)[0] == '\0' &&
                       wanted->keyed.period == period;
    const int64_t next = larger(lowest, guess ? wanted->keyed.next : row->next);
    const struct room room = {next, limit, wanted->lanes, row->read};
    /* Those that cannot fit are refused first, as the one that then leads may have to go alone. */
    orders_choose(row->orders, room);
    for (size_t i = 0; i < row->orders.count; i++) {
        row->orders.list[i].chosen = false;
    }
    row->size = orders_are_settled(row->orders) ? 0 : orders_choose(next_orders(row), room);
    const leaf_range stretch = lanes_stretch(wanted->lanes, next, larger(row->size, 1));
    row->terms = (struct terms){period, wanted->lanes == ALL_LANES ? lowest : stretch.first,
                                smaller(stretch.end, limit)};
}

static int compare_groups(const struct row *a, const struct row *b)
{
    return a->reservation != b->reservation ? strcmp(a->reservation->tag, b->reservation->tag)
                                            : memcmp(&a->terms, &b->terms, sizeof a->terms);
}

/* Every node locks rows in this order. */
static int compare_rows(const void *a, const void *b)
{
    const int order = compare_groups(a, b);
    return order != 0 ? order : strcmp(key_of(a), key_of(b));
}

static int compare_key(const void *key, const void *row)
{
    return strcmp(key, key_of(row));
}

static void note_counter(void *context, const struct value *columns)
{
    const struct group *group = context;
    struct row *row = bsearch(columns[0].text, group->rows, group->count, sizeof *row, compare_key);
    if (row != NULL) {
        row->next = columns[1].number;
        row->taken = columns[2].number;
    }
}

static void note_tag(void *context, const struct value *columns)
{
    struct group *group = context;
    if (strcmp(columns[0].text, group->rows->reservation->tag) == 0) {
        group->tag.exists = true;
        group->tag.start = columns[1].number;
        group->tag.skipped = columns[2].number;
        group->tag.skipped_through = columns[3].number;
        group->tag.doubted = columns[4].number < 0;
        group->tag.held = columns[5].number == 1;
    }
}

static struct step *add_start(struct row *row, struct step *step)
{
    const struct order *order = row->orders.list, *end = order + row->orders.count;
    while (order < end && !order->chosen) {
        order++;
    }
    row->start = NULL;
    if (order == end || order->start == 0 || row->next > 0) {
        return step;
    }
    const int64_t lowest = lowest_id(row->reservation, order->period);
    memcpy(row->start_with,
           ARGUMENTS(TEXT(row->reservation->tag), NUMBER(order->period), TEXT(order->key),
                     NUMBER(larger(order->start, lowest))),
           sizeof row->start_with);
    row->start = step;
    *step = (struct step){SQL_OFFER_COUNTER, .arguments = row->start_with};
    return step + 1;
}

/* Writes the group's steps, and returns their end. `lists` has room for three values a row. */
static struct step *add_steps(struct group *group, struct value *lists, struct step *step)
{
    const struct reservation *wanted = group->rows->reservation;
    const struct terms *terms = &group->rows->terms;
    *step++ = (struct step){SQL_VET_KEYED_TAG, .arguments = group->to_vet};

    struct value *all = lists, *keys = all + group->count, *sizes = keys + group->count;
    size_t takers = 0;
    for (struct row *row = group->rows; row < group->rows + group->count; row++) {
        receipts_include(&group->receipts, wanted->orders.count, row->orders, row->size);
        *all++ = keys[takers] = TEXT(key_of(row));
        sizes[takers] = NUMBER(row->size);
        takers += row->size > 0;
    }
    step = receipts_check(group->receipts, wanted->tag, step);
    for (struct row *row = group->rows; row < group->rows + group->count; row++) {
        step = add_start(row, step);
        row->next = row->taken = 0;
    }
    if (takers > 0) {
        *step++ = (struct step){SQL_TAKE_FROM_COUNTERS, .arguments = group->to_take};
        step = receipts_add_keyed(group->receipts, (int)terms->period, step);
    }
    *step++ = (struct step){SQL_READ_COUNTERS, group->to_read, note_counter, .context = group};
    *step++ = (struct step){SQL_READ_KEYED_TAG, group->to_vet, note_tag, .context = group};

    const struct value tag = TEXT(wanted->tag), period = NUMBER(terms->period);
    memcpy(group->to_vet,
           ARGUMENTS(TAG(wanted->tag), NUMBER(wanted->keyed.start), NUMBER(wanted->keyed.skipped),
                     NUMBER(wanted->keyed.skipped_through)),
           sizeof group->to_vet);
    memcpy(group->to_take,
           ARGUMENTS(tag, period, NUMBER(terms->from), NUMBER(terms->end), LIST(keys, takers),
                     LIST(sizes, takers)),
           sizeof group->to_take);
    memcpy(group->to_read, ARGUMENTS(tag, period, LIST(lists, group->count)),
           sizeof group->to_read);
    return step;
}

static void fill(struct row *row)
{
    if (row->size > 0 && row->taken != row->size) {
        return;
    }
    const bool started = row->start != NULL && row->start->matched == 1;
    orders_fill(row->orders, started ? 0 : row->next - row->size);
    if (key_of(row)[0] == '\0') {
        row->reservation->keyed.period = row->terms.period;
        row->reservation->keyed.next = row->next;
    }
}

static void judge(const struct group *group)
{
    struct reservation *reservation = group->rows->reservation;
    receipts_replay(group->receipts);
    reservation->keyed.start = group->tag.start;
    reservation->keyed.skipped = group->tag.skipped;
    reservation->keyed.skipped_through = group->tag.skipped_through;
    if (!group->tag.exists || group->tag.doubted) {
        reservation->outcome = group->tag.exists ? OUTCOME_IN_DOUBT : OUTCOME_NO_TAG;
    }
    for (struct row *row = group->rows; row < group->rows + group->count; row++) {
        row->read = true;
        if (group->tag.held) {
            fill(row);
        }
    }
}

static leaf_status make_trip(struct connection *connection, struct row *rows, size_t count,
                             leaf_error *error)
{
    size_t group_count = 1;
    for (size_t i = 1; i < count; i++) {
        group_count += compare_groups(&rows[i - 1], &rows[i]) != 0;
    }
    struct group *groups = allocated(calloc(group_count, sizeof *groups));
    struct value *lists = allocated(malloc(3 * count * sizeof *lists));
    struct step *steps = allocated(malloc((STEPS_PER_GROUP * group_count + count) * sizeof *steps));
    struct step *end = steps;
    for (size_t i = 0, at = 0; i < group_count; at += groups[i++].count) {
        struct group *group = &groups[i];
        group->rows = &rows[at];
        while (at + group->count < count &&
               compare_groups(group->rows, &group->rows[group->count]) == 0) {
            group->count++;
        }
        end = add_steps(group, &lists[3 * at], end);
    }
    const leaf_status status = ledger_write(connection, steps, (size_t)(end - steps), error);
    for (size_t i = 0; i < group_count; i++) {
        if (status == LEAF_OK) {
            judge(&groups[i]);
        }
        receipts_free(groups[i].receipts);
    }
    free(steps);
    free(lists);
    free(groups);
    return status;
}

static struct row *list_rows(struct reservation *reservation, struct row *row)
{
    const struct orders orders = reservation->orders;
    for (size_t at = 0; at < orders.count; at += row++->orders.count) {
        const struct order *first = &orders.list[at];
        *row = (struct row){reservation, .orders = {&orders.list[at], 1}};
        while (at + row->orders.count < orders.count &&
               first[row->orders.count].period == first->period &&
               strcmp(first[row->orders.count].key, first->key) == 0) {
            row->orders.count++;
        }
    }
    return row;
}

/* Keeps the rows that need another trip, in order, and returns how many. */
static size_t plan_all(struct row *rows, size_t count)
{
    size_t kept = 0;
    for (struct row *row = rows; row < rows + count; row++) {
        if (row->reservation->outcome == OUTCOME_FAILED && !orders_are_settled(row->orders)) {
            plan(row);
            rows[kept] = *row;
            kept += !orders_are_settled(row->orders);
        }
    }
    qsort(rows, kept, sizeof *rows, compare_rows);
    return kept;
}

leaf_status keyed_reserve(struct connection *connection, struct reservation *reservations,
                          size_t count, leaf_error *error)
{
    size_t orders = 1;
    for (size_t i = 0; i < count; i++) {
        orders += reservations[i].orders.count;
    }
    struct row *rows = allocated(malloc(orders * sizeof *rows)), *end = rows;
    for (size_t i = 0; i < count; i++) {
        end = list_rows(&reservations[i], end);
    }
    leaf_status status = LEAF_OK;
    size_t open = plan_all(rows, (size_t)(end - rows));
    for (int trip = 0; trip < TRIPS_MAX && open > 0 && status == LEAF_OK; trip++) {
        status = make_trip(connection, rows, open, error);
        open = status == LEAF_OK ? plan_all(rows, open) : 0;
    }
    for (size_t i = 0; i < count && status == LEAF_OK; i++) {
        if (reservations[i].outcome == OUTCOME_FAILED) {
            reservations[i].outcome = OUTCOME_RESERVED;
        }
    }
    free(rows);
    return status;
}
