/* The statements, for the embedded store. A transaction locks the whole file, so no row needs to be
 * locked or passed over. */
#include "store/sqlite/sql.h"

#define IS_OPEN "(SELECT open FROM variables)"
#define HELD "(SELECT held FROM variables)"
#define SITE "(SELECT site FROM variables)"
#define NOW_MS "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"
#define STILL_WRITER ""
#define MARK_KEY "a.biz_tag"
#define INSERT_NEW "INSERT OR IGNORE"
#define OR_UPDATE " ON CONFLICT DO UPDATE SET "
#define ONE_ROW ""
#define LOCKING ""
#define SHARING ""
#define TOUCH ", update_time = CURRENT_TIMESTAMP"
#define GREATEST "max"
#define LEAST "min"

#include "store/common_sql.h"

#define SQL_TEXT_BEGIN "BEGIN IMMEDIATE"
#define SQL_TEXT_BEGIN_READING "BEGIN"

#define UNSEALED "NOT EXISTS (SELECT 1 FROM leaf_meta WHERE name = 'sealed')"
#define SQL_TEXT_OPEN "UPDATE variables SET open = " UNSEALED
#define SQL_TEXT_OPEN_IN_EPOCH SQL_TEXT_OPEN " AND EXISTS (SELECT 1" IN_EPOCH ")"
#define SQL_TEXT_FIND_SITE "UPDATE variables SET site = ?1"

#define SQL_TEXT_HOLD_TAGS "UPDATE variables SET held = (SELECT count(*)" TAGS_THAT_MEET_TERMS ")"
#define SQL_TEXT_HOLD_FREE_TAGS SQL_TEXT_HOLD_TAGS
#define SQL_TEXT_RAISE_MARKS                                                          \
    INSERT_MARKS OR_UPDATE "high_water = max(high_water + ?4, excluded.high_water), " \
                           "generation = max(generation, ?9), stride = " NEW_STRIDE

const struct statement sqlite_statements[] = {[SQL_VERIFY_FILE] = {"PRAGMA quick_check(1)", "t"},
                                              STATEMENTS(STATEMENT_ENTRY)};

const char sqlite_variables[] = "PRAGMA temp_store = MEMORY; CREATE TEMP TABLE variables AS SELECT "
                                "0 AS open, 0 AS held, '' AS site";
