#include "counters/sequence.h"

#include "base/error.h"
#include "base/number.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Of those whose keys a statement must list. */
    LISTED_MAX = 512
};

struct draft {
    struct waiter *waiter;
    size_t arrival;
    struct order order;
};

/* Stands for all that a repeat must have in common with the first request. */
static int64_t hash_parameters(const struct tag *tag, const struct waiter *waiter)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    const leaf_details *details = &waiter->details;
    char text[2 * LEAF_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRId64 "\n%d\n%s\n%s", waiter->request.count, details->date,
             details->key != NULL ? details->key : "",
             details->form != NULL ? rule_shape_text(tag->ruling.rule) : "");
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)text, strlen(text), key);
    return (int64_t)(le64toh(hash) >> 1);
}

/* The date and the period come from one reading of the clock. */
static struct order order_of(const struct tag *tag, const struct waiter *waiter)
{
    const leaf_details *details = &waiter->details;
    const bool takes = waiter->request.mode == LEAF_SEQUENCE;
    struct order order = {.count = takes ? waiter->request.count : 0,
                          .period = rule_period(tag->ruling.rule, waiter->date),
                          .key = details->key != NULL ? details->key : "",
                          .start = !takes && details->starts && details->key != NULL
                                       ? capped_sum(larger(details->start_after, 0), 1)
                                       : 0,
                          .idempotency_key = takes ? details->idempotency_key : NULL,
                          .day = waiter->date};
    order.asked = order.idempotency_key != NULL ? hash_parameters(tag, waiter) : 0;
    return order;
}

static int compare_arrivals(const struct draft *a, const struct draft *b)
{
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static int compare_idempotency_keys(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;
    const int order = strcmp(a->order.idempotency_key != NULL ? a->order.idempotency_key : "",
                             b->order.idempotency_key != NULL ? b->order.idempotency_key : "");
    return order != 0 ? order : compare_arrivals(a, b);
}

static int compare_counters(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;
    const int order = a->order.period != b->order.period ? a->order.period - b->order.period
                                                         : strcmp(a->order.key, b->order.key);
    return order != 0 ? order : compare_arrivals(a, b);
}

static void defer_repeats(struct draft *drafts, size_t count)
{
    qsort(drafts, count, sizeof *drafts, compare_idempotency_keys);
    for (size_t i = 1; i < count; i++) {
        const char *before = drafts[i - 1].order.idempotency_key;
        if (before != NULL && strcmp(before, drafts[i].order.idempotency_key) == 0) {
            drafts[i].order.state = ORDER_DEFERRED;
        }
    }
}

/* A waiter may expire during the commit, so the orders have their own copies of its text. */
static struct orders copy_orders(const struct draft *drafts, size_t count, size_t text_size)
{
    struct order *list = allocated(malloc(count * sizeof *list + text_size));
    char *text = (char *)(list + count);
    for (size_t i = 0; i < count; i++) {
        const struct order *order = &drafts[i].order;
        list[i] = *order;
        list[i].key = text;
        text = stpcpy(text, order->key) + 1;
        if (order->idempotency_key != NULL) {
            list[i].idempotency_key = text;
            text = stpcpy(text, order->idempotency_key) + 1;
        }
        drafts[i].waiter->in_reservation = true;
        drafts[i].waiter->order = i;
    }
    return (struct orders){list, count};
}

void sequence_ask(struct tag *tag, struct reservation *reservation)
{
    /* A sequence's reservations are tiny, so what it takes in a while stands in for them. */
    reservation->stride = demand_measure(&tag->sequence_demand, tag->plain.sequence_issued,
                                         clock_steady_us(), SECOND_US);
    reservation->keyed = tag->keyed;
    if (tag->sequence_waiters.length == 0) {
        return;
    }
    struct draft *drafts = allocated(malloc((size_t)tag->sequence_waiters.length * sizeof *drafts));
    size_t count = 0, listed = 0, receipts = 0, text_size = 0;
    for (struct waiter *waiter = TAILQ_FIRST(&tag->sequence_waiters.waiters);
         waiter != NULL && listed < LISTED_MAX; waiter = TAILQ_NEXT(waiter, in_queue), count++) {
        drafts[count] = (struct draft){waiter, count, order_of(tag, waiter)};
        const struct order *order = &drafts[count].order;
        receipts += order->idempotency_key != NULL;
        listed += order->idempotency_key != NULL || order->key[0] != '\0' || order->period != 0;
        text_size += waiter->details.key_length + 1 + waiter->details.idempotency_key_length + 1;
    }
    if (receipts > 1) {
        defer_repeats(drafts, count);
    }
    if (listed > 0) {
        qsort(drafts, count, sizeof *drafts, compare_counters);
    }
    assert(count > 0);
    reservation->orders = copy_orders(drafts, count, text_size);
    free(drafts);
}

static void note_in_journal(const struct serving *serving, const struct tag *tag,
                            const struct order *order, int64_t serial)
{
    const struct rule *rule = tag->ruling.rule;
    const bool started = order->start > 0 && order->first == 0;
    if ((order->key[0] != '\0' || order->period != 0) && (order->count > 0 || started)) {
        /* A receipt may be of an earlier period, and from a node that has since died. */
        const struct counter_row counter = {
            tag->name, order->replayed ? rule_period(rule, order->day) : order->period, order->key,
            started ? order->start : order->first + order->count};
        journal_note_counter(serving->journal, &counter, serial);
    }
    if (order->idempotency_key != NULL) {
        const struct receipt_row receipt = {tag->name, order->idempotency_key, order->asked,
                                            order->day, order->first};
        journal_note_receipt(serving->journal, &receipt, serial);
    }
}

static void grant(const struct serving *serving, struct tag *tag, struct waiter *waiter,
                  const struct order *order)
{
    /* LEAF_HIGHEST is told the ID before the next. */
    const int64_t end = order->first + order->count;
    waiter->ids.count = end > 0 ? larger(order->count, 1) : 0;
    waiter->ids.runs[0] = (leaf_range){end - waiter->ids.count, end};
    if (waiter->details.form != NULL) {
        rule_write_form(tag->ruling.rule, &waiter->details, order->day, tag->ruling.lane);
    }
    tag->plain.sequence_issued += order->replayed ? 0 : order->count;
    parking_grant(serving->parking, waiter);
}

int64_t sequence_deal(const struct serving *serving, struct tag *tag,
                      const struct reservation *reservation, int64_t serial)
{
    const struct orders orders = reservation->orders;
    for (size_t i = 0; i < orders.count; i++) {
        if (orders.list[i].state == ORDER_FILLED) {
            note_in_journal(serving, tag, &orders.list[i], serial);
        }
    }
    int64_t served = 0;
    for (struct waiter *waiter = TAILQ_FIRST(&tag->sequence_waiters.waiters), *next;
         orders.count > 0 && waiter != NULL && waiter->in_reservation; waiter = next) {
        next = TAILQ_NEXT(waiter, in_queue);
        const struct order *order = &orders.list[waiter->order];
        leaf_error error;
        if (order->state == ORDER_FILLED) {
            grant(serving, tag, waiter, order);
            served++;
        } else if (order->state == ORDER_TOO_LARGE) {
            serving_refuse_as_exhausted(serving, waiter, reservation);
        } else if (order->state == ORDER_MISMATCHED) {
            error_set(&error, LEAF_MISMATCH,
                      "this idempotency key was first used with another count, key, date or path; "
                      "repeat that request as it was, or give a new request a new key");
            parking_refuse(serving->parking, waiter, &error);
        }
    }
    return served;
}
