/* The rows of leaf_rule and leaf_fixed, as administration reads and compares them. */
#ifndef LEAF_ADMIN_RULES_H
#define LEAF_ADMIN_RULES_H

#include "store/marks.h"
#include "store/rows.h"

struct stored_rule {
    const char *tag;
    struct rule_row row;
    bool fixed_keyed;
    int64_t skipped, skipped_through;
};

/* It starts as all zero. */
struct stored_rules {
    struct rows rows;
    struct stored_rule *list; /* sorted by tag; one for each row */
};

/* Replaces them with those of `tags`, a LIST of TEXT, or of every name for NULL. It sees what an
 * open transaction has written if it is `within` one. */
LEAF_CHECKED leaf_status stored_rules_read(struct stored_rules *rules,
                                           struct connection *connection, const struct value *tags,
                                           bool within, leaf_error *error);
void stored_rules_clear(struct stored_rules *rules);

/* A name that has neither row gives one that is all zero. */
const struct stored_rule *stored_rules_find(const struct stored_rules *rules, const char *tag);

/* Runs SQL_OFFER_RULE or SQL_SET_RULE in an open transaction. */
LEAF_CHECKED leaf_status rules_write(struct connection *connection, int statement, const char *tag,
                                     const leaf_rule *rule, leaf_error *error);

/* Whether two rows mean the same. */
bool rules_are_alike(const leaf_rule *one, const leaf_rule *other);
bool rules_set_nothing(const leaf_rule *rule);

/* Whether it compiles, and has counters that ignore lanes because its pattern shows the lane. */
bool rules_show_lane(const struct rule_row *row);

/* A rule as the options of `leafctl tag add`, for an error. */
struct rule_words {
    char text[400];
};
struct rule_words rules_describe(const leaf_rule *rule);

/* Where a request for `name` would be served from. */
struct counter_place {
    int date, period;
    leaf_form form;
};

/* It refuses a name as a request would be refused. */
LEAF_CHECKED leaf_status rules_place(const struct rule *rule, const leaf_counter_name *name,
                                     int lane, struct counter_place *place, leaf_error *error);

/* The highest next ID among the first `most` of a tag's keyed or restarting counters, within those
 * periods, or 0. No transaction may be open. */
LEAF_CHECKED leaf_status rules_fullest(struct connection *connection, const char *tag,
                                       int first_period, int last_period, int64_t most,
                                       int64_t *next, leaf_error *error);

#endif
