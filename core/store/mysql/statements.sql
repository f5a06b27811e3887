-- The statements for MySQL 5.7 and later and for MariaDB, with the words that ../common.sql needs.

--> open
@open
--> held
@held
--> site
@site
--> now_ms
TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000
-- A privileged account could write to a read-only server, so the server is asked.
--> is_writer
CAST(@@global.read_only AS CHAR) IN ('0', 'OFF') AND @@global.innodb_read_only = 0
--> mark_key
CAST(CONVERT(a.biz_tag USING utf8mb4) AS BINARY)
--> in
IN
--> for_each(*)
--> is_each(*)
IN ({*})
--> for_w
--> end_for_w
--> insert_new
INSERT IGNORE
--> or_pass(*)
--> or_update(*)
ON DUPLICATE KEY UPDATE
-- VALUES() would say the same, but is deprecated.
--> offered_high_water(tags, count, digits, size)
{start} + :size
--> offered_size
w.size
--> offered_next
w.n
-- The driver repeats what is in brackets for each item of the lists, with UNION ALL between.
--> counters_wanted(tag, period, from, end, keys, sizes)
([SELECT :keys AS k, :sizes AS size]) w
--> counters_given(tags, periods, keys, nexts)
([SELECT :tags AS t, :periods AS p, :keys AS k, :nexts AS n]) w
--> receipts_given(tag, names, askeds, days, numbers, keys)
([SELECT :names AS i, :askeds AS a, :days AS d, :numbers AS n]) w
--> keyed_receipts_given(...)
([SELECT :names AS i, :askeds AS a, :days AS d, :numbers AS n, :keys AS k]) w
--> counters_after(tag, period, key)
(period > :period OR period = :period AND counter_key > :key)
--> one_row
FROM DUAL
--> locking
FOR UPDATE
--> sharing
LOCK IN SHARE MODE
--> touch
-- The driver gives that number as the row of a write.
--> noting
LAST_INSERT_ID
--> returning_serial
--> tag_is_under
{tag_is_like}
--> greatest
GREATEST
--> least
LEAST

-- ---- The ledger's statements --------------------------------------------------------------------

--> BEGIN
START TRANSACTION

-- Not READ ONLY, which invites a proxy to answer from a replica.
--> BEGIN_READING
START TRANSACTION

--> OPEN
SET @open = {is_writer}

--> OPEN_IN_EPOCH
SELECT COUNT(*) INTO @open {in_epoch} AND {is_writer}

--> OPEN_IN_LANES
SELECT COUNT(*) INTO @open {in_lanes} AND {is_writer}

-- A statement that locks a MyISAM table and then waits for a mark's row deadlocks with that row's
-- holder, unseen by the server. So there the nodes' writes queue at the lanes first.
--> OPEN_IN_TURN(epoch, lanes)
SELECT COUNT(*) INTO @open {in_epoch} AND {is_writer}
  AND (SELECT value FROM leaf_meta WHERE name = 'lanes' FOR UPDATE) = :lanes

--> LOCK_LANES
UPDATE leaf_meta SET value = value WHERE {open} AND name = 'lanes'

-- Restoring a dump makes the tables anew.
--> FIND_SITE(server)
SELECT CONCAT(COALESCE(MAX(UNIX_TIMESTAMP(create_time)), 0), ' ', :server) INTO @site
FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'leaf_mark'

--> HOLD_TAGS
SELECT COUNT(*) INTO @held {tags_that_meet_terms} FOR UPDATE

--> HOLD_FREE_TAGS
{HOLD_TAGS} SKIP LOCKED

--> HOLD_TAGS_BRIEFLY
SELECT /*+ MAX_EXECUTION_TIME(20) */ COUNT(*) INTO @held {tags_that_meet_terms} FOR UPDATE

--> VET_KEYED_TAG
SELECT COUNT(*) INTO @held {keyed_tag_as_known}

--> CHECK_RECEIPTS
SELECT IF(COUNT(*) = 0, @held, 0) INTO @held {receipts_named}

--> EXPIRE_RECEIPTS(age, most)
DELETE FROM leaf_receipt WHERE @open AND made_ms < {now_ms} - :age ORDER BY made_ms LIMIT :most

-- ---- A session ----------------------------------------------------------------------------------

-- The timeouts free the rows of an operator's tool that froze in a transaction, and the thread that
-- waits for a row. MariaDB's snapshot isolation would fail a reservation that had to wait.
--> SET_VARIABLES
SET NAMES utf8mb4, SESSION autocommit = 1, completion_type = 0,
  sql_select_limit = 9223372036854775807, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
  wait_timeout = 3, net_read_timeout = 3, innodb_lock_wait_timeout = 1, lock_wait_timeout = 1,
  @held = 0 /*M!110602 , innodb_snapshot_isolation = 0 */

-- It locks no gaps, on which the first uses of two tags would deadlock.
--> SET_READ_COMMITTED
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED

--> SET_REPEATABLE_READ
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ

--> DESCRIBE_SERVER
SELECT VERSION(), @@log_bin AND @@binlog_format = 'STATEMENT',
  (SELECT COUNT(*) FROM information_schema.processlist
   WHERE state LIKE '%semi-sync ACK%' AND time >= 2),
  CONCAT(@@server_id, '@', @@hostname, ':', @@port), UNIX_TIMESTAMP(),
  (SELECT COUNT(*) FROM information_schema.tables
   WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc' AND engine <> 'InnoDB')

--> SHOW_UPTIME
SHOW GLOBAL STATUS LIKE 'Uptime'

--> READ_TIME
SELECT UNIX_TIMESTAMP()

--> SET_IDENTITY(identity)
SET @identity = :identity

--> DESCRIBE_TAGS
SELECT CHARSET(MIN(biz_tag)), COLLATION(MIN(biz_tag)) FROM leaf_alloc WHERE 0

-- ---- Format 1 -----------------------------------------------------------------------------------

--> columns_of
FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name =

--> LIST_OLD_COLUMNS
SELECT 1 {columns_of} 'leaf_worker' AND column_name = 'holder'
UNION ALL SELECT 2 {columns_of} 'leaf_mark' AND column_name = 'drop_below'

-- MySQL 5.7 has no RENAME COLUMN. Neither copies the table.
--> RENAME_IN_WORKERS
ALTER TABLE leaf_worker CHANGE holder held_by varchar(255) NOT NULL

--> RENAME_IN_MARKS
ALTER TABLE leaf_mark CHANGE drop_below drop_under bigint NOT NULL DEFAULT 0

-- ---- Examinations -------------------------------------------------------------------------------

-- SHOW, since MySQL and MariaDB each lack some of these, and some come with a plugin.
--> SHOW_VARIABLES
SHOW GLOBAL VARIABLES
WHERE Variable_name IN
    ('innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format', 'wsrep_on')
  OR Variable_name LIKE 'rpl_semi_sync%' OR Variable_name LIKE 'group_replication%'

-- create_time is rounded down to a second.
--> LIST_NEW_TABLES
SELECT table_name FROM information_schema.tables
WHERE table_schema = DATABASE() AND table_name IN ('leaf_alloc', {own_tables})
  AND ABS(UNIX_TIMESTAMP(NOW(3)) - UNIX_TIMESTAMP(create_time)) < 1.5

--> LIST_TABLES_OF_TAGS
SELECT table_name FROM information_schema.columns
WHERE table_schema = DATABASE() AND column_name IN ('biz_tag', 'max_id', 'step')
GROUP BY table_name HAVING COUNT(*) = 3

-- Where leaf_alloc is a view, the table behind it is among those that have its columns.
--> holds_tags
(table_name = 'leaf_alloc' OR table_name IN ({LIST_TABLES_OF_TAGS}) AND EXISTS
  (SELECT 1 FROM information_schema.tables
   WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc' AND table_type = 'VIEW'))

--> LIST_OTHER_ENGINES
SELECT table_name, engine FROM information_schema.tables
WHERE table_schema = DATABASE() AND engine <> 'InnoDB' AND ({holds_tags} OR table_name IN
  ({own_tables}))

--> DESCRIBE_COLUMNS
SELECT
  EXISTS (SELECT 1 FROM information_schema.statistics
          WHERE table_schema = DATABASE() AND {holds_tags} AND non_unique = 0
          GROUP BY table_name, index_name HAVING SUM(column_name <> 'biz_tag') = 0),
  EXISTS (SELECT 1 FROM information_schema.columns
          WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc'
            AND column_name = 'max_id' AND data_type = 'bigint'),
  EXISTS (SELECT 1 FROM leaf_alloc)

-- Formats for printf. They match no row, so they test a right and change nothing. A commit, even of
-- nothing, would be logged and would wait for a replica.
--> TRY_INSERT
{BEGIN}; INSERT INTO %s SELECT * FROM %s WHERE 0; ROLLBACK

--> TRY_UPDATE
{BEGIN}; UPDATE %s SET %s = %s WHERE 0; ROLLBACK

--> TRY_DELETE
{BEGIN}; DELETE FROM %s WHERE 0; ROLLBACK
