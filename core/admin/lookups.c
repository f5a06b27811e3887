/* The administration calls that only read. */
#include "admin/store.h"
#include "base/error.h"
#include "ids/permutation.h"
#include "system/clock.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

struct listener {
    void (*on_tag)(void *context, const leaf_tag *tag);
    void (*on_worker)(void *context, const leaf_worker *worker);
    void *context;
    int64_t lease_from;
    char last_tag[LEAF_TAG_BYTES_MAX + 1];
};

/* A tag's rows come together, and the plain counter's first if it has a mark. */
static void pass_tag(void *context, const struct value *row)
{
    struct listener *listener = context;
    const leaf_tag tag = store_tag_of(row);
    if (row[4].number == 0 || strncmp(tag.name, listener->last_tag, LEAF_TAG_BYTES_MAX) != 0) {
        listener->on_tag(listener->context, &tag);
    }
    snprintf(listener->last_tag, sizeof listener->last_tag, "%s", tag.name);
}

/* Unlike the list of counters, this works on a store with none but the tables of release 1.0.0. */
leaf_status leaf_store_list_tags(leaf_store *store,
                                 void (*each)(void *context, const leaf_tag *tag), void *context,
                                 leaf_error *error)
{
    bool described;
    TRY(store_has_descriptions(&store->connection, &described, error));
    struct listener listener = {.on_tag = each, .context = context};
    struct step list = {described ? SQL_LIST_TAGS : SQL_LIST_BARE_TAGS, .on_row = pass_tag,
                        &listener};
    return ledger_read(&store->connection, list, error);
}

static void pass_worker(void *context, const struct value *row)
{
    const struct listener *listener = context;
    bool held = row[1].number < listener->lease_from
                    ? row[2].number != 0
                    : row[4].number > clock_wall_us() / MILLISECOND_US;
    listener->on_worker(listener->context,
                        &(leaf_worker){row[0].number, row[1].number, row[3].number, row[4].number,
                                       held, row[5].text});
}

leaf_status leaf_store_list_workers(leaf_store *store,
                                    void (*each)(void *context, const leaf_worker *worker),
                                    void *context, leaf_error *error)
{
    struct listener listener = {.on_worker = each,
                                .context = context,
                                .lease_from = store->config.snowflake.layout.lease_from};
    return ledger_read(&store->connection,
                       (struct step){SQL_LIST_SPANS, .on_row = pass_worker, &listener}, error);
}

struct width {
    const char *tag;
    int digits;
    bool tag_exists;
    int64_t high_water;
};

static void note_width(void *context, const struct tag_row *row)
{
    struct width *width = context;
    if (strcmp(row->name, width->tag) == 0) {
        width->tag_exists = true;
        if (row->digits == width->digits) {
            width->high_water = row->mark.high_water;
        }
    }
}

static leaf_status read_secret(struct connection *connection, uint8_t secret[SECRET_BYTES],
                               leaf_error *error)
{
    struct meta meta;
    TRY(ledger_read_meta(connection, &meta, error));
    size_t length;
    if (sodium_hex2bin(secret, SECRET_BYTES, meta.secret, strlen(meta.secret), NULL, &length,
                       NULL) != 0 ||
        length != SECRET_BYTES) {
        return fail(error, LEAF_MISCONFIGURED,
                    "this store has no opaque key, so the ID cannot have come from it");
    }
    return LEAF_OK;
}

leaf_status leaf_store_decode_opaque(leaf_store *store, const char *tag, int64_t id,
                                     leaf_opaque *parts, leaf_error *error)
{
    TRY(leaf_tag_check(tag, strlen(tag), error));
    struct width width = {.tag = tag};
    for (int64_t rest = id; rest > 0; rest /= 10) {
        width.digits++;
    }
    if (width.digits < LEAF_DIGITS_MIN || width.digits > LEAF_DIGITS_MAX) {
        return fail(error, LEAF_BAD_REQUEST,
                    "%" PRId64 " is not an opaque ID, which has %d to %d digits", id,
                    LEAF_DIGITS_MIN, LEAF_DIGITS_MAX);
    }
    TRY(marks_read(&store->connection, ARGUMENTS(TAG(tag)), 1,
                   (struct tag_reader){note_width, &width}, error));
    if (!width.tag_exists) {
        return store_refuse_unknown_tag(tag, error);
    }
    uint8_t secret[SECRET_BYTES], key[PERMUTATION_KEY_BYTES];
    TRY(read_secret(&store->connection, secret, error));
    permutation_key(secret, tag, width.digits, key);
    int64_t position = permutation_invert(key, width.digits, id);
    *parts = (leaf_opaque){width.digits, position, position < width.high_water};
    return LEAF_OK;
}
