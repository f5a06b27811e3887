#include "tests/sim/queries.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/meanings.h"
#include "tests/sim/report.h"
#include "tests/sim/reserving.h"

#include <stdlib.h>
#include <string.h>

/* Replies are most of what a schedule allocates, so their memory is used again. */
static struct reply spares[64];
static int spare_count;

void query_answer(const struct query *query, const struct value *values, size_t size)
{
    struct reply *reply = query->reply;
    if (reply->room == 0 && spare_count > 0) {
        *reply = spares[--spare_count];
    }
    if (reply->count == reply->room) {
        reply->room = 2 * reply->room + 8;
        reply->rows = allocated(reallocarray(reply->rows, reply->room, sizeof *reply->rows));
    }
    struct reply_row *row = &reply->rows[reply->count++];
    row->step = query->step;
    memcpy(row->values, values, size);
}

void reply_free(struct reply *reply)
{
    if (reply->rows != NULL && spare_count < COUNT_OF(spares)) {
        spares[spare_count++] = (struct reply){0, reply->room, reply->rows};
    } else {
        free(reply->rows);
    }
}

/* ---- Which row a statement names ------------------------------------------------------------- */

int of_tag(const struct query *query)
{
    return tag_key(world_tag_named(ARGUMENT(1).text));
}

static int of_mark(const struct query *query)
{
    return mark_key(world_tag_named(ARGUMENT(1).text), ARGUMENT(2).number);
}

int of_worker(const struct query *query)
{
    return worker_key(ARGUMENT(2).number);
}

static const char *const meta_names[] = {
    META_LAYOUT,    META_SECRET,    META_IDENTITY,  META_LANES,     META_ORIGIN,    META_BEHIND,
    META_EDIT,      META_OWNER "0", META_OWNER "1", META_OWNER "2", META_OWNER "3", META_OWNER "4",
    META_OWNER "5", META_OWNER "6", META_OWNER "7", META_OWNER "8", META_OWNER "9"};

static int of_meta(const struct query *query)
{
    int key = LAYOUT_KEY;
    while (strcmp(ARGUMENT(1).text, meta_names[key - LAYOUT_KEY]) != 0) {
        key++;
    }
    return key;
}

static int of_lanes(const struct query *query)
{
    (void)query;
    return LANES_KEY;
}

static int of_store(const struct query *query)
{
    (void)query;
    return STORE_KEY;
}

static int of_node(const struct query *query)
{
    return node_key(ARGUMENT(1).number);
}

static int of_rate(const struct query *query)
{
    return node_key(ARGUMENT(3).number);
}

/* ---- Statements that lock no row ------------------------------------------------------------- */

static void commit(const struct query *query)
{
    session_commit(query->session);
}

static void open_unless_read_only(const struct query *query)
{
    query->session->open = !query->session->database->read_only;
}

static void find_site(const struct query *query)
{
    query->session->site = query->session->database->site;
}

static void open_in_epoch(const struct query *query)
{
    struct session *session = query->session;
    const struct row *row = session_read(session, STORE_KEY);
    session->epoch = ARGUMENT(1).number;
    session->open = !session->database->read_only && row->store.epoch == ARGUMENT(1).number &&
                    row->store.site == session->site;
}

static enum store_fault open_in_lanes(const struct query *query)
{
    if (!session_share_lanes(query->session)) {
        return STORE_BUSY;
    }
    open_in_epoch(query);
    const struct row *row = session_read(query->session, LANES_KEY);
    query->session->open &= row->exists && strcmp(row->text, ARGUMENT(2).text) == 0;
    return STORE_FINE;
}

static void read_open(const struct query *query)
{
    ANSWER(NUMBER(query->session->open));
}

static void read_meta(const struct query *query)
{
    for (int key = LAYOUT_KEY; key < FIRST_RULE_KEY; key++) {
        const struct row *row = session_read(query->session, key);
        if (row->exists) {
            ANSWER(TEXT(meta_names[key - LAYOUT_KEY]), TEXT(row->text));
        }
    }
}

static void read_tag(const struct query *query, int tag)
{
    const struct row *row = session_read(query->session, tag_key(tag));
    const struct value held = NUMBER(query->session->held);
    size_t before = query->reply->count;
    for (int digits = 0; row->exists && digits < WIDTHS; digits++) {
        const struct row *mark = session_read(query->session, mark_key(tag, digits));
        if (mark->exists) {
            ANSWER(TEXT(tag_names[tag]), NUMBER(row->max_id), NUMBER(row->step), NUMBER(digits),
                   MARK_VALUES(mark->mark), held);
        }
    }
    if (row->exists && query->reply->count == before) {
        ANSWER(TEXT(tag_names[tag]), NUMBER(row->max_id), NUMBER(row->step), NUMBER(0),
               MARK_VALUES((struct mark){0}), held);
    }
    for (; query->step->statement == SQL_READ_TAGS_AND_RULES && before < query->reply->count;
         before++) {
        query_put_rule(query, tag, &query->reply->rows[before].values[RULE_COLUMN]);
    }
}

static void read_tags(const struct query *query)
{
    for (size_t i = 0; i < ARGUMENT(1).length; i++) {
        const char *name = ARGUMENT(1).list[i].text;
        report.totals.rows_read++;
        if (world_is_filler(name)) {
            ANSWER(TEXT(name), NUMBER(1), NUMBER(1), [COLUMNS_MAX - 1] = TEXT(NULL));
        } else {
            read_tag(query, world_tag_named(name));
        }
    }
}

static void read_spans(const struct query *query)
{
    for (int64_t worker = ARGUMENT(3).number; worker >= ARGUMENT(2).number; worker--) {
        const struct row *row = session_read(query->session, worker_key(worker));
        if (row->exists) {
            ANSWER(NUMBER(worker), NUMBER(row->token), NUMBER(row->from_ms), NUMBER(row->until_ms));
        }
    }
}

static void read_standing(const struct query *query)
{
    const struct row *row = session_read(query->session, STORE_KEY);
    const struct row *own = session_read(query->session, of_node(query));
    ANSWER(NUMBER(world_time_ms()), TEXT(query->session->site), NUMBER(row->store.revision),
           TEXT(row->store.site), NUMBER(row->store.epoch), NUMBER(row->store.open_epoch),
           NUMBER(row->store.phase), NUMBER(row->store.evidence),
           NUMBER(row->store.silent_since_ms), NUMBER(row->store.starts),
           NUMBER(row->store.starts_known), NUMBER(row->store.opaque_skipped),
           NUMBER(row->store.resumed_starts), NUMBER(own->node.serial), NUMBER(own->node.starts),
           NUMBER(own->node.epoch), NUMBER(own->node.seen_ms), NUMBER(own->node.stopped));
}

static void list_nodes(const struct query *query)
{
    for (int key = FIRST_NODE_KEY; key < node_keys_end(); key++) {
        const struct row *row = session_read(query->session, key);
        if (row->exists) {
            ANSWER(NUMBER(row->node.id), NUMBER(row->node.serial), NUMBER(row->node.starts),
                   NUMBER(row->node.epoch), NUMBER(row->node.seen_ms), NUMBER(row->node.stopped),
                   NUMBER(0), NUMBER(-1), TEXT(""), TEXT(""), TEXT(""), NUMBER(world_time_ms()));
        }
    }
}

static void expire_nodes(const struct query *query)
{
    for (int key = FIRST_NODE_KEY; key < node_keys_end(); key++) {
        const struct row *row = session_read(query->session, key);
        if (row->exists && row->node.seen_ms < ARGUMENT(1).number &&
            !session_would_wait(query->session, key)) {
            *session_lock(query->session, key) = (struct row){.exists = false};
        }
    }
}

static void read_rates(const struct query *query)
{
    for (size_t i = 0; i < ARGUMENT(1).length * RATED_WIDTHS; i++) {
        const int tag = world_tag_named(ARGUMENT(1).list[i / RATED_WIDTHS].text);
        int64_t sum = 0;
        for (int key = FIRST_NODE_KEY; key < node_keys_end(); key++) {
            const struct row *row = session_read(query->session, key);
            sum += row->node.seen_ms >= ARGUMENT(2).number ? row->node.rates[tag][i % RATED_WIDTHS]
                                                           : 0;
        }
        ANSWER(TEXT(tag_names[tag]), NUMBER(rated_widths[i % RATED_WIDTHS]), NUMBER(sum));
    }
}

static void list_names(const struct query *query)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        if (session_read(query->session, tag_key(tag))->exists &&
            strcmp(tag_names[tag], ARGUMENT(1).text) > 0) {
            ANSWER(TEXT(tag_names[tag]));
        }
    }
}

static void list_orphans(const struct query *query)
{
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        for (int digits = 1; digits < WIDTHS && !session_read(query->session, tag_key(tag))->exists;
             digits++) {
            if (mark_stride(session_read(query->session, mark_key(tag, digits))->mark) > 0) {
                ANSWER(TEXT(tag_names[tag]), NUMBER(digits),
                       NUMBER(session_read(query->session, mark_key(tag, 0))->mark.high_water));
            }
        }
    }
}

/* ---- Statements on one locked row; each returns whether the row met its condition ------------ */

static bool lock_tag(const struct query *query, struct row *row)
{
    (void)row;
    ANSWER(NUMBER(1));
    return true;
}

static bool put_meta(const struct query *query, struct row *row)
{
    row->text = database_keep_text(ARGUMENT(2).text);
    return true;
}

static bool keep_row(const struct query *query, struct row *row)
{
    (void)query, (void)row;
    return true;
}

static bool put_owner(const struct query *query, struct row *row)
{
    const struct row *lanes = session_read(query->session, LANES_KEY);
    return lanes->exists && strcmp(lanes->text, ARGUMENT(3).text) == 0 && put_meta(query, row);
}

static bool change_lanes(const struct query *query, struct row *row)
{
    const bool met = strcmp(row->text, ARGUMENT(2).text) == 0;
    row->text = database_keep_text(ARGUMENT(1).text);
    return met;
}

static bool move_max_id(const struct query *query, struct row *row)
{
    bool met = row->max_id == ARGUMENT(3).number;
    row->max_id = ARGUMENT(2).number;
    return met;
}

static bool put_mark(const struct query *query, struct row *row)
{
    row->mark.high_water = larger(row->mark.high_water, ARGUMENT(3).number);
    row->mark.stride = ARGUMENT(4).number;
    return true;
}

static bool merge_mark(const struct query *query, struct row *row)
{
    const int64_t stride = row->exists ? row->mark.stride : INT64_MIN;
    put_mark(query, row);
    row->mark.stride = larger(row->mark.stride, stride);
    row->mark.drop_below = larger(row->mark.drop_below, ARGUMENT(3).number);
    return true;
}

static bool merge_max_id(const struct query *query, struct row *row)
{
    row->max_id = larger(row->max_id, ARGUMENT(2).number);
    return true;
}

static bool edit_mark(const struct query *query, struct row *row)
{
    bool met = row->mark.high_water == ARGUMENT(6).number;
    row->mark = (struct mark){ARGUMENT(3).number, ARGUMENT(7).number, ARGUMENT(4).number,
                              ARGUMENT(5).number};
    return met;
}

static bool insert_span(const struct query *query, struct row *row)
{
    row->token = ARGUMENT(3).number;
    row->from_ms = ARGUMENT(4).number;
    row->until_ms = ARGUMENT(5).number;
    return true;
}

static bool replace_span(const struct query *query, struct row *row)
{
    return row->token == ARGUMENT(7).number && row->until_ms == ARGUMENT(8).number &&
           insert_span(query, row);
}

static bool end_span(const struct query *query, struct row *row)
{
    const bool met = row->token == ARGUMENT(3).number;
    row->until_ms = ARGUMENT(4).number;
    row->token = ARGUMENT(5).number;
    return met;
}

static bool write_standing(const struct query *query, struct row *row)
{
    row->store.site = database_keep_text(ARGUMENT(2).text);
    row->store.epoch = ARGUMENT(3).number;
    row->store.open_epoch = ARGUMENT(4).number;
    row->store.phase = ARGUMENT(5).number;
    row->store.evidence = ARGUMENT(6).number;
    row->store.silent_since_ms = ARGUMENT(7).number;
    row->store.starts = larger(row->store.starts, ARGUMENT(8).number);
    row->store.starts_known = ARGUMENT(9).number;
    row->store.opaque_skipped = ARGUMENT(10).number;
    row->store.resumed_starts = ARGUMENT(11).number;
    return row->store.revision++ == ARGUMENT(1).number;
}

static bool add_starts(const struct query *query, struct row *row)
{
    row->store.starts += ARGUMENT(1).number;
    return true;
}

static bool put_node(const struct query *query, struct row *row)
{
    row->node.id = ARGUMENT(1).number;
    row->node.serial = larger(row->node.serial, ARGUMENT(2).number);
    row->node.starts = ARGUMENT(3).number;
    row->node.epoch = ARGUMENT(4).number;
    row->node.seen_ms = world_time_ms();
    row->node.stopped = ARGUMENT(5).number;
    return true;
}

static bool sign(const struct query *query, struct row *row)
{
    query->session->has_signed = row->node.serial >= ARGUMENT(2).number;
    row->node.serial = larger(row->node.serial + 1, ARGUMENT(3).number);
    if (query->session->has_signed) {
        ANSWER(NUMBER(row->node.serial));
    }
    return query->session->has_signed;
}

static bool put_rate(const struct query *query, struct row *row)
{
    for (int width = 0; width < RATED_WIDTHS; width++) {
        if (rated_widths[width] == ARGUMENT(2).number) {
            row->node.rates[world_tag_named(ARGUMENT(1).text)][width] = (int32_t)ARGUMENT(4).number;
        }
    }
    return true;
}

/* ---- The table ------------------------------------------------------------------------------- */

static const struct meaning meanings[SQL_COMMON_COUNT] = {
    [SQL_BEGIN] = {ALWAYS, PLAIN},
    [SQL_BEGIN_READING] = {ALWAYS, PLAIN},
    [SQL_PROBE_TABLES] = {ALWAYS, PLAIN},
    [SQL_COMMIT] = {ALWAYS, PLAIN, .plain = commit},
    [SQL_OPEN] = {ALWAYS, PLAIN, .plain = open_unless_read_only},
    [SQL_READ_OPEN] = {ALWAYS, PLAIN, .plain = read_open},
    [SQL_READ_META] = {ALWAYS, PLAIN, .plain = read_meta},
    [SQL_READ_TAGS] = {ALWAYS, PLAIN, .plain = read_tags},
    [SQL_READ_TAGS_AND_RULES] = {ALWAYS, PLAIN, .plain = read_tags},
    [SQL_READ_SPANS] = {ALWAYS, PLAIN, .plain = read_spans},
    [SQL_FIND_SITE] = {ALWAYS, PLAIN, .plain = find_site},
    [SQL_OPEN_IN_EPOCH] = {ALWAYS, PLAIN, .plain = open_in_epoch},
    [SQL_OPEN_IN_LANES] = {ALWAYS, PLAIN, .locking = open_in_lanes},
    [SQL_LOCK_LANES] = {IF_OPEN, UPDATE, of_lanes, .on_row = keep_row},
    [SQL_LOCK_META] = {ALWAYS, PLAIN, .plain = read_meta},
    [SQL_OFFER_OWNER] = {IF_OPEN, INSERT_IGNORE, of_meta, .on_row = put_owner},
    [SQL_CHANGE_LANES] = {IF_OPEN, UPDATE, of_lanes, .on_row = change_lanes},
    [SQL_READ_STANDING] = {ALWAYS, PLAIN, .plain = read_standing},
    [SQL_LIST_NODES] = {ALWAYS, PLAIN, .plain = list_nodes},
    [SQL_EXPIRE_NODES] = {IF_OPEN, PLAIN, .plain = expire_nodes},
    [SQL_EXPIRE_RATES] = {IF_OPEN, PLAIN},
    [SQL_READ_RATES] = {ALWAYS, PLAIN, .plain = read_rates},
    [SQL_LIST_NAMES] = {ALWAYS, PLAIN, .plain = list_names},
    [SQL_LIST_ORPHANS] = {ALWAYS, PLAIN, .plain = list_orphans},
    [SQL_HOLD_FREE_TAGS] = {ALWAYS, RESERVING},
    [SQL_HOLD_TAGS] = {ALWAYS, RESERVING},
    [SQL_RAISE_MARKS] = {ALWAYS, RESERVING},
    [SQL_RAISE_MAX_IDS] = {ALWAYS, RESERVING},
    [SQL_LOCK_TAG] = {ALWAYS, UPDATE, of_tag, .on_row = lock_tag},
    [SQL_MOVE_MAX_ID] = {ALWAYS, UPDATE, of_tag, .on_row = move_max_id},
    [SQL_MERGE_MARK] = {ALWAYS, INSERT_OR_UPDATE, of_mark, .on_row = merge_mark},
    [SQL_EDIT_MARK] = {ALWAYS, UPDATE, of_mark, .on_row = edit_mark},
    [SQL_OFFER_SPAN] = {IF_OPEN, INSERT_IGNORE, of_worker, .on_row = insert_span},
    [SQL_REPLACE_SPAN] = {IF_OPEN, UPDATE, of_worker, .on_row = replace_span},
    [SQL_END_SPAN] = {IF_OPEN, UPDATE, of_worker, .on_row = end_span},
    [SQL_OFFER_META] = {IF_OPEN, INSERT_IGNORE, of_meta, .on_row = put_meta},
    [SQL_PUT_MARK] = {IF_OPEN, INSERT_OR_UPDATE, of_mark, .on_row = put_mark},
    [SQL_MERGE_MAX_ID] = {IF_OPEN, UPDATE, of_tag, .on_row = merge_max_id},
    [SQL_WRITE_STANDING] = {IF_OPEN, UPDATE, of_store, .on_row = write_standing},
    [SQL_ADD_STARTS] = {IF_OPEN, UPDATE, of_store, .on_row = add_starts},
    [SQL_PUT_NODE] = {IF_OPEN, INSERT_OR_UPDATE, of_node, .on_row = put_node},
    [SQL_SIGN] = {IF_OPEN, UPDATE, of_node, .on_row = sign},
    [SQL_PUT_RATE] = {IF_OPEN, UPDATE, of_rate, .on_row = put_rate},
    [SQL_PUT_META] = {ALWAYS, INSERT_OR_UPDATE, of_meta, .on_row = put_meta},
};

static enum store_fault run_on_row(const struct query *query, const struct meaning *meaning)
{
    const int key = meaning->key(query);
    if (meaning->verb == UPDATE && !session_read(query->session, key)->exists) {
        return STORE_FINE;
    }
    struct row *row = session_lock(query->session, key);
    if (row == NULL) {
        return STORE_BUSY;
    }
    struct row changed = *row;
    if (meaning->verb != (row->exists ? INSERT_IGNORE : UPDATE) &&
        meaning->on_row(query, &changed)) {
        *row = changed;
        row->exists = true;
        query->step->matched = 1;
    }
    return STORE_FINE;
}

enum store_fault query_run(struct session *session, struct step *step, struct reply *reply)
{
    const struct meaning *meaning = &meanings[step->statement];
    meaning = meaning->known ? meaning : &keyed_meanings[step->statement];
    meaning = meaning->known ? meaning : &carrying_meanings[step->statement];
    expect(meaning->known, "the simulator lacks statement %d", step->statement);
    step->matched = 0;
    const struct query query = {session, step, reply};
    if (step->statement == SQL_BEGIN && database_is_embedded(session->database)) {
        return session_lock(session, FILE_KEY) != NULL ? STORE_FINE : STORE_DOWN;
    }
    if (meaning->if_open && !session->open) {
        return STORE_FINE;
    }
    if (meaning->verb == RESERVING) {
        return reserving_run(session, step);
    }
    if (meaning->verb != PLAIN) {
        return run_on_row(&query, meaning);
    }
    if (meaning->plain != NULL) {
        meaning->plain(&query);
    }
    return meaning->locking != NULL ? meaning->locking(&query) : STORE_FINE;
}
