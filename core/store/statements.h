/* Every statement that the ledger runs. Their text is in common.sql and the driver's
 * statements.sql. A driver builds its table from this list, so one that it lacks fails the build.
 *
 * Each entry has a letter for each column of the result: n for a number, t for text. Each comment
 * gives the arguments, then the columns.
 *
 * A transaction is sent whole, so statements pass what they find to later ones in two variables of
 * the session. `open` says that the transaction may write. `held` counts the tags just locked. */
#ifndef LEAF_STATEMENTS_H
#define LEAF_STATEMENTS_H

/* clang-format off */
#define STATEMENTS(X)                                                                              \
    X(BEGIN, "")                                                                                   \
    X(BEGIN_READING, "")                                                                           \
    X(COMMIT, "")                                                                                  \
    /* Sets `open`, unless the server is read-only or the store is sealed. */                      \
    X(OPEN, "")                                                                                    \
    /* server; finds the site: the age of the tables, a space, and the server's run */             \
    X(FIND_SITE, "")                                                                               \
    /* epoch; as OPEN, but only if leaf_store has that epoch, and the site last found */           \
    X(OPEN_IN_EPOCH, "")                                                                           \
    /* epoch, lanes; the same, if the row `lanes` has that text, which then cannot change */       \
    X(OPEN_IN_LANES, "")                                                                           \
    /* node, serial, next serial -> serial; raises the node's serial unless it has fallen below    \
     * the first, or the server has turned read-only, as it may during a wait for a lock */        \
    X(SIGN, "n")                                                                                   \
    /* -> open */                                                                                  \
    X(READ_OPEN, "n")                                                                              \
    /* Fails unless every table is there. */                                                       \
    X(PROBE_TABLES, "n")                                                                           \
                                                                                                   \
    /* -> name, value */                                                                           \
    X(READ_META, "tt")                                                                             \
    X(LOCK_META, "tt")                                                                             \
    /* name, value; the first leaves a row that exists alone */                                    \
    X(OFFER_META, "")                                                                              \
    X(PUT_META, "")                                                                                \
    /* Waits for the transactions that are open in the lanes, and keeps new ones waiting. */       \
    X(LOCK_LANES, "")                                                                              \
    /* name, value, lanes; as OFFER_META, if the row `lanes` has that text */                      \
    X(OFFER_OWNER, "")                                                                             \
    /* new text, old text */                                                                       \
    X(CHANGE_LANES, "")                                                                            \
                                                                                                   \
    /* tags -> tag, max_id, step, digits, high_water, stride, generation, drop_under, held; a row  \
     * for each mark, or one with NULLs for a tag that has none */                                 \
    X(READ_TAGS, "tnnnnnnnn")                                                                      \
    /* The same, followed by the columns of leaf_rule, and the mode and shape of leaf_fixed. */    \
    X(READ_TAGS_AND_RULES, "tnnnnnnnntnntttntt")                                                   \
    /* tag, mode, shape, keyed; a part that is fixed already stays */                              \
    X(FIX_RULE, "")                                                                                \
    /* A reservation, whose arguments are in enum term. The first two lock the tags that meet the  \
     * terms, and set `held`. The others do nothing unless that is all of them. */                 \
    X(HOLD_FREE_TAGS, "")                                                                          \
    X(HOLD_TAGS, "")                                                                               \
    X(RAISE_MARKS, "")                                                                             \
    X(RAISE_MAX_IDS, "")                                                                           \
                                                                                                   \
    /* -> tag; those that are keyed, or have issued IDs so */                                      \
    X(LIST_KEYED, "t")                                                                             \
    /* start, the first text after all that have it, the same for LIKE -> tag; of leaf_alloc, and  \
     * of leaf_mark */                                                                             \
    X(LIST_TAGS_UNDER, "t")                                                                        \
    X(LIST_MARKS_UNDER, "t")                                                                       \
                                                                                                   \
    /* tag -> tag, start, skipped, skipped_through, stride, held */                                \
    X(READ_KEYED_TAG, "tnnnnn")                                                                    \
    /* tag, and the next three of those; sets `held` to 1 if they are right and it is in no doubt */\
    X(VET_KEYED_TAG, "")                                                                           \
    /* tag, period, key, next_id; if held, makes a counter that is missing */                      \
    X(OFFER_COUNTER, "")                                                                           \
    /* tag, period, from, end, keys, sizes; if held, each gives its size between those, or none */ \
    X(TAKE_FROM_COUNTERS, "")                                                                      \
    /* tag, period, keys -> key, next_id, taken */                                                 \
    X(READ_COUNTERS, "tnn")                                                                        \
    /* tags, periods, keys, next_ids; none falls, and none may be named twice */                   \
    X(RAISE_COUNTERS, "")                                                                          \
    /* tag, period, key, how many -> period, key, next_id; of those that follow */                 \
    X(LIST_COUNTERS, "ntn")                                                                        \
    /* tag, by, through, and the most to which `by` can be added */                                \
    X(SKIP_NEW_COUNTERS, "")                                                                       \
                                                                                                   \
    /* tag, idempotency keys; the first clears `held` if any has a receipt, and the second         \
     * looks only if it is clear                                                                   \
     * -> idempotency key, asked, day, first_id */                                                 \
    X(CHECK_RECEIPTS, "")                                                                          \
    X(READ_RECEIPTS, "tnnn")                                                                       \
    /* tag, idempotency keys, askeds, days, and how far each first ID lies below its counter; then \
     * the tag again, or the keys and their period. If held, they fail on a receipt that exists. */\
    X(ADD_RECEIPTS, "")                                                                            \
    X(ADD_KEYED_RECEIPTS, "")                                                                      \
    /* tag, idempotency keys, askeds, days, first IDs; a receipt that exists is left alone */      \
    X(OFFER_RECEIPTS, "")                                                                          \
    /* age, how many at most */                                                                    \
    X(EXPIRE_RECEIPTS, "")                                                                         \
                                                                                                   \
    /* datacenter, lowest worker, highest worker -> worker, token, from, until; highest first */   \
    X(READ_SPANS, "nnnn")                                                                          \
    /* datacenter, worker, token, from, until, holder, old token, old until */                     \
    X(OFFER_SPAN, "")                                                                              \
    X(REPLACE_SPAN, "")                                                                            \
    /* datacenter, worker, token, until, new token */                                              \
    X(END_SPAN, "")                                                                                \
                                                                                                   \
    /* node -> the time, the site, the columns of leaf_store after id, then the node's serial,     \
     * starts, epoch, seen_ms and stopped */                                                       \
    X(READ_STANDING, "ntntnnnnnnnnnnnnnn")                                                         \
    /* the columns of leaf_store after id; it must have that revision, and starts never falls */   \
    X(WRITE_STANDING, "")                                                                          \
    /* how many */                                                                                 \
    X(ADD_STARTS, "")                                                                              \
    /* the columns of leaf_node but seen_ms, which is now; the serial never falls */               \
    X(PUT_NODE, "")                                                                                \
    /* -> the columns of leaf_node, and the time */                                                \
    X(LIST_NODES, "nnnnnnnntttn")                                                                  \
    /* time; the first deletes the nodes last seen before it, the second the rates of no node */   \
    X(EXPIRE_NODES, "")                                                                            \
    X(EXPIRE_RATES, "")                                                                            \
    /* tag, digits, node, per_second */                                                            \
    X(PUT_RATE, "")                                                                                \
    /* tags, time -> tag, digits, the sum of the rates of the nodes seen since */                  \
    X(READ_RATES, "tnn")                                                                           \
    /* tag, how many -> the next tags in the table's order */                                      \
    X(LIST_NAMES, "t")                                                                             \
    /* tag, digits, high_water, stride; the first never falls */                                   \
    X(PUT_MARK, "")                                                                                \
    /* -> tag, digits, the plain high_water; of the opaque counters whose tag has no row */        \
    X(LIST_ORPHANS, "tnn")                                                                         \
                                                                                                   \
    /* The rest are for administration. */                                                         \
    /* -> tag, description, max_id, step, digits, high_water; rows as for READ_TAGS. The second is \
     * for a table that has no description. */                                                     \
    X(LIST_TAGS, "ttnnnn")                                                                         \
    X(LIST_BARE_TAGS, "ttnnnn")                                                                    \
    /* tag; as those two */                                                                        \
    X(SHOW_TAG, "ttnnnn")                                                                          \
    X(SHOW_BARE_TAG, "ttnnnn")                                                                     \
    /* -> tag, max_id, step, description */                                                        \
    X(LIST_ROWS, "tnnt")                                                                           \
    X(LIST_BARE_ROWS, "tnnt")                                                                      \
    /* -> tag, digits, high_water, stride */                                                       \
    X(LIST_MARKS, "tnnn")                                                                          \
    /* -> datacenter, worker, token, from, until, holder */                                        \
    X(LIST_SPANS, "nnnnnt")                                                                        \
    /* tag, max_id, step, description; a row that exists is left alone */                          \
    X(OFFER_TAG, "")                                                                               \
    X(OFFER_BARE_TAG, "")                                                                          \
    /* tag -> tag, max_id, description, step */                                                    \
    X(READ_BACK_TAG, "tntn")                                                                       \
    X(READ_BACK_BARE_TAG, "tntn")                                                                  \
    /* tag */                                                                                      \
    X(LOCK_TAG, "n")                                                                               \
    /* Fails unless leaf_alloc has a description. */                                               \
    X(PROBE_DESCRIPTION, "t")                                                                      \
    /* tag, new max_id, old max_id */                                                              \
    X(MOVE_MAX_ID, "")                                                                             \
    /* tag, max_id; it never falls */                                                              \
    X(MERGE_MAX_ID, "")                                                                            \
    /* tag, digits, high_water, stride; neither falls, and nodes drop what they hold below it */   \
    X(MERGE_MARK, "")                                                                              \
    /* tag, drop_under; makes the plain mark of a tag that has none */                             \
    X(OFFER_MARK, "")                                                                              \
    /* tag, digits, high_water, generation, drop_under, old high_water, stride */                  \
    X(EDIT_MARK, "")                                                                               \
    /* tag, the new value */                                                                       \
    X(SET_STEP, "")                                                                                \
    X(SET_DESCRIPTION, "")                                                                         \
    /* -> the columns of leaf_rule, then those of leaf_fixed after biz_tag; a row for each name in \
     * either. The second takes tags. */                                                           \
    X(LIST_RULES, "ttnntttnttnnn")                                                                 \
    X(READ_RULES, "ttnntttnttnnn")                                                                 \
    /* the columns of leaf_rule; the first leaves a row alone, and the second sets three of them */\
    X(OFFER_RULE, "")                                                                              \
    X(SET_RULE, "")                                                                                \
    /* tag, skipped, skipped_through; neither falls */                                             \
    X(MERGE_SKIPPED, "")                                                                           \
    /* tag, first period, last period, how many counters at most -> their highest next_id */       \
    X(READ_FULLEST, "n")                                                                           \
    /* -> the tags that have keyed counters or receipts */                                         \
    X(LIST_COUNTED_TAGS, "t")                                                                      \
    /* tag, idempotency key, how many -> as READ_RECEIPTS, for those that follow */                \
    X(LIST_RECEIPTS, "tnnn")                                                                       \
    /* lease_from; frees the workers below it of their claims */                                   \
    X(RELEASE_PINS, "")                                                                            \
    /* as OFFER_SPAN; a row whose span is not wholly later takes in both, under the new token */   \
    X(MERGE_SPAN, "")
/* clang-format on */

#define STATEMENT_NAME(name, columns) SQL_##name,
enum statement_name {
    STATEMENTS(STATEMENT_NAME) SQL_COMMON_COUNT /* a driver may have more, for its own use */
};

/* The arguments of a reservation's statements, from ?1 on. */
enum term {
    TERM_TAGS,
    TERM_TAG_COUNT,
    TERM_DIGITS,
    TERM_SIZE,
    TERM_FROM,       /* no range starts below this, the mark or (if it is plain) max_id */
    TERM_LAST_START, /* nor above this */
    TERM_FLOOR,      /* the mark must have reached this, and a plain one not be above the start */
    TERM_GENERATION, /* and be of this generation */
    TERM_NEW_GENERATION,
    TERM_STRIDE, /* recorded unless the size is 0 */
    TERM_COUNT,
};

struct statement {
    const char *sql, *columns;
};

#define STATEMENT_ENTRY(name, columns) [SQL_##name] = {SQL_TEXT_##name, columns},

#endif
