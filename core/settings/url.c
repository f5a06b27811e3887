#include "url.h"

#include "base/error.h"
#include "url_options.h"
#include "url_postgres.h"
#include "values.h"

#include <stdio.h>
#include <string.h>

#define URL_FORM "mysql://user:password@host:port/database"
#define ENCODING_HINT "in a password, write / as %%2F and ? as %%3F"

bool take_host_and_port(const char **text, char host[HOST_SIZE], int64_t *port)
{
    bool bracketed = **text == '[';
    const char *start = *text + bracketed;
    size_t length = strspn(start, bracketed ? HOST_CHARACTERS ":%" : HOST_CHARACTERS);
    if (length == 0 || length >= HOST_SIZE || (bracketed && start[length] != ']')) {
        return false;
    }
    snprintf(host, HOST_SIZE, "%.*s", (int)length, start);
    *text = start + length + bracketed;
    if (**text != ':') {
        return true;
    }
    ++*text;
    return take_digits(text, port) && *port <= 65535;
}

static bool take_prefix(const char **text, const char *prefix)
{
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

static leaf_status refuse_host_list(leaf_error *error)
{
    return fail(error, LEAF_MISCONFIGURED,
                "a list of hosts could reach two writers, which would repeat IDs; name one host, "
                "or a DNS name or proxy that follows the writer");
}

static leaf_status take_credentials(const char **text, struct db_address *address,
                                    leaf_error *error)
{
    /* The last @, so that one in a password need not be encoded. */
    const char *start = *text;
    const char *end = memrchr(start, '@', strcspn(start, "/?"));
    if (end == NULL) {
        return LEAF_OK;
    }
    *text = end + 1;
    const char *colon = memchr(start, ':', (size_t)(end - start));
    if (colon != NULL) {
        TRY(url_decode("password", colon + 1, end, address->password, sizeof address->password,
                       error));
        end = colon;
    }
    return url_decode("user", start, end, address->user, sizeof address->user, error);
}

static leaf_status take_server(const char **text, struct db_address *address, leaf_error *error)
{
    if (memchr(*text, ',', strcspn(*text, "/?")) != NULL) {
        return refuse_host_list(error);
    }
    int64_t port = 3306;
    if (!take_host_and_port(text, address->servers->host, &port) || port == 0 ||
        strchr("/?", **text) == NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "its host or port is malformed; expected " URL_FORM " (" ENCODING_HINT ")");
    }
    address->servers->port = (unsigned)port;
    address->server_count = 1;
    return LEAF_OK;
}

static leaf_status take_database(const char **text, struct db_address *address, leaf_error *error)
{
    take_prefix(text, "/");
    const char *start = *text;
    const char *end = start + strcspn(start, "/?@#");
    *text = end;
    take_prefix(text, "/");
    if (end == start || (**text != '\0' && !take_prefix(text, "?"))) {
        return fail(error, LEAF_MISCONFIGURED,
                    "it must name one database, as in " URL_FORM " (" ENCODING_HINT ")");
    }
    return url_decode("database", start, end, address->database, sizeof address->database, error);
}

leaf_status url_parse(const char *url, struct db_address *address, leaf_error *error)
{
    *address = (struct db_address){.embedded = strcmp(url, "embedded") == 0};
    if (address->embedded) {
        return LEAF_OK;
    }
    bool jdbc = take_prefix(&url, "jdbc:");
    if (take_prefix(&url, "postgres://") || take_prefix(&url, "postgresql://")) {
        strcpy(address->scheme, SCHEME_POSTGRES);
        return url_read_postgres(url, jdbc, address, error);
    }
    strcpy(address->scheme, SCHEME_MYSQL);
    bool mariadb = take_prefix(&url, "mariadb:");
    bool known = mariadb || take_prefix(&url, "mysql:");
    if (known && (take_prefix(&url, "loadbalance:") || take_prefix(&url, "replication:") ||
                  take_prefix(&url, "sequential:"))) {
        return refuse_host_list(error);
    }
    if (!known || !take_prefix(&url, "//")) {
        return fail(error, LEAF_MISCONFIGURED,
                    "expected " URL_FORM ", the same with postgres://, or embedded");
    }
    TRY(take_credentials(&url, address, error));
    TRY(take_server(&url, address, error));
    TRY(take_database(&url, address, error));
    return url_read_options(url, jdbc, mariadb, address, error);
}

void url_describe(const struct db_address *address, char *text, size_t size)
{
    char servers[DB_SERVERS_MAX * (3 * HOST_SIZE + 16)] = "", *end = servers;
    for (size_t i = 0; i < address->server_count; i++) {
        const char *host = address->servers[i].host;
        const bool v6 = host[0] != '/' && strchr(host, ':') != NULL;
        end += sprintf(end, "%s%s", i > 0 ? "," : "", v6 ? "[" : "");
        for (; *host != '\0'; host++) {
            end = *host == '/' ? stpcpy(end, "%2F") : mempcpy(end, host, 1);
        }
        end += sprintf(end, "%s:%u", v6 ? "]" : "", address->servers[i].port);
    }
    snprintf(text, size, "%s://%s/%s", address->scheme, servers, address->database);
}
