/* The commands that add and change tags. */
#include "base/error.h"
#include "base/number.h"
#include "commands.h"
#include "output.h"
#include "server/common/text.h"

#include <inttypes.h>
#include <string.h>

static void report_added(const struct invocation *invocation, size_t added)
{
    size_t existing = invocation->operand_count - added;
    if (invocation->operand_count == 1) {
        output_line(stdout, added == 1 ? "added the tag \"%s\"" : "the tag \"%s\" already exists",
                    invocation->operands[0]);
    } else {
        output_line(stdout, "tags added: %zu; already there: %zu", added, existing);
    }
}

/* The max is -1 for "none". */
static leaf_status read_max_and_digits(const struct invocation *invocation, int64_t *max,
                                       int *digits, leaf_error *error)
{
    const char *text = invocation->options[OPTION_MAX];
    int64_t width = 0;
    TRY(invocation_number("--digits", invocation->options[OPTION_DIGITS], INT32_MAX, &width,
                          error));
    *digits = (int)width;
    *max = text != NULL ? -1 : 0;
    return text == NULL || strcmp(text, "none") == 0
               ? LEAF_OK
               : invocation_number("--max", text, INT64_MAX, max, error);
}

/* A rule reads blank text as left out, but here it is more likely a variable that was not set. */
static leaf_status refuse_blanks(const struct invocation *invocation, leaf_error *error)
{
    static const enum option_id texts[] = {OPTION_MODE, OPTION_PATTERN, OPTION_ZONE,
                                           OPTION_RESTART};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const char *text = invocation->options[texts[i]];
        if (text != NULL && text_trim(text_of(text)).length == 0) {
            return fail(error, LEAF_BAD_REQUEST, "%s needs a value", ctl_options[texts[i]].flag);
        }
    }
    return LEAF_OK;
}

leaf_status run_tag_add(struct invocation *invocation, leaf_error *error)
{
    const char *const *options = invocation->options;
    leaf_tag like = {.description = options[OPTION_DESCRIPTION]};
    leaf_addition addition = {
        {options[OPTION_MODE], .pattern = options[OPTION_PATTERN], options[OPTION_ZONE],
         options[OPTION_RESTART], invocation_has(invocation, OPTION_KEYED)},
        invocation_has(invocation, OPTION_IF_MISSING) ? LEAF_EXISTING_IS_LEFT : LEAF_EXISTING_FAILS,
        .confirmed = invocation_has(invocation, OPTION_YES)};
    TRY(invocation_number("--start", options[OPTION_START], INT64_MAX, &like.max_id, error));
    TRY(invocation_number("--step", options[OPTION_STEP], INT32_MAX, &like.step, error));
    TRY(read_max_and_digits(invocation, &addition.rule.max, &addition.rule.digits, error));
    addition.rule.max = larger(addition.rule.max, 0);
    TRY(refuse_blanks(invocation, error));
    TRY(invocation_open_or_make_store(invocation, error));

    leaf_tag *tags = allocated(calloc(invocation->operand_count, sizeof *tags));
    for (size_t i = 0; i < invocation->operand_count; i++) {
        tags[i] = like;
        tags[i].name = invocation->operands[i];
    }
    leaf_status status = leaf_store_add_tags_with(invocation->store, tags,
                                                  invocation->operand_count, &addition, error);
    free(tags);
    TRY(status);
    report_added(invocation, addition.added);
    if (addition.unlike > 0) {
        output_line(stderr,
                    "leafctl: left with other options than these: %zu; see leafctl tag show",
                    addition.unlike);
    }
    return LEAF_OK;
}

leaf_status run_tag_set(struct invocation *invocation, leaf_error *error)
{
    const char *const *options = invocation->options;
    leaf_tag_change change = {.description = options[OPTION_DESCRIPTION],
                              .mode = options[OPTION_MODE],
                              .confirmed = invocation_has(invocation, OPTION_YES)};
    TRY(invocation_number("--step", options[OPTION_STEP], INT32_MAX, &change.step, error));
    TRY(read_max_and_digits(invocation, &change.max, &change.digits, error));
    TRY(refuse_blanks(invocation, error));
    if (change.step == 0 && change.description == NULL && change.max == 0 && change.mode == NULL) {
        return fail(error, LEAF_BAD_REQUEST, "give --step, --description, --max or --mode");
    }
    TRY(invocation_open_store(invocation, error));
    TRY(leaf_store_set_tag(invocation->store, invocation->operands[0], &change, error));
    output_line(stdout, "changed the tag \"%s\"", invocation->operands[0]);
    return LEAF_OK;
}

leaf_status run_tag_advance(struct invocation *invocation, leaf_error *error)
{
    leaf_counter_name name;
    int64_t id = 0;
    int64_t next;
    TRY(invocation_counter(invocation, &name, error));
    TRY(invocation_number("N", invocation->operands[1], INT64_MAX, &id, error));
    TRY(invocation_open_store(invocation, error));
    TRY(leaf_store_advance_counter(invocation->store, &name, id,
                                   invocation_has(invocation, OPTION_YES), &next, error));
    output_line(stdout, "the next reservation of \"%s\"%s starts at %" PRId64, name.tag,
                name.key != NULL || name.date != 0 ? " from that counter" : "", next);
    return LEAF_OK;
}

typedef leaf_status counter_move_fn(leaf_store *store, const char *tag, int64_t number,
                                    int64_t *next, leaf_error *error);

static leaf_status move_counter(struct invocation *invocation, counter_move_fn *move,
                                leaf_error *error)
{
    const char *tag = invocation->operands[0];
    int64_t number = 0;
    int64_t next;
    TRY(invocation_number("N", invocation->operands[1], INT64_MAX, &number, error));
    TRY(invocation_open_store(invocation, error));
    TRY(move(invocation->store, tag, number, &next, error));
    if (next == 0) {
        output_line(stdout, "every counter of \"%s\" has moved %" PRId64 " further", tag, number);
    } else {
        output_line(stdout, "the next reservation of \"%s\" starts at %" PRId64, tag, next);
    }
    return LEAF_OK;
}

leaf_status run_tag_skip(struct invocation *invocation, leaf_error *error)
{
    const bool confirmed = invocation_has(invocation, OPTION_YES);
    return move_counter(invocation, confirmed ? leaf_store_skip_tag_confirmed : leaf_store_skip_tag,
                        error);
}

leaf_status run_tag_reset(struct invocation *invocation, leaf_error *error)
{
    if (!invocation_has(invocation, OPTION_ALLOW_DUPLICATES)) {
        return fail(error, LEAF_BAD_REQUEST,
                    "a reset can issue IDs a second time; add --allow-duplicates if "
                    "that is acceptable, or use tag advance, which only raises");
    }
    return move_counter(invocation, leaf_store_reset_tag, error);
}

leaf_status run_tag_accept(struct invocation *invocation, leaf_error *error)
{
    /* An advance to 1 moves nothing, and leaves the same mark as tag add. */
    int64_t next;
    TRY(invocation_open_store(invocation, error));
    TRY(leaf_store_advance_tag(invocation->store, invocation->operands[0], 1, &next, error));
    output_line(stdout, "\"%s\" counts as a new tag", invocation->operands[0]);
    return LEAF_OK;
}
