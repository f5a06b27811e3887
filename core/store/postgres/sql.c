#include "store/postgres/sql.h"

#include "core/store/common.sql.h"
#include "core/store/postgres/statements.sql.h"

const struct statement postgres_statements[] = {STATEMENTS(STATEMENT_ENTRY)
                                                    POSTGRES_STATEMENTS(STATEMENT_ENTRY)};
