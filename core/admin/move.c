/* From the embedded store to MySQL. The source is sealed in one transaction and the target is
 * written in a later one, so wherever this stops, no range can be reserved in both. */
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "folder/home.h"
#include "store/hold.h"
#include "store/rows.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS_PER_ROUND_TRIP = 128
};

struct move {
    struct config source_config, target_config;
    struct connection source, target;
    char target_name[1024];
    struct rows meta, tags, marks, workers; /* the source's; each row is a statement's arguments */
    bool described;                         /* the target's tags can be */
};

static leaf_status read_source(struct move *move, leaf_error *error)
{
    TRY(rows_read(&move->meta, &move->source, SQL_READ_META, error));
    const char *sealed_for = rows_value(&move->meta, META_SEALED);
    if (sealed_for != NULL && strcmp(sealed_for, move->target_name) != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the embedded store is already sealed for %s; a second database would repeat "
                    "that one's IDs",
                    sealed_for);
    }
    TRY(rows_read(&move->tags, &move->source, SQL_LIST_ROWS, error));
    TRY(rows_read(&move->marks, &move->source, SQL_LIST_MARKS, error));
    return rows_read(&move->workers, &move->source, SQL_LIST_SPANS, error);
}

/* Runs a statement once for each row, with its first value as `first_kind`. */
static leaf_status run_for_each(struct move *move, int statement, const struct rows *rows,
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
            TRY(connection_run(&move->target, steps, count, error));
            count = 0;
        }
    }
    return LEAF_OK;
}

/* The rows of leaf_meta that stay behind. */
static bool is_own_to_store(const char *name)
{
    return strcmp(name, META_SEALED) == 0 || strcmp(name, META_IDENTITY) == 0 ||
           strcmp(name, META_EDIT) == 0 || strcmp(name, META_FORMAT) == 0;
}

static leaf_status compare_meta(const struct rows *source, const struct rows *target,
                                leaf_error *error)
{
    for (size_t i = 0; i < target->count; i++) {
        const char *name = rows_at(target, i)[0].text, *theirs = rows_at(target, i)[1].text;
        const char *ours = rows_value(source, name);
        if (ours == NULL || strcmp(ours, theirs) == 0 || is_own_to_store(name)) {
            continue;
        }
        if (strcmp(name, META_SECRET) == 0) {
            return fail(error, LEAF_MISCONFIGURED,
                        "the target has used another opaque key, so opaque IDs could repeat; move "
                        "to another database");
        }
        return fail(error, LEAF_MISCONFIGURED,
                    "the target's %s is \"%s\" and the source's is \"%s\", so IDs could repeat; "
                    "move to another database",
                    name, theirs, ours);
    }
    return LEAF_OK;
}

static leaf_status carry_meta(struct move *move, leaf_error *error)
{
    for (size_t i = 0; i < move->meta.count; i++) {
        struct step offer = {SQL_OFFER_META, .arguments = rows_at(&move->meta, i)};
        if (!is_own_to_store(offer.arguments[0].text)) {
            TRY(connection_run(&move->target, &offer, 1, error));
        }
    }
    struct rows standing = {0};
    leaf_status status = rows_read(&standing, &move->target, SQL_LOCK_META, error);
    if (status == LEAF_OK) {
        status = compare_meta(&move->meta, &standing, error);
    }
    rows_clear(&standing);
    return status;
}

static leaf_status carry_tags(struct move *move, leaf_error *error)
{
    leaf_tag *tags = allocated(calloc(move->tags.count + 1, sizeof *tags));
    for (size_t i = 0; i < move->tags.count; i++) {
        const struct value *row = rows_at(&move->tags, i);
        tags[i] = (leaf_tag){row[0].text, move->described ? row[3].text : NULL, row[1].number,
                             .step = row[2].number};
    }
    size_t added;
    leaf_status status = store_insert_tags(&move->target, tags, move->tags.count, move->described,
                                           true, &added, error);
    free(tags);
    TRY(status);
    return run_for_each(move, SQL_MERGE_MAX_ID, &move->tags, VALUE_TAG, error);
}

/* Writes what was read to the target, in a transaction that stays open. */
static leaf_status carry(struct move *move, leaf_error *error)
{
    if (ledger_attach(&move->target, NULL, error) != LEAF_OK) {
        return ledger_explain_tables(&move->target, error);
    }
    TRY(store_has_descriptions(&move->target, &move->described, error));
    TRY(ledger_begin(&move->target, error));
    TRY(carry_meta(move, error));
    /* A mark is written under its tag's row lock, even if only the target has that row. */
    TRY(run_for_each(move, SQL_LOCK_TAG, &move->marks, VALUE_TAG, error));
    TRY(carry_tags(move, error));
    /* A node that already serves the target gives up the IDs that the source has reserved too.
     * Generations count a store's own resets, and stay behind. */
    TRY(ledger_announce_edit(&move->target, error));
    TRY(run_for_each(move, SQL_MERGE_MARK, &move->marks, VALUE_TEXT, error));
    /* A node whose span is merged leases anew, and can give none of it back. */
    TRY(run_for_each(move, SQL_OFFER_SPAN, &move->workers, VALUE_NUMBER, error));
    return run_for_each(move, SQL_MERGE_SPAN, &move->workers, VALUE_NUMBER, error);
}

/* The target would have no doubts, and the folder's floors stay behind. */
static leaf_status refuse_unless_open(const struct survey *source, leaf_error *error)
{
    if (hold_is_pending(source) || hold_left_doubt(&source->standing)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the embedded store has been copied or restored, and may lack commits; first "
                    "run `leafctl store resume`, with --nothing-lost if it has them all");
    }
    return LEAF_OK;
}

static leaf_status carry_skip(struct connection *target, int64_t opaque_skipped, leaf_error *error)
{
    for (bool won = opaque_skipped == 0; !won;) {
        struct survey survey;
        TRY(standing_survey(target, 0, &survey, error));
        survey.standing.opaque_skipped = larger(survey.standing.opaque_skipped, opaque_skipped);
        TRY(standing_write(target, &survey.standing, &won, error));
    }
    return LEAF_OK;
}

static leaf_status seal(struct move *move, leaf_error *error)
{
    struct survey source;
    TRY(standing_survey(&move->source, 0, &source, error));
    TRY(refuse_unless_open(&source, error));

    /* A rehearsal, rolled back, so that a target that cannot take it all stops no node. */
    TRY(carry(move, error));
    connection_close(&move->target);
    TRY(carry_skip(&move->target, source.standing.opaque_skipped, error));

    struct step steps[] = {
        {.statement = SQL_OPEN},
        {SQL_OFFER_META, .arguments = ARGUMENTS(TEXT(META_SEALED), TEXT(move->target_name))}};
    return RUN(&move->source, steps, error);
}

static leaf_status finish(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    TRY(carry(move, error));
    TRY(ledger_commit(&move->target, error));
    struct meta meta;
    TRY(ledger_read_meta(&move->target, &meta, error));
    return home_pass_on(&move->target_config, meta.identity, error);
}

static leaf_status run_move(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    if (rows_value(&move->meta, META_SEALED) == NULL) {
        TRY(seal(move, error));
    }
    leaf_status status = finish(move, error);
    if (status != LEAF_OK) {
        return fail(error, status, "%s; the embedded store is sealed, so run this again to finish",
                    error->message);
    }
    return LEAF_OK;
}

leaf_status leaf_store_move(const leaf_settings *settings, leaf_moved *moved, leaf_error *error)
{
    struct move move = {0};
    TRY(settings_resolve(settings, &move.target_config, error));
    if (move.target_config.db.embedded) {
        return fail(error, LEAF_BAD_REQUEST, "the target of a move must be a mysql:// URL");
    }
    leaf_settings_describe_store(settings, move.target_name, sizeof move.target_name);
    move.source_config = move.target_config;
    move.source_config.db.embedded = true;
    move.source = connection_to_store(&move.source_config);
    move.target = connection_to_store(&move.target_config);

    leaf_status status = run_move(&move, error);
    *moved = (leaf_moved){move.tags.count, move.marks.count, move.workers.count};
    connection_close(&move.source);
    connection_close(&move.target);
    drivers_leave_thread();
    rows_clear(&move.meta);
    rows_clear(&move.tags);
    rows_clear(&move.marks);
    rows_clear(&move.workers);
    return status;
}
