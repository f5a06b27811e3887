/* Logging in to MySQL, with either vendor's client library, and what its errors mean. */
#ifndef LEAF_MYSQL_SESSION_H
#define LEAF_MYSQL_SESSION_H

#include "store/driver.h"

#include <mysql.h>

struct mysql_session {
    MYSQL *mysql;
    bool skips_locked;        /* the server has SKIP LOCKED */
    bool takes_turns;         /* leaf_alloc has no row locks */
    char tag_conversion[160]; /* into the character set of leaf_alloc.biz_tag, once it is known */
};

/* Prepares the client library for the calling thread. */
void mysql_session_enter_thread(void);

/* Logs in, and sends no statement. */
LEAF_CHECKED leaf_status mysql_session_open(struct connection *connection, leaf_error *error);
void mysql_session_close(struct connection *connection);

/* Runs statements whose results are of no interest. */
LEAF_CHECKED leaf_status mysql_session_script(struct connection *connection, const char *sql,
                                              leaf_error *error);

/* Fails the connection with the client library's last error. */
leaf_status mysql_session_fail(struct connection *connection, leaf_error *error);

#endif
