-- What the nodes of one data folder remember of their store: memory.db.

-- The store that the folder belongs to.
CREATE TABLE IF NOT EXISTS home (
  id       INTEGER NOT NULL PRIMARY KEY CHECK (id = 1),
  identity TEXT    NOT NULL, -- empty while the store has none
  address  TEXT    NOT NULL, -- where it was last found
  store    TEXT    NOT NULL  -- its key in the other tables
) STRICT;

-- The highest mark seen of each counter.
CREATE TABLE IF NOT EXISTS floor (
  store      TEXT    NOT NULL,
  biz_tag    TEXT    NOT NULL,
  digits     INTEGER NOT NULL CHECK (digits = 0 OR digits BETWEEN 8 AND 18),
  high_water INTEGER NOT NULL,
  stride     INTEGER NOT NULL,
  generation INTEGER NOT NULL,
  PRIMARY KEY (store, biz_tag, digits)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS opaque_key (
  store TEXT NOT NULL PRIMARY KEY,
  value TEXT NOT NULL CHECK (length(value) = 64 AND value NOT GLOB '*[^0-9a-f]*')
) STRICT, WITHOUT ROWID;

-- The lanes that the store has been seen to lack.
CREATE TABLE IF NOT EXISTS lane (
  store TEXT    NOT NULL,
  lane  INTEGER NOT NULL CHECK (lane BETWEEN 0 AND 9),
  owner TEXT    NOT NULL,
  PRIMARY KEY (store, lane)
) STRICT, WITHOUT ROWID;
