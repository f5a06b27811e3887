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

/* Whether a TLS error is about certificates or their files. Both libraries give the same number to
 * a connection that breaks, which is only an outage. */
bool mysql_tls_is_refusal(const char *message);

#endif
