/* Changing what may change of a tag. */
#include "admin/rules.h"
#include "admin/store.h"
#include "base/error.h"
#include "base/number.h"

#include <inttypes.h>
#include <string.h>

struct setting {
    const char *tag;
    const leaf_tag_change *change;
    int64_t fullest; /* of its keyed or restarting counters */
    struct stored_rules rules;
    struct rule *before, *after;
    bool described_intact;
};

static leaf_status check_max(const struct setting *setting, const struct tag_marks *marks,
                             leaf_error *error)
{
    int64_t highest = larger(tag_marks_next(marks, 0), setting->fullest) - 1;
    for (int digits = LEAF_DIGITS_MIN; digits <= LEAF_DIGITS_MAX; digits++) {
        if (mark_stride(marks->marks[digits]) > 0) {
            highest = larger(highest, power_of_ten(digits) - 1);
        }
    }
    if (setting->change->max < highest) {
        return fail(
            error, LEAF_EXHAUSTED,
            "the tag \"%s\" has reserved IDs up to %" PRId64
            ", and may have issued them; with a max below that it reserves no more such, so "
            "add --yes if that is meant",
            setting->tag, highest);
    }
    return LEAF_OK;
}

static leaf_status change_rule(struct connection *connection, struct setting *setting,
                               leaf_error *error)
{
    const leaf_tag_change *change = setting->change;
    const struct value name = TEXT(setting->tag);
    TRY(stored_rules_read(&setting->rules, connection, &LIST(&name, 1), true, error));
    const struct rule_row *before = &stored_rules_find(&setting->rules, setting->tag)->row;
    struct rule_row after = *before;
    after.exists = true;
    after.rule.max = change->max != 0 ? larger(change->max, 0) : before->rule.max;
    if (change->mode != NULL) {
        after.rule.mode = change->mode;
        after.rule.digits = change->digits;
    }
    rule_free(setting->before);
    rule_free(setting->after);
    const bool was_sound = rule_row_compile(before, &setting->before, error) == LEAF_OK;
    if (rule_row_compile(&after, &setting->after, error) != LEAF_OK) {
        return fail(error, LEAF_BAD_REQUEST, "cannot change \"%s\": %s", setting->tag,
                    error->message);
    }
    const char *mode = rule_mode_text(setting->before);
    if (was_sound && mode[0] != '\0' && strcmp(mode, rule_mode_text(setting->after)) != 0) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the tag \"%s\" has the mode %s already, which cannot change; add a tag with "
                    "another name",
                    setting->tag, mode);
    }
    if (!before->exists && rules_set_nothing(&after.rule)) {
        return LEAF_OK;
    }
    return rules_write(connection, before->exists ? SQL_SET_RULE : SQL_OFFER_RULE, setting->tag,
                       &after.rule, error);
}

static void note_description(void *context, const struct value *row)
{
    struct setting *setting = context;
    setting->described_intact =
        row[2].text != NULL && strcmp(row[2].text, setting->change->description) == 0;
}

static leaf_status change_description(struct connection *connection, struct setting *setting,
                                      leaf_error *error)
{
    const struct value arguments[] = {TAG(setting->tag), TEXT(setting->change->description)};
    struct step steps[] = {{SQL_SET_DESCRIPTION, .arguments = arguments},
                           {SQL_READ_BACK_TAG, arguments, note_description, .context = setting}};
    const leaf_status status = RUN(connection, steps, error);
    if (status == LEAF_OK ? !setting->described_intact : connection->fault == STORE_REJECTED) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf_alloc cannot hold that description; compare its columns and their "
                    "character set with the schema in sql/");
    }
    return status;
}

static leaf_status write_change(struct connection *connection, void *context, bool *needs_fence,
                                leaf_error *error)
{
    struct setting *setting = context;
    const leaf_tag_change *change = setting->change;
    struct tag_marks marks;
    TRY(store_lock_tag(connection, setting->tag, &marks, error));
    if (change->max != 0 || change->mode != NULL) {
        TRY(change_rule(connection, setting, error));
    }
    TRY(change->max > 0 && !change->confirmed ? check_max(setting, &marks, error) : LEAF_OK);
    if (change->step != 0) {
        struct step set = {SQL_SET_STEP,
                           .arguments = ARGUMENTS(TAG(setting->tag), NUMBER(change->step))};
        TRY(connection_run(connection, &set, 1, error));
    }
    TRY(change->description != NULL ? change_description(connection, setting, error) : LEAF_OK);
    *needs_fence = change->max > 0 || change->mode != NULL;
    return ledger_announce_edit(connection, error);
}

leaf_status leaf_store_set_tag(leaf_store *store, const char *tag, const leaf_tag_change *change,
                               leaf_error *error)
{
    TRY(store_check_tag(&(leaf_tag){tag, change->description, .step = change->step}, error));
    if (change->digits != 0 && change->mode == NULL) {
        return fail(error, LEAF_BAD_REQUEST, "digits come with the mode opaque, so give that too");
    }
    if (change->max < -1) {
        return fail(error, LEAF_BAD_REQUEST, "the max must be 1 or more, or -1 for none");
    }
    struct setting setting = {tag, .change = change};
    if (change->max > 0 && !change->confirmed) {
        TRY(rules_fullest(&store->connection, tag, 0, INT32_MAX, INT32_MAX, &setting.fullest,
                          error));
    }
    const leaf_status status =
        store_transact(&store->connection, write_change, &setting, change->confirmed, error);
    stored_rules_clear(&setting.rules);
    rule_free(setting.before);
    rule_free(setting.after);
    return status;
}
