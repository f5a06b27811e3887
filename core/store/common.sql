-- The statements that every driver spells alike. statements.h says what each does, and
-- scripts/statements.awk how this file is read. A driver's own file has the rest, and these words:
--
--   open, held, site    the session's variables
--   now_ms              the database's Unix time
--   is_writer           a condition that fails once the server is read-only
--   mark_key            leaf_mark.biz_tag for the row `a` of leaf_alloc
--   in                  what compares a value with a list
--   for_each(list), is_each(list)   the same for the last column of a key: the first goes before
--                       the table, and the second ends the WHERE
--   for_w, end_for_w    around a table and its WHERE, which finds one row for each row of `w`
--   insert_new, or_pass(key)   the ends of an INSERT that passes over a row that exists
--   or_update(key)      what follows an INSERT to change such a row instead
--   offered_high_water  there, the high_water that the INSERT would have given
--   offered_size, offered_next   and the same for leaf_counter
--   counters_wanted, counters_given, receipts_given, keyed_receipts_given
--                       lists of equal length, as the columns of the table `w`
--   counters_after      those of a tag's counters that follow a period and key
--   one_row             what lets a SELECT of constants have a WHERE
--   locking, sharing    what makes a SELECT lock its rows, alone or with other readers
--   touch               any assignment that keeps leaf_alloc.update_time current
--   noting, returning_serial   either of which makes SIGN answer with the new serial
--   tag_is_under        whichever of tag_is_in_range and tag_is_like suits leaf_alloc's index
--   greatest, least

-- ---- Transactions -------------------------------------------------------------------------------

--> COMMIT
COMMIT

--> READ_OPEN
SELECT {open}

--> in_epoch(epoch)
FROM leaf_store WHERE id = 1 AND epoch = :epoch AND site = {site}

--> in_lanes(epoch, lanes)
{in_epoch} AND (SELECT value FROM leaf_meta WHERE name = 'lanes' {sharing}) = :lanes

--> SIGN(node, serial, next)
UPDATE leaf_node SET serial = {noting}({greatest}(serial + 1, :next))
WHERE {open} AND id = :node AND serial >= :serial AND {is_writer} {returning_serial}

-- All but leaf_alloc, which may be the user's.
--> own_tables
'leaf_mark', 'leaf_worker', 'leaf_meta', 'leaf_node', 'leaf_rate', 'leaf_store',
'leaf_rule', 'leaf_fixed', 'leaf_counter', 'leaf_receipt'

--> PROBE_TABLES
SELECT 1 FROM leaf_alloc, leaf_mark, leaf_worker, leaf_meta, leaf_node, leaf_rate, leaf_store,
  leaf_rule, leaf_fixed, leaf_counter, leaf_receipt
LIMIT 0

-- ---- leaf_meta ----------------------------------------------------------------------------------

--> READ_META
SELECT name, value FROM leaf_meta

--> LOCK_META
{READ_META} {sharing}

--> OFFER_META(name, value)
{insert_new} INTO leaf_meta (name, value) SELECT :name, :value {one_row} WHERE {open}
{or_pass(name)}

--> PUT_META(name, value)
INSERT INTO leaf_meta (name, value) VALUES (:name, :value) {or_update(name)} value = :value

--> OFFER_OWNER(name, value, lanes)
{insert_new} INTO leaf_meta (name, value)
SELECT :name, :value FROM leaf_meta WHERE {open} AND name = 'lanes' AND value = :lanes
{or_pass(name)}

--> CHANGE_LANES(new, old)
UPDATE leaf_meta SET value = :new WHERE {open} AND name = 'lanes' AND value = :old

-- ---- Tags and marks -----------------------------------------------------------------------------

-- Some tables allow a NULL.
--> max_id
COALESCE(a.max_id, 1)

--> tags_and_marks
leaf_alloc a LEFT JOIN leaf_mark m ON m.biz_tag = {mark_key}

--> tag_columns
a.biz_tag, {max_id}, a.step, m.digits, m.high_water, m.stride, m.generation, m.drop_under, {held}

--> READ_TAGS(tags)
SELECT {tag_columns} FROM {tags_and_marks} WHERE a.biz_tag {in} (:tags)

--> and_fixed
LEFT JOIN leaf_fixed f ON f.biz_tag = {mark_key}

--> READ_TAGS_AND_RULES(tags)
SELECT {tag_columns},
  r.mode, r.digits, r.max, r.pattern, r.zone, r.restart, r.keyed, f.mode, f.shape
FROM {tags_and_marks} LEFT JOIN leaf_rule r ON r.biz_tag = {mark_key} {and_fixed}
WHERE a.biz_tag {in} (:tags)

-- MySQL assigns in order, so `keyed` comes before the shape on which it depends.
--> FIX_RULE(tag, mode, shape, keyed)
INSERT INTO leaf_fixed (biz_tag, mode, shape, keyed)
SELECT :tag, :mode, :shape, :keyed {one_row} WHERE {open}
{or_update(biz_tag)}
  keyed = CASE leaf_fixed.shape WHEN '' THEN :keyed ELSE leaf_fixed.keyed END,
  shape = CASE leaf_fixed.shape WHEN '' THEN :shape ELSE leaf_fixed.shape END,
  mode = CASE leaf_fixed.mode WHEN '' THEN :mode ELSE leaf_fixed.mode END

--> LIST_NAMES(after, most)
SELECT biz_tag FROM leaf_alloc WHERE biz_tag > :after ORDER BY biz_tag LIMIT :most

--> PUT_MARK(tag, digits, high_water, stride)
INSERT INTO leaf_mark (biz_tag, digits, high_water, stride)
SELECT :tag, :digits, :high_water, :stride {one_row} WHERE {open}
{or_update(biz_tag, digits)} high_water = {greatest}(leaf_mark.high_water, :high_water),
  stride = :stride

-- A mark that only a skip has moved has a stride of 0, or -1 while it is in doubt.
--> LIST_ORPHANS
SELECT o.biz_tag, o.digits, plain.high_water
FROM leaf_mark o LEFT JOIN leaf_mark plain ON plain.biz_tag = o.biz_tag AND plain.digits = 0
WHERE o.digits > 0 AND o.stride NOT IN (0, -1)
  AND o.biz_tag NOT IN (SELECT {mark_key} FROM leaf_alloc a WHERE a.biz_tag IS NOT NULL)

-- ---- Claims -------------------------------------------------------------------------------------

--> LIST_KEYED
SELECT biz_tag FROM leaf_rule WHERE keyed > FALSE UNION SELECT biz_tag FROM leaf_fixed WHERE keyed > 0

--> tag_is_in_range(start, end, like)
biz_tag > :start AND biz_tag < :end

--> tag_is_like(...)
biz_tag LIKE :like ESCAPE '!'

--> LIST_TAGS_UNDER
SELECT biz_tag FROM leaf_alloc WHERE {tag_is_under}

--> LIST_MARKS_UNDER
SELECT biz_tag FROM leaf_mark WHERE {tag_is_in_range}

-- ---- A reservation, whose arguments are those of enum term --------------------------------------

--> start(tags, count, digits, size, from, last_start, floor, generation, new_generation, stride)
{greatest}(:from, CASE :digits WHEN 0 THEN {max_id} ELSE 1 END)

-- The driver's HOLD_TAGS counts these.
--> tags_that_meet_terms(...)
FROM {tags_and_marks} AND m.digits = :digits
WHERE {open} AND a.biz_tag {in} (:tags)
  AND {start} <= :last_start
  AND COALESCE(m.high_water, 0)
    BETWEEN :floor AND CASE :digits WHEN 0 THEN {start} ELSE :last_start END
  AND COALESCE(m.generation, 0) = :generation
  AND (:size = 0 OR COALESCE(m.stride, 0) >= 0)

--> RAISE_MARKS(...)
INSERT INTO leaf_mark (biz_tag, digits, high_water, generation, stride)
SELECT {mark_key}, :digits, {start} + :size, :new_generation, :stride
FROM leaf_alloc a WHERE {held} = :count AND a.biz_tag {in} (:tags)
{or_update(biz_tag, digits)}
  high_water = {greatest}(leaf_mark.high_water + :size, {offered_high_water}),
  generation = {greatest}(leaf_mark.generation, :new_generation),
  stride = CASE :size WHEN 0 THEN leaf_mark.stride ELSE :stride END

--> RAISE_MAX_IDS(...)
UPDATE leaf_alloc AS a SET max_id = {start} + :size {touch}
WHERE {held} = :count AND a.biz_tag {in} (:tags)

-- ---- Keyed counters -----------------------------------------------------------------------------

--> keyed_tag
FROM {tags_and_marks} AND m.digits = 0 {and_fixed}

--> keyed_start
{greatest}({max_id}, COALESCE(m.high_water, 1))

--> READ_KEYED_TAG(name)
SELECT a.biz_tag, {keyed_start}, f.skipped, f.skipped_through, m.stride, {held}
{keyed_tag} WHERE a.biz_tag = :name

-- The driver's VET_KEYED_TAG counts this.
--> keyed_tag_as_known(name, start, skipped, through)
{keyed_tag} WHERE {open} AND a.biz_tag = :name AND COALESCE(m.stride, 0) >= 0
  AND {keyed_start} = :start AND COALESCE(f.skipped, 0) = :skipped
  AND COALESCE(f.skipped_through, 0) = :through

--> OFFER_COUNTER(tag, period, key, next)
{insert_new} INTO leaf_counter (biz_tag, period, counter_key, next_id, taken)
SELECT :tag, :period, :key, :next, 0 {one_row} WHERE {held} = 1
{or_pass(biz_tag, period, counter_key)}

--> counter_start(tag, period, from, end, keys, sizes)
{greatest}(leaf_counter.next_id, :from)

--> counter_has_room(...)
{counter_start} <= :end - {offered_size}

-- A counter with no room changes too. Under REPEATABLE READ, a row that did not would be read back
-- from the snapshot, with another transaction's range.
--> TAKE_FROM_COUNTERS(...)
INSERT INTO leaf_counter (biz_tag, period, counter_key, next_id, taken)
SELECT :tag, :period, w.k, :from + w.size, w.size FROM {counters_wanted} WHERE {held} = 1
{or_update(biz_tag, period, counter_key)}
  taken = CASE WHEN {counter_has_room} THEN {offered_size}
    ELSE {least}(leaf_counter.taken, 0) - 1 END,
  next_id = CASE WHEN {counter_has_room} THEN {counter_start} + {offered_size}
    ELSE leaf_counter.next_id END

--> READ_COUNTERS(tag, period, keys)
SELECT counter_key, next_id, taken FROM {for_each(:keys)} leaf_counter
WHERE biz_tag = :tag AND period = :period AND counter_key {is_each(:keys)}

--> RAISE_COUNTERS(tags, periods, keys, nexts)
INSERT INTO leaf_counter (biz_tag, period, counter_key, next_id, taken)
SELECT w.t, w.p, w.k, w.n, 0 FROM {counters_given} WHERE {open}
{or_update(biz_tag, period, counter_key)} next_id = {greatest}(leaf_counter.next_id, {offered_next})

--> LIST_COUNTERS(tag, period, key, most)
SELECT period, counter_key, next_id FROM leaf_counter
WHERE biz_tag = :tag AND {counters_after} ORDER BY period, counter_key LIMIT :most

--> SKIP_NEW_COUNTERS(tag, by, through, room)
INSERT INTO leaf_fixed (biz_tag, skipped, skipped_through)
SELECT :tag, :by, :through {one_row} WHERE {open}
{or_update(biz_tag)} skipped = {least}(leaf_fixed.skipped, :room) + :by,
  skipped_through = {greatest}(leaf_fixed.skipped_through, :through)

-- ---- Receipts -----------------------------------------------------------------------------------

--> receipts_named(tag, names)
FROM {for_each(:names)} leaf_receipt WHERE biz_tag = :tag AND idempotency_key {is_each(:names)}

--> READ_RECEIPTS(...)
SELECT idempotency_key, asked, day, first_id FROM {for_each(:names)} leaf_receipt
WHERE {held} = 0 AND biz_tag = :tag AND idempotency_key {is_each(:names)}

--> into_receipts
INTO leaf_receipt (biz_tag, idempotency_key, asked, day, first_id, made_ms)

--> ADD_RECEIPTS(tag, names, askeds, days, distances, name)
INSERT {into_receipts} SELECT :tag, w.i, w.a, w.d, m.high_water - w.n, {now_ms}
FROM {receipts_given} CROSS JOIN {tags_and_marks} AND m.digits = 0
WHERE {held} = 1 AND a.biz_tag = :name AND m.high_water = a.max_id

--> ADD_KEYED_RECEIPTS(tag, names, askeds, days, distances, keys, period)
INSERT {into_receipts} SELECT :tag, w.i, w.a, w.d, c.next_id - w.n, {now_ms}
FROM {keyed_receipts_given} CROSS JOIN {for_w} leaf_counter c
WHERE {held} = 1 AND c.biz_tag = :tag AND c.period = :period AND c.counter_key = w.k AND c.taken > 0
{end_for_w}

--> OFFER_RECEIPTS(tag)
{insert_new} {into_receipts} SELECT :tag, w.i, w.a, w.d, w.n, {now_ms} FROM {receipts_given}
WHERE {open} {or_pass(biz_tag, idempotency_key)}

-- ---- Snowflake workers --------------------------------------------------------------------------

--> READ_SPANS(datacenter, lowest, highest)
SELECT worker, token, reserved_from_ms, reserved_until_ms FROM leaf_worker
WHERE datacenter = :datacenter AND worker BETWEEN :lowest AND :highest ORDER BY worker DESC

--> OFFER_SPAN(datacenter, worker, token, from, until, holder, old_token, old_until)
{insert_new} INTO leaf_worker
  (datacenter, worker, token, reserved_from_ms, reserved_until_ms, held_by)
SELECT :datacenter, :worker, :token, :from, :until, :holder {one_row} WHERE {open}
{or_pass(datacenter, worker)}

--> REPLACE_SPAN(...)
UPDATE leaf_worker
SET token = :token, reserved_from_ms = :from, reserved_until_ms = :until, held_by = :holder
WHERE {open} AND datacenter = :datacenter AND worker = :worker
  AND token = :old_token AND reserved_until_ms = :old_until

--> MERGE_SPAN(...)
UPDATE leaf_worker
SET token = :token, held_by = :holder, reserved_from_ms = {least}(reserved_from_ms, :from),
  reserved_until_ms = {greatest}(reserved_until_ms, :until)
WHERE {open} AND datacenter = :datacenter AND worker = :worker AND reserved_from_ms < :until

--> END_SPAN(datacenter, worker, token, until, new_token)
UPDATE leaf_worker SET reserved_until_ms = :until, token = :new_token
WHERE {open} AND datacenter = :datacenter AND worker = :worker AND token = :token

--> RELEASE_PINS(lease_from)
UPDATE leaf_worker SET token = 0 WHERE worker < :lease_from

--> LIST_SPANS
SELECT datacenter, worker, token, reserved_from_ms, reserved_until_ms, held_by FROM leaf_worker
ORDER BY datacenter, worker

-- ---- The store's standing, and its nodes --------------------------------------------------------

--> READ_STANDING(node)
SELECT {now_ms}, {site},
  s.revision, s.site, s.epoch, s.open_epoch, s.phase, s.evidence, s.silent_since_ms, s.starts,
  s.starts_known, s.opaque_skipped, s.resumed_starts,
  n.serial, n.starts, n.epoch, n.seen_ms, n.stopped
FROM leaf_store s LEFT JOIN leaf_node n ON n.id = :node WHERE s.id = 1

--> WRITE_STANDING(revision, site, epoch, open_epoch, phase, evidence, since, starts, known, skipped, resumed)
UPDATE leaf_store
SET revision = :revision + 1, site = :site, epoch = :epoch, open_epoch = :open_epoch,
  phase = :phase, evidence = :evidence, silent_since_ms = :since,
  starts = {greatest}(starts, :starts), starts_known = :known, opaque_skipped = :skipped,
  resumed_starts = :resumed
WHERE {open} AND id = 1 AND revision = :revision

--> ADD_STARTS(count)
UPDATE leaf_store SET starts = starts + :count WHERE {open} AND id = 1

--> node_columns
id, serial, starts, epoch, seen_ms, stopped, datacenter, worker, host, listeners, version

--> PUT_NODE(id, serial, starts, epoch, stopped, datacenter, worker, host, listeners, version)
INSERT INTO leaf_node ({node_columns})
SELECT :id, :serial, :starts, :epoch, {now_ms}, :stopped, :datacenter, :worker, :host, :listeners,
  :version {one_row} WHERE {open}
{or_update(id)} serial = {greatest}(leaf_node.serial, :serial), starts = :starts, epoch = :epoch,
  seen_ms = {now_ms}, stopped = :stopped, datacenter = :datacenter, worker = :worker, host = :host,
  listeners = :listeners, version = :version

--> LIST_NODES
SELECT {node_columns}, {now_ms} FROM leaf_node ORDER BY host, listeners, id

--> EXPIRE_NODES(before)
DELETE FROM leaf_node WHERE {open} AND seen_ms < :before

--> EXPIRE_RATES
DELETE FROM leaf_rate WHERE {open} AND node NOT IN (SELECT id FROM leaf_node)

--> PUT_RATE(tag, digits, node, per_second)
INSERT INTO leaf_rate (biz_tag, digits, node, per_second)
SELECT :tag, :digits, :node, :per_second {one_row} WHERE {open}
{or_update(biz_tag, digits, node)} per_second = :per_second

--> READ_RATES(tags, since)
SELECT r.biz_tag, r.digits, SUM(r.per_second) FROM leaf_rate r JOIN leaf_node n ON n.id = r.node
WHERE r.biz_tag {in} (:tags) AND n.seen_ms >= :since GROUP BY r.biz_tag, r.digits

-- ---- Administration -----------------------------------------------------------------------------

--> counters_where
{max_id}, a.step, m.digits, m.high_water FROM {tags_and_marks} WHERE a.biz_tag

--> LIST_TAGS
SELECT a.biz_tag, a.description, {counters_where} IS NOT NULL ORDER BY a.biz_tag, m.digits

--> LIST_BARE_TAGS
SELECT a.biz_tag, NULL, {counters_where} IS NOT NULL ORDER BY a.biz_tag, m.digits

--> SHOW_TAG(tag)
SELECT a.biz_tag, a.description, {counters_where} = :tag ORDER BY m.digits

--> SHOW_BARE_TAG(tag)
SELECT a.biz_tag, NULL, {counters_where} = :tag ORDER BY m.digits

--> LIST_ROWS
SELECT biz_tag, {max_id}, step, description FROM leaf_alloc a WHERE biz_tag IS NOT NULL

--> LIST_BARE_ROWS
SELECT biz_tag, {max_id}, step, NULL FROM leaf_alloc a WHERE biz_tag IS NOT NULL

--> LIST_MARKS
SELECT biz_tag, digits, high_water, stride FROM leaf_mark

--> PROBE_DESCRIPTION
SELECT description FROM leaf_alloc LIMIT 0

--> OFFER_TAG(tag, max_id, step, description)
{insert_new} INTO leaf_alloc (biz_tag, max_id, step, description)
VALUES (:tag, :max_id, :step, :description) {or_pass(biz_tag)}

--> OFFER_BARE_TAG(...)
{insert_new} INTO leaf_alloc (biz_tag, max_id, step) VALUES (:tag, :max_id, :step)
{or_pass(biz_tag)}

-- The lock makes these two see a row that another writer has only just committed.
--> READ_BACK_TAG(tag)
SELECT biz_tag, {max_id}, description, step FROM leaf_alloc a WHERE biz_tag = :tag {sharing}

--> READ_BACK_BARE_TAG(tag)
SELECT biz_tag, {max_id}, NULL, step FROM leaf_alloc a WHERE biz_tag = :tag {sharing}

--> LOCK_TAG(tag)
SELECT 1 FROM leaf_alloc WHERE biz_tag = :tag {locking}

--> MOVE_MAX_ID(tag, new, old)
UPDATE leaf_alloc AS a SET max_id = :new {touch} WHERE biz_tag = :tag AND {max_id} = :old

--> MERGE_MAX_ID(tag, new)
UPDATE leaf_alloc AS a SET max_id = {greatest}({max_id}, :new) {touch}
WHERE {open} AND biz_tag = :tag

--> OFFER_MARK(tag, drop_below)
{insert_new} INTO leaf_mark (biz_tag, digits, high_water, drop_under)
VALUES (:tag, 0, 0, :drop_below) {or_pass(biz_tag, digits)}

--> MERGE_MARK(tag, digits, high_water, stride)
INSERT INTO leaf_mark (biz_tag, digits, high_water, stride, drop_under)
VALUES (:tag, :digits, :high_water, :stride, :high_water)
{or_update(biz_tag, digits)} high_water = {greatest}(leaf_mark.high_water, :high_water),
  stride = {greatest}(leaf_mark.stride, :stride),
  drop_under = {greatest}(leaf_mark.drop_under, :high_water)

--> EDIT_MARK(tag, digits, high_water, generation, drop_below, old_high_water, stride)
UPDATE leaf_mark
SET high_water = :high_water, generation = :generation, drop_under = :drop_below, stride = :stride
WHERE biz_tag = :tag AND digits = :digits AND high_water = :old_high_water

--> SET_STEP(tag, step)
UPDATE leaf_alloc SET step = :step {touch} WHERE biz_tag = :tag

--> SET_DESCRIPTION(tag, description)
UPDATE leaf_alloc SET description = :description {touch} WHERE biz_tag = :tag

--> rules_of
SELECT n.biz_tag, r.mode, r.digits, r.max, r.pattern, r.zone, r.restart,
  CASE WHEN r.keyed THEN 1 WHEN NOT r.keyed THEN 0 END,
  f.mode, f.shape, f.keyed, f.skipped, f.skipped_through FROM

--> joined_to_rules
n LEFT JOIN leaf_rule r ON r.biz_tag = n.biz_tag LEFT JOIN leaf_fixed f ON f.biz_tag = n.biz_tag

--> LIST_RULES
{rules_of} (SELECT biz_tag FROM leaf_rule UNION SELECT biz_tag FROM leaf_fixed) {joined_to_rules}

--> READ_RULES(tags)
{rules_of} (SELECT biz_tag FROM leaf_rule WHERE biz_tag {in} (:tags)
  UNION SELECT biz_tag FROM leaf_fixed WHERE biz_tag {in} (:tags)) {joined_to_rules}

--> OFFER_RULE(tag, mode, digits, max, pattern, zone, restart, keyed)
{insert_new} INTO leaf_rule (biz_tag, mode, digits, max, pattern, zone, restart, keyed)
VALUES (:tag, :mode, :digits, :max, :pattern, :zone, :restart, :keyed <> 0) {or_pass(biz_tag)}

--> SET_RULE(...)
UPDATE leaf_rule SET mode = :mode, digits = :digits, max = :max WHERE biz_tag = :tag

--> MERGE_SKIPPED(tag, skipped, through)
UPDATE leaf_fixed
SET skipped = {greatest}(skipped, :skipped), skipped_through = {greatest}(skipped_through, :through)
WHERE biz_tag = :tag

--> READ_FULLEST(tag, first, last, most)
SELECT MAX(next_id) FROM (SELECT next_id FROM leaf_counter
  WHERE biz_tag = :tag AND period BETWEEN :first AND :last LIMIT :most) counters

--> LIST_COUNTED_TAGS
SELECT DISTINCT biz_tag FROM leaf_counter UNION SELECT DISTINCT biz_tag FROM leaf_receipt

--> LIST_RECEIPTS(tag, after, most)
SELECT idempotency_key, asked, day, first_id FROM leaf_receipt
WHERE biz_tag = :tag AND idempotency_key > :after ORDER BY idempotency_key LIMIT :most
