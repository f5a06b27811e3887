#include "store/receipts.h"

#include "base/error.h"

#include <string.h>

#define LIFE_MS (86400 * SECOND_MS)

enum {
    EXPIRED_AT_ONCE = 1000
};

enum list {
    NAMES,
    ASKEDS,
    DAYS,
    DISTANCES,
    KEYS,
    OPEN_NAMES, /* these include the orders that were not chosen */
    LIST_COUNT,
};

struct receipts {
    size_t open, chosen;
    struct value *lists[LIST_COUNT];
    struct value to_read[2], to_add[KEYS + 3];
    struct found {
        struct order *order;
        bool exists;
        int64_t asked, day, first;
    } found[];
};

static struct receipts *receipts_new(size_t most)
{
    struct receipts *receipts =
        allocated(calloc(1, sizeof *receipts + most * sizeof(struct found)));
    struct value *values = allocated(malloc(LIST_COUNT * most * sizeof *values));
    for (size_t i = 0; i < LIST_COUNT; i++) {
        receipts->lists[i] = values + i * most;
    }
    return receipts;
}

void receipts_free(struct receipts *receipts)
{
    if (receipts != NULL) {
        free(receipts->lists[0]);
    }
    free(receipts);
}

static void include(struct receipts *receipts, struct order *order, int64_t distance)
{
    receipts->found[receipts->open].order = order;
    receipts->lists[OPEN_NAMES][receipts->open++] = TEXT(order->idempotency_key);
    if (order->chosen) {
        const size_t i = receipts->chosen++;
        receipts->lists[NAMES][i] = TEXT(order->idempotency_key);
        receipts->lists[ASKEDS][i] = NUMBER(order->asked);
        receipts->lists[DAYS][i] = NUMBER(order->day);
        receipts->lists[DISTANCES][i] = NUMBER(distance);
        receipts->lists[KEYS][i] = TEXT(order->key);
    }
}

void receipts_include(struct receipts **receipts, size_t most, struct orders orders, int64_t size)
{
    for (struct order *order = orders.list; order < orders.list + orders.count; order++) {
        if (order->state == ORDER_OPEN && order->idempotency_key != NULL) {
            *receipts = *receipts != NULL ? *receipts : receipts_new(most);
            include(*receipts, order, size);
        }
        size -= order->chosen ? order->count : 0;
    }
}

static void note_receipt(void *context, const struct value *row)
{
    struct receipts *receipts = context;
    for (struct found *found = receipts->found; found < receipts->found + receipts->open; found++) {
        if (strcmp(found->order->idempotency_key, row[0].text) == 0) {
            *found =
                (struct found){found->order, true, row[1].number, row[2].number, row[3].number};
        }
    }
}

struct step *receipts_check(struct receipts *receipts, const char *tag, struct step *step)
{
    if (receipts != NULL) {
        receipts->to_read[0] = receipts->to_add[0] = TEXT(tag);
        receipts->to_read[1] = LIST(receipts->lists[OPEN_NAMES], receipts->open);
        for (size_t i = 0; i <= KEYS; i++) {
            receipts->to_add[1 + i] = LIST(receipts->lists[i], receipts->chosen);
        }
        *step++ = (struct step){SQL_CHECK_RECEIPTS, .arguments = receipts->to_read};
        *step++ =
            (struct step){SQL_READ_RECEIPTS, receipts->to_read, note_receipt, .context = receipts};
    }
    return step;
}

struct step *receipts_add(struct receipts *receipts, struct step *step)
{
    if (receipts != NULL && receipts->chosen > 0) {
        receipts->to_add[1 + KEYS] = TAG(receipts->to_add[0].text);
        *step++ = (struct step){SQL_ADD_RECEIPTS, .arguments = receipts->to_add};
    }
    return step;
}

struct step *receipts_add_keyed(struct receipts *receipts, int period, struct step *step)
{
    if (receipts != NULL && receipts->chosen > 0) {
        receipts->to_add[2 + KEYS] = NUMBER(period);
        *step++ = (struct step){SQL_ADD_KEYED_RECEIPTS, .arguments = receipts->to_add};
    }
    return step;
}

bool receipts_replay(const struct receipts *receipts)
{
    bool any = false;
    for (size_t i = 0; receipts != NULL && i < receipts->open; i++) {
        const struct found *found = &receipts->found[i];
        struct order *order = found->order;
        if (found->exists) {
            order->state = found->asked == order->asked ? ORDER_FILLED : ORDER_MISMATCHED;
            order->first = found->first;
            order->day = (int)found->day;
            any = order->replayed = true;
        }
    }
    return any;
}

leaf_status receipts_expire(struct connection *connection, bool *more, leaf_error *error)
{
    struct step expire = {SQL_EXPIRE_RECEIPTS,
                          .arguments = ARGUMENTS(NUMBER(LIFE_MS), NUMBER(EXPIRED_AT_ONCE))};
    TRY(ledger_write(connection, &expire, 1, error));
    *more = expire.matched == EXPIRED_AT_ONCE;
    return LEAF_OK;
}
