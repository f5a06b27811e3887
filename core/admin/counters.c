/* Moving a tag's counters by hand. As for a reservation, the tag's row lock covers its marks. */
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/statements.h"
#include "system/clock.h"

#include <inttypes.h>
#include <string.h>

struct counters {
    const char *tag;
    bool exists;
    int64_t max_id;
    struct mark marks[LEAF_DIGITS_MAX + 1]; /* by width; the plain one is first */
    bool marked[LEAF_DIGITS_MAX + 1];
};

static void note_tag(void *context, const struct value *row)
{
    struct counters *counters = context;
    /* The collation may have matched another spelling. */
    if (strcmp(row[0].text, counters->tag) == 0) {
        counters->exists = true;
        counters->max_id = row[1].number;
    }
}

static void note_mark(void *context, const struct value *row)
{
    struct counters *counters = context;
    if (row[0].number >= 0 && row[0].number <= LEAF_DIGITS_MAX) {
        counters->marked[row[0].number] = true;
        counters->marks[row[0].number] =
            (struct mark){row[1].number, row[2].number, row[3].number, row[4].number};
    }
}

static leaf_status lock_counters(struct connection *connection, const char *tag, int64_t argument,
                                 struct counters *counters, leaf_error *error)
{
    TRY(leaf_tag_check(tag, strlen(tag), error));
    if (argument < 1) {
        return fail(error, LEAF_BAD_REQUEST, "a counter moves to or by a number of 1 or more");
    }
    *counters = (struct counters){.tag = tag};
    struct step reads[] = {
        {&sql_lock_tag, ARGUMENTS(TAG(tag)), note_tag, .context = counters},
        {&sql_read_marks, ARGUMENTS(TEXT(tag)), note_mark, .context = counters},
    };
    TRY(ledger_begin(connection, reads, 2, error));
    if (!counters->exists) {
        connection_close(connection);
        return store_refuse_unknown_tag(tag, error);
    }
    return LEAF_OK;
}

static int64_t next_plain_id(const struct counters *counters)
{
    return larger(larger(counters->max_id, counters->marks[0].high_water), 1);
}

/* The write is conditional on the mark as it was read. If leaf_alloc takes no locks, a node may
 * have moved it since, and must not be undone. */
static leaf_status put_mark(struct connection *connection, const struct counters *counters,
                            int digits, int64_t high_water, leaf_error *error)
{
    const struct mark *mark = &counters->marks[digits];
    struct step steps[] = {
        {&sql_insert_mark, .arguments = ARGUMENTS(TEXT(counters->tag), NUMBER(digits), NUMBER(0),
                                                  NUMBER(0), NUMBER(0))},
        {&sql_edit_mark,
         .arguments = ARGUMENTS(TEXT(counters->tag), NUMBER(digits), NUMBER(high_water),
                                NUMBER(mark->generation), NUMBER(mark->drop_below),
                                NUMBER(mark->high_water))},
    };
    const size_t first = counters->marked[digits] ? 1 : 0;
    TRY(connection_run(connection, &steps[first], 2 - first, error));
    if (steps[1].matched != 1) {
        return connection_fail(connection, STORE_BUSY, error,
                               "a node moved the counter meanwhile; try again");
    }
    return LEAF_OK;
}

static leaf_status commit_plain(struct connection *connection, const struct counters *counters,
                                int64_t next, leaf_error *error)
{
    TRY(put_mark(connection, counters, 0, next, error));
    struct step move = {&sql_move_max_id,
                        .arguments =
                            ARGUMENTS(TAG(counters->tag), NUMBER(counters->max_id), NUMBER(next))};
    return ledger_commit(connection, &move, 1, error);
}

leaf_status leaf_store_advance_tag(leaf_store *store, const char *tag, int64_t id, int64_t *next,
                                   leaf_error *error)
{
    struct counters counters;
    TRY(lock_counters(&store->connection, tag, id, &counters, error));
    counters.marks[0].drop_below = larger(counters.marks[0].drop_below, id);
    *next = larger(next_plain_id(&counters), id);
    return commit_plain(&store->connection, &counters, *next, error);
}

leaf_status leaf_store_skip_tag(leaf_store *store, const char *tag, int64_t count, int64_t *next,
                                leaf_error *error)
{
    struct counters counters;
    TRY(lock_counters(&store->connection, tag, count, &counters, error));
    int64_t left = ledger_limit(0) - next_plain_id(&counters);
    if (count >= left) {
        connection_close(&store->connection);
        return fail(error, LEAF_EXHAUSTED,
                    "the tag \"%s\" has only %" PRId64 " IDs left, so nothing was skipped", tag,
                    left);
    }
    /* A width with no mark moves too, since it may have come into use after the backup. */
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX; digits++) {
        int64_t position = capped_sum(larger(counters.marks[digits].high_water, 1), count);
        TRY(put_mark(&store->connection, &counters, digits, smaller(position, ledger_limit(digits)),
                     error));
    }
    *next = next_plain_id(&counters) + count;
    return commit_plain(&store->connection, &counters, *next, error);
}

leaf_status leaf_store_reset_tag(leaf_store *store, const char *tag, int64_t id, int64_t *next,
                                 leaf_error *error)
{
    struct counters counters;
    TRY(lock_counters(&store->connection, tag, id, &counters, error));
    /* By the clock, it also passes a generation that nodes remember and a restore has lost. */
    struct mark *mark = &counters.marks[0];
    mark->generation = larger(capped_sum(mark->generation, 1), clock_wall_us() / MILLISECOND_US);
    mark->drop_below = 0;
    *next = id;
    return commit_plain(&store->connection, &counters, id, error);
}
