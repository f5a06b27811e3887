/* The statements that list one store's tags, rules and workers, and write them to another. */
#include "base/number.h"
#include "tests/sim/meanings.h"

#include <string.h>

static struct value number_or_null(int64_t number)
{
    return number != 0 ? NUMBER(number) : TEXT(NULL);
}

void query_put_rule(const struct query *query, int tag, struct value *columns)
{
    const struct row *row = session_read(query->session, FIRST_RULE_KEY + tag);
    const struct row *fixed = session_read(query->session, FIRST_FIXED_KEY + tag);
    memset(columns, 0, 9 * sizeof *columns);
    if (row->exists) {
        columns[0] = TEXT(row->rule.mode);
        columns[1] = number_or_null(row->rule.digits);
        columns[2] = number_or_null(row->rule.max);
        columns[3] = TEXT(row->rule.pattern);
        columns[4] = TEXT(row->rule.zone);
        columns[5] = TEXT(row->rule.restart);
        columns[6] = NUMBER(row->rule.keyed);
    }
    if (fixed->exists) {
        columns[7] = TEXT(fixed->fixed.mode);
        columns[8] = TEXT(fixed->fixed.shape);
    }
}

static void list_rules(const struct query *query)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        const struct row *row = session_read(query->session, FIRST_FIXED_KEY + tag);
        struct value columns[] = {TEXT(tag_names[tag]), [10] = NUMBER(row->fixed.keyed),
                                  NUMBER(row->fixed.skipped), NUMBER(row->fixed.skipped_through)};
        if (row->exists || session_read(query->session, FIRST_RULE_KEY + tag)->exists) {
            query_put_rule(query, tag, &columns[1]);
            query_answer(query, columns, sizeof columns);
        }
    }
}

static void list_rows(const struct query *query)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        const struct row *row = session_read(query->session, tag_key(tag));
        if (row->exists) {
            ANSWER(TEXT(tag_names[tag]), NUMBER(row->max_id), NUMBER(row->step), TEXT(NULL));
        }
    }
}

static void list_marks(const struct query *query)
{
    for (int i = 0; i < TAGS_MAX * WIDTHS; i++) {
        const struct row *row = session_read(query->session, FIRST_MARK_KEY + i);
        if (row->exists) {
            ANSWER(TEXT(tag_names[i / WIDTHS]), NUMBER(i % WIDTHS), MARK_VALUES(row->mark));
        }
    }
}

static void list_spans(const struct query *query)
{
    for (int key = FIRST_WORKER_KEY; key < LAYOUT_KEY; key++) {
        const struct row *row = session_read(query->session, key);
        if (row->exists) {
            ANSWER(NUMBER(world.config.snowflake.datacenter), NUMBER(worker_of_key(key)),
                   NUMBER(row->token), NUMBER(row->from_ms), NUMBER(row->until_ms), TEXT(""));
        }
    }
}

static void read_back_tag(const struct query *query)
{
    const struct row *row = session_read(query->session, of_tag(query));
    if (row->exists) {
        ANSWER(TEXT(tag_names[of_tag(query) - FIRST_TAG_KEY]), NUMBER(row->max_id), TEXT(NULL),
               NUMBER(row->step));
    }
}

static int of_plain_mark(const struct query *query)
{
    return mark_key(world_tag_named(ARGUMENT(1).text), 0);
}

static int of_rule(const struct query *query)
{
    return FIRST_RULE_KEY + world_tag_named(ARGUMENT(1).text);
}

static bool insert_tag(const struct query *query, struct row *row)
{
    row->max_id = ARGUMENT(2).number;
    row->step = ARGUMENT(3).number;
    return true;
}

static bool insert_mark(const struct query *query, struct row *row)
{
    row->mark.drop_below = ARGUMENT(2).number;
    return true;
}

static bool insert_rule(const struct query *query, struct row *row)
{
    row->rule = (leaf_rule){database_keep_text(ARGUMENT(2).text),
                            (int)ARGUMENT(3).number,
                            ARGUMENT(4).number,
                            database_keep_text(ARGUMENT(5).text),
                            database_keep_text(ARGUMENT(6).text),
                            database_keep_text(ARGUMENT(7).text),
                            .keyed = ARGUMENT(8).number != 0};
    return true;
}

static bool merge_span(const struct query *query, struct row *row)
{
    const bool met = row->from_ms < ARGUMENT(5).number;
    row->token = ARGUMENT(3).number;
    row->from_ms = smaller(row->from_ms, ARGUMENT(4).number);
    row->until_ms = larger(row->until_ms, ARGUMENT(5).number);
    return met;
}

const struct meaning carrying_meanings[SQL_COMMON_COUNT] = {
    [SQL_PROBE_DESCRIPTION] = {ALWAYS, PLAIN},
    [SQL_LIST_RULES] = {ALWAYS, PLAIN, .plain = list_rules},
    [SQL_LIST_ROWS] = {ALWAYS, PLAIN, .plain = list_rows},
    [SQL_LIST_MARKS] = {ALWAYS, PLAIN, .plain = list_marks},
    [SQL_LIST_SPANS] = {ALWAYS, PLAIN, .plain = list_spans},
    [SQL_READ_BACK_TAG] = {ALWAYS, PLAIN, .plain = read_back_tag},
    [SQL_OFFER_TAG] = {ALWAYS, INSERT_IGNORE, of_tag, .on_row = insert_tag},
    [SQL_OFFER_MARK] = {ALWAYS, INSERT_IGNORE, of_plain_mark, .on_row = insert_mark},
    [SQL_OFFER_RULE] = {ALWAYS, INSERT_IGNORE, of_rule, .on_row = insert_rule},
    [SQL_MERGE_SPAN] = {IF_OPEN, UPDATE, of_worker, .on_row = merge_span},
};
