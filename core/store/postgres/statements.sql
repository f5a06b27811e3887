-- The statements for PostgreSQL 15 and later, with the words that ../common.sql needs. An entry may
-- have several statements, of which the last gives its result, or none. A list is an array.

-- A pooler lends a session for one transaction, so no variable outlasts one.
--> open
current_setting('leaf.open')::bool
--> held
current_setting('leaf.held')::bigint

-- Naming the keys fails a statement until a restore has added them, which it does after all rows.
--> own_keys
'leaf_mark_pkey'::regclass, 'leaf_worker_pkey'::regclass, 'leaf_meta_pkey'::regclass,
'leaf_node_pkey'::regclass, 'leaf_rate_pkey'::regclass, 'leaf_store_pkey'::regclass,
'leaf_rule_pkey'::regclass, 'leaf_fixed_pkey'::regclass, 'leaf_counter_pkey'::regclass,
'leaf_receipt_pkey'::regclass

-- A table that is restored, truncated or copied with its database gets another file. A standby has
-- another start than its primary. Recovery from a crash keeps the start, but resets the statistics.
--> site
CASE WHEN num_nulls({own_keys}) = 0 THEN
  concat(pg_relation_filepath('leaf_mark'), ' ', extract(epoch FROM pg_postmaster_start_time()),
    '/', extract(epoch FROM (pg_stat_get_archiver()).stats_reset))
END

--> now_ms
floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint
--> is_writer
current_setting('transaction_read_only') = 'off'
--> mark_key
a.biz_tag::text COLLATE "C"
--> in
= ANY
-- Expecting a tag to have few rows, the planner would read them all and filter them by the list.
-- A subquery with a LIMIT is not merged, and so looks each up by its whole key.
--> for_each(*)
unnest({*}) w (k), {for_w}
--> is_each(*)
= w.k {end_for_w}
--> for_w
LATERAL (SELECT * FROM
--> end_for_w
LIMIT 1) c
--> insert_new
INSERT
--> or_pass(*)
ON CONFLICT ({*}) DO NOTHING
--> or_update(*)
ON CONFLICT ({*}) DO UPDATE SET
--> offered_high_water
excluded.high_water
--> offered_size
excluded.taken
--> offered_next
excluded.next_id
--> counters_wanted(tag, period, from, end, keys, sizes)
unnest(:keys, :sizes) w (k, size)
--> counters_given(tags, periods, keys, nexts)
unnest(:tags, :periods, :keys, :nexts) w (t, p, k, n)
--> receipts_given(tag, names, askeds, days, numbers, keys)
unnest(:names, :askeds, :days, :numbers) w (i, a, d, n)
--> keyed_receipts_given(...)
unnest(:names, :askeds, :days, :numbers, :keys) w (i, a, d, n, k)
--> counters_after(tag, period, key)
(period, counter_key) > (:period, :key)
--> one_row
--> locking
FOR UPDATE
--> sharing
FOR SHARE
--> touch
--> noting
--> returning_serial
RETURNING serial
--> tag_is_under(start, end)
biz_tag COLLATE "C" > :start AND biz_tag COLLATE "C" < :end
--> greatest
GREATEST
--> least
LEAST

-- ---- The ledger's statements --------------------------------------------------------------------

-- The timeouts free the rows of an operator's tool that froze in a transaction, and the thread that
-- waits for a row. A plan is made once, and must still suit a table that has grown since. Not READ
-- ONLY, which invites a proxy to answer from a standby.
--> BEGIN_READING
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = 1000; SET LOCAL idle_in_transaction_session_timeout = 3000;
SET LOCAL statement_timeout = 0; SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL leaf.held = 0

-- A warning is the only sign that a commit has not reached the standby.
--> BEGIN
{BEGIN_READING}; SET LOCAL synchronous_commit = on; SET LOCAL client_min_messages = warning

--> OPEN
SELECT set_config('leaf.open', ({is_writer})::text, true)

--> OPEN_IN_EPOCH
SELECT set_config('leaf.open', EXISTS (SELECT {in_epoch} AND {is_writer})::text, true)

--> OPEN_IN_LANES
SELECT set_config('leaf.open', EXISTS (SELECT {in_lanes} AND {is_writer})::text, true)

-- Those who share a row's lock pass whoever waits for it, but a table's lock has a queue.
--> LOCK_LANES
LOCK TABLE leaf_meta IN EXCLUSIVE MODE

-- The site costs little, so whatever needs it finds it.
--> FIND_SITE

--> lock_tags(tags)
SELECT set_config('leaf.held', count(*)::text, true)
FROM (SELECT FROM leaf_alloc WHERE {open} AND biz_tag = ANY (:tags) ORDER BY biz_tag {locking}

-- A statement sees the marks as they were before it took its locks, so the terms need another.
--> check_terms
SELECT set_config('leaf.held', LEAST({held}, count(*))::text, true) {tags_that_meet_terms}

--> HOLD_TAGS
{lock_tags}) locked; {check_terms}

--> HOLD_FREE_TAGS
{lock_tags} SKIP LOCKED) locked; {check_terms}

--> VET_KEYED_TAG
SELECT set_config('leaf.held', count(*)::text, true) {keyed_tag_as_known}

--> CHECK_RECEIPTS
SELECT set_config('leaf.held', '0', true) {receipts_named} LIMIT 1

--> EXPIRE_RECEIPTS(age, most)
DELETE FROM leaf_receipt WHERE {open} AND ctid = ANY (ARRAY(
  SELECT ctid FROM leaf_receipt WHERE made_ms < (SELECT {now_ms}) - :age
  ORDER BY made_ms LIMIT :most FOR UPDATE SKIP LOCKED))

-- ---- A session ----------------------------------------------------------------------------------

--> DESCRIBE_SERVER
SELECT pg_backend_pid(), current_setting('server_version_num'), current_setting('server_encoding'),
  EXISTS (SELECT FROM pg_stat_get_activity(NULL)
          WHERE wait_event = 'SyncRep' AND application_name = current_setting('application_name')
            AND query_start < now() - interval '2s')

--> SET_IDENTITY(identity)
SELECT set_config('leaf.identity', :identity, true)

--> own_relations
SELECT to_regclass(name) FROM unnest(ARRAY[{own_tables}]) name

--> LIST_KEYLESS_TABLES
SELECT relname FROM pg_class c WHERE oid IN ({own_relations})
  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)

-- Those of another store, in a schema of its own, do not count.
--> other_tables_of_tags
SELECT c.oid::regclass FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relkind IN ('r', 'p', 'v') AND relpersistence <> 't'
  AND attname IN ('biz_tag', 'max_id', 'step')
  AND c.oid IS DISTINCT FROM to_regclass('leaf_alloc')
  AND (pg_table_is_visible(c.oid) OR NOT EXISTS
    (SELECT FROM pg_class WHERE relname = 'leaf_store' AND relnamespace = c.relnamespace))
GROUP BY c.oid HAVING count(*) = 3

--> LIST_STAND_INS
{other_tables_of_tags} AND to_regclass('leaf_alloc') IS NULL

-- ---- Examinations -------------------------------------------------------------------------------

--> LIST_MISSING_RIGHTS
SELECT privilege, name
FROM unnest(ARRAY['leaf_alloc', {own_tables}]) name,
  unnest(ARRAY['INSERT', 'UPDATE', 'DELETE']) privilege
WHERE CASE privilege
  WHEN 'DELETE' THEN name IN ('leaf_node', 'leaf_rate', 'leaf_receipt')
    AND NOT has_table_privilege(name, privilege)
  WHEN 'INSERT' THEN name <> 'leaf_store' AND NOT has_table_privilege(name, privilege)
  ELSE NOT has_table_privilege(name, privilege) END

-- leaf_alloc and, if that is a view, the tables behind it.
--> relations_of_tags
SELECT 'leaf_alloc'::regclass UNION
SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
WHERE ev_class = 'leaf_alloc'::regclass AND refclassid = 'pg_class'::regclass

--> LIST_UNLOGGED_TABLES
SELECT oid::regclass FROM pg_class
WHERE relpersistence = 'u' AND (oid IN ({own_relations}) OR oid IN ({relations_of_tags}))

--> alloc_column
FROM pg_attribute WHERE attrelid = 'leaf_alloc'::regclass

--> DESCRIBE_COLUMNS
SELECT
  EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
          WHERE indrelid IN ({relations_of_tags}) AND indisunique AND indisvalid
            AND indnkeyatts = 1 AND indpred IS NULL AND attname = 'biz_tag'),
  EXISTS (SELECT {alloc_column} AND attname = 'max_id' AND (atttypid = 'bigint'::regtype OR
    atttypid = 'numeric'::regtype AND format_type(atttypid, atttypmod) !~ '[(](.|1[0-8]),')),
  EXISTS (SELECT {alloc_column} AND attname = 'biz_tag' AND atttypid = 'character'::regtype),
  (SELECT min(quote_ident(attname)) {alloc_column} AND attnum > 0 AND attnotnull AND NOT atthasdef
     AND attidentity = '' AND attname NOT IN ('biz_tag', 'max_id', 'step'))

--> LIST_LIKELIER_TABLES
{other_tables_of_tags} AND NOT EXISTS (SELECT FROM leaf_alloc)
  AND c.oid NOT IN ({relations_of_tags})

-- A standby that is away for now may still have its slot.
--> DESCRIBE_SAFETY
SELECT current_setting('fsync')::bool, current_setting('full_page_writes')::bool,
  current_setting('synchronous_standby_names') <> '',
  EXISTS (SELECT FROM pg_stat_replication WHERE application_name <> 'pg_basebackup')
    OR EXISTS (SELECT FROM pg_replication_slots WHERE slot_type = 'physical' AND NOT temporary)
