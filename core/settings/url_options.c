#include "url_options.h"

#include "base/error.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNSAID = -1
};

struct word {
    const char *text;
    int meaning;
};

/* MySQL's words, then those of MariaDB's JDBC driver. */
static const struct word modes[] = {
    {"disabled", SSL_DISABLED},
    {"preferred", SSL_PREFERRED},
    {"required", SSL_REQUIRED},
    {"verify_ca", SSL_VERIFY_CA},
    {"verify_identity", SSL_VERIFY_IDENTITY},
    {"disable", SSL_DISABLED},
    {"trust", SSL_REQUIRED},
    {"verify-ca", SSL_VERIFY_CA},
    {"verify-full", SSL_VERIFY_IDENTITY},
    {NULL, UNSAID},
};
static const struct word truths[] = {
    {"true", true}, {"yes", true}, {"false", false}, {"no", false}, {NULL, UNSAID}};

/* What the options say about TLS, in any of the ways that there are to say it. */
struct tls_wishes {
    int mode, use, require, verify;
    int trust, any_name; /* MariaDB's driver alone has these, and `server_cert` */
    char server_cert[PATH_MAX];
    char trust_store[PATH_MAX], client_store[PATH_MAX];
};

/* An option is text to copy, or one of `words`. */
struct option {
    const char *name;
    char *text;
    size_t size;
    const struct word *words;
    int *meaning;
};

#define TEXT_OPTION(name_, array) ((struct option){.name = (name_), (array), sizeof(array)})

leaf_status url_decode(const char *part, const char *start, const char *end, char *decoded,
                       size_t size, leaf_error *error)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    leaf_status status = LEAF_OK;
    if (text == NULL && memmem(start, (size_t)(end - start), "%00", 3) == NULL) {
        status = fail(error, LEAF_MISCONFIGURED, "its %s has a stray %%; write that as %%25", part);
    } else if (text == NULL || g_strlcpy(decoded, text, size) >= size) {
        status = fail(error, LEAF_MISCONFIGURED,
                      "its %s must be at most %zu bytes, none of them %%00", part, size - 1);
    }
    g_free(text);
    return status;
}

static bool spells(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) == strlen(word) && strncasecmp(start, word, strlen(word)) == 0;
}

static leaf_status read_value(const struct option *option, const char *start, const char *end,
                              leaf_error *error)
{
    if (option->words == NULL) {
        return url_decode(option->name, start, end, option->text, option->size, error);
    }
    for (const struct word *word = option->words; word->text != NULL; word++) {
        if (spells(start, end, word->text)) {
            *option->meaning = word->meaning;
            return LEAF_OK;
        }
    }
    return fail(error, LEAF_MISCONFIGURED, "its %s must be %s", option->name,
                option->words == truths
                    ? "true or false"
                    : "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
}

static leaf_status read_option(const char *start, const char *end, bool jdbc,
                               struct db_address *address, struct tls_wishes *tls,
                               leaf_error *error)
{
    const struct option options[] = {
        {"ssl-mode", .words = modes, &tls->mode},
        TEXT_OPTION("ssl-ca", address->ssl_ca),
        TEXT_OPTION("ssl-cert", address->ssl_cert),
        TEXT_OPTION("ssl-key", address->ssl_key),
        /* The rest are JDBC's. */
        TEXT_OPTION("user", address->user),
        TEXT_OPTION("password", address->password),
        {"sslMode", .words = modes, &tls->mode},
        {"useSSL", .words = truths, &tls->use},
        {"requireSSL", .words = truths, &tls->require},
        {"verifyServerCertificate", .words = truths, &tls->verify},
        {"trustServerCertificate", .words = truths, &tls->trust},
        {"disableSslHostnameVerification", .words = truths, &tls->any_name},
        TEXT_OPTION("serverSslCert", tls->server_cert),
        TEXT_OPTION("trustStore", tls->trust_store),
        TEXT_OPTION("keyStore", tls->client_store),
        TEXT_OPTION("trustCertificateKeyStoreUrl", tls->trust_store),
        TEXT_OPTION("clientCertificateKeyStoreUrl", tls->client_store),
    };
    const char *name_end = start + strcspn(start, "=&");
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++) {
        if (spells(start, name_end, options[i].name)) {
            return read_value(&options[i], name_end + (name_end < end), end, error);
        }
    }
    if (jdbc || start == end) {
        return LEAF_OK;
    }
    return fail(error, LEAF_MISCONFIGURED,
                "it has an option other than ssl-mode, ssl-ca, ssl-cert and ssl-key");
}

/* Whoever asks for TLS in any way gets it or an error, unless they say that it is optional.
 * useSSL=true gets the strictest reading of the drivers that the URL may be for: MariaDB's checks
 * the chain and the name, and Connector/J 5.1 the chain. */
static enum ssl_mode mode_wished(const struct tls_wishes *tls, bool mariadb,
                                 const struct db_address *address)
{
    if (tls->mode != UNSAID) {
        return (enum ssl_mode)tls->mode;
    }
    if (tls->use == false) {
        return SSL_DISABLED;
    }
    mariadb |= tls->trust != UNSAID || tls->any_name != UNSAID || tls->server_cert[0] != '\0';
    if (tls->use == true && mariadb && tls->trust != true) {
        return tls->any_name == true ? SSL_VERIFY_CA : SSL_VERIFY_IDENTITY;
    }
    if (tls->use == true && mariadb && tls->verify != true) {
        return SSL_REQUIRED;
    }
    bool implied = tls->use == true || address->ssl_ca[0] != '\0' || tls->trust_store[0] != '\0';
    if (tls->verify == true || (tls->verify == UNSAID && implied)) {
        return SSL_VERIFY_CA;
    }
    bool asked = tls->use == true || address->ssl_cert[0] != '\0';
    return tls->require == true || (tls->require == UNSAID && asked) ? SSL_REQUIRED : SSL_PREFERRED;
}

leaf_status url_read_options(const char *options, bool jdbc, bool mariadb,
                             struct db_address *address, leaf_error *error)
{
    struct tls_wishes tls = {.mode = UNSAID,
                             .use = UNSAID,
                             .require = UNSAID,
                             .verify = UNSAID,
                             .trust = UNSAID,
                             .any_name = UNSAID};
    while (*options != '\0') {
        const char *end = strchrnul(options, '&');
        TRY(read_option(options, end, jdbc, address, &tls, error));
        options = end + (*end == '&');
    }
    if (address->ssl_ca[0] == '\0') {
        memcpy(address->ssl_ca, tls.server_cert, sizeof address->ssl_ca);
    }
    address->ssl_mode = mode_wished(&tls, mariadb, address);

    bool lacks_ca = tls.trust_store[0] != '\0' && address->ssl_ca[0] == '\0';
    bool lacks_cert = tls.client_store[0] != '\0' && address->ssl_cert[0] == '\0';
    if ((lacks_ca && address->ssl_mode >= SSL_VERIFY_CA) ||
        (lacks_cert && address->ssl_mode != SSL_DISABLED)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "only Java can read its key store; export that as PEM, and add %s to the URL",
                    lacks_cert ? "ssl-cert=PATH&ssl-key=PATH" : "ssl-ca=PATH");
    }
    if (address->ssl_key[0] != '\0' && address->ssl_cert[0] == '\0') {
        return fail(error, LEAF_MISCONFIGURED, "its ssl-key needs an ssl-cert");
    }
    return LEAF_OK;
}
