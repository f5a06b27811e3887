/* From the embedded store to MySQL. The source is sealed in one transaction and the target is
 * written in a later one, so wherever this stops, no range can be reserved in both. */
#include "admin/rows.h"
#include "admin/store.h"
#include "base/error.h"
#include "store/statements.h"

#include <stdlib.h>
#include <string.h>

#define META_SEALED "sealed" /* its value names the target */

enum {
    ROWS_PER_ROUND_TRIP = 128
};

/* Each row of these queries is the arguments of the statements that carry it. */
static const struct statement sql_source_tags = {
    "SELECT biz_tag, max_id, step, description FROM leaf_alloc", .columns = "tnnt"};
static const struct statement sql_source_marks = {
    "SELECT biz_tag, digits, high_water, stride FROM leaf_mark", .columns = "tnnn"};
static const struct statement sql_source_workers = {
    "SELECT datacenter, worker, token, reserved_from_ms, reserved_until_ms, holder "
    "FROM leaf_worker",
    .columns = "nnnnnt"};

static const struct statement sql_raise_max_id = {
    .sql = "UPDATE leaf_alloc SET max_id = GREATEST(max_id, ?2) WHERE biz_tag = ?1"};

/* With drop_below, a node that already serves the target gives up the IDs that the source has
 * reserved too. Generations count a store's own resets, and stay behind. */
static const struct statement sql_raise_mark = {
    .sql = "INSERT INTO leaf_mark (biz_tag, digits, high_water, stride, drop_below) "
           "VALUES (?1, ?2, ?3, ?4, IF(?2 = 0, ?3, 0)) ON DUPLICATE KEY UPDATE "
           "high_water = GREATEST(high_water, ?3), stride = GREATEST(stride, ?4), "
           "drop_below = GREATEST(drop_below, IF(?2 = 0, ?3, 0))"};

static const struct statement sql_offer_span = {
    .sql = "INSERT IGNORE INTO leaf_worker (datacenter, worker, token, reserved_from_ms, "
           "reserved_until_ms, holder) VALUES (?1, ?2, ?3, ?4, ?5, ?6)"};

/* Unless the target's span comes wholly later, the row takes in both under the source's token. A
 * node that held it in the target then leases anew, and can give none of it back. */
static const struct statement sql_merge_span = {
    .sql = "UPDATE leaf_worker SET token = ?3, holder = ?6, "
           "reserved_from_ms = LEAST(reserved_from_ms, ?4), "
           "reserved_until_ms = GREATEST(reserved_until_ms, ?5) "
           "WHERE datacenter = ?1 AND worker = ?2 AND reserved_from_ms < ?5"};

static const struct statement sql_target_meta = {
    "SELECT name, value FROM leaf_meta LOCK IN SHARE MODE", .columns = "tt"};

struct move {
    struct config source_config, target_config;
    struct connection source, target;
    char target_name[1024];
    struct rows meta, tags, marks, workers; /* the source's */
};

static const char *meta_value(const struct rows *meta, const char *name)
{
    for (size_t i = 0; i < meta->count; i++) {
        if (strcmp(rows_at(meta, i)[0].text, name) == 0) {
            return rows_at(meta, i)[1].text;
        }
    }
    return NULL;
}

static leaf_status read_source(struct move *move, leaf_error *error)
{
    TRY(rows_read(&move->meta, &move->source, &sql_read_meta, error));
    const char *sealed_for = meta_value(&move->meta, META_SEALED);
    if (sealed_for != NULL && strcmp(sealed_for, move->target_name) != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "the embedded store is already sealed for %s; a second database would repeat "
                    "that one's IDs",
                    sealed_for);
    }
    TRY(rows_read(&move->tags, &move->source, &sql_source_tags, error));
    TRY(rows_read(&move->marks, &move->source, &sql_source_marks, error));
    return rows_read(&move->workers, &move->source, &sql_source_workers, error);
}

/* Runs a statement once for each row, with its first value as `first_kind`. */
static leaf_status run_for_each(struct move *move, const struct statement *statement,
                                const struct rows *rows, enum value_kind first_kind,
                                leaf_error *error)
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

static leaf_status compare_meta(const struct rows *source, const struct rows *target,
                                leaf_error *error)
{
    for (size_t i = 0; i < target->count; i++) {
        const char *name = rows_at(target, i)[0].text, *theirs = rows_at(target, i)[1].text;
        const char *ours = meta_value(source, name);
        if (ours == NULL || strcmp(ours, theirs) == 0) {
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
        struct step offer = {&sql_offer_meta, .arguments = rows_at(&move->meta, i)};
        if (strcmp(offer.arguments[0].text, META_SEALED) != 0) {
            TRY(connection_run(&move->target, &offer, 1, error));
        }
    }
    struct rows standing = {0};
    leaf_status status = rows_read(&standing, &move->target, &sql_target_meta, error);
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
        tags[i] = (leaf_tag){row[0].text, row[3].text, row[1].number, .step = row[2].number};
    }
    size_t added;
    leaf_status status =
        store_insert_tags(&move->target, tags, move->tags.count, true, &added, error);
    free(tags);
    TRY(status);
    return run_for_each(move, &sql_raise_max_id, &move->tags, VALUE_TAG, error);
}

/* Writes what was read to the target, in a transaction that stays open. */
static leaf_status carry(struct move *move, leaf_error *error)
{
    TRY(ledger_attach(&move->target, error));
    TRY(ledger_begin(&move->target, NULL, 0, error));
    TRY(carry_meta(move, error));
    /* A mark is written under its tag's row lock, even if only the target has that row. */
    TRY(run_for_each(move, &sql_lock_tag, &move->marks, VALUE_TAG, error));
    TRY(carry_tags(move, error));
    TRY(run_for_each(move, &sql_raise_mark, &move->marks, VALUE_TEXT, error));
    TRY(run_for_each(move, &sql_offer_span, &move->workers, VALUE_NUMBER, error));
    return run_for_each(move, &sql_merge_span, &move->workers, VALUE_NUMBER, error);
}

static leaf_status seal(struct move *move, leaf_error *error)
{
    /* A rehearsal, rolled back, so that a target that cannot take it all stops no node. */
    TRY(carry(move, error));
    connection_close(&move->target);

    struct step offer = {&sql_offer_meta,
                         .arguments = ARGUMENTS(TEXT(META_SEALED), TEXT(move->target_name))};
    return connection_run(&move->source, &offer, 1, error);
}

static leaf_status finish(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    TRY(carry(move, error));
    return ledger_commit(&move->target, NULL, 0, error);
}

static leaf_status run_move(struct move *move, leaf_error *error)
{
    TRY(read_source(move, error));
    if (meta_value(&move->meta, META_SEALED) == NULL) {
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
