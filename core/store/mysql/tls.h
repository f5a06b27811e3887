/* ssl-mode, in the terms of either vendor's client library. */
#ifndef LEAF_MYSQL_TLS_H
#define LEAF_MYSQL_TLS_H

#include "settings/settings.h"

#include <mysql.h>

/* Once, after mysql_library_init. */
void mysql_tls_start(void);

/* Before connecting. From SSL_REQUIRED up, a server that offers no TLS is sent nothing. */
void mysql_tls_configure(MYSQL *mysql, const struct db_address *db);

/* Whether a server has greeted, and offered no TLS. It also answers after a failed login. */
bool mysql_tls_is_absent(const MYSQL *mysql);

/* After a failed connect, what the user can do if TLS is what failed and would fail again; or else
 * NULL. Both libraries give the same number to a connection that breaks, which is only
 * an outage. */
const char *mysql_tls_way_out(MYSQL *mysql);

#endif
