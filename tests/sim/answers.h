/* The promises, checked on every answer. */
#ifndef SIM_ANSWERS_H
#define SIM_ANSWERS_H

#include "tests/sim/requests.h"

void answers_init(void);

/* The number that the IDs of a request sent now must exceed. */
int64_t answers_bar(const struct request *request);

void answers_check_ids(struct request *request, leaf_ids ids);
void answers_check_refusal(const struct request *request);

/* Checks that a counter's run was committed, is in its store's lanes, and is no repeat. Returns
 * whether none of it is waived. */
bool answers_check_run(const struct request *request, int key, leaf_range run);

/* Checks that an opaque request was served under that key. */
void answers_expect_key(const struct request *request, const char *secret);

/* `tag reset` allows any order, until every node has heard of it. */
void answers_begin_reset(int tag);
void answers_end_resets(void);

/* When a snowflake ID's tick starts, in Unix time. */
int64_t snowflake_time_ms(int64_t id);

#endif
