/* The statements that every driver spells alike, given these macros of its own:
 *
 * IS_OPEN, HELD   the session's variables
 * SITE, NOW_MS    the site last found, and the database's Unix time
 * STILL_WRITER    any condition that fails once the server is read-only
 * MARK_KEY        leaf_mark.biz_tag for the row `a` of leaf_alloc
 * INSERT_NEW      an INSERT that passes over a row that exists
 * OR_UPDATE       what follows an INSERT to change such a row instead
 * ONE_ROW         what lets a SELECT of constants have a WHERE
 * LOCKING, SHARING what makes a SELECT lock its rows, alone or with other readers
 * TOUCH           any assignment that keeps leaf_alloc.update_time current
 * GREATEST, LEAST */
#ifndef LEAF_COMMON_SQL_H
#define LEAF_COMMON_SQL_H

#include "store/statements.h"

#define SQL_TEXT_COMMIT "COMMIT"
#define SQL_TEXT_READ_OPEN "SELECT " IS_OPEN
#define SQL_TEXT_PROBE_TABLES                                                             \
    "SELECT 1 FROM leaf_alloc, leaf_mark, leaf_worker, leaf_meta, leaf_node, leaf_rate, " \
    "leaf_store LIMIT 0"

#define SQL_TEXT_READ_META "SELECT name, value FROM leaf_meta"
#define SQL_TEXT_LOCK_META SQL_TEXT_READ_META SHARING
#define SQL_TEXT_OFFER_META \
    INSERT_NEW " INTO leaf_meta (name, value) SELECT ?1, ?2" ONE_ROW " WHERE " IS_OPEN

/* Some tables allow a NULL, which counts as 1. */
#define MAX_ID "COALESCE(a.max_id, 1)"
#define TAGS_WITH_MARKS " FROM leaf_alloc a LEFT JOIN leaf_mark m ON m.biz_tag = " MARK_KEY

#define SQL_TEXT_READ_TAGS                                                                   \
    "SELECT a.biz_tag, " MAX_ID ", a.step, m.digits, m.high_water, m.stride, m.generation, " \
    "m.drop_below, " HELD TAGS_WITH_MARKS " WHERE a.biz_tag IN (?1)"

/* The pieces of a reservation. */
#define LOWEST_START GREATEST "(?5, CASE ?3 WHEN 0 THEN " MAX_ID " ELSE 1 END)"
#define OLD_MARK "COALESCE(m.high_water, 0)"
#define MARK_MEETS_TERMS                                         \
    OLD_MARK " BETWEEN ?7 AND CASE ?3 WHEN 0 THEN " LOWEST_START \
             " ELSE ?6 END AND COALESCE(m.generation, 0) = ?8 "  \
             "AND (?4 = 0 OR COALESCE(m.stride, 0) >= 0)"
#define TAGS_THAT_MEET_TERMS                                                                       \
    TAGS_WITH_MARKS " AND m.digits = ?3 WHERE " IS_OPEN " AND a.biz_tag IN (?1) AND " LOWEST_START \
                    " <= ?6 AND " MARK_MEETS_TERMS
#define ALL_HELD HELD " = ?2 AND a.biz_tag IN (?1)"
#define INSERT_MARKS                                                                           \
    "INSERT INTO leaf_mark (biz_tag, digits, high_water, generation, stride) SELECT " MARK_KEY \
    ", ?3, " LOWEST_START " + ?4, ?9, ?10 FROM leaf_alloc a WHERE " ALL_HELD
#define NEW_STRIDE "CASE ?4 WHEN 0 THEN leaf_mark.stride ELSE ?10 END"
#define SQL_TEXT_RAISE_MAX_IDS \
    "UPDATE leaf_alloc AS a SET max_id = " LOWEST_START " + ?4" TOUCH " WHERE " ALL_HELD

#define SPAN_COLUMNS "worker, token, reserved_from_ms, reserved_until_ms"
#define SQL_TEXT_READ_SPANS                                                                        \
    "SELECT " SPAN_COLUMNS " FROM leaf_worker WHERE datacenter = ?1 AND worker BETWEEN ?2 AND ?3 " \
    "ORDER BY worker DESC"
#define SQL_TEXT_OFFER_SPAN                                                \
    INSERT_NEW " INTO leaf_worker (datacenter, " SPAN_COLUMNS ", holder) " \
               "SELECT ?1, ?2, ?3, ?4, ?5, ?6" ONE_ROW " WHERE " IS_OPEN
#define THE_WORKER " WHERE " IS_OPEN " AND datacenter = ?1 AND worker = ?2"
#define SQL_TEXT_REPLACE_SPAN                                                            \
    "UPDATE leaf_worker SET token = ?3, reserved_from_ms = ?4, reserved_until_ms = ?5, " \
    "holder = ?6" THE_WORKER " AND token = ?7 AND reserved_until_ms = ?8"
#define SQL_TEXT_END_SPAN \
    "UPDATE leaf_worker SET reserved_until_ms = ?4, token = ?5" THE_WORKER " AND token = ?3"
#define SQL_TEXT_MERGE_SPAN                                                                      \
    "UPDATE leaf_worker SET token = ?3, holder = ?6, reserved_from_ms = " LEAST                  \
    "(reserved_from_ms, ?4), reserved_until_ms = " GREATEST "(reserved_until_ms, ?5)" THE_WORKER \
    " AND reserved_from_ms < ?5"
#define SQL_TEXT_RELEASE_PINS "UPDATE leaf_worker SET token = 0 WHERE worker < ?1"
#define SQL_TEXT_LIST_SPANS \
    "SELECT datacenter, " SPAN_COLUMNS ", holder FROM leaf_worker ORDER BY datacenter, worker"

#define IN_EPOCH " FROM leaf_store WHERE id = 1 AND epoch = ?1 AND site = " SITE
#define SQL_TEXT_SIGN                                                           \
    "UPDATE leaf_node SET serial = " GREATEST "(serial + 1, ?3) WHERE " IS_OPEN \
    " AND id = ?1 AND serial >= ?2" STILL_WRITER

#define SQL_TEXT_READ_STANDING                                                                     \
    "SELECT " NOW_MS ", " SITE                                                                     \
    ", s.revision, s.site, s.epoch, s.open_epoch, s.phase, s.evidence, "                           \
    "s.silent_since_ms, s.starts, s.starts_known, s.opaque_skipped, n.serial, n.starts, n.epoch, " \
    "n.seen_ms, n.stopped FROM leaf_store s LEFT JOIN leaf_node n ON n.id = ?1 WHERE s.id = 1"
#define THE_STORE " WHERE " IS_OPEN " AND id = 1"
#define SQL_TEXT_WRITE_STANDING                                                                   \
    "UPDATE leaf_store SET revision = ?1 + 1, site = ?2, epoch = ?3, open_epoch = ?4, phase = "   \
    "?5, "                                                                                        \
    "evidence = ?6, silent_since_ms = ?7, starts = " GREATEST "(starts, ?8), starts_known = ?9, " \
    "opaque_skipped = ?10" THE_STORE " AND revision = ?1"
#define SQL_TEXT_ADD_STARTS "UPDATE leaf_store SET starts = starts + ?1" THE_STORE

#define NODE_COLUMNS \
    "id, serial, starts, epoch, seen_ms, stopped, datacenter, worker, host, listeners, version"
#define SQL_TEXT_PUT_NODE                                                                \
    "INSERT INTO leaf_node (" NODE_COLUMNS ") SELECT ?1, ?2, ?3, ?4, " NOW_MS            \
    ", ?5, ?6, ?7, ?8, ?9, ?10" ONE_ROW " WHERE " IS_OPEN OR_UPDATE "serial = " GREATEST \
    "(serial, ?2), starts = ?3, epoch = ?4, seen_ms = " NOW_MS                           \
    ", stopped = ?5, datacenter = ?6, worker = ?7, host = ?8, listeners = ?9, version = ?10"
#define SQL_TEXT_LIST_NODES \
    "SELECT " NODE_COLUMNS ", " NOW_MS " FROM leaf_node ORDER BY host, listeners, id"
#define SQL_TEXT_EXPIRE_NODES "DELETE FROM leaf_node WHERE " IS_OPEN " AND seen_ms < ?1"
#define SQL_TEXT_EXPIRE_RATES \
    "DELETE FROM leaf_rate WHERE " IS_OPEN " AND node NOT IN (SELECT id FROM leaf_node)"
#define SQL_TEXT_PUT_RATE                                                                     \
    "INSERT INTO leaf_rate (biz_tag, digits, node, per_second) SELECT ?1, ?2, ?3, ?4" ONE_ROW \
    " WHERE " IS_OPEN OR_UPDATE "per_second = ?4"
#define SQL_TEXT_READ_RATES                                                                      \
    "SELECT r.biz_tag, r.digits, SUM(r.per_second) FROM leaf_rate r JOIN leaf_node n ON n.id = " \
    "r.node "                                                                                    \
    "WHERE r.biz_tag IN (?1) AND n.seen_ms >= ?2 GROUP BY r.biz_tag, r.digits"

#define SQL_TEXT_LIST_NAMES \
    "SELECT biz_tag FROM leaf_alloc WHERE biz_tag > ?1 ORDER BY biz_tag LIMIT ?2"
#define SQL_TEXT_PUT_MARK                                                                       \
    "INSERT INTO leaf_mark (biz_tag, digits, high_water, stride) SELECT ?1, ?2, ?3, ?4" ONE_ROW \
    " WHERE " IS_OPEN OR_UPDATE "high_water = " GREATEST "(high_water, ?3), stride = ?4"
#define SQL_TEXT_OFFER_MARK \
    INSERT_NEW " INTO leaf_mark (biz_tag, digits, high_water, drop_below) VALUES (?1, 0, 0, ?2)"
#define SQL_TEXT_LIST_ORPHANS                                                               \
    "SELECT o.biz_tag, o.digits, p.high_water FROM leaf_mark o LEFT JOIN leaf_mark p ON "   \
    "p.biz_tag = o.biz_tag "                                                                \
    "AND p.digits = 0 WHERE o.digits > 0 AND o.stride NOT IN (0, -1) AND o.biz_tag NOT IN " \
    "(SELECT " MARK_KEY " FROM leaf_alloc a WHERE a.biz_tag IS NOT NULL)"

#define LIST_TAGS(description)                         \
    "SELECT a.biz_tag, " description ", " MAX_ID       \
    ", a.step, m.digits, m.high_water" TAGS_WITH_MARKS \
    " WHERE a.biz_tag IS NOT NULL ORDER BY a.biz_tag, m.digits"
#define SQL_TEXT_LIST_TAGS LIST_TAGS("a.description")
#define SQL_TEXT_LIST_BARE_TAGS LIST_TAGS("NULL")
#define SQL_TEXT_LIST_ROWS "SELECT biz_tag, max_id, step, description FROM leaf_alloc"
#define SQL_TEXT_LIST_MARKS "SELECT biz_tag, digits, high_water, stride FROM leaf_mark"

#define SQL_TEXT_OFFER_TAG \
    INSERT_NEW " INTO leaf_alloc (biz_tag, max_id, step, description) VALUES (?1, ?2, ?3, ?4)"
#define SQL_TEXT_OFFER_BARE_TAG \
    INSERT_NEW " INTO leaf_alloc (biz_tag, max_id, step) VALUES (?1, ?2, ?3)"
/* The lock makes it see a row that another writer has only just committed. */
#define READ_BACK_TAG(description) \
    "SELECT biz_tag, " MAX_ID ", " description " FROM leaf_alloc a WHERE biz_tag = ?1" SHARING
#define SQL_TEXT_READ_BACK_TAG READ_BACK_TAG("description")
#define SQL_TEXT_READ_BACK_BARE_TAG READ_BACK_TAG("NULL")
#define SQL_TEXT_LOCK_TAG "SELECT 1 FROM leaf_alloc WHERE biz_tag = ?1" LOCKING
#define SQL_TEXT_PROBE_DESCRIPTION "SELECT description FROM leaf_alloc LIMIT 0"

#define SQL_TEXT_MOVE_MAX_ID \
    "UPDATE leaf_alloc AS a SET max_id = ?2" TOUCH " WHERE biz_tag = ?1 AND " MAX_ID " = ?3"
#define SQL_TEXT_MERGE_MAX_ID                                                                  \
    "UPDATE leaf_alloc AS a SET max_id = " GREATEST "(" MAX_ID ", ?2)" TOUCH " WHERE " IS_OPEN \
    " AND biz_tag = ?1"

#define PLAIN_ONLY(value) "CASE ?2 WHEN 0 THEN " value " ELSE 0 END"
#define SQL_TEXT_MERGE_MARK                                                                        \
    "INSERT INTO leaf_mark (biz_tag, digits, high_water, stride, drop_below) VALUES (?1, ?2, ?3, " \
    "?4, " PLAIN_ONLY("?3") ")" OR_UPDATE "high_water = " GREATEST                                 \
                            "(high_water, ?3), stride = " GREATEST                                 \
                            "(stride, ?4), drop_below = " GREATEST                                 \
                            "(drop_below, " PLAIN_ONLY("?3") ")"
#define SQL_TEXT_EDIT_MARK                                                                 \
    "UPDATE leaf_mark SET high_water = ?3, generation = ?4, drop_below = ?5, stride = ?7 " \
    "WHERE biz_tag = ?1 AND digits = ?2 AND high_water = ?6"

#define SQL_TEXT_PUT_META \
    "INSERT INTO leaf_meta (name, value) VALUES (?1, ?2)" OR_UPDATE "value = ?2"

#endif
