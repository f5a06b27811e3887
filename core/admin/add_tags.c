#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"

#include <glib.h>
#include <string.h>

enum {
    DESCRIPTION_CHARACTERS_MAX = 256,
    TAGS_PER_ROUND_TRIP = 64,
};

struct offer {
    const leaf_tag *tag;
    struct value arguments[4], key;
    char stored_name[LEAF_TAG_BYTES_MAX + 1];
    bool stored_intact;
};

static void note_stored(void *context, const struct value *row)
{
    struct offer *offer = context;
    const char *description = offer->tag->description;
    strncat(offer->stored_name, row[0].text, LEAF_TAG_BYTES_MAX - strlen(offer->stored_name));
    offer->stored_intact =
        row[1].number == offer->tag->max_id &&
        (description == NULL || (row[2].text != NULL && strcmp(row[2].text, description) == 0));
}

static leaf_status judge(const struct offer *offer, bool inserted, bool if_missing,
                         leaf_error *error)
{
    const char *name = offer->tag->name;
    bool same_name = strcmp(offer->stored_name, name) == 0;
    if (offer->stored_name[0] == '\0' || (inserted && !(same_name && offer->stored_intact))) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf_alloc cannot hold the tag \"%s\" as given; compare its columns and their "
                    "character set with sql/mysql.sql",
                    name);
    }
    if (!same_name) {
        return fail(error, LEAF_TAG_EXISTS,
                    "the collation of leaf_alloc.biz_tag takes \"%s\" for the same as the tag "
                    "\"%s\", so it cannot hold both; choose another name",
                    name, offer->stored_name);
    }
    if (!inserted && !if_missing) {
        return fail(error, LEAF_TAG_EXISTS,
                    "the tag \"%s\" already exists, so nothing was added; --if-missing passes over "
                    "such tags",
                    name);
    }
    return LEAF_OK;
}

/* MySQL may alter text that does not fit its column, so each row is read back. */
static leaf_status insert_some(struct connection *connection, const leaf_tag *tags, size_t count,
                               bool described, bool if_missing, size_t *added, leaf_error *error)
{
    struct offer offers[TAGS_PER_ROUND_TRIP];
    struct step steps[2 * TAGS_PER_ROUND_TRIP];
    for (size_t i = 0; i < count; i++) {
        const leaf_tag *tag = &tags[i];
        offers[i] = (struct offer){
            tag,
            {TEXT(tag->name), NUMBER(tag->max_id), NUMBER(tag->step), TEXT(tag->description)},
            .key = TAG(tag->name),
        };
        steps[2 * i] = (struct step){described ? SQL_OFFER_TAG : SQL_OFFER_BARE_TAG,
                                     .arguments = offers[i].arguments};
        steps[2 * i + 1] = (struct step){described ? SQL_READ_BACK_TAG : SQL_READ_BACK_BARE_TAG,
                                         &offers[i].key, note_stored, .context = &offers[i]};
    }
    TRY(connection_run(connection, steps, 2 * count, error));
    struct step marks[TAGS_PER_ROUND_TRIP];
    size_t mark_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool inserted = steps[2 * i].matched > 0;
        TRY(judge(&offers[i], inserted, if_missing, error));
        *added += inserted;
        if (inserted) {
            /* Its mark shows that the tag is new, and not an old one renamed. */
            offers[i].arguments[1] = NUMBER(1);
            marks[mark_count++] = (struct step){SQL_OFFER_MARK, .arguments = offers[i].arguments};
        }
    }
    return mark_count > 0 ? connection_run(connection, marks, mark_count, error) : LEAF_OK;
}

leaf_status store_insert_tags(struct connection *connection, const leaf_tag *tags, size_t count,
                              bool described, bool if_missing, size_t *added, leaf_error *error)
{
    *added = 0;
    for (size_t done = 0; done < count; done += TAGS_PER_ROUND_TRIP) {
        size_t some = (size_t)smaller((int64_t)(count - done), TAGS_PER_ROUND_TRIP);
        leaf_status status =
            insert_some(connection, tags + done, some, described, if_missing, added, error);
        if (status != LEAF_OK) {
            connection_close(connection);
            return status;
        }
    }
    return LEAF_OK;
}

static leaf_status check_tag(const leaf_tag *tag, leaf_error *error)
{
    TRY(leaf_tag_check(tag->name, strlen(tag->name), error));
    if (tag->max_id < 1 || tag->step < 1 || tag->step > INT32_MAX) {
        return fail(error, LEAF_BAD_REQUEST,
                    "a tag starts at 1 or above, and its step is from 1 to %d", INT32_MAX);
    }
    const char *description = tag->description;
    if (description != NULL && (!g_utf8_validate(description, -1, NULL) ||
                                g_utf8_strlen(description, -1) > DESCRIPTION_CHARACTERS_MAX)) {
        return fail(error, LEAF_BAD_REQUEST, "a description is at most %d characters of UTF-8",
                    DESCRIPTION_CHARACTERS_MAX);
    }
    return LEAF_OK;
}

leaf_status leaf_store_add_tags(leaf_store *store, const leaf_tag *tags, size_t count,
                                bool if_missing, size_t *added, leaf_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (check_tag(&tags[i], error) != LEAF_OK) {
            return fail(error, LEAF_BAD_REQUEST, "cannot add \"%.200s\": %s", tags[i].name,
                        error->message);
        }
    }
    bool described;
    TRY(store_has_descriptions(&store->connection, &described, error));
    TRY(ledger_begin(&store->connection, error));
    TRY(store_insert_tags(&store->connection, tags, count, described, if_missing, added, error));
    return ledger_commit(&store->connection, error);
}
