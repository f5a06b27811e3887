/* What each statement in store/statements.h does to the simulated database. */
#ifndef SIM_QUERIES_H
#define SIM_QUERIES_H

#include "tests/sim/database.h"

/* Where the rule begins in a row of READ_TAGS_AND_RULES. */
enum {
    RULE_COLUMN = 9
};

/* The rows on their way back to a node. By the time they arrive they may be out of date. It
 * starts as all zero. */
struct reply {
    size_t count, room;
    struct reply_row {
        const struct step *step;
        struct value values[COLUMNS_MAX];
    } * rows;
};

void reply_free(struct reply *reply);

/* Runs one step, which may wait for a lock, and adds its rows to the reply. */
enum store_fault query_run(struct session *session, struct step *step, struct reply *reply);

#endif
