#include "store/mysql/sql.h"

#include "core/store/common.sql.h"
#include "core/store/mysql/statements.sql.h"

const struct statement mysql_statements[] = {STATEMENTS(STATEMENT_ENTRY)
                                                 MYSQL_STATEMENTS(STATEMENT_ENTRY)};
