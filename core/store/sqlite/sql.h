#ifndef LEAF_SQLITE_SQL_H
#define LEAF_SQLITE_SQL_H

#include "store/statements.h"

enum {
    SQL_VERIFY_FILE = SQL_COMMON_COUNT /* -> "ok", or the first damage found */
};

extern const struct statement sqlite_statements[];

/* Makes the session's variables. */
extern const char sqlite_variables[];

#endif
