/* The statements, for MySQL 5.7 and later and for MariaDB. */
#include "store/mysql/sql.h"

#define IS_OPEN "@open"
#define HELD "@held"
#define SITE "@site"
#define NOW_MS "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000"
#define MARK_KEY "CAST(CONVERT(a.biz_tag USING utf8mb4) AS BINARY)"
#define INSERT_NEW "INSERT IGNORE"
#define OR_UPDATE " ON DUPLICATE KEY UPDATE "
#define ONE_ROW " FROM DUAL"
#define LOCKING " FOR UPDATE"
#define SHARING " LOCK IN SHARE MODE"
#define TOUCH ""
#define GREATEST "GREATEST"
#define LEAST "LEAST"

#include "store/common_sql.h"

#define SQL_TEXT_BEGIN "START TRANSACTION"
/* Not READ ONLY, which invites a proxy to answer from a replica. */
#define SQL_TEXT_BEGIN_READING "START TRANSACTION"

/* A privileged account could write to a read-only server, so the server is asked. */
#define IS_WRITER \
    "CAST(@@global.read_only AS CHAR) IN ('0', 'OFF') AND @@global.innodb_read_only = 0"
#define SQL_TEXT_OPEN "SET @open = " IS_WRITER
#define SQL_TEXT_OPEN_IN_EPOCH "SELECT COUNT(*) INTO @open" IN_EPOCH " AND " IS_WRITER
#define STILL_WRITER " AND " IS_WRITER

/* Restoring a dump makes the tables anew. */
#define IN_DATABASE " WHERE table_schema = DATABASE()"
#define SQL_TEXT_FIND_SITE                                                                   \
    "SELECT CONCAT(COALESCE(MAX(UNIX_TIMESTAMP(create_time)), 0), ' ', ?1) INTO @site FROM " \
    "information_schema.tables" IN_DATABASE " AND table_name = 'leaf_mark'"

#define HOLD_TAGS(hint) "SELECT " hint " COUNT(*) INTO @held" TAGS_THAT_MEET_TERMS " FOR UPDATE"
#define SQL_TEXT_HOLD_TAGS HOLD_TAGS("")
#define SQL_TEXT_HOLD_FREE_TAGS HOLD_TAGS("") " SKIP LOCKED"
#define SQL_TEXT_RAISE_MARKS                                                                      \
    INSERT_MARKS OR_UPDATE "high_water = GREATEST(leaf_mark.high_water, " LOWEST_START ") + ?4, " \
                           "generation = GREATEST(leaf_mark.generation, ?9), stride = " NEW_STRIDE

#define SQL_TEXT_HOLD_TAGS_BRIEFLY HOLD_TAGS("/*+ MAX_EXECUTION_TIME(20) */")

#define SQL_TEXT_ROLLBACK "ROLLBACK"

/* The timeouts free the rows of an operator's tool that froze in a transaction, and the thread that
 * waits for a row. MariaDB's snapshot isolation would fail a reservation that had to wait. */
#define SQL_TEXT_SET_VARIABLES                                                             \
    "SET NAMES utf8mb4, SESSION autocommit = 1, completion_type = 0, "                     \
    "sql_select_limit = 9223372036854775807, "                                             \
    "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', wait_timeout = 3, "            \
    "net_read_timeout = 3, innodb_lock_wait_timeout = 1, lock_wait_timeout = 1, @held = 0" \
    " /*M!110602 , innodb_snapshot_isolation = 0 */"
/* It locks no gaps, on which the first uses of two tags would deadlock. */
#define SQL_TEXT_SET_READ_COMMITTED "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"
#define SQL_TEXT_SET_REPEATABLE_READ "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"

#define SQL_TEXT_DESCRIBE_SERVER                                                            \
    "SELECT VERSION(), @@log_bin AND @@binlog_format = 'STATEMENT', (SELECT COUNT(*) FROM " \
    "information_schema.processlist WHERE state LIKE '%semi-sync ACK%' AND time >= 2), "    \
    "CONCAT(@@server_id, '@', @@hostname, ':', @@port), UNIX_TIMESTAMP()"
#define SQL_TEXT_SHOW_UPTIME "SHOW GLOBAL STATUS LIKE 'Uptime'"
#define SQL_TEXT_READ_TIME "SELECT UNIX_TIMESTAMP()"
#define SQL_TEXT_SET_IDENTITY "SET @identity = ?1"
#define SQL_TEXT_DESCRIBE_TAGS \
    "SELECT CHARSET(MIN(biz_tag)), COLLATION(MIN(biz_tag)) FROM leaf_alloc WHERE 0"

/* SHOW, since MySQL and MariaDB each lack some of these, and some come with a plugin. */
#define SQL_TEXT_SHOW_VARIABLES                                                                   \
    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('innodb_flush_log_at_trx_commit', 'log_bin', " \
    "'sync_binlog', 'binlog_format', 'wsrep_on') OR Variable_name LIKE 'rpl_semi_sync%' "         \
    "OR Variable_name LIKE 'group_replication%'"

/* Where leaf_alloc is a view, the table behind it is among these. */
#define TABLES_OF_TAGS                                              \
    "SELECT table_name FROM information_schema.columns" IN_DATABASE \
    " AND column_name IN ('biz_tag', 'max_id', 'step') "            \
    "GROUP BY table_name HAVING COUNT(*) = 3"
#define SQL_TEXT_LIST_TABLES_OF_TAGS TABLES_OF_TAGS
#define HOLDS_TAGS                                                      \
    "(table_name = 'leaf_alloc' OR table_name IN (" TABLES_OF_TAGS      \
    ") AND EXISTS (SELECT 1 FROM information_schema.tables" IN_DATABASE \
    " AND table_name = 'leaf_alloc' AND table_type = 'VIEW'))"
#define SQL_TEXT_LIST_OTHER_ENGINES                                                      \
    "SELECT table_name, engine FROM information_schema.tables" IN_DATABASE               \
    " AND engine <> 'InnoDB' AND (table_name IN "                                        \
    "('leaf_mark', 'leaf_worker', 'leaf_meta', 'leaf_node', 'leaf_rate', 'leaf_store') " \
    "OR " HOLDS_TAGS ")"
#define SQL_TEXT_DESCRIBE_COLUMNS                                                                 \
    "SELECT EXISTS (SELECT 1 FROM information_schema.statistics" IN_DATABASE " AND " HOLDS_TAGS   \
    " AND non_unique = 0 GROUP BY table_name, index_name HAVING SUM(column_name <> 'biz_tag') = " \
    "0), "                                                                                        \
    "EXISTS (SELECT 1 FROM information_schema.columns" IN_DATABASE                                \
    " AND table_name = 'leaf_alloc'"                                                              \
    " AND column_name = 'max_id' AND data_type = 'bigint'), EXISTS (SELECT 1 FROM leaf_alloc)"

#define TRY_INSERT(table) "INSERT INTO " table " SELECT * FROM " table " WHERE 0"
#define TRY_UPDATE(table, column) "UPDATE " table " SET " column " = " column " WHERE 0"
#define SQL_TEXT_TRY_INSERT_TAG TRY_INSERT("leaf_alloc")
#define SQL_TEXT_TRY_UPDATE_TAG TRY_UPDATE("leaf_alloc", "max_id")
#define SQL_TEXT_TRY_INSERT_MARK TRY_INSERT("leaf_mark")
#define SQL_TEXT_TRY_UPDATE_MARK TRY_UPDATE("leaf_mark", "high_water")
#define SQL_TEXT_TRY_INSERT_WORKER TRY_INSERT("leaf_worker")
#define SQL_TEXT_TRY_UPDATE_WORKER TRY_UPDATE("leaf_worker", "token")
#define SQL_TEXT_TRY_INSERT_META TRY_INSERT("leaf_meta")
#define SQL_TEXT_TRY_UPDATE_META TRY_UPDATE("leaf_meta", "value")
#define SQL_TEXT_TRY_INSERT_NODE TRY_INSERT("leaf_node")
#define SQL_TEXT_TRY_UPDATE_NODE TRY_UPDATE("leaf_node", "serial")
#define SQL_TEXT_TRY_DELETE_NODE "DELETE FROM leaf_node WHERE 0"
#define SQL_TEXT_TRY_INSERT_RATE TRY_INSERT("leaf_rate")
#define SQL_TEXT_TRY_UPDATE_RATE TRY_UPDATE("leaf_rate", "per_second")
#define SQL_TEXT_TRY_DELETE_RATE "DELETE FROM leaf_rate WHERE 0"
#define SQL_TEXT_TRY_UPDATE_STORE TRY_UPDATE("leaf_store", "epoch")

const struct statement mysql_statements[] = {STATEMENTS(STATEMENT_ENTRY)
                                                 MYSQL_STATEMENTS(STATEMENT_ENTRY)};
