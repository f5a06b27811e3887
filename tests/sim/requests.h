/* Asking a node for IDs, and holding it to one answer in time. */
#ifndef SIM_REQUESTS_H
#define SIM_REQUESTS_H

#include "tests/sim/host.h"

struct request {
    /* Filled in by the caller. */
    leaf_mode mode;
    int tag, digits;
    int64_t count;
    bool spelled;         /* by the tag's rule, which then chooses the mode */
    leaf_details details; /* but for the lengths and the form */
    struct sale *sale;    /* for a sold tag */

    struct process *process;
    int number;
    int64_t sent_us;
    int64_t above;      /* what was issued before it was sent, and its IDs must exceed */
    leaf_status status; /* LEAF_PENDING until it is answered */
    int64_t first_id, first_position; /* they differ for an opaque ID */
};

void requests_init(void);

/* Each sends a request to a host that is serving. The result is valid until the next requests_init.
 */
const struct request *request_send(const struct host *host, struct request unsent);
const struct request *request_and_wait(const struct host *host, struct request unsent);
const struct request *request_await(const struct request *request);

/* Once every node has closed. */
void requests_expect_all_answered(void);

#endif
