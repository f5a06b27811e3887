/* A worker's row is read without a lock, and written only if it is still as it was read. */
#include "store/workers.h"

#include "base/error.h"
#include "base/number.h"
#include "system/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    RACES_MAX = 8
};

leaf_status ledger_agree_layout(struct connection *connection, struct meta *meta, leaf_error *error)
{
    char layout[LAYOUT_TEXT_SIZE];
    layout_text(&connection->config->snowflake.layout, layout);
    if (meta->layout[0] == '\0') {
        TRY(ledger_offer_meta(connection, META_LAYOUT, layout, meta, error));
    }
    if (meta->layout[0] == '\0') {
        return connection_fail(connection, STORE_BUSY, error, "the store lost the layout at once");
    }
    return layout_check(layout, meta->layout, "the store", error);
}

static void note_row(void *context, const struct value *row)
{
    struct worker_row *noted = context;
    *noted = (struct worker_row){
        true, {noted->span.datacenter, row[0].number, row[1].number, row[2].number, row[3].number}};
}

static leaf_status replace_row(struct connection *connection, const struct worker_row *before,
                               const struct span *span, bool *won, leaf_error *error)
{
    char host[HOST_NAME_MAX + 1] = "", holder[sizeof host + 64];
    gethostname(host, sizeof host - 1);
    snprintf(holder, sizeof holder, "%s pid %d" HOLDER_NODE "%" PRId64, host, getpid(),
             connection->pass.node);
    struct step write = {
        before->exists ? SQL_REPLACE_SPAN : SQL_OFFER_SPAN,
        .arguments = ARGUMENTS(NUMBER(span->datacenter), NUMBER(span->worker), NUMBER(span->token),
                               NUMBER(span->from_ms), NUMBER(span->until_ms), TEXT(holder),
                               NUMBER(before->span.token), NUMBER(before->span.until_ms))};
    TRY(ledger_write(connection, &write, 1, error));
    *won = write.matched == 1;
    return LEAF_OK;
}

static leaf_status fail_as_outrun(struct connection *connection, leaf_error *error)
{
    return connection_fail(connection, STORE_BUSY, error, "another node changed the worker first");
}

leaf_status ledger_read_worker(struct connection *connection, int64_t datacenter, int64_t worker,
                               struct worker_row *row, leaf_error *error)
{
    *row = (struct worker_row){.span = {datacenter, .worker = worker}};
    struct step read = {SQL_READ_SPANS,
                        ARGUMENTS(NUMBER(datacenter), NUMBER(worker), NUMBER(worker)), note_row,
                        .context = row};
    return ledger_read(connection, read, error);
}

leaf_status ledger_replace_worker(struct connection *connection, const struct worker_row *row,
                                  const struct span *span, leaf_error *error)
{
    bool won;
    TRY(replace_row(connection, row, span, &won, error));
    return won ? LEAF_OK : fail_as_outrun(connection, error);
}

/* Goes down the workers, whose rows come highest first, to the free one that is wanted. */
struct search {
    int64_t free_by_ms;
    lane_set lanes;
    int64_t next;           /* the highest worker that is yet to be considered */
    int64_t to_pass;        /* free ones; negative once the search is over */
    struct worker_row best; /* its worker is -1 while none is free */
};

static void consider(struct search *search, struct worker_row row)
{
    if (search->to_pass >= 0 && row.span.until_ms <= search->free_by_ms &&
        lanes_have(search->lanes, leaf_lane_of_worker(row.span.worker))) {
        search->best = row;
        search->to_pass--;
    }
    search->next--;
}

static void consider_unused_down_to(struct search *search, int64_t worker)
{
    while (search->next >= worker && search->to_pass >= 0) {
        consider(search, (struct worker_row){.span.worker = search->next});
    }
}

static void consider_row(void *context, const struct value *columns)
{
    struct worker_row row = {.exists = false};
    note_row(&row, columns);
    consider_unused_down_to(context, row.span.worker + 1);
    consider(context, row);
}

static leaf_status search_down(struct connection *connection, struct search *search,
                               int64_t highest, int64_t lowest, leaf_error *error)
{
    if (search->to_pass < 0 || highest < lowest) {
        return LEAF_OK;
    }
    search->next = highest;
    const struct value datacenter = NUMBER(connection->config->snowflake.datacenter);
    struct step read = {SQL_READ_SPANS, ARGUMENTS(datacenter, NUMBER(lowest), NUMBER(highest)),
                        consider_row, .context = search};
    TRY(ledger_read(connection, read, error));
    consider_unused_down_to(search, lowest);
    return LEAF_OK;
}

leaf_status ledger_lease(struct connection *connection, struct span *span, int64_t free_by_ms,
                         leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    TRY(ledger_agree_layout(connection, &meta, error));

    const struct layout *layout = &connection->config->snowflake.layout;
    const int64_t highest = INT64_MAX >> (63 - layout->worker_bits), lowest = layout->lease_from;
    const int64_t start = lowest + connection->pass.epoch % (highest - lowest + 1);
    for (int races = 0; races < RACES_MAX; races++) {
        /* Nodes that start together spread further with each race that they lose. */
        struct search search = {free_by_ms, connection->pass.lanes,
                                .to_pass = (int64_t)(random_number() % (UINT64_C(1) << 2 * races)),
                                .best.span.worker = -1};
        TRY(search_down(connection, &search, start, lowest, error));
        TRY(search_down(connection, &search, highest, start + 1, error));
        span->worker = search.best.span.worker;
        bool won = span->worker < 0;
        TRY(won ? LEAF_OK : replace_row(connection, &search.best, span, &won, error));
        if (won) {
            return LEAF_OK;
        }
    }
    return fail_as_outrun(connection, error);
}

static enum lease_state state_of(const struct span *span, const struct worker_row *row)
{
    if (row->exists && row->span.token == span->token) {
        return row->span.until_ms >= span->until_ms ? LEASE_HELD : LEASE_RESTORED;
    }
    if (!row->exists || row->span.until_ms <= span->from_ms) {
        return LEASE_RESTORED;
    }
    return row->span.from_ms >= span->until_ms ? LEASE_SUCCEEDED : LEASE_LOST;
}

leaf_status ledger_extend(struct connection *connection, const struct span *span, int64_t until_ms,
                          enum lease_state *state, leaf_error *error)
{
    struct worker_row row;
    TRY(ledger_read_worker(connection, span->datacenter, span->worker, &row, error));
    *state = state_of(span, &row);
    struct span longer = *span;
    longer.until_ms = larger(span->until_ms, until_ms);
    if (*state == LEASE_RESTORED || (*state == LEASE_HELD && until_ms > span->until_ms)) {
        return ledger_replace_worker(connection, &row, &longer, error);
    }
    return LEAF_OK;
}

leaf_status ledger_give_back(struct connection *connection, const struct span *span, int64_t end_ms,
                             int64_t token, leaf_error *error)
{
    struct step end = {SQL_END_SPAN,
                       .arguments = ARGUMENTS(NUMBER(span->datacenter), NUMBER(span->worker),
                                              NUMBER(span->token), NUMBER(end_ms), NUMBER(token))};
    return ledger_write(connection, &end, 1, error);
}
