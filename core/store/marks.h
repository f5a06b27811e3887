/* A tag's counters as the store has them. Each has a mark, which outlives the tag's row. */
#ifndef LEAF_MARKS_H
#define LEAF_MARKS_H

#include "ids/rule.h"
#include "store/ledger.h"

/* A row of leaf_mark, or all zero for a counter that has none. */
struct mark {
    int64_t high_water, stride, generation;
    int64_t drop_below; /* the column drop_under */
};

/* A counter in doubt keeps its stride as the bitwise complement, which is below 0. */
static inline int64_t mark_stride(struct mark mark)
{
    return mark.stride < 0 ? ~mark.stride : mark.stride;
}

/* A tag's rows of leaf_rule and leaf_fixed, or all zero for a tag that has neither. */
struct rule_row {
    bool exists;
    leaf_rule rule;
    const char *fixed_mode, *fixed_shape; /* NULL if there is no such row */
};

/* From the columns of leaf_rule after the tag, and the mode and shape of leaf_fixed. */
struct rule_row rule_row_of(const struct value *row);

/* Compiles it, and fails if it is bad or differs from what is fixed: that stops the tag. */
LEAF_CHECKED leaf_status rule_row_compile(const struct rule_row *row, struct rule **rule,
                                          leaf_error *error);

/* A tag's row with one of its marks. */
struct tag_row {
    const char *name;
    size_t length;
    int64_t max_id, step;
    int digits;
    struct mark mark;
    int64_t held; /* the session's variable */
    struct rule_row rule;
};

struct tag_reader {
    void (*each)(void *context, const struct tag_row *row);
    void *context;
};

/* The step that reads tags without locks. `list` is a LIST of them, and like `reader` must last as
 * long as the step. The collation may bring rows whose names differ in their bytes. */
struct step marks_step(const struct value *list, struct tag_reader *reader);

/* The same without the rules, which a reservation has no use for. */
struct step marks_bare_step(const struct value *list, struct tag_reader *reader);

/* Runs marks_step as a transaction of its own. */
LEAF_CHECKED leaf_status marks_read(struct connection *connection, const struct value *tags,
                                    size_t count, struct tag_reader reader, leaf_error *error);

/* Makes or raises a mark, and sets its stride. It needs no row of the tag, and locks none. */
LEAF_CHECKED leaf_status marks_put(struct connection *connection, const char *tag, int digits,
                                   int64_t high_water, int64_t stride, leaf_error *error);

/* All of a tag's counters. */
struct tag_marks {
    const char *name;
    bool exists;
    int64_t max_id;
    int64_t max;                            /* its last ID, or 0 */
    bool stopped, has_counters, shows_lane; /* by its rule; see rule.h */
    bool respells; /* its pattern is not fixed yet, and never may be; see rule_respells */
    struct mark marks[LEAF_DIGITS_MAX + 1]; /* by their digits */
};

/* Takes in a row, if it is that tag's. */
void tag_marks_note(void *tag_marks, const struct tag_row *row);

/* Reads the tag that is named there, as a transaction of its own. */
LEAF_CHECKED leaf_status tag_marks_read(struct connection *connection, struct tag_marks *tag,
                                        leaf_error *error);

/* The first position of a counter that is not reserved. */
int64_t tag_marks_next(const struct tag_marks *tag, int digits);

/* The lanes that its counters keep to, in a store that owns `own`. A skip counts only their IDs,
 * since one that ended in another store's lane would have passed over nothing. */
lane_set tag_marks_lanes(const struct tag_marks *tag, lane_set own);

/* How many IDs of the lanes a counter can pass before it, or an opaque width that the tag uses, is
 * used up. */
int64_t tag_marks_room(const struct tag_marks *tag, int digits, lane_set lanes);

/* Whether a mark has gone back from `floor`, which only the loss of commits makes it do. A later
 * generation voids the floor. */
bool mark_is_below(struct mark mark, struct mark floor);

/* The first position of a counter that can never be reserved. */
int64_t counter_limit(int digits);

/* The same under a tag's last ID, which is 0 for none. */
int64_t counter_limit_under(int digits, int64_t max);

/* Whether plain IDs below `plain_end` reach an opaque width, so that the two kinds could meet. */
bool counter_is_outgrown(int digits, int64_t plain_end);

#endif
