#include "counter_commands.h"

#include "expiry.h"
#include "key.h"
#include "resp.h"

static const char zero[] = ":0\r\n", one[] = ":1\r\n";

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
    return look_up(call, key_request_by_name(call, LEAF_HIGHEST),
                   (struct fixed_replies){.if_unused = nil(call)});
}

bool run_hget(struct call *call)
{
    return look_up(call, key_request_by_field(call, LEAF_HIGHEST),
                   (struct fixed_replies){.if_unused = nil(call)});
}

static bool tell_if_it_exists(struct call *call, const char *yes, const char *no)
{
    return look_up(call, key_request_by_name(call, LEAF_HIGHEST),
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
           look_up(call, key_request_by_name(call, LEAF_HIGHEST),
                   (struct fixed_replies){"-", applies ? one : zero, zero, .refusal = NO_EXPIRING,
                                          .refusal_word = "ERR"});
}

/* The value matters only if the counter turns out to be new. */
static bool start_if_new(struct call *call, const char *started, const char *left_alone)
{
    struct request request = key_request_by_name(call, LEAF_HIGHEST);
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
