/* The tags' rules: what they are, who edits them in SQL, and what they promise of an answer. */
#ifndef SIM_RULES_H
#define SIM_RULES_H

#include "tests/sim/requests.h"

/* How a sold tag numbers. A pattern has one letter, and then its date if it shows one. */
struct numbering {
    leaf_rule rule;
    const char *other_pattern; /* that an edit may try instead */
    bool shows_lane;
};

enum {
    NUMBERING_SEQUENCE,
    NUMBERING_DATED_SEQUENCE,
    NUMBERING_KEYED,
    NUMBERING_SHOWN_KEY,
    NUMBERING_DAILY,
    NUMBERING_DAILY_KEYED,
    NUMBERING_DAILY_BY_LANE,
    NUMBERING_COUNT,
};

/* Adds the rules and sold tags that a ruled world starts with. */
void rules_init(void);
void rules_add_sold_tag(int tag, int numbering);

/* Picks a tag and blocks, as its user would wait. */
void rules_edit(void);

/* Starts the sold tags that an edit has stopped, and gives both stores the same rules. Returns
 * whether there was nothing to do. */
bool rules_mend(void);

/* These go by the store's rows. The second is LEAF_OK if the tag serves that mode. */
bool rules_have_stopped(const struct database *database, int tag);
leaf_status rules_refusal(const struct database *database, int tag, leaf_mode mode);
int64_t rules_max(const struct database *database, int tag);
bool rules_leave_room(const struct database *database, int tag, lane_set lanes, int64_t next,
                      int64_t count);

/* Whether some rule of this run would give the request its status. */
bool rules_may_refuse(const struct request *request);

/* For IDs that are new. */
void rules_check_max(const struct request *request, int64_t id);
void rules_check_texts(const struct request *request, leaf_range run);

#endif
