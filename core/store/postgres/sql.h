#ifndef LEAF_POSTGRES_SQL_H
#define LEAF_POSTGRES_SQL_H

#include "store/statements.h"

/* The driver's own statements, in the form of STATEMENTS. */
/* clang-format off */
#define POSTGRES_STATEMENTS(X)                                                                     \
    /* -> the session's process, the version, the encoding, and whether commits have long waited   \
     * for a standby */                                                                            \
    X(DESCRIBE_SERVER, "nntn")                                                                     \
    /* the identity that sql/postgres.sql is to give a new store, or NULL */                       \
    X(SET_IDENTITY, "")                                                                            \
    /* -> those of leafd's own tables that have no primary key */                                  \
    X(LIST_KEYLESS_TABLES, "t")                                                                    \
    /* -> other tables with the columns of leaf_alloc, if that is missing, or if it is empty */    \
    X(LIST_STAND_INS, "t")                                                                         \
    X(LIST_LIKELIER_TABLES, "t")                                                                   \
    /* -> privilege, table */                                                                      \
    X(LIST_MISSING_RIGHTS, "tt")                                                                   \
    X(LIST_UNLOGGED_TABLES, "t")                                                                   \
    /* -> whether biz_tag is unique, max_id has 64 bits, and biz_tag is padded; a column that      \
     * needs a value and has no default */                                                         \
    X(DESCRIBE_COLUMNS, "nnnt")                                                                    \
    /* -> fsync, full_page_writes, whether commits wait for a standby, and whether there is any */ \
    X(DESCRIBE_SAFETY, "nnnn")
/* clang-format on */

enum {
    POSTGRES_LAST_COMMON = SQL_COMMON_COUNT - 1,
    POSTGRES_STATEMENTS(STATEMENT_NAME) POSTGRES_STATEMENT_COUNT
};

extern const struct statement postgres_statements[];

#endif
