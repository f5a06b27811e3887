/* Logging in to PostgreSQL, waiting for it, and what its errors mean. */
#ifndef LEAF_POSTGRES_SESSION_H
#define LEAF_POSTGRES_SESSION_H

#include "store/postgres/query.h"

#include <libpq-fe.h>

struct postgres_session {
    PGconn *pg;
    const struct db_server_address *server; /* the one of the URL's that it has reached */
    struct plans plans;
    bool unconfirmed;   /* a commit has stopped waiting for the standby */
    PGresult **results; /* of the last query, until they are forgotten */
    size_t result_count, result_capacity;
};

/* Logs in to one of the URL's hosts that is a writer, and that `vet` does not fail. */
typedef leaf_status postgres_vet_fn(struct connection *connection, leaf_error *error);
LEAF_CHECKED leaf_status postgres_session_open(struct connection *connection, postgres_vet_fn *vet,
                                               leaf_error *error);
void postgres_session_close(struct connection *connection);

/* Sends a query and keeps its results, but only if all of it succeeds, any COMMIT included. It
 * fails once the server has been silent for `patience_us`. */
LEAF_CHECKED leaf_status postgres_session_ask(struct connection *connection, const char *sql,
                                              int64_t patience_us, leaf_error *error);
void postgres_session_forget(struct postgres_session *session);

/* Fails the connection with a message that starts with the server's address. */
__attribute__((format(printf, 4, 5))) leaf_status
postgres_session_fail(struct connection *connection, enum store_fault fault, leaf_error *error,
                      const char *format, ...);

#endif
