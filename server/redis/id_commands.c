#include "id_commands.h"

#include "key.h"

enum {
    REPEATS_MAX = 1024
};

/* ---- Redis's ways to count ------------------------------------------------------------------- */

static bool take(struct call *call, const struct request *request, enum reply_shape shape)
{
    pipeline_take(&call->session->pipeline, request, shape, NULL);
    return true;
}

/* A pipeline is mostly one command many times over, and those need only one request. */
static bool take_one_each(struct call *call, struct request request, enum reply_shape shape)
{
    call->repeats = command_count_repeats(call->command, call->input, REPEATS_MAX);
    request.count = (int64_t)call->repeats;
    return take(call, &request, shape);
}

static bool take_adjacent(struct call *call, struct request request, struct text count)
{
    request.as_ends = true;
    if (!request_read_count(&request, count, &call->fault)) {
        return false;
    }
    /* This is how redis-py spells INCR. */
    return request.count == 1 ? take_one_each(call, request, SHAPE_INTEGERS)
                              : take(call, &request, SHAPE_LAST);
}

bool run_incr(struct call *call)
{
    return take_one_each(call, key_request_by_name(call, LEAF_SEQUENCE), SHAPE_INTEGERS);
}

bool run_incrby(struct call *call)
{
    return take_adjacent(call, key_request_by_name(call, LEAF_SEQUENCE), call->command->words[2]);
}

bool run_hincrby(struct call *call)
{
    return take_adjacent(call, key_request_by_field(call, LEAF_SEQUENCE), call->command->words[3]);
}

/* ---- LEAF.NEXT ------------------------------------------------------------------------------- */

static const struct named_mode {
    const char *name, *arguments;
    leaf_mode mode;
    bool tagged, by_rule;
} named_modes[] = {
    {"segment", "tag [COUNT n]", LEAF_SEGMENT, .tagged = true},
    {"id", "tag [KEY k] [DATE d] [COUNT n]", LEAF_SEGMENT, .tagged = true, .by_rule = true},
    {"snowflake", "[COUNT n]", LEAF_SNOWFLAKE, .tagged = false},
    {"sequence", "tag [COUNT n]", LEAF_SEQUENCE, .tagged = true},
    {"opaque", "tag [COUNT n] [DIGITS d]", LEAF_OPAQUE, .tagged = true},
    {"uuid", "[COUNT n]", LEAF_UUID7, .tagged = false},
};

static const struct named_mode *find_mode(struct text name)
{
    for (size_t i = 0; i < sizeof named_modes / sizeof named_modes[0]; i++) {
        if (text_is_caseless(name, named_modes[i].name)) {
            return &named_modes[i];
        }
    }
    return NULL;
}

static bool refuse_usage(struct call *call, const struct named_mode *mode)
{
    return call_refuse(call, "syntax error; use LEAF.NEXT %s %s", mode->name, mode->arguments);
}

bool run_next(struct call *call)
{
    const struct text *words = call->command->words;
    const size_t word_count = call->command->word_count;
    const struct named_mode *mode = find_mode(words[1]);
    if (!mode) {
        return call_refuse(call,
                           "the mode must be id, segment, sequence, opaque, snowflake or uuid");
    }
    size_t at = mode->tagged ? 3 : 2;
    if (word_count < at || (word_count - at) % 2 != 0) {
        return refuse_usage(call, mode);
    }
    struct request request = key_request(call, mode->mode, mode->tagged ? words[2] : text_of(""));
    request.by_rule = mode->by_rule;
    bool counted = false;
    for (bool good; at < word_count; at += 2) {
        if (text_is_caseless(words[at], "COUNT") && !counted) {
            good = counted = request_read_count(&request, words[at + 1], &call->fault);
        } else if (text_is_caseless(words[at], "DIGITS") && mode->mode == LEAF_OPAQUE &&
                   request.digits == 0) {
            good = request_read_digits(&request, words[at + 1], &call->fault);
        } else if (text_is_caseless(words[at], "KEY") && mode->by_rule && !request.key.data) {
            key_request_add_key(call, &request, words[at + 1]);
            good = true;
        } else if (text_is_caseless(words[at], "DATE") && mode->by_rule && request.date == 0) {
            good = request_read_date(&request, words[at + 1], &call->fault);
        } else {
            good = refuse_usage(call, mode);
        }
        if (!good) {
            return false;
        }
    }
    return counted ? take(call, &request, SHAPE_ARRAY)
                   : take_one_each(call, request, SHAPE_STRINGS);
}
