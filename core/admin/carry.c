#include "admin/carry.h"

#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/fence.h"
#include "store/keyed_rows.h"
#include "store/standing.h"

#include <stdio.h>
#include <string.h>

enum {
    ROWS_PER_ROUND_TRIP = 128
};

leaf_status carry_read(struct carry *carry, leaf_error *error)
{
    struct connection *source = carry->source;
    bool described;
    TRY(store_has_descriptions(source, &described, error));
    struct step reads[] = {
        rows_step(&carry->meta, source, SQL_READ_META, NULL),
        rows_step(&carry->tags, source, described ? SQL_LIST_ROWS : SQL_LIST_BARE_ROWS, NULL),
        rows_step(&carry->marks, source, SQL_LIST_MARKS, NULL),
        rows_step(&carry->workers, source, SQL_LIST_SPANS, NULL),
    };
    TRY(ledger_read_all(source, reads, sizeof reads / sizeof *reads, error));
    return stored_rules_read(&carry->rules, source, NULL, false, error);
}

/* Runs a statement once for each row, with its first value as `first_kind`. */
static leaf_status run_for_each(struct carry *carry, int statement, const struct rows *rows,
                                enum value_kind first_kind, leaf_error *error)
{
    struct value arguments[ROWS_PER_ROUND_TRIP][COLUMNS_MAX];
    struct step steps[ROWS_PER_ROUND_TRIP];
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        memcpy(arguments[count], rows_at(rows, i), rows->width * sizeof(struct value));
        arguments[count][0].kind = first_kind;
        steps[count] = (struct step){statement, .arguments = arguments[count]};
        if (++count == ROWS_PER_ROUND_TRIP || i + 1 == rows->count) {
            TRY(connection_run(carry->target, steps, count, error));
            count = 0;
        }
    }
    return LEAF_OK;
}

/* The rows of leaf_meta that stay behind. */
static bool is_own_to_store(const struct carry *carry, const char *name)
{
    if (strcmp(name, META_LANES) == 0 || strcmp(name, META_ORIGIN) == 0 ||
        strcmp(name, META_BEHIND) == 0 || strncmp(name, META_OWNER, strlen(META_OWNER)) == 0) {
        return carry->splits;
    }
    return strcmp(name, META_SEALED) == 0 || strcmp(name, META_IDENTITY) == 0 ||
           strcmp(name, META_EDIT) == 0 || strcmp(name, META_FORMAT) == 0;
}

static leaf_status compare_meta(const struct carry *carry, const struct rows *target,
                                leaf_error *error)
{
    for (size_t i = 0; i < target->count; i++) {
        const char *name = rows_at(target, i)[0].text, *theirs = rows_at(target, i)[1].text;
        const char *ours = rows_value(&carry->meta, name);
        ours = ours == NULL && strcmp(name, META_LANES) == 0 ? "0-9" : ours;
        if (ours == NULL || strcmp(ours, theirs) == 0 || is_own_to_store(carry, name)) {
            continue;
        }
        if (strcmp(name, META_SECRET) == 0) {
            return fail(
                error, LEAF_MISCONFIGURED,
                "the target has used another opaque key, so opaque IDs could repeat; choose "
                "another database");
        }
        return fail(error, LEAF_MISCONFIGURED,
                    "the target has %s \"%s\" and the source \"%s\", so IDs could repeat; "
                    "choose another database",
                    name, theirs, ours);
    }
    return LEAF_OK;
}

static leaf_status carry_meta(struct carry *carry, leaf_error *error)
{
    for (size_t i = 0; i < carry->meta.count; i++) {
        struct step offer = {SQL_OFFER_META, .arguments = rows_at(&carry->meta, i)};
        if (!is_own_to_store(carry, offer.arguments[0].text)) {
            TRY(connection_run(carry->target, &offer, 1, error));
        }
    }
    struct rows standing = {0};
    leaf_status status = rows_read(&standing, carry->target, SQL_LOCK_META, error);
    if (status == LEAF_OK) {
        status = compare_meta(carry, &standing, error);
    }
    rows_clear(&standing);
    return status;
}

static leaf_status carry_tags(struct carry *carry, bool described, leaf_error *error)
{
    leaf_tag *tags = allocated(calloc(carry->tags.count + 1, sizeof *tags));
    enum found *found = allocated(calloc(carry->tags.count + 1, sizeof *found));
    for (size_t i = 0; i < carry->tags.count; i++) {
        const struct value *row = rows_at(&carry->tags, i);
        tags[i] = (leaf_tag){row[0].text, described ? row[3].text : NULL, row[1].number,
                             .step = row[2].number};
    }
    leaf_status status =
        store_insert_tags(carry->target, tags, carry->tags.count, described, found, error);
    free(tags);
    free(found);
    TRY(status);
    return run_for_each(carry, SQL_MERGE_MAX_ID, &carry->tags, VALUE_TAG, error);
}

/* Until a pattern is fixed, it may yet lose the lane. */
static bool starts_afresh(const struct carry *carry, const struct rule_row *row)
{
    return carry->splits && row->fixed_shape != NULL && row->fixed_shape[0] != '\0' &&
           rules_show_lane(row);
}

static leaf_status offer_rule(const struct carry *carry, const struct stored_rule *stored,
                              leaf_error *error)
{
    struct connection *target = carry->target;
    const struct rule_row *row = &stored->row;
    TRY(row->exists ? rules_write(target, SQL_OFFER_RULE, stored->tag, &row->rule, error)
                    : LEAF_OK);
    struct step fix[] = {
        {SQL_FIX_RULE, .arguments = ARGUMENTS(TEXT(stored->tag), TEXT(row->fixed_mode),
                                              TEXT(row->fixed_shape), NUMBER(stored->fixed_keyed))},
        {SQL_MERGE_SKIPPED, .arguments = ARGUMENTS(TEXT(stored->tag), NUMBER(stored->skipped),
                                                   NUMBER(stored->skipped_through))},
    };
    return row->fixed_mode != NULL
               ? connection_run(target, fix, starts_afresh(carry, row) ? 1 : 2, error)
               : LEAF_OK;
}

static bool is_stopped(const struct rule_row *row, leaf_error *error)
{
    struct rule *rule;
    const bool stopped = rule_row_compile(row, &rule, error) != LEAF_OK;
    rule_free(rule);
    return stopped;
}

static bool has_kept(const char *ours, const char *theirs)
{
    return ours == NULL || ours[0] == '\0' || (theirs != NULL && strcmp(ours, theirs) == 0);
}

/* `target` is as the offers have left it. */
static leaf_status compare_rule(const struct carry *carry, const struct stored_rules *target,
                                const char *tag, leaf_error *error)
{
    const struct rule_row *ours = &stored_rules_find(&carry->rules, tag)->row;
    const struct rule_row *theirs = &stored_rules_find(target, tag)->row;
    if (theirs->exists && !rules_are_alike(&ours->rule, &theirs->rule)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the tag \"%.100s\" has %s in the target, and %s in the source; make them "
                    "alike, or choose another database",
                    tag, rules_describe(&theirs->rule).text, rules_describe(&ours->rule).text);
    }
    if (!has_kept(ours->fixed_mode, theirs->fixed_mode) ||
        !has_kept(ours->fixed_shape, theirs->fixed_shape) ||
        (is_stopped(theirs, error) && !is_stopped(ours, error))) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the target has issued IDs of the tag \"%s\" under another rule, so they could "
                    "repeat; choose another database",
                    tag);
    }
    return LEAF_OK;
}

static leaf_status carry_rules(struct carry *carry, leaf_error *error)
{
    for (size_t i = 0; i < carry->rules.rows.count; i++) {
        TRY(offer_rule(carry, &carry->rules.list[i], error));
    }
    struct stored_rules target = {.list = NULL};
    leaf_status status = stored_rules_read(&target, carry->target, NULL, true, error);
    const struct rows *const named[] = {&carry->tags, &carry->rules.rows};
    for (size_t list = 0; list < 2; list++) {
        for (size_t i = 0; i < named[list]->count && status == LEAF_OK; i++) {
            status = compare_rule(carry, &target, rows_at(named[list], i)->text, error);
        }
    }
    stored_rules_clear(&target);
    return status;
}

leaf_status carry_write(struct carry *carry, leaf_error *error)
{
    if (ledger_attach(carry->target, NULL, error) != LEAF_OK) {
        return ledger_explain_tables(carry->target, error);
    }
    bool described;
    TRY(store_has_descriptions(carry->target, &described, error));
    TRY(ledger_begin(carry->target, error));
    TRY(carry_meta(carry, error));
    /* A mark is written under its tag's row lock, even if only the target has that row. */
    TRY(run_for_each(carry, SQL_LOCK_TAG, &carry->marks, VALUE_TAG, error));
    TRY(carry_tags(carry, described, error));
    TRY(carry_rules(carry, error));
    /* A node that already serves the target gives up the IDs that the source has reserved too.
     * Generations count a store's own resets, and stay behind. */
    TRY(ledger_announce_edit(carry->target, error));
    TRY(run_for_each(carry, SQL_MERGE_MARK, &carry->marks, VALUE_TEXT, error));
    /* A node whose span is merged leases anew, and can give none of it back. */
    TRY(run_for_each(carry, SQL_OFFER_SPAN, &carry->workers, VALUE_NUMBER, error));
    return run_for_each(carry, SQL_MERGE_SPAN, &carry->workers, VALUE_NUMBER, error);
}

leaf_status carry_fence(struct carry *carry, leaf_error *error)
{
    const char *lanes = rows_value(&carry->meta, META_LANES);
    const bool needed = carry->rules.rows.count > 0 || (lanes && lanes_read(lanes) != ALL_LANES);
    /* A split fences its target before it claims it. */
    return needed && !carry->splits ? fence_ensure(carry->target, false, error) : LEAF_OK;
}

static leaf_status read_rows(struct carry *carry, struct rows *rows, int statement,
                             const struct value *arguments, leaf_error *error)
{
    return ledger_read(carry->source, rows_step(rows, carry->source, statement, arguments), error);
}

static leaf_status carry_receipts(struct carry *carry, const char *tag, struct rows *page,
                                  leaf_error *error)
{
    char last[LEAF_IDEMPOTENCY_KEY_BYTES_MAX + 1] = "";
    do {
        TRY(read_rows(carry, page, SQL_LIST_RECEIPTS,
                      ARGUMENTS(TEXT(tag), TEXT(last), NUMBER(ROWS_PER_ROUND_TRIP)), error));
        struct receipt_row receipts[ROWS_PER_ROUND_TRIP];
        for (size_t i = 0; i < page->count; i++) {
            const struct value *row = rows_at(page, i);
            receipts[i] = (struct receipt_row){tag, row[0].text, row[1].number, (int)row[2].number,
                                               row[3].number};
            snprintf(last, sizeof last, "%s", row[0].text);
        }
        TRY(keyed_offer_receipts(carry->target, receipts, page->count, error));
    } while (page->count == ROWS_PER_ROUND_TRIP);
    return LEAF_OK;
}

leaf_status carry_counters(struct carry *carry, leaf_error *error)
{
    TRY(carry_fence(carry, error));
    struct rows tags = {0}, page = {0};
    leaf_status status = read_rows(carry, &tags, SQL_LIST_COUNTED_TAGS, NULL, error);
    for (size_t i = 0; i < tags.count && status == LEAF_OK; i++) {
        const char *tag = rows_at(&tags, i)->text;
        if (starts_afresh(carry, &stored_rules_find(&carry->rules, tag)->row)) {
            continue;
        }
        status = keyed_copy_counters(carry->source, carry->target, tag, error);
        status =
            status == LEAF_OK && !carry->splits ? carry_receipts(carry, tag, &page, error) : status;
    }
    rows_clear(&tags);
    rows_clear(&page);
    return status;
}

leaf_status carry_skip(struct connection *target, int64_t opaque_skipped, leaf_error *error)
{
    for (bool won = opaque_skipped == 0; !won;) {
        struct survey survey;
        TRY(standing_survey(target, 0, &survey, error));
        survey.standing.opaque_skipped = larger(survey.standing.opaque_skipped, opaque_skipped);
        TRY(standing_write(target, &survey.standing, &won, error));
    }
    return LEAF_OK;
}

void carry_clear(struct carry *carry)
{
    rows_clear(&carry->meta);
    rows_clear(&carry->tags);
    rows_clear(&carry->marks);
    rows_clear(&carry->workers);
    stored_rules_clear(&carry->rules);
}
