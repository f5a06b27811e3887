/* What PostgreSQL's and libpq's errors mean. */
#ifndef LEAF_POSTGRES_FAULTS_H
#define LEAF_POSTGRES_FAULTS_H

#include "store/driver.h"

enum store_fault postgres_fault_of_state(const char *sqlstate);

/* For an error that comes with no result, such as a failed login, in libpq's verbose form. */
enum store_fault postgres_fault_of_message(const char *message);

/* Makes one line of such an error, without what only the server's developers need. */
void postgres_tidy_message(const char *message, char *line, size_t size);

#endif
