/* Callers who number their sales by the sold tags, and retry on any node until they are answered.
 */
#ifndef SIM_SALES_H
#define SIM_SALES_H

#include "tests/sim/requests.h"

enum {
    ANSWERS_MAX = 8
};

struct sale {
    int tag;
    const char *key;
    int date;
    int64_t count; /* 0 to start the counter, unless it exists */
    bool retries;  /* under an idempotency key */
    /* The rest is private. */
    char name[24];
    int64_t made_ms;
    int answer_count;
    struct sale_answer {
        const struct database *database;
        int64_t first;
        int date;
    } answers[ANSWERS_MAX];
};

void sales_init(void);

/* A sale that is not yet asked for. It lasts until the next sales_init. */
struct sale *sale_new(struct sale sale);
const struct request *sale_ask(const struct host *host, struct sale *sale);

/* Makes a sale, or repeats one, at some host. */
void sales_act(void);

void sales_check_ids(struct request *request, leaf_ids ids);

/* Once all is well: repeats each sale in each store, and holds the counters to having no gap. */
void sales_finish(void);

/* The row that an idempotency key's receipt has. */
int sales_receipt_key(const char *idempotency_key);

#endif
