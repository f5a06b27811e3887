#include "tests/sim/queries.h"

#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/report.h"
#include "tests/sim/reserving.h"

#include <string.h>

struct query {
    struct session *session;
    struct step *step;
    struct reply *reply;
};

#define ARGUMENT(position) (query->step->arguments[(position)-1])
#define ANSWER(...) answer(query, ARGUMENTS(__VA_ARGS__), sizeof ARGUMENTS(__VA_ARGS__))
#define MARK_VALUES(mark)                                                        \
    NUMBER((mark).high_water), NUMBER((mark).stride), NUMBER((mark).generation), \
        NUMBER((mark).drop_below)

static void answer(const struct query *query, const struct value *values, size_t size)
{
    struct reply *reply = query->reply;
    expect(reply->count < (size_t)COUNT_OF(reply->rows), "a reply has too many rows");
    reply->rows[reply->count].step = query->step;
    memcpy(reply->rows[reply->count++].values, values, size);
}

/* ---- Which row a statement names ------------------------------------------------------------- */

static int of_tag(const struct query *query)
{
    return tag_key(world_tag_named(ARGUMENT(1).text));
}

static int of_mark(const struct query *query)
{
    return mark_key(world_tag_named(ARGUMENT(1).text), ARGUMENT(2).number);
}

static int of_worker(const struct query *query)
{
    return worker_key(ARGUMENT(2).number);
}

static const char *const meta_names[] = {META_LAYOUT, META_SECRET, META_EDIT};

static int of_meta(const struct query *query)
{
    int key = LAYOUT_KEY;
    while (strcmp(ARGUMENT(1).text, meta_names[key - LAYOUT_KEY]) != 0) {
        key++;
    }
    return key;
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

static void read_open(const struct query *query)
{
    ANSWER(NUMBER(query->session->open));
}

static void read_meta(const struct query *query)
{
    for (int key = LAYOUT_KEY; key <= EDIT_KEY; key++) {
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
}

static void read_tags(const struct query *query)
{
    for (size_t i = 0; i < ARGUMENT(1).length; i++) {
        read_tag(query, world_tag_named(ARGUMENT(1).list[i].text));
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

static bool move_max_id(const struct query *query, struct row *row)
{
    bool met = row->max_id == ARGUMENT(3).number;
    row->max_id = ARGUMENT(2).number;
    return met;
}

static bool merge_mark(const struct query *query, struct row *row)
{
    row->mark.high_water = larger(row->mark.high_water, ARGUMENT(3).number);
    return true;
}

static bool edit_mark(const struct query *query, struct row *row)
{
    bool met = row->mark.high_water == ARGUMENT(6).number;
    row->mark =
        (struct mark){ARGUMENT(3).number, row->mark.stride, ARGUMENT(4).number, ARGUMENT(5).number};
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
    row->until_ms = ARGUMENT(4).number;
    return row->token == ARGUMENT(3).number;
}

/* ---- The table ------------------------------------------------------------------------------- */

enum verb {
    PLAIN,
    RESERVING,
    UPDATE, /* or lock */
    INSERT_IGNORE,
    INSERT_OR_UPDATE,
};

static const struct meaning {
    bool known, if_open;
    enum verb verb;
    int (*key)(const struct query *query);
    bool (*on_row)(const struct query *query, struct row *row);
    void (*plain)(const struct query *query);
} meanings[SQL_COMMON_COUNT] = {
#define ALWAYS true, false
#define IF_OPEN true, true
    [SQL_BEGIN] = {ALWAYS, PLAIN},
    [SQL_BEGIN_READING] = {ALWAYS, PLAIN},
    [SQL_PROBE_TABLES] = {ALWAYS, PLAIN},
    [SQL_COMMIT] = {ALWAYS, PLAIN, .plain = commit},
    [SQL_OPEN] = {ALWAYS, PLAIN, .plain = open_unless_read_only},
    [SQL_READ_OPEN] = {ALWAYS, PLAIN, .plain = read_open},
    [SQL_READ_META] = {ALWAYS, PLAIN, .plain = read_meta},
    [SQL_READ_TAGS] = {ALWAYS, PLAIN, .plain = read_tags},
    [SQL_READ_SPANS] = {ALWAYS, PLAIN, .plain = read_spans},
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
    changed.exists = true;
    if (meaning->verb != (row->exists ? INSERT_IGNORE : UPDATE) &&
        meaning->on_row(query, &changed)) {
        *row = changed;
        query->step->matched = 1;
    }
    return STORE_FINE;
}

enum store_fault query_run(struct session *session, struct step *step, struct reply *reply)
{
    const struct meaning *meaning = &meanings[step->statement];
    expect(meaning->known, "the simulator lacks statement %d", step->statement);
    step->matched = 0;
    const struct query query = {session, step, reply};
    if (step->statement == SQL_BEGIN && world.config.db.embedded) {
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
    return STORE_FINE;
}
