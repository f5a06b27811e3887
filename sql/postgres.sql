-- leafd's tables for PostgreSQL:  psql -v ON_ERROR_STOP=1 DATABASE < sql/postgres.sql
-- It can be run any number of times, and leaves existing tables and rows alone.
-- leafd finds the primary keys by their names.

BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
SET LOCAL lock_timeout = 0;

DO $$ BEGIN
  -- IF NOT EXISTS fails when two sessions make a table at once.
  PERFORM pg_advisory_xact_lock(1818583398, 0);
  -- Missing tables join those that exist, which would otherwise be hidden by empty ones earlier in
  -- the search_path. Locking pg_class for this also shows to_regclass what was made meanwhile.
  PERFORM set_config('search_path',
                     relnamespace::regnamespace || ',' || current_setting('search_path'), true)
    FROM pg_class WHERE oid = to_regclass('leaf_mark');

  -- One row for each tag. This is Meituan Leaf's table, and a fork may use it at the same time.
  IF to_regclass('leaf_alloc') IS NULL THEN
    CREATE TABLE leaf_alloc (
      biz_tag     varchar(128) COLLATE "C" PRIMARY KEY,
      max_id      bigint       NOT NULL DEFAULT 1, -- the first ID not yet reserved
      step        int          NOT NULL,           -- the smallest reservation
      description varchar(256),
      update_time timestamptz  NOT NULL DEFAULT now()
    );
    CREATE OR REPLACE FUNCTION leaf_touch() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN NEW.update_time = now(); RETURN NEW; END';
    CREATE TRIGGER leaf_touch BEFORE UPDATE ON leaf_alloc
      FOR EACH ROW EXECUTE FUNCTION leaf_touch();
  END IF;
END $$;

-- The high-water mark of each counter. It outlives the tag's row, so never delete one.
CREATE TABLE IF NOT EXISTS leaf_mark (
  biz_tag    text COLLATE "C",
  digits     int,                       -- 0 for segment and sequence, else an opaque width
  high_water bigint NOT NULL,           -- the first position that leafd has not reserved
  stride     bigint NOT NULL DEFAULT 0, -- what a node takes at a time; below 0 in doubt
  generation bigint NOT NULL DEFAULT 0, -- raised by `leafctl tag reset`
  drop_under bigint NOT NULL DEFAULT 0, -- nodes drop the IDs that they hold below it
  CONSTRAINT leaf_mark_pkey PRIMARY KEY (biz_tag, digits)
);

-- A tag's rule, if it has one. The columns are the options of `leafctl tag add`.
CREATE TABLE IF NOT EXISTS leaf_rule (
  biz_tag text COLLATE "C",
  mode    text,   -- segment, sequence or opaque
  digits  int,
  max     bigint, -- the last ID
  pattern text,
  zone    text,
  restart text,   -- day, month or year
  keyed   boolean NOT NULL DEFAULT FALSE,
  CONSTRAINT leaf_rule_pkey PRIMARY KEY (biz_tag)
);

-- What a tag has issued IDs under, and so can never change. It outlives the tag's rows.
CREATE TABLE IF NOT EXISTS leaf_fixed (
  biz_tag         text COLLATE "C",
  mode            text   NOT NULL DEFAULT '', -- with the digits; empty for any
  shape           text   NOT NULL DEFAULT '', -- the keying, restart, zone and pattern
  keyed           int    NOT NULL DEFAULT 0,
  skipped         bigint NOT NULL DEFAULT 0,  -- what a new counter must leave out,
  skipped_through int    NOT NULL DEFAULT 0,  -- if its period is no later than this
  CONSTRAINT leaf_fixed_pkey PRIMARY KEY (biz_tag)
);

-- The counters of the tags that are keyed or restart. Never delete one.
CREATE TABLE IF NOT EXISTS leaf_counter (
  biz_tag     text COLLATE "C",
  period      int,              -- its first day, such as 20270101; 0 if it never restarts
  counter_key text COLLATE "C", -- empty if the tag is not keyed
  next_id     bigint NOT NULL,
  taken       bigint NOT NULL,  -- by the last transaction, or below 0 if it had no room
  CONSTRAINT leaf_counter_pkey PRIMARY KEY (biz_tag, period, counter_key)
) WITH (fillfactor = 80); -- room to update a row without touching the key

-- What each idempotency key was given. A row expires after a day.
CREATE TABLE IF NOT EXISTS leaf_receipt (
  biz_tag         text COLLATE "C",
  idempotency_key text COLLATE "C",
  asked           bigint NOT NULL, -- a hash of the request's parameters
  day             int    NOT NULL, -- that the IDs show, or 0
  first_id        bigint NOT NULL,
  made_ms         bigint NOT NULL,
  CONSTRAINT leaf_receipt_pkey PRIMARY KEY (biz_tag, idempotency_key)
);

-- CREATE INDEX IF NOT EXISTS would lock tables that are in use, in another order than nodes do.
DO $$ BEGIN
  IF to_regclass('leaf_rule_keyed') IS NULL THEN
    CREATE INDEX leaf_rule_keyed ON leaf_rule (keyed);
  END IF;
  IF to_regclass('leaf_fixed_keyed') IS NULL THEN
    CREATE INDEX leaf_fixed_keyed ON leaf_fixed (keyed);
  END IF;
  IF to_regclass('leaf_receipt_age') IS NULL THEN
    CREATE INDEX leaf_receipt_age ON leaf_receipt (made_ms);
  END IF;
END $$;

-- Which span of each snowflake worker's time is reserved, in Unix milliseconds.
CREATE TABLE IF NOT EXISTS leaf_worker (
  datacenter        bigint,
  worker            bigint,
  token             bigint NOT NULL, -- 0 for a pin that has been released
  reserved_from_ms  bigint NOT NULL,
  reserved_until_ms bigint NOT NULL,
  held_by           text   NOT NULL, -- host, process and node
  CONSTRAINT leaf_worker_pkey PRIMARY KEY (datacenter, worker)
);

-- The nodes, as each last recorded itself. Times are by the database's clock.
CREATE TABLE IF NOT EXISTS leaf_node (
  id         bigint,          -- kept in its data folder
  serial     bigint NOT NULL, -- rises with each of its commits, so it can tell a lost one
  starts     bigint NOT NULL, -- its share of leaf_store.starts
  epoch      bigint NOT NULL, -- the last in which it put back what it remembers
  seen_ms    bigint NOT NULL,
  stopped    int    NOT NULL,
  datacenter bigint NOT NULL,
  worker     bigint NOT NULL, -- -1 for none
  host       text   NOT NULL,
  listeners  text   NOT NULL,
  version    text   NOT NULL,
  CONSTRAINT leaf_node_pkey PRIMARY KEY (id)
);

-- How fast each node draws on its busy counters, which sizes the skip after a restore.
CREATE TABLE IF NOT EXISTS leaf_rate (
  biz_tag    text COLLATE "C",
  digits     int,
  node       bigint,
  per_second bigint NOT NULL,
  CONSTRAINT leaf_rate_pkey PRIMARY KEY (biz_tag, digits, node)
);

-- One row: whether reservations may go on. docs/formats.md explains it.
CREATE TABLE IF NOT EXISTS leaf_store (
  id              int,
  revision        bigint NOT NULL DEFAULT 0,
  site            text   NOT NULL DEFAULT '',
  epoch           bigint NOT NULL DEFAULT 0,
  open_epoch      bigint NOT NULL DEFAULT 0,
  phase           int    NOT NULL DEFAULT 0,
  evidence        int    NOT NULL DEFAULT 0,
  silent_since_ms bigint NOT NULL DEFAULT 0,
  starts          bigint NOT NULL DEFAULT 0,
  starts_known    bigint NOT NULL DEFAULT 0,
  opaque_skipped  bigint NOT NULL DEFAULT 0,
  resumed_starts  bigint NOT NULL DEFAULT 0,
  CONSTRAINT leaf_store_pkey PRIMARY KEY (id)
);

INSERT INTO leaf_store (id) VALUES (1) ON CONFLICT (id) DO NOTHING;

-- What all nodes must agree on: the format, the identity, the snowflake layout and the opaque key.
CREATE TABLE IF NOT EXISTS leaf_meta (
  name  text COLLATE "C",
  value text NOT NULL,
  CONSTRAINT leaf_meta_pkey PRIMARY KEY (name)
);

-- Only a new store gets its identity here: a random one, unless a node recalls one.
INSERT INTO leaf_meta (name, value)
  SELECT 'identity', COALESCE(NULLIF(current_setting('leaf.identity', true), ''),
                              replace(gen_random_uuid()::text, '-', ''))
  WHERE NOT EXISTS (SELECT FROM leaf_meta WHERE name = 'format')
  ON CONFLICT (name) DO NOTHING;
INSERT INTO leaf_meta (name, value) VALUES ('format', '2') ON CONFLICT (name) DO NOTHING;

COMMIT;
