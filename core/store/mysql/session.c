#include "store/mysql/session.h"

#include "base/error.h"
#include "store/mysql/tls.h"

#include <pthread.h>
#include <stdlib.h>

static enum store_fault fault_of(MYSQL *mysql)
{
    switch (mysql_errno(mysql)) {
    case 1290: /* the four ways of saying read-only */
    case 1792:
    case 1836:
    case 1874:
        return STORE_READ_ONLY;
    case 1044: /* no access to the database */
    case 1045: /* wrong password */
    case 1049: /* no such database */
    case 1130: /* host not allowed */
    case 1251: /* login method not supported */
    case 1698: /* account takes no password */
    case 1820: /* password expired */
    case 1862:
    case 2059: /* login plugin missing */
    case 3118: /* account locked */
    case 3955:
    case 4151:
    case 3159: /* TLS required */
    case 1064: /* a server or proxy that does not understand a statement, or several at once */
    case 1193: /* or a variable */
    case 1231:
    case 1235:
    case 1665: /* it has begun to log statements */
    case 4501: /* MySQL Router, when it splits reads from writes */
        return STORE_REFUSED;
    case 1054: /* no such column */
    case 1142: /* no right to the table */
    case 1143: /* or to the column */
    case 1146: /* no such table */
        return STORE_NO_TABLE;
    case 1020: /* the row changed under the transaction */
    case 1062: /* duplicate key */
    case 1205: /* lock timeout */
    case 1213: /* deadlock */
    case 3024: /* HOLD_TAGS_BRIEFLY met a lock */
    case 3101: /* lost a conflict in Group Replication */
        return STORE_BUSY;
    case 1264: /* out of the column's range */
    case 1690:
    case 1366: /* not in its character set */
    case 3988:
    case 1406: /* too long for it */
    case 1364: /* another column has no default */
    case 1785: /* a MyISAM table where GTIDs are in use */
    case 1644: /* a trigger objects */
    case 3819: /* or a constraint */
    case 4025:
        return STORE_REJECTED;
    default:
        return STORE_DOWN;
    }
}

leaf_status mysql_session_fail(struct connection *connection, leaf_error *error)
{
    const struct db_address *db = &connection->config->db;
    MYSQL *mysql = ((struct mysql_session *)connection->session)->mysql;
    return connection_fail(connection, fault_of(mysql), error, "MySQL at %s:%u: %s (error %u)",
                           db->servers->host, db->servers->port, mysql_error(mysql),
                           mysql_errno(mysql));
}

static _Thread_local bool thread_entered;

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
    mysql_tls_start();
}

void mysql_session_enter_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!thread_entered) {
        pthread_once(&once, start_library);
        mysql_thread_init();
        thread_entered = true;
    }
}

void drivers_leave_thread(void)
{
    if (thread_entered) {
        mysql_thread_end();
        thread_entered = false;
    }
}

leaf_status mysql_session_open(struct connection *connection, leaf_error *error)
{
    mysql_session_enter_thread();
    const struct db_address *db = &connection->config->db;
    struct mysql_session *session = allocated(calloc(1, sizeof *session));
    MYSQL *mysql = session->mysql = allocated(mysql_init(NULL));
    connection->session = session;

    unsigned timeout_s = (unsigned)(connection_patience_us(connection) / SECOND_US);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_s);
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &timeout_s);
    mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &timeout_s);
    /* Left to itself, the library takes "localhost" for a socket file and ignores the port. */
    mysql_options(mysql, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_tls_configure(mysql, db);

    bool connected =
        mysql_real_connect(mysql, db->servers->host, db->user, db->password, db->database,
                           db->servers->port, NULL, CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS);
    if (db->ssl_mode >= SSL_REQUIRED && mysql_tls_is_absent(mysql)) {
        return connection_fail(connection, STORE_REFUSED, error,
                               "MySQL at %s:%u offers no TLS, which ssl-mode requires",
                               db->servers->host, db->servers->port);
    }
    if (!connected && mysql_tls_way_out(mysql) != NULL) {
        return connection_fail(connection, STORE_REFUSED, error, "MySQL at %s:%u: %s; %s",
                               db->servers->host, db->servers->port, mysql_error(mysql),
                               mysql_tls_way_out(mysql));
    }
    if (!connected) {
        return mysql_session_fail(connection, error);
    }
    return LEAF_OK;
}

leaf_status mysql_session_script(struct connection *connection, const char *sql, leaf_error *error)
{
    mysql_session_enter_thread();
    MYSQL *mysql = ((struct mysql_session *)connection->session)->mysql;
    int more = mysql_query(mysql, sql) == 0 ? 0 : 1;
    while (more == 0) {
        more = mysql_next_result(mysql);
    }
    return more > 0 ? mysql_session_fail(connection, error) : LEAF_OK;
}

void mysql_session_close(struct connection *connection)
{
    mysql_session_enter_thread();
    struct mysql_session *session = connection->session;
    mysql_close(session->mysql);
    free(session);
}
