#ifndef LEAF_SETTINGS_URL_H
#define LEAF_SETTINGS_URL_H

#include "settings.h"

enum {
    HOST_SIZE = sizeof((struct db_server_address *)NULL)->host
};

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

/* Reads "embedded", or a database's URL, JDBC's too. An error quotes none of it, because in a
 * malformed URL any part may be a piece of the password. */
LEAF_CHECKED leaf_status url_parse(const char *url, struct db_address *address, leaf_error *error);

/* Writes a database's URL without its login and its options. */
void url_describe(const struct db_address *address, char *text, size_t size);

/* Reads `host`, `host:port`, `[v6]` or `[v6]:port` at `*text` and moves past it. The host loses its
 * brackets, and `port` is left alone if there is none. */
bool take_host_and_port(const char **text, char host[HOST_SIZE], int64_t *port);

#endif
