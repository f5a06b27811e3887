/* A tag's rule, checked and compiled: which requests it takes, and how it spells their IDs. It is
 * constant, and may be used from any thread. Wherever a rule is const, NULL stands for a tag with
 * none. The last ID is not part of it, since that may change. */
#ifndef LEAF_RULE_H
#define LEAF_RULE_H

#include "leaf.h"

struct rule;

/* Gives NULL for a row that sets nothing but `max`. A fault is LEAF_BAD_REQUEST. Blank text counts
 * as left out. It may read the system's zone data. */
LEAF_CHECKED leaf_status rule_compile(const leaf_rule *row, struct rule **rule, leaf_error *error);
void rule_free(struct rule *rule);

/* The two parts that are fixed once an ID has been issued, as leaf_fixed has them: the mode with
 * its digits, and all the rest. Each is empty if the rule leaves it open. */
const char *rule_mode_text(const struct rule *rule);
const char *rule_shape_text(const struct rule *rule);

/* Refuses, as LEAF_BAD_REQUEST, a rule that differs from a fixed part that is not empty. */
LEAF_CHECKED leaf_status rule_check_fixed(const struct rule *rule, const char *mode,
                                          const char *shape, leaf_error *error);

/* Whether it could spell a new ID like a bare one that its tag's counter of `digits` has issued.
 * The second asks that of any counter, and the third says so, as LEAF_BAD_REQUEST. */
bool rule_respells(const struct rule *rule, int digits);
bool rule_may_respell(const struct rule *rule);
leaf_status rule_refuse_respelling(leaf_error *error);

/* Its opaque width, or 0. */
int rule_digits(const struct rule *rule);

bool rule_is_keyed(const struct rule *rule);

/* Whether it is keyed or restarts, so that its counters are rows of leaf_counter. */
bool rule_has_counters(const struct rule *rule);

/* Whether those counters ignore lanes, because the pattern shows the lane. */
bool rule_shows_lane(const struct rule *rule);

/* Refuses a request that the rule or the last ID (0 for none) does not allow. If the details have a
 * form, it sets the request's mode and digits. `date` gets the day that the IDs are for, or 0 if
 * they show none: only then is the clock not read. */
LEAF_CHECKED leaf_status rule_admit(const struct rule *rule, int64_t max, leaf_request *request,
                                    const leaf_details *details, int *date, leaf_error *error);

/* The first day of the period that has `date`, or 0 if it never restarts. Periods that are spelled
 * alike give the same. */
int rule_period(const struct rule *rule, int date);

/* Fills the details' form. */
void rule_write_form(const struct rule *rule, const leaf_details *details, int date, int lane);

#endif
