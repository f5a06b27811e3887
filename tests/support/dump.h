/* Backups as an operator makes them: mariadb-dump, pg_dump, or a copy of the embedded file. */
#ifndef TESTS_SUPPORT_DUMP_H
#define TESTS_SUPPORT_DUMP_H

#include "tests/support/db.h"

const char *dump_take(struct db *db); /* returns its path */

/* Into the same store or another, through its proxy if it has one. An embedded one must have no
 * node running. */
void dump_restore(struct db *db, const char *dump);

/* Makes a store that has just been restored look as if its backup were this much older. */
void dump_age(struct db *db, int64_t age_ms);

/* For running PostgreSQL's tools: one of the server's version, and a URL that passes no pooler. */
const char *dump_postgres_tool(const char *name);
const char *dump_postgres_url(const struct db *db);

/* Waits until tables that are made anew would get a later creation time, which is in seconds. */
void dump_outwait_tables(struct db *db);

#endif
