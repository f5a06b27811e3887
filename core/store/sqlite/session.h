/* An SQLite file in the data folder: the embedded store, or the node's memory. */
#ifndef LEAF_SQLITE_SESSION_H
#define LEAF_SQLITE_SESSION_H

#include "store/driver.h"

/* Makes the file unless it exists, and does not open it. */
LEAF_CHECKED leaf_status sqlite_session_create(struct connection *connection, const char *name,
                                               const void *schema, leaf_error *error);

LEAF_CHECKED leaf_status sqlite_session_open(struct connection *connection, const char *name,
                                             leaf_error *error);
void sqlite_session_close(struct connection *connection);

/* A driver's `run`. A statement with a list runs once for each item. */
LEAF_CHECKED leaf_status sqlite_session_run(struct connection *connection, struct step *steps,
                                            size_t count, leaf_error *error);

/* Runs statements whose results are of no interest. */
LEAF_CHECKED leaf_status sqlite_session_script(struct connection *connection, const char *sql,
                                               leaf_error *error);

/* Runs the schema again unless the statement `probe` finds its tables, as in an older file. */
LEAF_CHECKED leaf_status sqlite_session_extend(struct connection *connection, int probe,
                                               const void *schema, leaf_error *error);

#endif
