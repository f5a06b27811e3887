#include "expiry.h"

#include <sys/param.h>
#include <time.h>

static const struct timing {
    const char *command;
    int64_t unit_ms;
    bool from_now;
} timings[] = {
    {"expire", 1000, true},
    {"pexpire", 1, true},
    {"expireat", 1000, false},
    {"pexpireat", 1, false},
};

/* Redis takes no plus sign and no leading zero. */
static bool read_integer(struct text text, int64_t *number)
{
    if (text_is(text, "-9223372036854775808")) {
        *number = INT64_MIN;
        return true;
    }
    const bool negative = text.length > 0 && text.data[0] == '-';
    const struct text digits = {text.data + negative, text.length - negative};
    if (!text_to_number(digits, 0, INT64_MAX, number) ||
        (text.length > 1 && digits.data[0] == '0')) {
        return false;
    }
    *number = negative ? -*number : *number;
    return true;
}

static bool check_time(struct call *call)
{
    const struct text *words = call->command->words;
    int64_t when;
    if (!read_integer(words[2], &when)) {
        return call_refuse(call, "value is not an integer or out of range");
    }
    const struct timing *timing = timings;
    while (!text_is_caseless(words[0], timing->command)) {
        timing++;
    }
    if (__builtin_mul_overflow(when, timing->unit_ms, &when) ||
        (timing->from_now && when > INT64_MAX - (int64_t)time(NULL) * 1000)) {
        return call_refuse(call, "invalid expire time in '%s' command", timing->command);
    }
    return true;
}

bool expiry_read(struct call *call, bool *applies)
{
    bool nx = false, xx = false, gt = false, lt = false;
    for (size_t at = 3; at < call->command->word_count; at++) {
        const struct text word = call->command->words[at];
        bool *option = text_is_caseless(word, "NX")   ? &nx
                       : text_is_caseless(word, "XX") ? &xx
                       : text_is_caseless(word, "GT") ? &gt
                       : text_is_caseless(word, "LT") ? &lt
                                                      : NULL;
        if (!option) {
            return call_refuse(call, "Unsupported option %.*s",
                               (int)MIN(word.length, WORD_SHOWN_MAX), word.data);
        }
        *option = true;
    }
    if (nx && (xx || gt || lt)) {
        return call_refuse(call, "NX and XX, GT or LT options at the same time are not compatible");
    }
    if (gt && lt) {
        return call_refuse(call, "GT and LT options at the same time are not compatible");
    }
    /* To Redis, a key with no expiry has an endless one. */
    *applies = !xx && !gt;
    return check_time(call);
}
