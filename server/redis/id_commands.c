#include "id_commands.h"

#include "base/claim.h"
#include "expiry.h"
#include "key.h"
#include "resp.h"

enum {
    REPEATS_MAX = 1024
};

static const char zero[] = ":0\r\n", one[] = ":1\r\n";

static struct request request_for(struct call *call, leaf_mode mode, struct text tag)
{
    return (struct request){.mode = mode,
                            .tag = key_tag(tag, call->tag),
                            .token = bytes_text(&call->session->token),
                            .count = 1};
}

static void add_key(struct call *call, struct request *request, struct text key)
{
    request->key = key_tag(key, call->tag + request->tag.length);
}

/* For a command whose first argument is a tag, or a key that one claims. */
static struct request request_by_key(struct call *call, leaf_mode mode)
{
    struct request request = request_for(call, mode, call->command->words[1]);
    request.may_hold_key = claim_longest(request.tag.data, request.tag.length) > 0;
    return request;
}

/* For a hash's command, whose field is the key. */
static struct request request_by_field(struct call *call, leaf_mode mode)
{
    struct request request = request_for(call, mode, call->command->words[1]);
    add_key(call, &request, call->command->words[2]);
    return request;
}

bool call_may_name_a_keyed_counter(struct call *call)
{
    return request_by_key(call, LEAF_HIGHEST).may_hold_key;
}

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
    return take_one_each(call, request_by_key(call, LEAF_SEQUENCE), SHAPE_INTEGERS);
}

bool run_incrby(struct call *call)
{
    return take_adjacent(call, request_by_key(call, LEAF_SEQUENCE), call->command->words[2]);
}

bool run_hincrby(struct call *call)
{
    return take_adjacent(call, request_by_field(call, LEAF_SEQUENCE), call->command->words[3]);
}

/* ---- Asking about a counter ------------------------------------------------------------------ */

static bool look_up(struct call *call, struct request request, struct fixed_replies replies)
{
    pipeline_take(&call->session->pipeline, &request, SHAPE_STRINGS, &replies);
    return true;
}

static const char *nil(const struct call *call)
{
    return resp_null_text(call->session->version);
}

bool run_get(struct call *call)
{
    return look_up(call, request_by_key(call, LEAF_HIGHEST),
                   (struct fixed_replies){.if_unused = nil(call)});
}

bool run_hget(struct call *call)
{
    return look_up(call, request_by_field(call, LEAF_HIGHEST),
                   (struct fixed_replies){.if_unused = nil(call)});
}

static bool tell_if_it_exists(struct call *call, const char *yes, const char *no)
{
    return look_up(call, request_by_key(call, LEAF_HIGHEST),
                   (struct fixed_replies){yes, yes, no, .if_unknown = no});
}

bool run_exists(struct call *call)
{
    return tell_if_it_exists(call, one, zero);
}

bool run_ttl(struct call *call)
{
    return tell_if_it_exists(call, ":-1\r\n", ":-2\r\n");
}

bool run_persist(struct call *call)
{
    return tell_if_it_exists(call, zero, zero);
}

bool run_expire(struct call *call)
{
    bool applies;
    return expiry_read(call, &applies) &&
           look_up(call, request_by_key(call, LEAF_HIGHEST),
                   (struct fixed_replies){"-", applies ? one : zero, zero, .refusal = NO_EXPIRING,
                                          .refusal_word = "ERR"});
}

/* The value matters only if the counter turns out to be new. */
static bool start_if_new(struct call *call, const char *started, const char *left_alone)
{
    struct request request = request_by_key(call, LEAF_HIGHEST);
    request.starts = request.may_hold_key &&
                     text_to_number(call->command->words[2], 0, INT64_MAX, &request.start_after);
    return look_up(call, request,
                   (struct fixed_replies){
                       left_alone, left_alone, request.starts ? started : "-",
                       .refusal = "a new counter's value must be a whole number, 0 or more"});
}

bool run_setnx(struct call *call)
{
    return start_if_new(call, one, zero);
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
    return only_if_new ? start_if_new(call, "+OK\r\n", nil(call))
                       : call_refuse(call, "SET is not supported without NX: " NO_SETTING);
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
    struct request request = request_for(call, mode->mode, mode->tagged ? words[2] : text_of(""));
    request.by_rule = mode->by_rule;
    bool counted = false;
    for (bool good; at < word_count; at += 2) {
        if (text_is_caseless(words[at], "COUNT") && !counted) {
            good = counted = request_read_count(&request, words[at + 1], &call->fault);
        } else if (text_is_caseless(words[at], "DIGITS") && mode->mode == LEAF_OPAQUE &&
                   request.digits == 0) {
            good = request_read_digits(&request, words[at + 1], &call->fault);
        } else if (text_is_caseless(words[at], "KEY") && mode->by_rule && !request.key.data) {
            add_key(call, &request, words[at + 1]);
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
