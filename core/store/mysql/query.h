/* Spells a list of steps as one query. Text goes as hexadecimal, so nothing in it can be read
 * as SQL. */
#ifndef LEAF_MYSQL_QUERY_H
#define LEAF_MYSQL_QUERY_H

#include "store/mysql/session.h"

/* Returns text to be freed, or NULL if the session must first learn how to convert tags. */
char *mysql_write_query(const struct mysql_session *session, const struct step *steps,
                        size_t count);

#endif
