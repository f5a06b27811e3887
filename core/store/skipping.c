#include "store/skipping.h"

#include "base/error.h"
#include "base/number.h"
#include "store/keyed_rows.h"

#include <stdio.h>
#include <string.h>

enum {
    PAGE_TAGS = 128,
    WIDTHS = LEAF_DIGITS_MAX + 1,
    PAGE_WRITES = PAGE_TAGS * (2 * WIDTHS + 1),
    SAFETY_FACTOR = 10,
    /* A stride stands for about this long, where no rate is recorded. */
    STRIDE_S = 600,
};

struct page {
    lane_set lanes;
    size_t count;
    struct tag_marks tags[PAGE_TAGS];
    int64_t rates[PAGE_TAGS][WIDTHS];
    struct value names[PAGE_TAGS], keys[PAGE_TAGS];
    int64_t keyed_by[PAGE_TAGS];
    size_t write_count;
    struct step writes[PAGE_WRITES];
    struct value arguments[PAGE_WRITES][4];
};

static void note_name(void *context, const struct value *row)
{
    struct page *page = context;
    const char *name = page->tags[page->count].name = allocated(strdup(row[0].text));
    page->names[page->count] = TAG(name);
    page->keys[page->count++] = TEXT(name);
}

static void note_marks(void *context, const struct tag_row *row)
{
    struct page *page = context;
    for (size_t i = 0; i < page->count; i++) {
        tag_marks_note(&page->tags[i], row);
    }
}

static void note_rate(void *context, const struct value *row)
{
    struct page *page = context;
    for (size_t i = 0; i < page->count; i++) {
        if (strcmp(page->tags[i].name, row[0].text) == 0 && (uint64_t)row[1].number < WIDTHS) {
            page->rates[i][row[1].number] = row[2].number;
        }
    }
}

/* Never less than one request can take, whatever the counter's past. */
static int64_t distance(const struct skip *skip, int64_t stride, int64_t per_second)
{
    if (skip->by != SKIP_BY_ESTIMATE) {
        return skip->by;
    }
    const int64_t seconds = skip->silence_ms / SECOND_MS + 1;
    const int64_t used =
        larger(capped_product(per_second, seconds), capped_product(stride, seconds) / STRIDE_S);
    return larger(capped_product(used, SAFETY_FACTOR), LEAF_COUNT_MAX);
}

static void add_write(struct page *page, int statement, const struct value *arguments, size_t count)
{
    memcpy(page->arguments[page->write_count], arguments, count * sizeof *arguments);
    page->writes[page->write_count] =
        (struct step){statement, .arguments = page->arguments[page->write_count]};
    page->write_count++;
}

static void plan_counter(struct skip *skip, struct page *page, size_t index, int digits)
{
    const struct tag_marks *tag = &page->tags[index];
    const struct mark mark = tag->marks[digits];
    const bool doubted = mark.stride < 0;
    if ((digits != 0 && mark.high_water == 0) || (skip->doubted_only && !doubted)) {
        return;
    }
    const lane_set lanes = tag_marks_lanes(tag, page->lanes);
    const int64_t next = tag_marks_next(tag, digits), stride = mark_stride(mark);
    const int64_t room = tag_marks_room(tag, digits, lanes);
    const int64_t by =
        skip->kind == SKIP_DOUBT ? 0 : distance(skip, stride, page->rates[index][digits]);
    /* One that is used up, or that only a skip has ever moved, has nothing to lose. */
    const bool at_stake = room > 0 && (digits == 0 || stride > 0);
    /* A tag that is stopped may have had counters before its rule was edited. */
    const bool doubts_keyed = skip->kind == SKIP_CAUTIOUS || skip->doubts_keyed;
    const bool stays = skip->kind == SKIP_DOUBT || tag->stopped ||
                       (tag->has_counters && doubts_keyed) ||
                       (skip->kind == SKIP_CAUTIOUS && (doubted || (at_stake && by > room / 4))) ||
                       (skip->kind == SKIP_RESUME && at_stake && by >= room);
    const int64_t past = lanes_advance(lanes, next, by);
    const bool keyed = tag->has_counters && digits == 0;
    const int64_t to =
        stays || by == 0 || keyed ? mark.high_water : smaller(past, counter_limit(digits));
    page->keyed_by[index] += keyed && !stays ? by : 0;

    if (digits == 0 && to > mark.high_water) {
        add_write(page, SQL_MERGE_MAX_ID, ARGUMENTS(page->names[index], NUMBER(to)), 2);
    }
    const struct value moved[] = {page->keys[index], NUMBER(digits), NUMBER(to),
                                  NUMBER(stays ? ~stride : stride)};
    add_write(page, SQL_PUT_MARK, moved, 4);
    if (skip->kind != SKIP_CAUTIOUS && to > mark.high_water) {
        /* No hold may have kept the nodes from reserving what was lost, so they must drop it. */
        add_write(page, SQL_MERGE_MARK, moved, 4);
    }
    skip->left_in_doubt += stays;
    skip->moved += !stays && (by > 0 || doubted);
    if (skip->each != NULL && (digits == 0 || stride > 0)) {
        skip->each(skip->context,
                   &(leaf_skipped){tag->name, digits, by, larger(to, next), stays, keyed});
    }
}

static leaf_status skip_page(struct connection *connection, struct skip *skip, struct page *page,
                             leaf_error *error)
{
    struct step list = {SQL_LIST_NAMES, ARGUMENTS(TAG(skip->last_tag), NUMBER(PAGE_TAGS)),
                        note_name, .context = page};
    TRY(ledger_read(connection, list, error));
    skip->done = page->count < PAGE_TAGS;
    if (page->count == 0) {
        return LEAF_OK;
    }
    snprintf(skip->last_tag, sizeof skip->last_tag, "%s", page->tags[page->count - 1].name);

    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    page->lanes = meta.lanes.own;
    const struct value names = LIST(page->names, page->count);
    struct tag_reader reader = {note_marks, page};
    struct step reads[] = {
        marks_step(&names, &reader),
        {SQL_READ_RATES, ARGUMENTS(LIST(page->keys, page->count), NUMBER(skip->rates_since_ms)),
         note_rate, .context = page},
    };
    TRY(ledger_read_all(connection, reads, 2, error));
    for (size_t i = 0; i < page->count; i++) {
        for (int digits = 0; digits < WIDTHS && page->tags[i].exists; digits++) {
            plan_counter(skip, page, i, digits);
        }
        /* Before the doubt is lifted. */
        if (page->keyed_by[i] > 0) {
            TRY(keyed_skip(connection, page->tags[i].name, page->keyed_by[i],
                           tag_marks_lanes(&page->tags[i], page->lanes), error));
        }
    }
    return page->write_count > 0 ? ledger_write(connection, page->writes, page->write_count, error)
                                 : LEAF_OK;
}

leaf_status skip_next_page(struct connection *connection, struct skip *skip, leaf_error *error)
{
    skip->unmarked_by = skip->kind == SKIP_DOUBT ? 0 : distance(skip, 0, 0);
    struct page *page = allocated(calloc(1, sizeof *page));
    leaf_status status = skip_page(connection, skip, page, error);
    for (size_t i = 0; i < page->count; i++) {
        free((char *)page->tags[i].name);
    }
    free(page);
    return status;
}
