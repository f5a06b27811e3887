/* Moving a tag's counters by hand. As for a reservation, the tag's row lock covers its marks. */
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "system/clock.h"

#include <inttypes.h>
#include <string.h>

static leaf_status lock_counters(struct connection *connection, const char *tag, int64_t argument,
                                 struct tag_marks *counters, leaf_error *error)
{
    TRY(leaf_tag_check(tag, strlen(tag), error));
    if (argument < 1) {
        return fail(error, LEAF_BAD_REQUEST, "a counter moves to or by a number of 1 or more");
    }
    *counters = (struct tag_marks){.name = tag};
    const struct value name = TAG(tag), list = LIST(&name, 1);
    struct tag_reader reader = {tag_marks_note, counters};
    struct step reads[] = {{SQL_LOCK_TAG, .arguments = &name}, marks_step(&list, &reader)};
    TRY(ledger_begin(connection, error));
    TRY(RUN(connection, reads, error));
    if (!counters->exists) {
        connection_close(connection);
        return store_refuse_unknown_tag(tag, error);
    }
    return LEAF_OK;
}

/* Each write is conditional on what was read. If leaf_alloc takes no locks, a node may have moved
 * the counter since, and must not be undone. */
static leaf_status write_unless_moved(struct connection *connection, struct step write,
                                      leaf_error *error)
{
    TRY(connection_run(connection, &write, 1, error));
    if (write.matched != 1) {
        return connection_fail(connection, STORE_BUSY, error,
                               "a node moved the counter meanwhile; try again");
    }
    return LEAF_OK;
}

static leaf_status put_mark(struct connection *connection, const struct tag_marks *counters,
                            int digits, int64_t high_water, leaf_error *error)
{
    const struct mark *mark = &counters->marks[digits];
    const struct value tag = TEXT(counters->name);
    struct step make = {SQL_MERGE_MARK,
                        .arguments = ARGUMENTS(tag, NUMBER(digits), NUMBER(0), NUMBER(0))};
    TRY(connection_run(connection, &make, 1, error));
    struct step edit = {SQL_EDIT_MARK,
                        .arguments = ARGUMENTS(tag, NUMBER(digits), NUMBER(high_water),
                                               NUMBER(mark->generation), NUMBER(mark->drop_below),
                                               NUMBER(mark->high_water), NUMBER(mark->stride))};
    return write_unless_moved(connection, edit, error);
}

static leaf_status commit_plain(struct connection *connection, const struct tag_marks *counters,
                                int64_t next, leaf_error *error)
{
    TRY(put_mark(connection, counters, 0, next, error));
    struct step move = {SQL_MOVE_MAX_ID, .arguments = ARGUMENTS(TAG(counters->name), NUMBER(next),
                                                                NUMBER(counters->max_id))};
    TRY(write_unless_moved(connection, move, error));
    TRY(ledger_announce_edit(connection, error));
    return ledger_commit(connection, error);
}

leaf_status leaf_store_advance_tag(leaf_store *store, const char *tag, int64_t id, int64_t *next,
                                   leaf_error *error)
{
    struct tag_marks counters;
    TRY(lock_counters(&store->connection, tag, id, &counters, error));
    counters.marks[0].drop_below = larger(counters.marks[0].drop_below, id);
    *next = larger(tag_marks_next(&counters, 0), id);
    return commit_plain(&store->connection, &counters, *next, error);
}

static leaf_status check_room(const struct tag_marks *counters, int64_t count, bool confirmed,
                              leaf_error *error)
{
    const int64_t left = counter_limit(0) - tag_marks_next(counters, 0);
    if (count >= left) {
        return fail(error, LEAF_EXHAUSTED,
                    "the tag \"%s\" has only %" PRId64 " IDs left, so nothing was skipped",
                    counters->name, left);
    }
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX && !confirmed; digits++) {
        /* A width also ends when the plain IDs reach it. */
        const int64_t plain = tag_marks_next(counters, 0), room = tag_marks_room(counters, digits);
        if (mark_stride(counters->marks[digits]) > 0 && room > 0 &&
            !counter_is_outgrown(digits, plain) &&
            (count >= room || counter_is_outgrown(digits, plain + count))) {
            return fail(
                error, LEAF_EXHAUSTED,
                "that would use up the opaque IDs of %d digits of the tag \"%s\" for good, so "
                "nothing was skipped; skip less, or add --yes",
                digits, counters->name);
        }
    }
    return LEAF_OK;
}

static leaf_status skip_tag(struct connection *connection, const char *tag, int64_t count,
                            bool confirmed, int64_t *next, leaf_error *error)
{
    struct tag_marks counters;
    TRY(store_doubt_if_held(connection, error));
    TRY(lock_counters(connection, tag, count, &counters, error));
    if (check_room(&counters, count, confirmed, error) != LEAF_OK) {
        connection_close(connection);
        return error->status;
    }
    for (int digits = 0; digits <= LEAF_DIGITS_MAX; digits++) {
        counters.marks[digits].stride = mark_stride(counters.marks[digits]);
    }
    /* A width with no mark moves too, since it may have come into use after the backup. */
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX; digits++) {
        const int64_t position = capped_sum(tag_marks_next(&counters, digits), count);
        TRY(put_mark(connection, &counters, digits, smaller(position, counter_limit(digits)),
                     error));
    }
    *next = tag_marks_next(&counters, 0) + count;
    return commit_plain(connection, &counters, *next, error);
}

leaf_status leaf_store_skip_tag(leaf_store *store, const char *tag, int64_t count, int64_t *next,
                                leaf_error *error)
{
    return skip_tag(&store->connection, tag, count, false, next, error);
}

leaf_status leaf_store_skip_tag_confirmed(leaf_store *store, const char *tag, int64_t count,
                                          int64_t *next, leaf_error *error)
{
    return skip_tag(&store->connection, tag, count, true, next, error);
}

leaf_status leaf_store_reset_tag(leaf_store *store, const char *tag, int64_t id, int64_t *next,
                                 leaf_error *error)
{
    struct tag_marks counters;
    TRY(lock_counters(&store->connection, tag, id, &counters, error));
    /* By the clock, it also passes a generation that nodes remember and a restore has lost. */
    struct mark *mark = &counters.marks[0];
    mark->generation = larger(capped_sum(mark->generation, 1), clock_wall_us() / MILLISECOND_US);
    mark->drop_below = 0;
    *next = id;
    return commit_plain(&store->connection, &counters, id, error);
}
