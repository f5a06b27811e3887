/* The kinds of store, and their servers: scripts/throwaway-db. */
#ifndef TESTS_SUPPORT_DB_SERVER_H
#define TESTS_SUPPORT_DB_SERVER_H

#include "tests/support/process.h"

/* TEST_EACH(name, DB_KINDS) with db_new(_i) runs a test on each, and DB_SERVERS on each that has a
 * server. */
enum db_kind {
    DB_MYSQL,
    DB_POSTGRES,
    DB_EMBEDDED,
    DB_KINDS,
    DB_SERVERS = DB_EMBEDDED,
};

struct db_server {
    enum db_kind kind;
    const char *folder, *password; /* of the account "leaf", which may do anything */
    int port, url_port;            /* which differ behind PgBouncer */
    struct process *process;       /* NULL for the server that all tests share */
};

struct db_server *db_server_shared(int kind);

/* A server of the test's own, for changing what is server-wide. `options` may be NULL. */
struct db_server *db_server_start(const char *const *options); /* MySQL */
struct db_server *db_server_start_kind(int kind, const char *const *options);
void db_server_restart(struct db_server *server, const char *const *options); /* after a crash */
void db_server_signal(struct db_server *server, int signal_number); /* to all its processes */

/* From now on, the URLs of a PostgreSQL's databases lead through PgBouncer. */
void db_server_pool(struct db_server *server);

#endif
