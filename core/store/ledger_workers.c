#include "base/error.h"
#include "base/number.h"
#include "store/ledger.h"
#include "store/statements.h"

#include <stdio.h>
#include <unistd.h>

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

/* A worker's row, if it has one. */
struct tenant {
    bool exists;
    struct span span;
};

static void note_tenant(void *context, const struct value *row)
{
    *(struct tenant *)context = (struct tenant){
        true, {.worker = row[0].number, row[1].number, row[2].number, row[3].number}};
}

/* Writes `span` over the row as it was read, and commits. */
static leaf_status commit_span(struct connection *connection, const struct span *span,
                               const struct tenant *before, leaf_error *error)
{
    char host[HOST_NAME_MAX + 1] = "", holder[sizeof host + 32];
    gethostname(host, sizeof host - 1);
    snprintf(holder, sizeof holder, "%s pid %d", host, getpid());
    struct step write = {
        before->exists ? &sql_replace_span : &sql_insert_span,
        .arguments = ARGUMENTS(NUMBER(span->datacenter), NUMBER(span->worker), NUMBER(span->token),
                               NUMBER(span->from_ms), NUMBER(span->until_ms), TEXT(holder),
                               NUMBER(before->span.token), NUMBER(before->span.until_ms))};
    return ledger_commit(connection, &write, 1, error);
}

struct search {
    struct span *span; /* its worker is the highest that no row has ruled out */
    struct tenant tenant;
};

static void consider_worker(void *context, const struct value *row)
{
    struct search *search = context;
    struct tenant tenant;
    note_tenant(&tenant, row);
    if (tenant.span.worker != search->span->worker) {
        return;
    }
    if (tenant.span.until_ms > search->span->from_ms) {
        search->span->worker--;
    } else {
        search->tenant = tenant;
    }
}

leaf_status ledger_lease(struct connection *connection, struct span *span, leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    TRY(ledger_agree_layout(connection, &meta, error));

    const struct layout *layout = &connection->config->snowflake.layout;
    span->worker = INT64_MAX >> (63 - layout->worker_bits);
    struct search search = {.span = span};
    struct step reads[] = {
        /* Nodes that start together queue here, rather than all racing for the same worker. */
        {&sql_lock_meta, .arguments = ARGUMENTS(TEXT(META_LAYOUT))},
        {&sql_read_workers, ARGUMENTS(NUMBER(span->datacenter)), consider_worker,
         .context = &search},
    };
    TRY(ledger_begin(connection, reads, 2, error));
    if (span->worker < layout->lease_from) {
        span->worker = -1;
        return ledger_commit(connection, NULL, 0, error);
    }
    return commit_span(connection, span, &search.tenant, error);
}

static enum tenure tenure_of(const struct span *span, const struct tenant *tenant)
{
    const struct span *row = &tenant->span;
    if (tenant->exists && row->token == span->token) {
        return row->until_ms >= span->until_ms ? TENURE_HELD : TENURE_RESTORED;
    }
    if (!tenant->exists || row->until_ms <= span->from_ms) {
        return TENURE_RESTORED;
    }
    return row->from_ms >= span->until_ms ? TENURE_SUCCEEDED : TENURE_LOST;
}

leaf_status ledger_extend(struct connection *connection, const struct span *span, int64_t until_ms,
                          enum tenure *tenure, leaf_error *error)
{
    struct tenant tenant = {0};
    struct step read = {&sql_lock_worker, ARGUMENTS(NUMBER(span->datacenter), NUMBER(span->worker)),
                        note_tenant, .context = &tenant};
    TRY(ledger_begin(connection, &read, 1, error));

    *tenure = tenure_of(span, &tenant);
    struct span longer = *span;
    longer.until_ms = larger(span->until_ms, until_ms);
    if (*tenure == TENURE_RESTORED || (*tenure == TENURE_HELD && until_ms > span->until_ms)) {
        return commit_span(connection, &longer, &tenant, error);
    }
    return ledger_commit(connection, NULL, 0, error);
}

leaf_status ledger_give_back(struct connection *connection, const struct span *span, int64_t end_ms,
                             leaf_error *error)
{
    TRY(ledger_begin(connection, NULL, 0, error));
    struct step steps[] = {
        {&sql_end_span, .arguments = ARGUMENTS(NUMBER(span->datacenter), NUMBER(span->worker),
                                               NUMBER(span->token), NUMBER(end_ms))},
        {.statement = &sql_commit},
    };
    return RUN(connection, steps, error);
}
