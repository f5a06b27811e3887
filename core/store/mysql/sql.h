#ifndef LEAF_MYSQL_SQL_H
#define LEAF_MYSQL_SQL_H

#include "store/statements.h"

/* The driver's own statements, in the form of STATEMENTS. */
/* clang-format off */
#define MYSQL_STATEMENTS(X)                                                                        \
    /* These two set up a session, and nothing in them is inherited from the server's defaults. */ \
    X(SET_VARIABLES, "")                                                                           \
    X(SET_READ_COMMITTED, "")                                                                      \
    /* For a server that logs statements, which refuses writes under READ COMMITTED. */            \
    X(SET_REPEATABLE_READ, "")                                                                     \
    /* -> version, whether it logs statements, commits that have long waited for a replica, its    \
     * name, the time in seconds, and whether leaf_alloc lacks row locks */                        \
    X(DESCRIBE_SERVER, "tnntnn")                                                                   \
    /* -> a name, seconds */                                                                       \
    X(SHOW_UPTIME, "tn")                                                                           \
    X(READ_TIME, "n")                                                                              \
    /* the identity that sql/mysql.sql is to give a new store, or NULL */                          \
    X(SET_IDENTITY, "")                                                                            \
    /* -> a row for each of the tables that was made in about the last second */                   \
    X(LIST_NEW_TABLES, "t")                                                                        \
    /* -> the tables and views that have the columns of leaf_alloc */                              \
    X(LIST_TABLES_OF_TAGS, "t")                                                                    \
    /* -> the character set and the collation of leaf_alloc.biz_tag */                             \
    X(DESCRIBE_TAGS, "tt")                                                                         \
    /* -> each enum old_column that the store has */                                               \
    X(LIST_OLD_COLUMNS, "n")                                                                       \
    X(RENAME_IN_WORKERS, "") X(RENAME_IN_MARKS, "")                                                \
    /* HOLD_FREE_TAGS without SKIP LOCKED: at a locked row it soon fails instead. */               \
    X(HOLD_TAGS_BRIEFLY, "")                                                                       \
    /* OPEN_IN_LANES for such a table. */                                                          \
    X(OPEN_IN_TURN, "")                                                                            \
    /* -> name, value; of those that bear on losing commits */                                     \
    X(SHOW_VARIABLES, "tt")                                                                        \
    /* -> table, engine; unless that is InnoDB */                                                  \
    X(LIST_OTHER_ENGINES, "tt")                                                                    \
    /* -> whether biz_tag is unique, max_id has 64 bits, and there is any tag */                   \
    X(DESCRIBE_COLUMNS, "nnn")
/* clang-format on */

enum {
    MYSQL_LAST_COMMON = SQL_COMMON_COUNT - 1,
    MYSQL_STATEMENTS(STATEMENT_NAME)
};

extern const struct statement mysql_statements[];

#endif
