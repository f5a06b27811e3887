#ifndef LEAF_SETTINGS_URL_POSTGRES_H
#define LEAF_SETTINGS_URL_POSTGRES_H

#include "settings.h"

/* Reads what follows the :// of a PostgreSQL URL, through libpq. An unknown option is an error,
 * except in a JDBC URL, where it tunes Java's driver. */
LEAF_CHECKED leaf_status url_read_postgres(const char *rest, bool jdbc, struct db_address *address,
                                           leaf_error *error);

#endif
