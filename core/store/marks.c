#include "store/marks.h"

#include "base/error.h"
#include "base/number.h"
#include "ids/permutation.h"

#include <string.h>

static struct tag_row tag_row_of(const struct value *row)
{
    return (struct tag_row){
        .name = row[0].text,
        .length = row[0].length,
        .max_id = row[1].number,
        .step = larger(row[2].number, 1),
        .digits = (int)row[3].number,
        .mark = {row[4].number, row[5].number, row[6].number, row[7].number},
        .held = row[8].number,
    };
}

static void pass_bare_row(void *context, const struct value *row)
{
    const struct tag_reader *reader = context;
    const struct tag_row tag = tag_row_of(row);
    reader->each(reader->context, &tag);
}

struct rule_row rule_row_of(const struct value *row)
{
    /* A last ID of 0 must not pass for none. */
    const int64_t max = row[2].kind != VALUE_NULL && row[2].number == 0 ? -1 : row[2].number;
    return (struct rule_row){row[6].kind != VALUE_NULL,
                             {row[0].text, (int)row[1].number, max, row[3].text, row[4].text,
                              row[5].text, .keyed = row[6].number != 0},
                             row[7].text,
                             row[8].text};
}

static void pass_row(void *context, const struct value *row)
{
    const struct tag_reader *reader = context;
    struct tag_row tag = tag_row_of(row);
    tag.rule = rule_row_of(row + 9);
    reader->each(reader->context, &tag);
}

leaf_status rule_row_compile(const struct rule_row *row, struct rule **rule, leaf_error *error)
{
    *rule = NULL;
    TRY(row->exists ? rule_compile(&row->rule, rule, error) : LEAF_OK);
    if (row->fixed_mode != NULL &&
        rule_check_fixed(*rule, row->fixed_mode, row->fixed_shape, error) != LEAF_OK) {
        rule_free(*rule);
        *rule = NULL;
        return error->status;
    }
    return LEAF_OK;
}

struct step marks_step(const struct value *list, struct tag_reader *reader)
{
    return (struct step){SQL_READ_TAGS_AND_RULES, list, pass_row, .context = reader};
}

struct step marks_bare_step(const struct value *list, struct tag_reader *reader)
{
    return (struct step){SQL_READ_TAGS, list, pass_bare_row, .context = reader};
}

leaf_status marks_read(struct connection *connection, const struct value *tags, size_t count,
                       struct tag_reader reader, leaf_error *error)
{
    return ledger_read(connection, marks_step(&LIST(tags, count), &reader), error);
}

leaf_status marks_put(struct connection *connection, const char *tag, int digits,
                      int64_t high_water, int64_t stride, leaf_error *error)
{
    struct step put = {SQL_PUT_MARK, .arguments = ARGUMENTS(TEXT(tag), NUMBER(digits),
                                                            NUMBER(high_water), NUMBER(stride))};
    return ledger_write(connection, &put, 1, error);
}

void tag_marks_note(void *tag_marks, const struct tag_row *row)
{
    struct tag_marks *tag = tag_marks;
    if (strcmp(row->name, tag->name) == 0 && row->digits >= 0 && row->digits <= LEAF_DIGITS_MAX) {
        tag->exists = true;
        tag->max_id = row->max_id;
        tag->marks[row->digits] = row->mark;
        struct rule *rule;
        leaf_error error;
        tag->max = row->rule.rule.max;
        tag->stopped = rule_row_compile(&row->rule, &rule, &error) != LEAF_OK;
        tag->has_counters = rule_has_counters(rule);
        tag->shows_lane = rule_shows_lane(rule);
        const char *shape = row->rule.fixed_shape;
        tag->respells |= (shape == NULL || shape[0] == '\0') && mark_stride(row->mark) > 0 &&
                         rule_respells(rule, row->digits);
        rule_free(rule);
    }
}

leaf_status tag_marks_read(struct connection *connection, struct tag_marks *tag, leaf_error *error)
{
    return marks_read(connection, ARGUMENTS(TAG(tag->name)), 1,
                      (struct tag_reader){tag_marks_note, tag}, error);
}

int64_t tag_marks_next(const struct tag_marks *tag, int digits)
{
    return larger(larger(tag->marks[digits].high_water, digits == 0 ? tag->max_id : 1), 1);
}

lane_set tag_marks_lanes(const struct tag_marks *tag, lane_set own)
{
    return tag->shows_lane ? ALL_LANES : own;
}

int64_t tag_marks_room(const struct tag_marks *tag, int digits, lane_set lanes)
{
    const int64_t next = tag_marks_next(tag, digits);
    int64_t limit = counter_limit_under(digits, tag->max);
    for (int width = LEAF_DIGITS_MAX; digits == 0 && width >= LEAF_DIGITS_MIN; width--) {
        if (mark_stride(tag->marks[width]) > 0 && !counter_is_outgrown(width, next)) {
            limit = smaller(limit, permutation_smallest_id(width));
        }
    }
    return leaf_lanes_count(lanes, next, limit);
}

bool mark_is_below(struct mark mark, struct mark floor)
{
    return mark.generation < floor.generation ||
           (mark.generation == floor.generation && mark.high_water < floor.high_water);
}

int64_t counter_limit(int digits)
{
    return digits == 0 ? INT64_MAX : 9 * permutation_smallest_id(digits) + 1;
}

int64_t counter_limit_under(int digits, int64_t max)
{
    return digits == 0 && max > 0 ? capped_sum(max, 1) : counter_limit(digits);
}

bool counter_is_outgrown(int digits, int64_t plain_end)
{
    return digits != 0 && plain_end > permutation_smallest_id(digits);
}
