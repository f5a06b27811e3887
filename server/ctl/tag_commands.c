#include "base/error.h"
#include "commands.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

enum {
    STEP_DEFAULT = 1000
};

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

leaf_status run_tag_add(struct invocation *invocation, leaf_error *error)
{
    const char *const *options = invocation->options;
    leaf_tag like = {.description = options[OPTION_DESCRIPTION], .max_id = 1, .step = STEP_DEFAULT};
    TRY(invocation_number("--start", options[OPTION_START], INT64_MAX, &like.max_id, error));
    TRY(invocation_number("--step", options[OPTION_STEP], INT32_MAX, &like.step, error));
    TRY(invocation_open_or_make_store(invocation, error));

    leaf_tag *tags = allocated(calloc(invocation->operand_count, sizeof *tags));
    for (size_t i = 0; i < invocation->operand_count; i++) {
        tags[i] = like;
        tags[i].name = invocation->operands[i];
    }
    size_t added;
    leaf_status status = leaf_store_add_tags(invocation->store, tags, invocation->operand_count,
                                             options[OPTION_IF_MISSING] != NULL, &added, error);
    free(tags);
    if (status == LEAF_OK) {
        report_added(invocation, added);
    }
    return status;
}

static void append_tag(void *rows, const leaf_tag *tag)
{
    json_array_append_new(rows,
                          json_pack("{so so sI so so}", "tag", json_of_text(tag->name), "max_id",
                                    json_of_id(tag->max_id), "step", (json_int_t)tag->step,
                                    "high_water", json_of_id(tag->high_water), "description",
                                    json_of_text(tag->description)));
}

leaf_status run_tag_list(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_store(invocation, error));
    json_t *rows = json_array();
    leaf_status status = leaf_store_list_tags(invocation->store, append_tag, rows, error);
    if (status == LEAF_OK) {
        output_list(rows, invocation->options[OPTION_JSON] != NULL,
                    "there are no tags; add one with: leafctl tag add NAME");
    }
    json_decref(rows);
    return status;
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
    output_line(stdout, "the next reservation of \"%s\" starts at %" PRId64, tag, next);
    return LEAF_OK;
}

leaf_status run_tag_advance(struct invocation *invocation, leaf_error *error)
{
    return move_counter(invocation, leaf_store_advance_tag, error);
}

leaf_status run_tag_skip(struct invocation *invocation, leaf_error *error)
{
    const bool confirmed = invocation->options[OPTION_YES] != NULL;
    return move_counter(invocation, confirmed ? leaf_store_skip_tag_confirmed : leaf_store_skip_tag,
                        error);
}

leaf_status run_tag_reset(struct invocation *invocation, leaf_error *error)
{
    if (invocation->options[OPTION_ALLOW_DUPLICATES] == NULL) {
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
