/* Spells a list of steps as one query. The server reads a query whole before it runs any of it, so
 * a node that freezes while sending holds no lock. */
#ifndef LEAF_POSTGRES_QUERY_H
#define LEAF_POSTGRES_QUERY_H

#include "store/driver.h"
#include "store/postgres/sql.h"

/* What a session has prepared. Planning a reservation costs several times as much as running it. */
struct plans {
    bool kept; /* not behind a pooler, where each transaction may get another session */
    uint32_t parts[POSTGRES_STATEMENT_COUNT]; /* a bit for each statement of an entry */
};

/* Returns text to be freed, and notes in `plans` what that prepares. `ends[i]` gets the number of
 * results that the query gives up to the end of step i. */
char *postgres_write_query(struct plans *plans, const struct step *steps, size_t count,
                           size_t *ends);

#endif
