#include "store/keyed_rows.h"

#include "base/error.h"
#include "ids/date.h"

#include <assert.h>
#include <string.h>

/* The highest row of a counter comes first. */
static int compare_counters(const void *left, const void *right)
{
    const struct counter_row *a = left, *b = right;
    int order = strcmp(a->tag, b->tag);
    order = order != 0 ? order : a->period - b->period;
    order = order != 0 ? order : strcmp(a->key, b->key);
    return order != 0 ? order : (a->next_id < b->next_id) - (a->next_id > b->next_id);
}

leaf_status keyed_raise_counters(struct connection *connection, const struct counter_row *given,
                                 size_t count, leaf_error *error)
{
    assert(count <= KEYED_ROWS_MAX);
    if (count == 0) {
        return LEAF_OK;
    }
    struct counter_row rows[KEYED_ROWS_MAX];
    qsort(memcpy(rows, given, count * sizeof *rows), count, sizeof *rows, compare_counters);
    struct value tags[KEYED_ROWS_MAX], periods[KEYED_ROWS_MAX], keys[KEYED_ROWS_MAX],
        nexts[KEYED_ROWS_MAX];
    size_t n = 0;
    for (const struct counter_row *row = rows; row < rows + count; row++) {
        if (n == 0 || row->period != row[-1].period || strcmp(row->key, row[-1].key) != 0 ||
            strcmp(row->tag, row[-1].tag) != 0) {
            tags[n] = TEXT(row->tag);
            periods[n] = NUMBER(row->period);
            keys[n] = TEXT(row->key);
            nexts[n++] = NUMBER(row->next_id);
        }
    }
    struct step raise = {SQL_RAISE_COUNTERS, .arguments = ARGUMENTS(LIST(tags, n), LIST(periods, n),
                                                                    LIST(keys, n), LIST(nexts, n))};
    return ledger_write(connection, &raise, 1, error);
}

leaf_status keyed_offer_receipts(struct connection *connection, const struct receipt_row *rows,
                                 size_t count, leaf_error *error)
{
    assert(count <= KEYED_ROWS_MAX);
    if (count == 0) {
        return LEAF_OK;
    }
    struct offers {
        struct value names[KEYED_ROWS_MAX], askeds[KEYED_ROWS_MAX], days[KEYED_ROWS_MAX],
            firsts[KEYED_ROWS_MAX], arguments[KEYED_ROWS_MAX][5];
        struct step steps[KEYED_ROWS_MAX];
    } *offers = allocated(malloc(sizeof *offers));
    size_t steps = 0;
    /* A statement for each run of rows that have one tag. */
    for (size_t first = 0, i = 0; i < count; i++) {
        offers->names[i] = TEXT(rows[i].idempotency_key);
        offers->askeds[i] = NUMBER(rows[i].asked);
        offers->days[i] = NUMBER(rows[i].day);
        offers->firsts[i] = NUMBER(rows[i].first_id);
        if (i + 1 == count || strcmp(rows[i].tag, rows[i + 1].tag) != 0) {
            const size_t n = i + 1 - first;
            memcpy(offers->arguments[steps],
                   ARGUMENTS(TEXT(rows[i].tag), LIST(offers->names + first, n),
                             LIST(offers->askeds + first, n), LIST(offers->days + first, n),
                             LIST(offers->firsts + first, n)),
                   sizeof offers->arguments[steps]);
            offers->steps[steps] =
                (struct step){SQL_OFFER_RECEIPTS, .arguments = offers->arguments[steps]};
            steps++;
            first = i + 1;
        }
    }
    const leaf_status status = ledger_write(connection, offers->steps, steps, error);
    free(offers);
    return status;
}

struct page {
    const char *tag;
    int64_t by;
    lane_set lanes;
    size_t count;
    struct counter_row rows[KEYED_ROWS_MAX];
    char keys[KEYED_ROWS_MAX][LEAF_TAG_BYTES_MAX + 1];
};

static void note_counter(void *context, const struct value *row)
{
    struct page *page = context;
    char *key = page->keys[page->count];
    key[0] = '\0';
    page->rows[page->count++] = (struct counter_row){
        page->tag, (int)row[0].number, strncat(key, row[1].text, LEAF_TAG_BYTES_MAX),
        lanes_advance(page->lanes, row[2].number, page->by)};
}

static leaf_status copy_pages(struct connection *source, struct connection *target,
                              struct page *page, leaf_error *error)
{
    char key[LEAF_TAG_BYTES_MAX + 1] = "";
    for (int period = -1;; period = page->rows[KEYED_ROWS_MAX - 1].period) {
        page->count = 0;
        struct step list = {
            SQL_LIST_COUNTERS,
            ARGUMENTS(TEXT(page->tag), NUMBER(period), TEXT(key), NUMBER(KEYED_ROWS_MAX)),
            note_counter, .context = page};
        TRY(ledger_read(source, list, error));
        TRY(keyed_raise_counters(target, page->rows, page->count, error));
        if (page->count < KEYED_ROWS_MAX) {
            return LEAF_OK;
        }
        memcpy(key, page->keys[KEYED_ROWS_MAX - 1], sizeof key);
    }
}

static leaf_status copy_counters(struct connection *source, struct connection *target,
                                 const char *tag, int64_t by, lane_set lanes, leaf_error *error)
{
    struct page *page = allocated(malloc(sizeof *page));
    page->tag = tag;
    page->by = by;
    page->lanes = lanes;
    const leaf_status status = copy_pages(source, target, page, error);
    free(page);
    return status;
}

leaf_status keyed_copy_counters(struct connection *source, struct connection *target,
                                const char *tag, leaf_error *error)
{
    return copy_counters(source, target, tag, 0, ALL_LANES, error);
}

leaf_status keyed_skip(struct connection *connection, const char *tag, int64_t by, lane_set lanes,
                       leaf_error *error)
{
    TRY(copy_counters(connection, connection, tag, by, lanes, error));
    /* No zone's date is ahead of this one. */
    const int through = date_at((clock_wall_us() / MILLISECOND_US + DAY_MS) / SECOND_MS);
    struct step skip = {
        SQL_SKIP_NEW_COUNTERS,
        .arguments = ARGUMENTS(TEXT(tag), NUMBER(by), NUMBER(through), NUMBER(INT64_MAX - by))};
    return ledger_write(connection, &skip, 1, error);
}
