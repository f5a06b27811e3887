#include "slot.h"

#include "base/error.h"
#include "resp.h"

#include <sys/param.h>

static const struct id_style integers = {.before = TEXT(":"), .after = TEXT("\r\n")};
static const struct id_style strings = {
    .before = TEXT("$"), .after = TEXT("\r\n"), .counted = true};

/* Returns where the copy ends. Absent text stays so. */
static char *move_text(struct text *text, char *to)
{
    if (text->data) {
        text->data = memcpy(to, text->data, text->length);
    }
    return to + text->length;
}

void slot_keep_text(struct slot *slot)
{
    struct request *request = &slot->request;
    slot->request_text =
        allocated(malloc(request->tag.length + request->key.length + request->token.length + 1));
    char *end = move_text(&request->tag, slot->request_text);
    move_text(&request->token, move_text(&request->key, end));
}

void slot_clear(struct slot *slot)
{
    free(slot->request_text);
    free(slot->fault);
    free(slot->form);
}

int64_t slot_count_replies(const struct slot *slot)
{
    return slot->shape == SHAPE_INTEGERS || slot->shape == SHAPE_STRINGS ? slot->request.count : 1;
}

static const char *choose_fixed_reply(const struct slot *slot, const struct result *result)
{
    const struct fixed_replies *replies = &slot->replies;
    if (result->fault.code != FAULT_NONE) {
        return result->fault.code == FAULT_UNKNOWN_TAG ? replies->if_unknown : NULL;
    }
    return result->ids.count == 0                      ? replies->if_unused
           : result->claimed || slot->request.key.data ? replies->if_used
                                                       : replies->if_tag;
}

void slot_answer(struct slot *slot, const struct result *result)
{
    slot->state = SLOT_ANSWERED;
    slot->fixed_reply = choose_fixed_reply(slot, result);
    if (slot->fixed_reply) {
        return;
    }
    if (result->fault.code != FAULT_NONE) {
        slot->fault = allocated(malloc(sizeof *slot->fault));
        *slot->fault = result->fault;
        return;
    }
    if (result->form) {
        slot->form = allocated(malloc(sizeof *slot->form));
        *slot->form = *result->form;
    }
    leaf_ids ids = result->ids;
    if (slot->shape == SHAPE_LAST) {
        leaf_ids_read_run(&ids, ids.count - 1);
    }
    const bool as_integers = slot->shape == SHAPE_LAST || slot->shape == SHAPE_INTEGERS;
    id_writer_start(&slot->writer, &ids, slot->form, as_integers ? &integers : &strings, true);
}

static void write_fixed_reply(const struct slot *slot, struct loop *loop, struct bytes *out)
{
    if (slot->fixed_reply[0] != '-') {
        bytes_append(out, text_of(slot->fixed_reply));
        return;
    }
    struct fault fault;
    fault_set(&fault, FAULT_BAD_REQUEST, "%s", slot->replies.refusal);
    loop_report_fault(loop, &fault);
    resp_fault(out, slot->replies.refusal_word, &fault);
}

bool slot_write(struct slot *slot, struct loop *loop, struct bytes *out, size_t room)
{
    if (slot->fault) {
        loop_report_fault(loop, slot->fault);
        resp_fault(out, NULL, slot->fault);
        bool is_last = slot_count_replies(slot) == 1;
        slot->request.count--;
        return is_last;
    }
    if (slot->fixed_reply) {
        write_fixed_reply(slot, loop, out);
        return true;
    }
    if (slot->state == SLOT_ANSWERED && slot->shape == SHAPE_ARRAY) {
        resp_array(out, (size_t)slot->request.count);
    }
    slot->state = SLOT_WRITING;
    room = MIN(slot->writer.left, room);
    char *end = bytes_make_room(out, room);
    out->length += id_writer_write(&slot->writer, end, room);
    return slot->writer.left == 0;
}
