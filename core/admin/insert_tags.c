/* Inserting rows of leaf_alloc, a table that others may have made and may use. */
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"

#include <string.h>

enum {
    STEP_DEFAULT = 1000
};

struct offer {
    const leaf_tag *tag;
    struct value arguments[4], key;
    char stored_name[LEAF_TAG_BYTES_MAX + 1];
    enum found found;
};

static enum found compare(const leaf_tag *tag, const struct value *row)
{
    if (tag->description != NULL &&
        (row[2].text == NULL || strcmp(row[2].text, tag->description) != 0)) {
        return FOUND_OTHER_DESCRIPTION;
    }
    if (tag->step != 0 && row[3].number != tag->step) {
        return FOUND_OTHER_STEP;
    }
    if (tag->max_id == 0 || row[1].number == tag->max_id) {
        return FOUND_ALIKE;
    }
    return row[1].number > tag->max_id ? FOUND_FURTHER : FOUND_BEFORE_START;
}

static void note_stored(void *context, const struct value *row)
{
    struct offer *offer = context;
    strncat(offer->stored_name, row[0].text, LEAF_TAG_BYTES_MAX - strlen(offer->stored_name));
    offer->found = compare(offer->tag, row);
}

static leaf_status judge(const struct offer *offer, bool inserted, leaf_error *error)
{
    const char *name = offer->tag->name;
    bool same_name = strcmp(offer->stored_name, name) == 0;
    if (offer->stored_name[0] == '\0' ||
        (inserted && !(same_name && offer->found == FOUND_ALIKE))) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf_alloc cannot hold the tag \"%s\" as given; compare its columns and their "
                    "character set with the schema in sql/",
                    name);
    }
    if (!same_name) {
        return fail(error, LEAF_TAG_EXISTS,
                    "the collation of leaf_alloc.biz_tag takes \"%s\" for the same as the tag "
                    "\"%s\", so it cannot hold both; choose another name",
                    name, offer->stored_name);
    }
    return LEAF_OK;
}

/* MySQL may alter text that does not fit its column, so each row is read back. */
static leaf_status insert_some(struct connection *connection, const leaf_tag *tags, size_t count,
                               bool described, enum found *found, leaf_error *error)
{
    struct offer offers[TAGS_PER_ROUND_TRIP];
    struct step steps[2 * TAGS_PER_ROUND_TRIP];
    for (size_t i = 0; i < count; i++) {
        const leaf_tag *tag = &tags[i];
        offers[i] = (struct offer){
            tag,
            {TEXT(tag->name), NUMBER(tag->max_id != 0 ? tag->max_id : 1),
             NUMBER(tag->step != 0 ? tag->step : STEP_DEFAULT), TEXT(tag->description)},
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
        TRY(judge(&offers[i], inserted, error));
        found[i] = inserted ? FOUND_NOTHING : offers[i].found;
        if (inserted) {
            /* Its mark shows that the tag is new, and not an old one renamed. */
            offers[i].arguments[1] = NUMBER(1);
            marks[mark_count++] = (struct step){SQL_OFFER_MARK, .arguments = offers[i].arguments};
        }
    }
    return mark_count > 0 ? connection_run(connection, marks, mark_count, error) : LEAF_OK;
}

leaf_status store_insert_tags(struct connection *connection, const leaf_tag *tags, size_t count,
                              bool described, enum found *found, leaf_error *error)
{
    for (size_t done = 0; done < count; done += TAGS_PER_ROUND_TRIP) {
        size_t some = (size_t)smaller((int64_t)(count - done), TAGS_PER_ROUND_TRIP);
        TRY(insert_some(connection, tags + done, some, described, found + done, error));
    }
    return LEAF_OK;
}
