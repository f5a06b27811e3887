-- The embedded store, leaf.db in the data folder. mysql.sql explains the columns.

CREATE TABLE IF NOT EXISTS leaf_alloc (
  biz_tag     TEXT    NOT NULL PRIMARY KEY,
  max_id      INTEGER NOT NULL DEFAULT 1,
  step        INTEGER NOT NULL,
  description TEXT,
  update_time TEXT    NOT NULL DEFAULT CURRENT_TIMESTAMP
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS leaf_mark (
  biz_tag    TEXT    NOT NULL,
  digits     INTEGER NOT NULL,
  high_water INTEGER NOT NULL,
  stride     INTEGER NOT NULL DEFAULT 0,
  generation INTEGER NOT NULL DEFAULT 0,
  drop_under INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (biz_tag, digits)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS leaf_rule (
  biz_tag TEXT    NOT NULL PRIMARY KEY,
  mode    TEXT,
  digits  INTEGER,
  max     INTEGER,
  pattern TEXT,
  zone    TEXT,
  restart TEXT,
  keyed   INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS leaf_rule_keyed ON leaf_rule (keyed);

CREATE TABLE IF NOT EXISTS leaf_fixed (
  biz_tag         TEXT    NOT NULL PRIMARY KEY,
  mode            TEXT    NOT NULL DEFAULT '',
  shape           TEXT    NOT NULL DEFAULT '',
  keyed           INTEGER NOT NULL DEFAULT 0,
  skipped         INTEGER NOT NULL DEFAULT 0,
  skipped_through INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS leaf_fixed_keyed ON leaf_fixed (keyed);

CREATE TABLE IF NOT EXISTS leaf_counter (
  biz_tag     TEXT    NOT NULL,
  period      INTEGER NOT NULL,
  counter_key TEXT    NOT NULL,
  next_id     INTEGER NOT NULL,
  taken       INTEGER NOT NULL,
  PRIMARY KEY (biz_tag, period, counter_key)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS leaf_receipt (
  biz_tag         TEXT    NOT NULL,
  idempotency_key TEXT    NOT NULL,
  asked           INTEGER NOT NULL,
  day             INTEGER NOT NULL,
  first_id        INTEGER NOT NULL,
  made_ms         INTEGER NOT NULL,
  PRIMARY KEY (biz_tag, idempotency_key)
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS leaf_receipt_age ON leaf_receipt (made_ms);

CREATE TABLE IF NOT EXISTS leaf_worker (
  datacenter        INTEGER NOT NULL,
  worker            INTEGER NOT NULL,
  token             INTEGER NOT NULL,
  reserved_from_ms  INTEGER NOT NULL,
  reserved_until_ms INTEGER NOT NULL,
  held_by           TEXT    NOT NULL,
  PRIMARY KEY (datacenter, worker)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS leaf_node (
  id         INTEGER NOT NULL PRIMARY KEY,
  serial     INTEGER NOT NULL,
  starts     INTEGER NOT NULL,
  epoch      INTEGER NOT NULL,
  seen_ms    INTEGER NOT NULL,
  stopped    INTEGER NOT NULL,
  datacenter INTEGER NOT NULL,
  worker     INTEGER NOT NULL,
  host       TEXT    NOT NULL,
  listeners  TEXT    NOT NULL,
  version    TEXT    NOT NULL
) STRICT;

CREATE TABLE IF NOT EXISTS leaf_rate (
  biz_tag    TEXT    NOT NULL,
  digits     INTEGER NOT NULL,
  node       INTEGER NOT NULL,
  per_second INTEGER NOT NULL,
  PRIMARY KEY (biz_tag, digits, node)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS leaf_store (
  id              INTEGER NOT NULL PRIMARY KEY,
  revision        INTEGER NOT NULL DEFAULT 0,
  site            TEXT    NOT NULL DEFAULT '',
  epoch           INTEGER NOT NULL DEFAULT 0,
  open_epoch      INTEGER NOT NULL DEFAULT 0,
  phase           INTEGER NOT NULL DEFAULT 0,
  evidence        INTEGER NOT NULL DEFAULT 0,
  silent_since_ms INTEGER NOT NULL DEFAULT 0,
  starts          INTEGER NOT NULL DEFAULT 0,
  starts_known    INTEGER NOT NULL DEFAULT 0,
  opaque_skipped  INTEGER NOT NULL DEFAULT 0,
  resumed_starts  INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT OR IGNORE INTO leaf_store (id) VALUES (1);

-- A row named 'sealed' stops all reservations: `leafctl move` has carried the store to a database.
CREATE TABLE IF NOT EXISTS leaf_meta (
  name  TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO leaf_meta (name, value)
  SELECT 'identity', lower(hex(randomblob(16))) WHERE NOT EXISTS (SELECT 1 FROM leaf_meta);
INSERT OR IGNORE INTO leaf_meta (name, value) VALUES ('format', '2');
