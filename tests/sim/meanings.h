/* What the files that give statements their meanings share. */
#ifndef SIM_MEANINGS_H
#define SIM_MEANINGS_H

#include "tests/sim/queries.h"

struct query {
    struct session *session;
    struct step *step;
    struct reply *reply;
};

#define ARGUMENT(position) (query->step->arguments[(position)-1])
#define ANSWER(...) query_answer(query, ARGUMENTS(__VA_ARGS__), sizeof ARGUMENTS(__VA_ARGS__))
#define MARK_VALUES(mark)                                                        \
    NUMBER((mark).high_water), NUMBER((mark).stride), NUMBER((mark).generation), \
        NUMBER((mark).drop_below)

void query_answer(const struct query *query, const struct value *values, size_t size);

/* Writes the columns of the tag's row of leaf_rule, and the mode and shape of leaf_fixed. */
void query_put_rule(const struct query *query, int tag, struct value *columns);

/* Which row a statement names. */
int of_tag(const struct query *query);
int of_worker(const struct query *query);

enum verb {
    PLAIN,
    RESERVING,
    UPDATE, /* or lock */
    INSERT_IGNORE,
    INSERT_OR_UPDATE,
};

struct meaning {
    bool known, if_open;
    enum verb verb;
    /* For the last three verbs. The second returns whether the locked row met its condition. */
    int (*key)(const struct query *query);
    bool (*on_row)(const struct query *query, struct row *row);
    /* For PLAIN: one that cannot fail, or one that waits for locks itself. */
    void (*plain)(const struct query *query);
    enum store_fault (*locking)(const struct query *query);
};

#define ALWAYS true, false
#define IF_OPEN true, true

extern const struct meaning keyed_meanings[SQL_COMMON_COUNT], carrying_meanings[SQL_COMMON_COUNT];

#endif
