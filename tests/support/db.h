/* Stores of every kind, and SQL on them. */
#ifndef TESTS_SUPPORT_DB_H
#define TESTS_SUPPORT_DB_H

#include "tests/support/db_server.h"
#include "tests/support/proxy.h"

#define DB_EMBEDDED_FILE "leaf.db" /* in the data folder */

struct db {
    enum db_kind kind;
    const char *url;      /* for leaf.db.url; a server's ends in the option that turns TLS off */
    const char *data_dir; /* of an embedded store */
    const char *name;     /* of a server's database */
    struct db_server *server;
    struct proxy *proxy; /* after db_behind_proxy */
    void *connection;
    bool has_tables;
};

/* Both give a store with no tables yet. */
struct db *db_new(int kind);
struct db *db_new_on(struct db_server *server, const char *name);

/* The same store through a connection of its own, to hold a transaction open. */
struct db *db_second_session(const struct db *db);

/* The same database, with a `url` that leads through a new proxy. The test's SQL does not. */
struct db *db_behind_proxy(const struct db *db);

void db_make_anew(struct db *db);      /* drops the database, and makes an empty one */
void db_make_read_only(struct db *db); /* its whole server */
void db_set_on_postgres(struct db *db, const char *name, const char *value); /* likewise */

void db_create_tables(struct db *db);
void db_add_tag(struct db *db, const char *tag, int64_t max_id, int step); /* and the tables */
int64_t db_max_id(struct db *db, const char *tag);
const char *db_meta(struct db *db, const char *name); /* NULL if leaf_meta has no such row */

/* A new store with the tag "orders", from 1 in steps of 100. */
struct db *db_with_orders(int kind);

/* Each runs one or more statements. The last two return the first value of the first row, which
 * must exist for a number, and is NULL for text if it does not. */
PRINTF_LIKE(2) void db_run(struct db *db, const char *format, ...);
PRINTF_LIKE(2) int64_t db_number(struct db *db, const char *format, ...);
PRINTF_LIKE(2) const char *db_text(struct db *db, const char *format, ...);

const char *db_quote(const char *text); /* as an SQL literal, for any kind */

/* How a tag shows in the statements that pass a proxy. */
const char *db_tag_as_sent(const struct db *db, const char *tag);

/* MySQL has it as a plugin, and MariaDB built in. Returns how its variables' names start. */
const char *db_install_semi_sync(struct db *db);

/* The sum of a MySQL server's status counters whose names are LIKE `pattern`. */
int64_t db_status(struct db *db, const char *pattern);

char *db_table_names(struct db *db); /* between commas; NULL for none */

/* Copies every table. Restoring puts all their rows back at a stroke, as a backup would. */
void db_back_up(struct db *db);
void db_restore(struct db *db);

/* Reserves as Java Leaf does, and returns the first of the row's `step` IDs. */
int64_t db_reserve_like_java_leaf(struct db *db, const char *tag);

#endif
