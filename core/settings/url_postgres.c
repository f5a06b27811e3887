#include "url_postgres.h"

#include "base/error.h"
#include "url.h"
#include "values.h"

#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define URL_FORM "postgres://user:password@host:port,host:port/database"
#define ENCODING_HINT "in a password, write @ as %%40, / as %%2F and %% as %%25"

static bool is_among(const char *word, size_t length, const char *const *words)
{
    while (*words != NULL && (strlen(*words) != length || strncmp(word, *words, length) != 0)) {
        words++;
    }
    return *words != NULL;
}

#define IS_AMONG(word, length, ...) is_among(word, length, (const char *const[]){__VA_ARGS__, NULL})

/* The value of a JDBC URL's option, up to its &, or NULL. `options` starts at the ?. */
static const char *jdbc_value(const char *options, const char *name)
{
    const char *value = NULL;
    for (const char *at = options; *at != '\0'; at = strchrnul(at + 1, '&')) {
        const size_t length = strcspn(at + 1, "=&");
        if (IS_AMONG(at + 1, length, name)) {
            value = at + 1 + length + (at[1 + length] == '=');
        }
    }
    return value;
}

/* To Java a + is a blank, and libpq takes no second =. */
static void write_value(FILE *url, const char *value)
{
    for (; *value != '\0' && *value != '&'; value++) {
        fprintf(url, *value == '+' ? "%%20" : *value == '=' ? "%%3D" : "%c", *value);
    }
}

static void write_option(FILE *url, const char *name, const char *value)
{
    if (value != NULL) {
        fprintf(url, "%s=", name);
        write_value(url, value);
        fputs("&", url);
    }
}

/* Writes those options of Java's driver that bear on the connection, as libpq has them. */
static void translate_options(FILE *url, const char *options)
{
    const char *ssl = jdbc_value(options, "ssl"), *schema = jdbc_value(options, "currentSchema");
    const char *settings = jdbc_value(options, "options");
    const bool wants_tls = ssl != NULL && strncasecmp(ssl, "false", strlen("false")) != 0;
    fputs(wants_tls ? "sslmode=verify-full&" : "", url); /* unless a later one replaces it */
    static const char *const alike[] = {"user",    "password", "sslmode",    "sslrootcert",
                                        "sslcert", "sslkey",   "sslpassword"};
    for (size_t i = 0; i < sizeof alike / sizeof *alike; i++) {
        write_option(url, alike[i], jdbc_value(options, alike[i]));
    }
    write_option(url, "channel_binding", jdbc_value(options, "channelBinding"));
    if (settings != NULL || schema != NULL) {
        fputs("options=", url);
        write_value(url, settings != NULL ? settings : "");
        fputs(schema != NULL ? "%20-csearch_path%3D" : "", url);
        write_value(url, schema != NULL ? schema : "");
    }
}

/* Returns text to be freed. */
static char *spell_for_libpq(const char *rest, bool jdbc)
{
    char *text;
    size_t length;
    FILE *url = allocated(open_memstream(&text, &length));
    const char *options = jdbc ? strchrnul(rest, '?') : strchr(rest, '\0');
    fprintf(url, "postgresql://%.*s%s", (int)(options - rest), rest, *options != '\0' ? "?" : "");
    translate_options(url, options);
    return allocated(fclose(url) == 0 ? text : NULL);
}

static const char *value_of(const PQconninfoOption *options, const char *name)
{
    while (strcmp(options->keyword, name) != 0) {
        options++;
    }
    return options->val != NULL ? options->val : "";
}

static leaf_status copy(const char *part, const char *value, char *text, size_t size,
                        leaf_error *error)
{
    if (strlen(value) >= size) {
        return fail(error, LEAF_MISCONFIGURED, "its %s must be at most %zu bytes", part, size - 1);
    }
    memcpy(text, value, strlen(value) + 1);
    return LEAF_OK;
}

/* A host that starts with / is the folder of a Unix socket. Lists are split by commas, and a lone
 * port is every host's. */
static bool take_server(const char **hosts, const char **ports, struct db_server_address *server)
{
    const size_t length = strcspn(*hosts, ",");
    int64_t port = 5432;
    const char *port_end = *ports;
    if (length == 0 || length >= HOST_SIZE ||
        (**hosts != '/' && strspn(*hosts, HOST_CHARACTERS ":%") < length) ||
        (strchr(",", *port_end) == NULL && !take_digits(&port_end, &port)) ||
        strchr(",", *port_end) == NULL || port == 0 || port > 65535) {
        return false;
    }
    snprintf(server->host, HOST_SIZE, "%.*s", (int)length, *hosts);
    server->port = (unsigned)port;
    *hosts += length;
    *ports = *port_end == ',' ? port_end + 1 : *ports;
    return true;
}

static size_t count_commas(const char *list)
{
    size_t count = 0;
    for (; *list != '\0'; list++) {
        count += *list == ',';
    }
    return count;
}

static leaf_status take_servers(const char *hosts, const char *ports, struct db_address *address,
                                leaf_error *error)
{
    const size_t port_commas = count_commas(ports);
    const bool paired = port_commas == 0 || port_commas == count_commas(hosts);
    do {
        if (address->server_count == DB_SERVERS_MAX) {
            return fail(error, LEAF_MISCONFIGURED, "it may list at most %d hosts", DB_SERVERS_MAX);
        }
        if (!paired || !take_server(&hosts, &ports, &address->servers[address->server_count++])) {
            return fail(error, LEAF_MISCONFIGURED,
                        "a host or port is missing or malformed; expected " URL_FORM
                        " (" ENCODING_HINT ")");
        }
    } while (*hosts++ == ',');
    return LEAF_OK;
}

static leaf_status check_option(const char *name, const char *value, leaf_error *error)
{
    if (strcmp(name, "sslmode") == 0 &&
        !IS_AMONG(value, strlen(value), "disable", "allow", "prefer", "require", "verify-ca",
                  "verify-full")) {
        return fail(
            error, LEAF_MISCONFIGURED,
            "its sslmode must be disable, allow, prefer, require, verify-ca or verify-full");
    }
    if (strcmp(name, "target_session_attrs") == 0 &&
        !IS_AMONG(value, strlen(value), "any", "primary", "read-write")) {
        return fail(error, LEAF_MISCONFIGURED,
                    "its target_session_attrs must be read-write or left out, as only the writer "
                    "will do");
    }
    if (IS_AMONG(name, strlen(name), "hostaddr", "service", "replication")) {
        return fail(error, LEAF_MISCONFIGURED, "it cannot have the option %s; expected " URL_FORM,
                    name);
    }
    return LEAF_OK;
}

/* Keeps the options that have no field of their own, as name='value'. */
static leaf_status take_options(const PQconninfoOption *option, struct db_address *address,
                                leaf_error *error)
{
    char *end = address->libpq_options;
    for (; option->keyword != NULL; option++) {
        const char *name = option->keyword;
        if (option->val == NULL ||
            IS_AMONG(name, strlen(name), "host", "port", "dbname", "user", "password")) {
            continue;
        }
        TRY(check_option(name, option->val, error));
        const size_t room = sizeof address->libpq_options - (size_t)(end - address->libpq_options);
        if (strlen(name) + 2 * strlen(option->val) + sizeof "='' " > room) {
            return fail(error, LEAF_MISCONFIGURED, "its options are too long");
        }
        end = stpcpy(stpcpy(end, name), "='");
        for (const char *at = option->val; *at != '\0'; at++) {
            end = mempcpy(stpcpy(end, strchr("'\\", *at) != NULL ? "\\" : ""), at, 1);
        }
        end = stpcpy(end, "' ");
    }
    return LEAF_OK;
}

static leaf_status take_parts(const PQconninfoOption *options, struct db_address *address,
                              leaf_error *error)
{
    TRY(take_servers(value_of(options, "host"), value_of(options, "port"), address, error));
    /* With one of these it may be the end of a password, or be read by libpq as more options. */
    const char *database = value_of(options, "dbname");
    if (database[0] == '\0' || strpbrk(database, "@/=#") != NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "it must name one database, as in " URL_FORM " (" ENCODING_HINT ")");
    }
    TRY(copy("database", database, address->database, sizeof address->database, error));
    TRY(copy("user", value_of(options, "user"), address->user, sizeof address->user, error));
    TRY(copy("password", value_of(options, "password"), address->password, sizeof address->password,
             error));
    return take_options(options, address, error);
}

leaf_status url_read_postgres(const char *rest, bool jdbc, struct db_address *address,
                              leaf_error *error)
{
    /* libpq's complaint quotes the URL, so none of it is passed on. */
    char *url = spell_for_libpq(rest, jdbc), *complaint = NULL;
    PQconninfoOption *options = PQconninfoParse(url, &complaint);
    leaf_status status;
    if (options != NULL) {
        status = take_parts(options, address, error);
    } else if (complaint != NULL && strstr(complaint, "invalid URI query parameter") != NULL) {
        status = fail(error, LEAF_MISCONFIGURED,
                      "it has an option that libpq does not know; those for TLS are sslmode, "
                      "sslrootcert, sslcert and sslkey");
    } else {
        status = fail(error, LEAF_MISCONFIGURED,
                      "it is malformed; expected " URL_FORM "?name=value (" ENCODING_HINT ")");
    }
    PQconninfoFree(options);
    PQfreemem(complaint);
    free(url);
    return status;
}
