/* Moving a tag's counters by hand. As for a reservation, the tag's row lock covers its marks. */
#include "admin/rules.h"
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/keyed_rows.h"
#include "system/clock.h"

#include <inttypes.h>
#include <string.h>

static leaf_status check_arguments(const char *tag, int64_t number, leaf_error *error)
{
    TRY(leaf_tag_check(tag, strlen(tag), error));
    if (number < 1) {
        return fail(error, LEAF_BAD_REQUEST, "a counter moves to or by a number of 1 or more");
    }
    return LEAF_OK;
}

static leaf_status lock_counters(struct connection *connection, const char *tag,
                                 struct tag_marks *counters, leaf_error *error)
{
    TRY(ledger_begin(connection, error));
    return store_lock_tag(connection, tag, counters, error);
}

/* What a tag's rule says of the counter that is to move. */
struct review {
    const leaf_counter_name *name;
    bool places; /* a name that picks no one counter is refused */
    struct tag_marks marks;
    int period;
    leaf_error refusal;
};

static void review_row(void *context, const struct tag_row *row)
{
    struct review *review = context;
    tag_marks_note(&review->marks, row);
    struct rule *rule;
    struct counter_place place = {.period = 0};
    leaf_error *refusal = &review->refusal;
    if (rule_row_compile(&row->rule, &rule, refusal) != LEAF_OK) {
        error_set(refusal, LEAF_MISCONFIGURED, "the tag \"%.200s\" is stopped by its rule: %s",
                  row->name, refusal->message);
    } else if (review->places && review->name->date != 0 && rule_period(rule, 20000101) == 0) {
        error_set(refusal, LEAF_BAD_REQUEST, "the tag does not restart; leave the date out");
    } else if (review->places) {
        refusal->status = rules_place(rule, review->name, 0, &place, refusal);
    }
    review->period = place.period;
    rule_free(rule);
}

static leaf_status review_tag(struct connection *connection, int64_t number, struct review *review,
                              leaf_error *error)
{
    const char *tag = review->marks.name = review->name->tag;
    TRY(check_arguments(tag, number, error));
    TRY(marks_read(connection, ARGUMENTS(TAG(tag)), 1, (struct tag_reader){review_row, review},
                   error));
    if (!review->marks.exists) {
        return store_refuse_unknown_tag(tag, error);
    }
    *error = review->refusal;
    return error->status;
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

static leaf_status advance_plain(struct connection *connection, const char *tag, int64_t id,
                                 int64_t *next, leaf_error *error)
{
    struct tag_marks counters;
    TRY(lock_counters(connection, tag, &counters, error));
    counters.marks[0].drop_below = larger(counters.marks[0].drop_below, id);
    *next = larger(tag_marks_next(&counters, 0), id);
    return commit_plain(connection, &counters, *next, error);
}

static void note_next(void *next, const leaf_counter *counter)
{
    *(int64_t *)next = counter->next;
}

leaf_status leaf_store_advance_counter(leaf_store *store, const leaf_counter_name *name, int64_t id,
                                       bool confirmed, int64_t *next, leaf_error *error)
{
    struct review review = {name, .places = true};
    TRY(review_tag(&store->connection, id, &review, error));
    if (review.marks.max > 0 && id > review.marks.max && !confirmed) {
        return fail(error, LEAF_EXHAUSTED,
                    "that is past the max of \"%s\", which is %" PRId64 ", so nothing was moved; "
                    "raise that with leafctl tag set, or add --yes to use the counter up",
                    name->tag, review.marks.max);
    }
    if (!review.marks.has_counters) {
        return advance_plain(&store->connection, name->tag, id, next, error);
    }
    const struct counter_row row = {name->tag, review.period, name->key != NULL ? name->key : "",
                                    larger(id, tag_marks_next(&review.marks, 0))};
    TRY(keyed_raise_counters(&store->connection, &row, 1, error));
    /* The counter that it names is shown last. */
    return leaf_store_show_tag(store, name, note_next, next, error);
}

leaf_status leaf_store_advance_tag(leaf_store *store, const char *tag, int64_t id, int64_t *next,
                                   leaf_error *error)
{
    /* This moves nothing, and so suits any tag. It only leaves the mark that adding one does. */
    if (id == 1) {
        TRY(check_arguments(tag, id, error));
        return advance_plain(&store->connection, tag, id, next, error);
    }
    return leaf_store_advance_counter(store, &(leaf_counter_name){.tag = tag}, id, false, next,
                                      error);
}

static leaf_status check_room(const struct tag_marks *counters, int64_t count, lane_set lanes,
                              bool confirmed, leaf_error *error)
{
    const int64_t plain = tag_marks_next(counters, 0), end = lanes_advance(lanes, plain, count);
    if (end == counter_limit(0)) {
        return fail(error, LEAF_EXHAUSTED,
                    "the tag \"%s\" has only %" PRId64 " IDs left, so nothing was skipped",
                    counters->name, leaf_lanes_count(lanes, plain, end));
    }
    if (!confirmed && end >= counter_limit_under(0, counters->max)) {
        return fail(error, LEAF_EXHAUSTED,
                    "that would take the tag \"%s\" past its max of %" PRId64
                    ", so nothing was skipped; skip less, raise the max, or add --yes",
                    counters->name, counters->max);
    }
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX && !confirmed; digits++) {
        /* A width also ends when the plain IDs reach it. */
        const int64_t room = tag_marks_room(counters, digits, lanes);
        if (mark_stride(counters->marks[digits]) > 0 && room > 0 &&
            !counter_is_outgrown(digits, plain) &&
            (count >= room || counter_is_outgrown(digits, end))) {
            return fail(
                error, LEAF_EXHAUSTED,
                "that would use up the opaque IDs of %d digits of the tag \"%s\" for good, so "
                "nothing was skipped; skip less, or add --yes",
                digits, counters->name);
        }
    }
    return LEAF_OK;
}

/* The tag's own row holds the start of its counters, and stays. */
static leaf_status skip_keyed(struct connection *connection, struct tag_marks *counters,
                              int64_t count, lane_set lanes, leaf_error *error)
{
    TRY(keyed_skip(connection, counters->name, count, lanes, error));
    TRY(lock_counters(connection, counters->name, counters, error));
    counters->marks[0].stride = mark_stride(counters->marks[0]);
    return commit_plain(connection, counters, tag_marks_next(counters, 0), error);
}

static leaf_status skip_tag(struct connection *connection, const char *tag, int64_t count,
                            bool confirmed, int64_t *next, leaf_error *error)
{
    struct review review = {.name = &(leaf_counter_name){.tag = tag}};
    struct tag_marks *counters = &review.marks;
    struct meta meta;
    TRY(store_doubt_if_held(connection, error));
    TRY(review_tag(connection, count, &review, error));
    TRY(ledger_read_meta(connection, &meta, error));
    const lane_set lanes = tag_marks_lanes(counters, meta.lanes.own);
    if (counters->has_counters) {
        *next = 0;
        TRY(check_room(counters, count, lanes, confirmed, error));
        return skip_keyed(connection, counters, count, lanes, error);
    }
    TRY(lock_counters(connection, tag, counters, error));
    *next = lanes_advance(lanes, tag_marks_next(counters, 0), count);
    if (check_room(counters, count, lanes, confirmed, error) != LEAF_OK) {
        connection_close(connection);
        return error->status;
    }
    for (int digits = 0; digits <= LEAF_DIGITS_MAX; digits++) {
        counters->marks[digits].stride = mark_stride(counters->marks[digits]);
    }
    /* A width with no mark moves too, since it may have come into use after the backup. */
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX; digits++) {
        /* A race on MyISAM may have left a mark past its limit, and it must not fall. */
        const int64_t from = tag_marks_next(counters, digits);
        const int64_t to = smaller(lanes_advance(lanes, from, count), counter_limit(digits));
        TRY(put_mark(connection, counters, digits, larger(from, to), error));
    }
    return commit_plain(connection, counters, *next, error);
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
    struct review review = {.name = &(leaf_counter_name){.tag = tag}};
    TRY(review_tag(&store->connection, id, &review, error));
    if (review.marks.has_counters) {
        return fail(error, LEAF_WRONG_MODE,
                    "the counters of a keyed or restarting tag never go back; add a tag with "
                    "another name to start afresh");
    }
    TRY(lock_counters(&store->connection, tag, &counters, error));
    /* By the clock, it also passes a generation that nodes remember and a restore has lost. */
    struct mark *mark = &counters.marks[0];
    mark->generation = larger(capped_sum(mark->generation, 1), clock_wall_us() / MILLISECOND_US);
    mark->drop_below = 0;
    *next = id;
    return commit_plain(&store->connection, &counters, id, error);
}
