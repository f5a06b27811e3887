#include "id_commands.h"

#include "key.h"
#include "resp.h"

enum {
    REPEATS_MAX = 1024
};

static const struct named_mode {
    const char *name;
    leaf_mode mode;
    bool tagged;
} named_modes[] = {
    {"segment", LEAF_SEGMENT, true},   {"snowflake", LEAF_SNOWFLAKE, false},
    {"sequence", LEAF_SEQUENCE, true}, {"opaque", LEAF_OPAQUE, true},
    {"uuid", LEAF_UUID7, false},
};

static struct request request_for(struct call *call, leaf_mode mode, struct text key)
{
    return (struct request){.mode = mode,
                            .tag = key_tag(key, call->tag),
                            .token = bytes_text(&call->session->token),
                            .count = 1};
}

static bool take(struct call *call, const struct request *request, enum reply_shape shape)
{
    pipeline_take(&call->session->pipeline, request, shape);
    return true;
}

/* A pipeline is mostly one command many times over, and those need only one request. */
static bool take_one_each(struct call *call, struct request request, enum reply_shape shape)
{
    call->repeats = command_count_repeats(call->command, call->input, REPEATS_MAX);
    request.count = (int64_t)call->repeats;
    return take(call, &request, shape);
}

bool run_incr(struct call *call)
{
    return take_one_each(call, request_for(call, LEAF_SEQUENCE, call->command->words[1]),
                         SHAPE_INTEGERS);
}

bool run_incrby(struct call *call)
{
    struct request request = request_for(call, LEAF_SEQUENCE, call->command->words[1]);
    request.as_ends = true;
    if (!request_read_count(&request, call->command->words[2], &call->fault)) {
        return false;
    }
    /* This is how redis-py spells INCR. */
    return request.count == 1 ? run_incr(call) : take(call, &request, SHAPE_LAST);
}

bool run_get(struct call *call)
{
    struct request request = request_for(call, LEAF_HIGHEST, call->command->words[1]);
    return take(call, &request, SHAPE_STRINGS);
}

static bool look_up(struct call *call, const char *if_known, const char *if_unknown)
{
    struct request request = request_for(call, LEAF_HIGHEST, call->command->words[1]);
    pipeline_look_up(&call->session->pipeline, &request,
                     (struct fixed_replies){if_known, if_unknown});
    return true;
}

bool run_exists(struct call *call)
{
    return look_up(call, ":1\r\n", ":0\r\n");
}

bool run_ttl(struct call *call)
{
    return look_up(call, ":-1\r\n", ":-2\r\n");
}

bool run_setnx(struct call *call)
{
    return look_up(call, ":0\r\n", NULL);
}

static bool is_expiry(struct text word)
{
    return text_is_caseless(word, "EX") || text_is_caseless(word, "PX") ||
           text_is_caseless(word, "EXAT") || text_is_caseless(word, "PXAT");
}

/* With NX it leaves a key that exists alone, whatever the value and the expiry. */
bool run_set(struct call *call)
{
    const struct command *command = call->command;
    bool only_if_new = false;
    for (size_t at = 3; at < command->word_count; at++) {
        if (text_is_caseless(command->words[at], "NX")) {
            only_if_new = true;
        } else if (is_expiry(command->words[at]) && at + 1 < command->word_count) {
            at++;
        } else if (!text_is_caseless(command->words[at], "KEEPTTL")) {
            return call_refuse(call, "syntax error; SET takes only NX and an expiry");
        }
    }
    return only_if_new ? look_up(call, resp_null_text(call->session->version), NULL)
                       : call_refuse(call, "SET is not supported without NX: " NO_SETTING);
}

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
    return call_refuse(call, "syntax error; use LEAF.NEXT %s%s [COUNT n]%s", mode->name,
                       mode->tagged ? " tag" : "", mode->mode == LEAF_OPAQUE ? " [DIGITS d]" : "");
}

bool run_next(struct call *call)
{
    const struct text *words = call->command->words;
    const size_t word_count = call->command->word_count;
    const struct named_mode *mode = find_mode(words[1]);
    if (!mode) {
        return call_refuse(call, "the mode must be segment, sequence, opaque, snowflake or uuid");
    }
    size_t at = mode->tagged ? 3 : 2;
    if (word_count < at || (word_count - at) % 2 != 0) {
        return refuse_usage(call, mode);
    }
    struct request request = request_for(call, mode->mode, mode->tagged ? words[2] : text_of(""));
    bool counted = false;
    for (bool good; at < word_count; at += 2) {
        if (text_is_caseless(words[at], "COUNT") && !counted) {
            good = counted = request_read_count(&request, words[at + 1], &call->fault);
        } else if (text_is_caseless(words[at], "DIGITS") && mode->mode == LEAF_OPAQUE &&
                   request.digits == 0) {
            good = request_read_digits(&request, words[at + 1], &call->fault);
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
