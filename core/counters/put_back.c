#include "counters/put_back.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum {
    PAGE_FLOORS = 256
};

/* A reservation of nothing repairs a mark that is below its floor. */
struct page {
    const struct serving *serving;
    struct reserver *reserver;
    struct connection *connection;
    bool *lost;
    lane_set lanes;
    size_t count;
    struct reservation reservations[PAGE_FLOORS + LEAF_COUNTERS_PER_TAG];
    bool unreadable;
    size_t listed;
    int last_digits;
    char last_tag[LEAF_TAG_BYTES_MAX + 1];
};

static void add(struct page *page, const char *tag, int digits, struct mark floor)
{
    page->reservations[page->count++] =
        (struct reservation){allocated(strdup(tag)), digits, .lanes = page->lanes, .floor = floor};
}

/* This needs no row of the tag, which may be locked, or lost too. It lifts no doubt. */
static leaf_status put_mark_alone(struct page *page, const struct reservation *wanted,
                                  leaf_error *error)
{
    const int64_t stride = wanted->mark.stride < 0 ? wanted->mark.stride : wanted->floor.stride;
    return marks_put(page->connection, wanted->tag, wanted->digits, wanted->floor.high_water,
                     stride, error);
}

static leaf_status conclude(struct page *page, struct reservation *reservation, leaf_error *error)
{
    struct runtime *runtime = page->serving->runtime;
    if (reservation->outcome == OUTCOME_FAILED || reservation->outcome == OUTCOME_PASSED_OVER) {
        reservation->outcome = OUTCOME_FAILED;
        if (ledger_reserve(page->connection, reservation, 1, true, error) != LEAF_OK) {
            TRY(fault_is_outage(page->connection->fault) ? error->status : LEAF_OK);
        }
    }
    *page->lost = *page->lost || reservation->repaired;
    if (reservation->outcome != OUTCOME_RESERVED && reservation->repaired) {
        TRY(put_mark_alone(page, reservation, error));
        reservation->range.first = reservation->floor.high_water;
    } else if (reservation->outcome != OUTCOME_RESERVED) {
        return reservation->outcome == OUTCOME_NO_TAG && *page->lost
                   ? put_mark_alone(page, reservation, error)
                   : LEAF_OK;
    }
    runtime_lock(runtime);
    reserver_report_mending(page->reserver, reservation);
    runtime_unlock(runtime);
    return LEAF_OK;
}

static leaf_status send(struct page *page, leaf_error *error)
{
    leaf_status status = LEAF_OK;
    if (page->count > 0 &&
        ledger_reserve(page->connection, page->reservations, page->count, false, error) !=
            LEAF_OK &&
        fault_is_outage(page->connection->fault)) {
        status = error->status;
    }
    for (size_t i = 0; i < page->count; i++) {
        status = status == LEAF_OK ? conclude(page, &page->reservations[i], error) : status;
        free((char *)page->reservations[i].tag);
    }
    page->count = 0;
    return status;
}

/* Unless `all`, only those that the folder may lack. A tag whose floors are being saved is kept. */
static leaf_status put_back_loaded(struct page *page, bool all, leaf_error *error)
{
    const struct serving *serving = page->serving;
    uint64_t hash = 0;
    for (bool more = true; more;) {
        runtime_lock(serving->runtime);
        struct tag *tag;
        while (page->count < PAGE_FLOORS &&
               (more = (tag = tags_find_from(serving->tags, hash)) != NULL)) {
            hash = tag->hash + 1;
            FOR_EACH_COUNTER (counter, tag) {
                if (counter->floor.high_water > 0 &&
                    (all || counter->unsaved || tag->keepers > 1)) {
                    add(page, tag->name, counter->digits, counter->floor);
                }
            }
        }
        runtime_unlock(serving->runtime);
        TRY(send(page, error));
    }
    return LEAF_OK;
}

static void add_saved(void *context, const struct floor *floor)
{
    struct page *page = context;
    add(page, floor->tag, floor->digits, floor->mark);
    page->listed++;
    page->last_digits = floor->digits;
    snprintf(page->last_tag, sizeof page->last_tag, "%s", floor->tag);
}

static leaf_status put_back_saved(struct page *page, leaf_error *error)
{
    do {
        char tag[sizeof page->last_tag];
        const struct floor after = {memcpy(tag, page->last_tag, sizeof tag),
                                    .digits = page->last_digits};
        page->listed = 0;
        if (memory_list_floors(page->serving->home, &after, PAGE_FLOORS, add_saved, page, error) !=
            LEAF_OK) {
            runtime_log(page->serving->runtime, LEAF_LOG_WARN, "cannot read the saved floors: %s",
                        error->message);
            page->listed = 0;
            page->unreadable = true;
        }
        TRY(send(page, error));
    } while (page->listed == PAGE_FLOORS);
    return LEAF_OK;
}

leaf_status put_back_floors(const struct serving *serving, struct reserver *reserver,
                            struct connection *connection, bool *lost, leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    struct page page = {serving, reserver, connection, lost, .lanes = meta.lanes.own};
    TRY(put_back_loaded(&page, false, error));
    TRY(put_back_saved(&page, error));
    /* The folder may be unreadable, or may have been emptied under the node. */
    return *lost || page.unreadable ? put_back_loaded(&page, true, error) : LEAF_OK;
}
