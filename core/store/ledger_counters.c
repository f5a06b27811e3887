#include "base/error.h"
#include "base/number.h"
#include "ids/permutation.h"
#include "store/ledger.h"
#include "store/statements.h"

#include <string.h>

enum {
    /* A repair leaves room for this many strides that other nodes may have taken unseen. */
    REPAIR_STRIDES = 10,
    RACES_MAX = 16,
};

static struct mark mark_of(const struct value *columns)
{
    return (struct mark){columns[0].number, columns[1].number, columns[2].number,
                         columns[3].number};
}

struct tag_reader {
    tag_row_fn *each;
    void *context;
};

static void pass_tag_row(void *context, const struct value *row)
{
    const struct tag_reader *reader = context;
    reader->each(reader->context, &(struct tag_row){.name = row[0].text,
                                                    .length = row[0].length,
                                                    .max_id = row[1].number,
                                                    .step = larger(row[2].number, 1),
                                                    .digits = (int)row[3].number,
                                                    .mark = mark_of(&row[4])});
}

leaf_status ledger_read_tags(struct connection *connection, const struct value *names, size_t count,
                             tag_row_fn *each, void *context, leaf_error *error)
{
    struct tag_reader reader = {each, context};
    struct step query = {names != NULL ? &sql_read_tags : &sql_read_all_tags,
                         ARGUMENTS(LIST(names, count)), pass_tag_row, .context = &reader};
    return ledger_query(connection, query, error);
}

int64_t ledger_limit(int digits)
{
    return digits == 0 ? INT64_MAX : 9 * permutation_smallest_id(digits) + 1;
}

bool ledger_outgrown(int64_t plain_end, int digits)
{
    return digits != 0 && plain_end > permutation_smallest_id(digits);
}

/* What a reservation finds under the tag's lock. */
struct found {
    const struct ask *ask;
    bool tag_exists, mark_exists;
    int64_t max_id, step, plain_high_water;
    struct mark mark;
};

static void note_tag(void *context, const struct value *row)
{
    struct found *found = context;
    /* The collation may have matched another spelling. */
    if (row[0].length == strlen(found->ask->tag) && strcmp(row[0].text, found->ask->tag) == 0) {
        found->tag_exists = true;
        found->max_id = row[1].number;
        found->step = larger(row[2].number, 1);
    }
}

static void note_mark(void *context, const struct value *row)
{
    struct found *found = context;
    if (row[0].number == 0) {
        found->plain_high_water = row[1].number;
    }
    if (row[0].number == found->ask->digits) {
        found->mark_exists = true;
        found->mark = mark_of(&row[1]);
    }
}

/* A later generation voids the floor. Otherwise a mark never goes back unless commits were lost. */
static bool is_forgotten(struct mark mark, struct mark floor)
{
    return mark.generation < floor.generation ||
           (mark.generation == floor.generation && mark.high_water < floor.high_water);
}

static struct reservation plan(const struct ask *ask, const struct found *found)
{
    const bool plain = ask->digits == 0;
    const int64_t limit = ledger_limit(ask->digits), step = smaller(found->step, ask->step_max);
    struct reservation planned = {
        .mark = found->mark,
        .max_id = found->max_id,
        .step = found->step,
        .found_high_water = found->mark.high_water,
        .lowered = plain && found->mark_exists && found->max_id < found->mark.high_water,
        .repaired = is_forgotten(found->mark, ask->floor),
        .outgrown = ledger_outgrown(larger(found->max_id, found->plain_high_water), ask->digits),
    };

    int64_t first = larger(found->mark.high_water, 1);
    if (plain) {
        first = larger(first, found->max_id);
    }
    if (planned.repaired) {
        int64_t margin = capped_product(larger(ask->floor.stride, step), REPAIR_STRIDES);
        first = larger(first, smaller(capped_sum(ask->floor.high_water, margin), limit));
        planned.mark.generation = ask->floor.generation;
    }

    int64_t size = capped_sum(ask->exact, ask->refill > 0 ? larger(ask->refill, step) : 0);
    size = smaller(size, larger(limit - first, 0));
    if (size < ask->at_least || planned.outgrown) {
        size = 0;
    }
    planned.range = (leaf_range){first, first + size};
    if (size > 0) {
        planned.mark.stride = larger(size, ask->stride);
    }
    if (size > 0 || planned.repaired) {
        planned.mark.high_water = planned.range.end;
    }
    return planned;
}

static leaf_status try_to_reserve(struct connection *connection, const struct ask *ask,
                                  struct reservation *reservation, bool *won, leaf_error *error)
{
    struct found found = {.ask = ask};
    struct step reads[] = {
        {&sql_lock_tag, ARGUMENTS(TAG(ask->tag)), note_tag, .context = &found},
        {&sql_read_marks, ARGUMENTS(TEXT(ask->tag)), note_mark, .context = &found},
    };
    TRY(ledger_begin(connection, reads, 2, error));
    if (!found.tag_exists) {
        TRY(ledger_commit(connection, NULL, 0, error));
        return fail(error, LEAF_UNKNOWN_TAG, "leaf_alloc has no row for \"%s\"", ask->tag);
    }

    const struct reservation planned = plan(ask, &found);
    const struct mark *mark = &planned.mark;
    struct step writes[] = {
        {found.mark_exists ? &sql_move_mark : &sql_insert_mark,
         .arguments = ARGUMENTS(TEXT(ask->tag), NUMBER(ask->digits), NUMBER(mark->high_water),
                                NUMBER(mark->stride), NUMBER(mark->generation),
                                NUMBER(found.mark.high_water))},
        {&sql_move_max_id,
         .arguments = ARGUMENTS(TAG(ask->tag), NUMBER(found.max_id), NUMBER(planned.range.end))},
    };
    bool changes = mark->high_water != found.mark.high_water || planned.lowered || planned.repaired;
    *reservation = planned;
    return ledger_race(connection, writes, !changes ? 0 : ask->digits == 0 ? 2 : 1, won, error);
}

leaf_status ledger_reserve(struct connection *connection, const struct ask *ask,
                           struct reservation *reservation, leaf_error *error)
{
    /* Whoever won the race has finished, so there is nothing to wait for. */
    for (int races = 0; races < RACES_MAX; races++) {
        bool won;
        TRY(try_to_reserve(connection, ask, reservation, &won, error));
        if (won) {
            return LEAF_OK;
        }
    }
    return connection_fail(connection, STORE_BUSY, error, "other writers keep changing the row");
}
