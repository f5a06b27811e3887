-- leafd's tables for MySQL and MariaDB:  mysql DATABASE < sql/mysql.sql
-- It can be run any number of times, and leaves existing tables and rows alone.

-- One row for each tag. This is Meituan Leaf's table, and Java Leaf may use it at the same time.
CREATE TABLE IF NOT EXISTS leaf_alloc (
  biz_tag     varchar(128) NOT NULL DEFAULT '',
  max_id      bigint       NOT NULL DEFAULT 1, -- the first ID not yet reserved
  step        int          NOT NULL,           -- the smallest reservation
  description varchar(256) DEFAULT NULL,
  update_time timestamp    NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  PRIMARY KEY (biz_tag)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The high-water mark of each counter. It outlives the tag's row, so never delete one.
CREATE TABLE IF NOT EXISTS leaf_mark (
  biz_tag    varbinary(512) NOT NULL,
  digits     int            NOT NULL,           -- 0 for segment and sequence, else an opaque width
  high_water bigint         NOT NULL,           -- the first position that leafd has not reserved
  stride     bigint         NOT NULL DEFAULT 0, -- what a node takes at a time; below 0 in doubt
  generation bigint         NOT NULL DEFAULT 0, -- raised by `leafctl tag reset`
  drop_under bigint         NOT NULL DEFAULT 0, -- nodes drop the IDs that they hold below it
  PRIMARY KEY (biz_tag, digits)
) ENGINE = InnoDB;

-- A tag's rule, if it has one. The columns are the options of `leafctl tag add`.
CREATE TABLE IF NOT EXISTS leaf_rule (
  biz_tag varbinary(512) NOT NULL,
  mode    varchar(16)    DEFAULT NULL, -- segment, sequence or opaque
  digits  int            DEFAULT NULL,
  max     bigint         DEFAULT NULL, -- the last ID
  pattern varchar(255)   DEFAULT NULL,
  zone    varchar(255)   DEFAULT NULL,
  restart varchar(16)    DEFAULT NULL, -- day, month or year
  keyed   boolean        NOT NULL DEFAULT FALSE,
  PRIMARY KEY (biz_tag),
  KEY (keyed)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What a tag has issued IDs under, and so can never change. It outlives the tag's rows.
CREATE TABLE IF NOT EXISTS leaf_fixed (
  biz_tag         varbinary(512)  NOT NULL,
  mode            varbinary(16)   NOT NULL DEFAULT '', -- with the digits; empty for any
  shape           varbinary(1024) NOT NULL DEFAULT '', -- the keying, restart, zone and pattern
  keyed           int             NOT NULL DEFAULT 0,
  skipped         bigint          NOT NULL DEFAULT 0,  -- what a new counter must leave out,
  skipped_through int             NOT NULL DEFAULT 0,  -- if its period is no later than this
  PRIMARY KEY (biz_tag),
  KEY (keyed)
) ENGINE = InnoDB;

-- The counters of the tags that are keyed or restart. Never delete one.
CREATE TABLE IF NOT EXISTS leaf_counter (
  biz_tag     varbinary(512) NOT NULL,
  period      int            NOT NULL, -- its first day, such as 20270101; 0 if it never restarts
  counter_key varbinary(512) NOT NULL, -- empty if the tag is not keyed
  next_id     bigint         NOT NULL,
  taken       bigint         NOT NULL, -- by the last transaction, or below 0 if it had no room
  PRIMARY KEY (biz_tag, period, counter_key)
) ENGINE = InnoDB;

-- What each idempotency key was given. A row expires after a day.
CREATE TABLE IF NOT EXISTS leaf_receipt (
  biz_tag         varbinary(512) NOT NULL,
  idempotency_key varbinary(255) NOT NULL,
  asked           bigint         NOT NULL, -- a hash of the request's parameters
  day             int            NOT NULL, -- that the IDs show, or 0
  first_id        bigint         NOT NULL,
  made_ms         bigint         NOT NULL,
  PRIMARY KEY (biz_tag, idempotency_key),
  KEY (made_ms)
) ENGINE = InnoDB;

-- Which span of each snowflake worker's time is reserved, in Unix milliseconds.
CREATE TABLE IF NOT EXISTS leaf_worker (
  datacenter        bigint       NOT NULL,
  worker            bigint       NOT NULL,
  token             bigint       NOT NULL, -- 0 for a pin that has been released
  reserved_from_ms  bigint       NOT NULL,
  reserved_until_ms bigint       NOT NULL,
  held_by           varchar(255) NOT NULL, -- host, process and node
  PRIMARY KEY (datacenter, worker)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The nodes, as each last recorded itself. Times are by the database's clock.
CREATE TABLE IF NOT EXISTS leaf_node (
  id         bigint        NOT NULL, -- kept in its data folder
  serial     bigint        NOT NULL, -- rises with each of its commits, so it can tell a lost one
  starts     bigint        NOT NULL, -- its share of leaf_store.starts
  epoch      bigint        NOT NULL, -- the last in which it put back what it remembers
  seen_ms    bigint        NOT NULL,
  stopped    int           NOT NULL,
  datacenter bigint        NOT NULL,
  worker     bigint        NOT NULL, -- -1 for none
  host       varchar(255)  NOT NULL,
  listeners  varchar(1024) NOT NULL,
  version    varchar(32)   NOT NULL,
  PRIMARY KEY (id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- How fast each node draws on its busy counters, which sizes the skip after a restore.
CREATE TABLE IF NOT EXISTS leaf_rate (
  biz_tag    varbinary(512) NOT NULL,
  digits     int            NOT NULL,
  node       bigint         NOT NULL,
  per_second bigint         NOT NULL,
  PRIMARY KEY (biz_tag, digits, node)
) ENGINE = InnoDB;

-- One row: whether reservations may go on. docs/formats.md explains it.
CREATE TABLE IF NOT EXISTS leaf_store (
  id              int            NOT NULL,
  revision        bigint         NOT NULL DEFAULT 0,
  site            varbinary(512) NOT NULL DEFAULT '',
  epoch           bigint         NOT NULL DEFAULT 0,
  open_epoch      bigint         NOT NULL DEFAULT 0,
  phase           int            NOT NULL DEFAULT 0,
  evidence        int            NOT NULL DEFAULT 0,
  silent_since_ms bigint         NOT NULL DEFAULT 0,
  starts          bigint         NOT NULL DEFAULT 0,
  starts_known    bigint         NOT NULL DEFAULT 0,
  opaque_skipped  bigint         NOT NULL DEFAULT 0,
  resumed_starts  bigint         NOT NULL DEFAULT 0,
  PRIMARY KEY (id)
) ENGINE = InnoDB;

INSERT IGNORE INTO leaf_store (id) VALUES (1);

-- What all nodes must agree on: the format, the identity, the snowflake layout and the opaque key.
CREATE TABLE IF NOT EXISTS leaf_meta (
  name  varbinary(64)  NOT NULL,
  value varbinary(1024) NOT NULL,
  PRIMARY KEY (name)
) ENGINE = InnoDB;

-- Only a new store gets its identity here. An older one gets it from a node, which may recall one.
START TRANSACTION;
SELECT COUNT(*) = 0 INTO @is_new FROM leaf_meta WHERE name = 'format';
SET @identity = COALESCE(@identity, LEFT(SHA2(CONCAT(UUID(), RAND()), 256), 32));
COMMIT;
INSERT IGNORE INTO leaf_meta (name, value) SELECT 'identity', @identity FROM DUAL WHERE @is_new;

-- Tables that release 1.0.0 made have format 1 until `leafctl store fence`.
START TRANSACTION;
SELECT IF(COUNT(*) > 0, '1', '2') INTO @format FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'leaf_mark' AND column_name = 'drop_below';
COMMIT;
INSERT IGNORE INTO leaf_meta (name, value) VALUES ('format', @format);
