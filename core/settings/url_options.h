#ifndef LEAF_SETTINGS_URL_OPTIONS_H
#define LEAF_SETTINGS_URL_OPTIONS_H

#include "settings.h"

/* Reads what follows the ? of a database URL. An unknown option is an error, except in a JDBC URL,
 * where it tunes Java's driver. */
LEAF_CHECKED leaf_status url_read_options(const char *options, bool jdbc, bool mariadb,
                                          struct db_address *address, leaf_error *error);

/* Percent-decodes from `start` up to `end`. An error calls that part of the URL `part`. */
LEAF_CHECKED leaf_status url_decode(const char *part, const char *start, const char *end,
                                    char *decoded, size_t size, leaf_error *error);

#endif
