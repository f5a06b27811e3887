-- The statements for the embedded store, with the words that ../common.sql needs. A transaction
-- locks the whole file, so no row needs to be locked or passed over.

--> open
(SELECT open FROM variables)
--> held
(SELECT held FROM variables)
--> site
(SELECT site FROM variables)
--> now_ms
CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)
--> is_writer
TRUE
--> mark_key
a.biz_tag
--> in
IN
--> for_each(*)
--> is_each(*)
IN ({*})
--> for_w
--> end_for_w
--> insert_new
INSERT OR IGNORE
--> or_pass(*)
--> or_update(*)
ON CONFLICT DO UPDATE SET
--> offered_high_water
excluded.high_water
--> offered_size
excluded.taken
--> offered_next
excluded.next_id
--> counters_wanted(tag, period, from, end, keys, sizes)
(SELECT :keys AS k, :sizes AS size) w
--> counters_given(tags, periods, keys, nexts)
(SELECT :tags AS t, :periods AS p, :keys AS k, :nexts AS n) w
--> receipts_given(tag, names, askeds, days, numbers, keys)
(SELECT :names AS i, :askeds AS a, :days AS d, :numbers AS n) w
--> keyed_receipts_given(...)
(SELECT :names AS i, :askeds AS a, :days AS d, :numbers AS n, :keys AS k) w
--> counters_after(tag, period, key)
(period, counter_key) > (:period, :key)
--> one_row
--> locking
--> sharing
--> touch
, update_time = CURRENT_TIMESTAMP
--> noting
--> returning_serial
RETURNING serial
--> tag_is_under
{tag_is_in_range}
--> greatest
max
--> least
min

-- ---- The ledger's statements --------------------------------------------------------------------

--> BEGIN
BEGIN IMMEDIATE

--> BEGIN_READING
BEGIN

--> OPEN
UPDATE variables SET open = NOT EXISTS (SELECT 1 FROM leaf_meta WHERE name = 'sealed')

--> OPEN_IN_EPOCH
{OPEN} AND EXISTS (SELECT 1 {in_epoch})

--> OPEN_IN_LANES
{OPEN} AND EXISTS (SELECT 1 {in_lanes})

--> LOCK_LANES
SELECT 1

--> FIND_SITE(file)
UPDATE variables SET site = :file

--> HOLD_TAGS
UPDATE variables SET held = (SELECT count(*) {tags_that_meet_terms})

--> HOLD_FREE_TAGS
{HOLD_TAGS}

--> VET_KEYED_TAG
UPDATE variables SET held = (SELECT count(*) {keyed_tag_as_known})

--> CHECK_RECEIPTS
UPDATE variables SET held = 0 WHERE EXISTS (SELECT 1 {receipts_named})

--> EXPIRE_RECEIPTS(age, most)
DELETE FROM leaf_receipt WHERE {open} AND (biz_tag, idempotency_key) IN
  (SELECT biz_tag, idempotency_key FROM leaf_receipt WHERE made_ms < {now_ms} - :age LIMIT :most)

-- ---- The driver's own ---------------------------------------------------------------------------

--> MAKE_VARIABLES
PRAGMA temp_store = MEMORY;
CREATE TEMP TABLE variables AS SELECT 0 AS open, 0 AS held, '' AS site

--> LIST_OLD_COLUMNS
SELECT 1 FROM pragma_table_info('leaf_worker') WHERE name = 'holder'
UNION ALL SELECT 2 FROM pragma_table_info('leaf_mark') WHERE name = 'drop_below'

--> RENAME_IN_WORKERS
ALTER TABLE leaf_worker RENAME holder TO held_by

--> RENAME_IN_MARKS
ALTER TABLE leaf_mark RENAME drop_below TO drop_under

--> VERIFY_FILE
PRAGMA quick_check(1)
