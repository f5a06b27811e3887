/* Adding tags, with or without a rule, all of them or none. */
#include "admin/rules.h"
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"
#include "store/claims.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum {
    DESCRIPTION_CHARACTERS_MAX = 256
};

static leaf_status refuse_numbers(leaf_error *error)
{
    return fail(error, LEAF_BAD_REQUEST, "a tag starts at 1 or above, and its step is from 1 to %d",
                INT32_MAX);
}

leaf_status store_check_tag(const leaf_tag *tag, leaf_error *error)
{
    TRY(leaf_tag_check(tag->name, strlen(tag->name), error));
    if (tag->max_id < 0 || tag->step < 0 || tag->step > INT32_MAX) {
        return refuse_numbers(error);
    }
    const char *description = tag->description;
    if (description != NULL && (!g_utf8_validate(description, -1, NULL) ||
                                g_utf8_strlen(description, -1) > DESCRIPTION_CHARACTERS_MAX)) {
        return fail(error, LEAF_BAD_REQUEST, "a description is at most %d characters of UTF-8",
                    DESCRIPTION_CHARACTERS_MAX);
    }
    return LEAF_OK;
}

struct adding {
    const leaf_tag *tags;
    size_t count;
    leaf_addition *addition;
    struct rule *rule;
    bool described;
    enum found *found;
    struct stored_rules rules;
    struct claims claims;
};

/* Marks, or a row of leaf_rule or leaf_fixed, may be left from an earlier tag of that name. */
static leaf_status judge_added(struct connection *connection, const struct adding *adding,
                               const char *tag, leaf_error *error)
{
    struct tag_marks marks = {.respells = false};
    TRY(rule_may_respell(adding->rule) ? store_lock_tag(connection, tag, &marks, error) : LEAF_OK);
    const struct rule_row *stored = &stored_rules_find(&adding->rules, tag)->row;
    if (rule_check_fixed(adding->rule, stored->fixed_mode, stored->fixed_shape, error) != LEAF_OK ||
        (marks.respells && rule_refuse_respelling(error) != LEAF_OK) ||
        claims_check_tag(&adding->claims, tag, error) != LEAF_OK) {
        return fail(error, LEAF_TAG_EXISTS, "cannot add \"%.200s\": %s", tag, error->message);
    }
    if (!rules_are_alike(&stored->rule, &adding->addition->rule)) {
        return fail(error, LEAF_TAG_EXISTS,
                    "cannot add \"%.200s\": leaf_rule has %s for that name; give the same, or "
                    "delete that row",
                    tag, rules_describe(&stored->rule).text);
    }
    return LEAF_OK;
}

static leaf_status judge_existing(const struct adding *adding, const char *tag, enum found found,
                                  leaf_error *error)
{
    if (adding->addition->existing == LEAF_EXISTING_FAILS) {
        return fail(error, LEAF_TAG_EXISTS,
                    "the tag \"%s\" already exists, so nothing was added; --if-missing passes over "
                    "such tags",
                    tag);
    }
    const leaf_rule *rule = &stored_rules_find(&adding->rules, tag)->row.rule;
    const struct rule_words words = rules_describe(rule);
    /* The row of a tag with counters of its own stays at their start. */
    const bool other_start =
        found == FOUND_BEFORE_START || (found == FOUND_FURTHER && rule_has_counters(adding->rule));
    const char *difference = !rules_are_alike(rule, &adding->addition->rule) ? words.text
                             : found == FOUND_OTHER_STEP                     ? "another step"
                             : found == FOUND_OTHER_DESCRIPTION              ? "another description"
                             : other_start                                   ? "another start"
                                                                             : NULL;
    adding->addition->unlike += difference != NULL;
    if (difference != NULL && adding->addition->existing == LEAF_EXISTING_MUST_BE_ALIKE) {
        return fail(error, LEAF_TAG_EXISTS,
                    "the tag \"%.200s\" already exists, with %s; leafctl tag set changes what may "
                    "change",
                    tag, difference);
    }
    return LEAF_OK;
}

static leaf_status judge_some(struct connection *connection, struct adding *adding, size_t first,
                              size_t count, leaf_error *error)
{
    struct value names[TAGS_PER_ROUND_TRIP];
    for (size_t i = 0; i < count; i++) {
        names[i] = TEXT(adding->tags[first + i].name);
    }
    TRY(stored_rules_read(&adding->rules, connection, &LIST(names, count), true, error));
    for (size_t i = 0; i < count; i++) {
        const enum found found = adding->found[first + i];
        TRY(found == FOUND_NOTHING ? judge_added(connection, adding, names[i].text, error)
                                   : judge_existing(adding, names[i].text, found, error));
    }
    return LEAF_OK;
}

static leaf_status write_tags(struct connection *connection, void *context, bool *needs_fence,
                              leaf_error *error)
{
    struct adding *adding = context;
    leaf_addition *addition = adding->addition;
    const bool has_rule = !rules_set_nothing(&addition->rule);
    addition->added = addition->unlike = 0;
    TRY(store_insert_tags(connection, adding->tags, adding->count, adding->described, adding->found,
                          error));
    for (size_t i = 0; i < adding->count; i++) {
        addition->added += adding->found[i] == FOUND_NOTHING;
        if (has_rule && adding->found[i] == FOUND_NOTHING) {
            TRY(rules_write(connection, SQL_OFFER_RULE, adding->tags[i].name, &addition->rule,
                            error));
        }
    }
    TRY(addition->added > 0 ? claims_read(&adding->claims, connection, true, error) : LEAF_OK);
    for (size_t done = 0; done < adding->count; done += TAGS_PER_ROUND_TRIP) {
        TRY(judge_some(connection, adding, done,
                       (size_t)smaller((int64_t)(adding->count - done), TAGS_PER_ROUND_TRIP),
                       error));
    }
    *needs_fence = has_rule && addition->added > 0;
    /* Nodes may know an earlier tag of the name, or that nothing claims its keys. */
    return *needs_fence ? ledger_announce_edit(connection, error) : LEAF_OK;
}

static leaf_status check_start(const struct adding *adding, int64_t start, leaf_error *error)
{
    const int64_t max = adding->addition->rule.max;
    if (max != 0 && start > max) {
        return fail(error, LEAF_BAD_REQUEST, "its start of %" PRId64 " is past its max of %" PRId64,
                    start, max);
    }
    const int digits = rule_digits(adding->rule);
    if (counter_is_outgrown(digits, start)) {
        return fail(error, LEAF_BAD_REQUEST,
                    "IDs below its start of %" PRId64 " could equal opaque ones of %d digits; give "
                    "more digits",
                    start, digits);
    }
    return LEAF_OK;
}

static leaf_status add(struct connection *connection, struct adding *adding, leaf_error *error)
{
    TRY(rule_compile(&adding->addition->rule, &adding->rule, error));
    for (const leaf_tag *tag = adding->tags; tag < adding->tags + adding->count; tag++) {
        if (store_check_tag(tag, error) != LEAF_OK ||
            check_start(adding, tag->max_id, error) != LEAF_OK) {
            return fail(error, LEAF_BAD_REQUEST, "cannot add \"%.200s\": %s", tag->name,
                        error->message);
        }
    }
    TRY(store_has_descriptions(connection, &adding->described, error));
    return store_transact(connection, write_tags, adding, adding->addition->confirmed, error);
}

leaf_status leaf_store_add_tags_with(leaf_store *store, const leaf_tag *tags, size_t count,
                                     leaf_addition *addition, leaf_error *error)
{
    struct adding adding = {tags, count, addition,
                            .found = allocated(calloc(count + 1, sizeof *adding.found))};
    const leaf_status status = add(&store->connection, &adding, error);
    rule_free(adding.rule);
    free(adding.found);
    stored_rules_clear(&adding.rules);
    claims_clear(&adding.claims);
    return status;
}

leaf_status leaf_store_add_tags(leaf_store *store, const leaf_tag *tags, size_t count,
                                bool if_missing, size_t *added, leaf_error *error)
{
    for (size_t i = 0; i < count; i++) {
        TRY(tags[i].max_id == 0 || tags[i].step == 0 ? refuse_numbers(error) : LEAF_OK);
    }
    leaf_addition addition = {.existing = if_missing ? LEAF_EXISTING_IS_LEFT : LEAF_EXISTING_FAILS};
    TRY(leaf_store_add_tags_with(store, tags, count, &addition, error));
    *added = addition.added;
    return LEAF_OK;
}
