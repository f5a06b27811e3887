/* Release 1.0.0's own programs. tests/release.mk builds them for the tests that it names. */
#ifndef TESTS_SUPPORT_RELEASED_H
#define TESTS_SUPPORT_RELEASED_H

#include "tests/support/leafctl.h"

#define OLD_LEAFD "build/released/leafd"

/* The kinds of store that it knows. */
static const int old_kinds[] = {DB_MYSQL, DB_EMBEDDED};
#define OLD_KINDS LENGTH(old_kinds)

/* It expects status 0, and returns the output. */
#define old_leafctl(db, ...) run_old_leafctl(db, ARGS(__VA_ARGS__))
const char *run_old_leafctl(const struct db *db, const char *const *args);

/* Has that release make the tables, since it cannot use those that this one makes. */
struct db *old_tables(struct db *db);

/* A new store with such tables, and the tag "orders". */
struct db *old_store(int kind);

#endif
