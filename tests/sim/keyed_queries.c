/* The statements on leaf_fixed, leaf_counter and leaf_receipt. */
#include "base/number.h"
#include "tests/sim/losses.h"
#include "tests/sim/meanings.h"
#include "tests/sim/sales.h"

#include <stdlib.h>
#include <string.h>

#define ITEM(position) (ARGUMENT(position).list[i])
#define NEXT_ID(row) ((row)->mark.high_water)

static int tag_of(const struct query *query)
{
    return world_tag_named(ARGUMENT(1).text);
}

/* ---- A tag as a whole ------------------------------------------------------------------------ */

static int of_fixed(const struct query *query)
{
    return FIRST_FIXED_KEY + tag_of(query);
}

static void give_defaults(struct row *row)
{
    if (!row->exists) {
        row->fixed.mode = row->fixed.shape = "";
    }
}

static bool fix_rule(const struct query *query, struct row *row)
{
    give_defaults(row);
    if (row->fixed.shape[0] == '\0') {
        row->fixed.shape = database_keep_text(ARGUMENT(3).text);
        row->fixed.keyed = ARGUMENT(4).number;
    }
    if (row->fixed.mode[0] == '\0') {
        row->fixed.mode = database_keep_text(ARGUMENT(2).text);
    }
    return true;
}

static bool skip_new_counters(const struct query *query, struct row *row)
{
    give_defaults(row);
    row->fixed.skipped = smaller(row->fixed.skipped, ARGUMENT(4).number) + ARGUMENT(2).number;
    row->fixed.skipped_through = larger(row->fixed.skipped_through, ARGUMENT(3).number);
    return true;
}

static bool merge_skipped(const struct query *query, struct row *row)
{
    row->fixed.skipped = larger(row->fixed.skipped, ARGUMENT(2).number);
    row->fixed.skipped_through = larger(row->fixed.skipped_through, ARGUMENT(3).number);
    return true;
}

struct keyed_view {
    bool exists;
    int64_t start, skipped, through, stride;
};

static struct keyed_view view_of(const struct query *query)
{
    const struct row *row = session_read(query->session, of_tag(query));
    const struct row *mark = session_read(query->session, mark_key(tag_of(query), 0));
    const struct row *fixed = session_read(query->session, of_fixed(query));
    return (struct keyed_view){
        row->exists, larger(row->max_id, mark->exists ? mark->mark.high_water : 1),
        fixed->fixed.skipped, fixed->fixed.skipped_through, mark->mark.stride};
}

static void read_keyed_tag(const struct query *query)
{
    const struct keyed_view tag = view_of(query);
    if (tag.exists) {
        ANSWER(TEXT(tag_names[tag_of(query)]), NUMBER(tag.start), NUMBER(tag.skipped),
               NUMBER(tag.through), NUMBER(tag.stride), NUMBER(query->session->held));
    }
}

static void vet_keyed_tag(const struct query *query)
{
    const struct keyed_view tag = view_of(query);
    query->session->held = query->session->open && tag.exists && tag.stride >= 0 &&
                           tag.start == ARGUMENT(2).number && tag.skipped == ARGUMENT(3).number &&
                           tag.through == ARGUMENT(4).number;
}

/* ---- Counters -------------------------------------------------------------------------------- */

static int counter_at(const struct query *query, int64_t period, const char *key)
{
    return counter_key(query->session->database, tag_of(query), period, key);
}

static enum store_fault offer_counter(const struct query *query)
{
    if (query->session->held != 1) {
        return STORE_FINE;
    }
    struct row *row =
        session_lock(query->session, counter_at(query, ARGUMENT(2).number, ARGUMENT(3).text));
    if (row != NULL && !row->exists) {
        *row = (struct row){true, .mark.high_water = ARGUMENT(4).number};
        query->step->matched = 1;
    }
    return row != NULL ? STORE_FINE : STORE_BUSY;
}

static enum store_fault take_from_counters(const struct query *query)
{
    for (size_t i = 0; query->session->held == 1 && i < ARGUMENT(5).length; i++) {
        const int key = counter_at(query, ARGUMENT(2).number, ITEM(5).text);
        struct row *row = session_lock(query->session, key);
        if (row == NULL) {
            return STORE_BUSY;
        }
        const int64_t first = larger(NEXT_ID(row), ARGUMENT(3).number), size = ITEM(6).number;
        if (row->exists && first > ARGUMENT(4).number - size) {
            row->taken = smaller(row->taken, 0) - 1;
        } else {
            *row = (struct row){true, .mark.high_water = first + size, .taken = size};
            session_grant(query->session, key, key, (leaf_range){first, first + size});
        }
    }
    return STORE_FINE;
}

static void read_counters(const struct query *query)
{
    for (size_t i = 0; i < ARGUMENT(3).length; i++) {
        const int key = counter_at(query, ARGUMENT(2).number, ITEM(3).text);
        const struct row *row = session_read(query->session, key);
        if (row->exists) {
            ANSWER(TEXT(counter_of_key(key)->key), NUMBER(NEXT_ID(row)), NUMBER(row->taken));
        }
    }
}

static enum store_fault raise_counters(const struct query *query)
{
    struct session *session = query->session;
    for (size_t i = 0; i < ARGUMENT(1).length; i++) {
        struct row *row =
            session_lock(session, counter_key(session->database, world_tag_named(ITEM(1).text),
                                              ITEM(2).number, ITEM(3).text));
        if (row == NULL) {
            return STORE_BUSY;
        }
        row->exists = true;
        NEXT_ID(row) = larger(NEXT_ID(row), ITEM(4).number);
    }
    return STORE_FINE;
}

/* They never take more than a page, so their order is of no account. */
static void list_counters(const struct query *query)
{
    for (int key = FIRST_COUNTER_KEY; key < counter_keys_end(); key++) {
        const struct counter_name *name = counter_of_key(key);
        const struct row *row = session_read(query->session, key);
        if (row->exists && name->tag == tag_of(query) && name->period > ARGUMENT(2).number) {
            ANSWER(NUMBER(name->period), TEXT(name->key), NUMBER(NEXT_ID(row)));
        }
    }
}

static void list_counted_tags(const struct query *query)
{
    bool counted[TAGS_MAX] = {false};
    for (int key = FIRST_COUNTER_KEY; key < counter_keys_end(); key++) {
        const int tag = counter_of_key(key)->tag;
        if (!counted[tag] && session_read(query->session, key)->exists) {
            counted[tag] = true;
            ANSWER(TEXT(tag_names[tag]));
        }
    }
}

/* ---- Receipts -------------------------------------------------------------------------------- */

static void check_receipts(const struct query *query)
{
    for (size_t i = 0; i < ARGUMENT(2).length; i++) {
        if (session_read(query->session, sales_receipt_key(ITEM(2).text))->exists) {
            query->session->held = 0;
        }
    }
}

static void read_receipts(const struct query *query)
{
    for (size_t i = 0; query->session->held == 0 && i < ARGUMENT(2).length; i++) {
        const int key = sales_receipt_key(ITEM(2).text);
        const struct row *row = session_read(query->session, key);
        if (row->exists) {
            losses_note_replay(query->session, key);
            ANSWER(ITEM(2), NUMBER(row->receipt.asked), NUMBER(row->receipt.day),
                   NUMBER(row->receipt.first_id));
        }
    }
}

/* Writes the receipt at a place in the lists, unless it exists. */
static enum store_fault insert_receipt(const struct query *query, size_t i, int64_t first_id)
{
    struct row *row = session_lock(query->session, sales_receipt_key(ITEM(2).text));
    if (row == NULL || row->exists) {
        return row != NULL && query->step->statement == SQL_OFFER_RECEIPTS ? STORE_FINE
                                                                           : STORE_BUSY;
    }
    *row =
        (struct row){true, .receipt = {ITEM(3).number, ITEM(4).number, first_id, world_time_ms()}};
    return STORE_FINE;
}

static enum store_fault add_receipts(const struct query *query)
{
    struct session *session = query->session;
    const bool keyed = query->step->statement == SQL_ADD_KEYED_RECEIPTS;
    for (size_t i = 0; session->held == 1 && i < ARGUMENT(2).length; i++) {
        const int counter = keyed ? counter_at(query, ARGUMENT(7).number, ITEM(6).text)
                                  : mark_key(tag_of(query), 0);
        const struct row *row = session_read(session, counter);
        const leaf_range rest = {NEXT_ID(row) - ITEM(5).number, NEXT_ID(row)};
        if (keyed ? row->taken <= 0 : rest.end != session_read(session, of_tag(query))->max_id) {
            continue;
        }
        if (insert_receipt(query, i, rest.first) != STORE_FINE) {
            return STORE_BUSY;
        }
        session_grant(session, sales_receipt_key(ITEM(2).text), counter, rest);
    }
    return STORE_FINE;
}

static enum store_fault offer_receipts(const struct query *query)
{
    enum store_fault fault = STORE_FINE;
    for (size_t i = 0; fault == STORE_FINE && i < ARGUMENT(2).length; i++) {
        fault = insert_receipt(query, i, ITEM(5).number);
    }
    return fault;
}

static void expire_receipts(const struct query *query)
{
    for (int key = FIRST_RECEIPT_KEY; key < FIRST_RECEIPT_KEY + SALES_MAX; key++) {
        const struct row *row = session_read(query->session, key);
        if (row->exists && row->receipt.made_ms < world_time_ms() - ARGUMENT(1).number &&
            !session_would_wait(query->session, key)) {
            struct row *locked = session_lock(query->session, key);
            if (locked != NULL) {
                *locked = (struct row){.exists = false};
            }
        }
    }
}

const struct meaning keyed_meanings[SQL_COMMON_COUNT] = {
    [SQL_FIX_RULE] = {IF_OPEN, INSERT_OR_UPDATE, of_fixed, .on_row = fix_rule},
    [SQL_SKIP_NEW_COUNTERS] = {IF_OPEN, INSERT_OR_UPDATE, of_fixed, .on_row = skip_new_counters},
    [SQL_MERGE_SKIPPED] = {ALWAYS, UPDATE, of_fixed, .on_row = merge_skipped},
    [SQL_READ_KEYED_TAG] = {ALWAYS, PLAIN, .plain = read_keyed_tag},
    [SQL_VET_KEYED_TAG] = {ALWAYS, PLAIN, .plain = vet_keyed_tag},
    [SQL_OFFER_COUNTER] = {ALWAYS, PLAIN, .locking = offer_counter},
    [SQL_TAKE_FROM_COUNTERS] = {ALWAYS, PLAIN, .locking = take_from_counters},
    [SQL_READ_COUNTERS] = {ALWAYS, PLAIN, .plain = read_counters},
    [SQL_RAISE_COUNTERS] = {IF_OPEN, PLAIN, .locking = raise_counters},
    [SQL_LIST_COUNTERS] = {ALWAYS, PLAIN, .plain = list_counters},
    [SQL_LIST_COUNTED_TAGS] = {ALWAYS, PLAIN, .plain = list_counted_tags},
    [SQL_CHECK_RECEIPTS] = {ALWAYS, PLAIN, .plain = check_receipts},
    [SQL_READ_RECEIPTS] = {ALWAYS, PLAIN, .plain = read_receipts},
    [SQL_ADD_RECEIPTS] = {ALWAYS, PLAIN, .locking = add_receipts},
    [SQL_ADD_KEYED_RECEIPTS] = {ALWAYS, PLAIN, .locking = add_receipts},
    [SQL_OFFER_RECEIPTS] = {IF_OPEN, PLAIN, .locking = offer_receipts},
    [SQL_EXPIRE_RECEIPTS] = {IF_OPEN, PLAIN, .plain = expire_receipts},
};
