/* libleaf inside the test's own process. */
#ifndef TESTS_SUPPORT_LIBRARY_H
#define TESTS_SUPPORT_LIBRARY_H

#include "leaf.h"
#include "tests/support/db.h"

extern _Thread_local leaf_error last_error;

/* For a call that was given &last_error. */
#define assert_ok(call) ck_assert_msg((call) == LEAF_OK, "%s: %s", #call, last_error.message)

leaf_settings *settings_for(const struct db *db); /* the caller frees them */

leaf_node *open_node(const struct db *db);
leaf_handle *open_handle(leaf_node *node, leaf_mode mode, const char *tag);

#endif
