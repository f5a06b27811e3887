#include "store/mysql/tls.h"

#include "base/error.h"

#include <errmsg.h>
#include <string.h>

bool mysql_tls_is_absent(const MYSQL *mysql)
{
    return mysql->server_capabilities != 0 && (mysql->server_capabilities & CLIENT_SSL) == 0;
}

static bool mentions(const char *message, const char *const *signs)
{
    while (*signs != NULL && strcasestr(message, *signs) == NULL) {
        signs++;
    }
    return *signs != NULL;
}

const char *mysql_tls_way_out(MYSQL *mysql)
{
    static const char *const of_strength[] = {"too small", "too weak", "legacy", NULL};
    static const char *const of_trust[] = {"certificate", "verif",  "key",        "file",
                                           "denied",      "signed", "unknown ca", NULL};
    static const char *const of_version[] = {"protocol", "version", "alert", NULL};
    static const char too_old[] = "its TLS seems too old for this system: upgrade the server, or "
                                  "add ssl-mode=DISABLED to the URL to do without";
    if (mysql_errno(mysql) != CR_SSL_CONNECTION_ERROR) {
        return NULL;
    }
    const char *message = mysql_error(mysql);
    if (mentions(message, of_strength)) {
        return too_old;
    }
    if (mentions(message, of_trust)) {
        return "see to the URL's ssl-ca, ssl-cert and ssl-key; ssl-mode=REQUIRED encrypts without "
               "checking the server's certificate";
    }
    return mentions(message, of_version) ? too_old : NULL;
}

static void set_files(MYSQL *mysql, const struct db_address *db)
{
    if (db->ssl_mode >= SSL_VERIFY_CA && db->ssl_ca[0] != '\0') {
        mysql_options(mysql, MYSQL_OPT_SSL_CA, db->ssl_ca);
    }
    if (db->ssl_mode != SSL_DISABLED && db->ssl_cert[0] != '\0') {
        mysql_options(mysql, MYSQL_OPT_SSL_CERT, db->ssl_cert);
        mysql_options(mysql, MYSQL_OPT_SSL_KEY, db->ssl_key[0] ? db->ssl_key : db->ssl_cert);
    }
}

#ifdef MARIADB_PACKAGE_VERSION_ID

#include <mysql/plugin_auth.h>

/* Asked for TLS, this library logs in to a server that has none as if it had, and MySQL 8's login
 * then sends the password in plain text. The only code that it runs between the server's greeting
 * and its own first word is a login method. So these two come first and look at the greeting. They
 * log in with nothing, to which a server replies by naming the account's real method. */

static int require_tls(MYSQL_PLUGIN_VIO *server, MYSQL *mysql)
{
    return !mysql_tls_is_absent(mysql) && server->write_packet(server, NULL, 0) == 0 ? CR_OK
                                                                                     : CR_ERROR;
}

static int prefer_tls(MYSQL_PLUGIN_VIO *server, MYSQL *mysql)
{
    if (mysql_tls_is_absent(mysql)) {
        mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){0});
        mysql_options(mysql, MYSQL_OPT_SSL_CERT, NULL);
        mysql_options(mysql, MYSQL_OPT_SSL_KEY, NULL);
    }
    return server->write_packet(server, NULL, 0) == 0 ? CR_OK : CR_ERROR;
}

/* As in mysql/client_plugin.h, which includes a header that is not installed. */
#define LOGIN_METHOD .type = 2, .interface_version = 0x0100
static struct {
    MYSQL_CLIENT_PLUGIN_HEADER
    int (*log_in)(MYSQL_PLUGIN_VIO *server, MYSQL *mysql);
} requiring = {LOGIN_METHOD, .name = "leaf_require_tls", .log_in = require_tls},
  preferring = {LOGIN_METHOD, .name = "leaf_prefer_tls", .log_in = prefer_tls};

void mysql_tls_start(void)
{
    MYSQL *errors = allocated(mysql_init(NULL));
    mysql_client_register_plugin(errors, (struct st_mysql_client_plugin *)&requiring);
    mysql_client_register_plugin(errors, (struct st_mysql_client_plugin *)&preferring);
    mysql_close(errors);
}

#if MARIADB_PACKAGE_VERSION_ID >= 30401

#include <ma_pvio.h>

/* How MARIADB_TLS starts in ma_tls.h, which includes a header that is not installed. */
struct tls_session {
    void *data;
    MARIADB_PVIO *pvio;
};

/* The handshake has judged the chain. "Unknown" is a verdict that the library never waives. */
static int judge_chain(struct tls_session *session, unsigned checks)
{
    (void)checks;
    NET *net = &session->pvio->mysql->net;
    if (net->tls_verify_status != MARIADB_TLS_VERIFY_OK) {
        net->tls_verify_status |= MARIADB_TLS_VERIFY_UNKNOWN;
    }
    return net->tls_verify_status;
}

/* From 3.4 the library checks the name unasked, and at a loopback address checks no name, nor even
 * the chain unless it has a CA. Only OpenSSL judges the chain in the handshake, so with any other
 * TLS library its own checks must stay. */
static void check_chain_alone(MYSQL *mysql, const struct db_address *db)
{
    const char *library = "";
    mariadb_get_infov(mysql, MARIADB_TLS_LIBRARY, &library);
    bool loopback =
        strcmp(db->servers->host, "127.0.0.1") == 0 || strcmp(db->servers->host, "::1") == 0;
    if (strncmp(library, "OpenSSL", strlen("OpenSSL")) == 0 &&
        (loopback || (db->ssl_mode == SSL_VERIFY_CA && db->ssl_ca[0] != '\0'))) {
        mysql_optionsv(mysql, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, judge_chain);
    }
}

#endif

void mysql_tls_configure(MYSQL *mysql, const struct db_address *db)
{
    /* Verifying covers the host's name too. Before 3.4, a CA alone has the chain checked. */
    bool ca_suffices = db->ssl_ca[0] != '\0' && mysql_get_client_version() < 30400;
    bool verify = db->ssl_mode >= (ca_suffices ? SSL_VERIFY_IDENTITY : SSL_VERIFY_CA);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){verify ? 1 : 0});
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_bool){db->ssl_mode != SSL_DISABLED ? 1 : 0});
    if (db->ssl_mode == SSL_PREFERRED) {
        mysql_options(mysql, MYSQL_DEFAULT_AUTH, preferring.name);
    } else if (db->ssl_mode == SSL_REQUIRED) {
        mysql_options(mysql, MYSQL_DEFAULT_AUTH, requiring.name);
    } else if (db->ssl_mode == SSL_VERIFY_CA && !verify) {
        /* A forged greeting could rule out login methods. A fingerprint demands TLS whatever the
         * greeting says, and an empty one is not compared. */
        mysql_options(mysql, MARIADB_OPT_TLS_PEER_FP, "");
    }
#if MARIADB_PACKAGE_VERSION_ID >= 30401
    if (verify) {
        check_chain_alone(mysql, db);
    }
#endif
    set_files(mysql, db);
}

#else

void mysql_tls_start(void)
{
}

void mysql_tls_configure(MYSQL *mysql, const struct db_address *db)
{
    static const unsigned modes[] = {
        [SSL_DISABLED] = SSL_MODE_DISABLED,
        [SSL_PREFERRED] = SSL_MODE_PREFERRED,
        [SSL_REQUIRED] = SSL_MODE_REQUIRED,
        [SSL_VERIFY_CA] = SSL_MODE_VERIFY_CA,
        [SSL_VERIFY_IDENTITY] = SSL_MODE_VERIFY_IDENTITY,
    };
    set_files(mysql, db);
    mysql_options(mysql, MYSQL_OPT_SSL_MODE, &modes[db->ssl_mode]);
    /* MySQL 8's default login needs the server's key when there is no TLS. */
    mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
}

#endif
