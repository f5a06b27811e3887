#include "key.h"

#include "base/claim.h"

#include <glib.h>

/* The stream's magic number and version, and the code for a string. Its length follows in two
 * bytes. No tag starts so, since this is not UTF-8. */
static const char java_string[] = {'\xac', '\xed', 0, 5, 't'};

enum {
    JAVA_HEAD_BYTES = sizeof java_string + 2,
    SURROGATE_PAIR_BYTES = 6,
};

/* Java spells a character above U+FFFF as two surrogates of three bytes each. Returns 0 for
 * anything else. */
static gunichar read_surrogate_pair(const uint8_t *at, const uint8_t *end)
{
    if (end - at < SURROGATE_PAIR_BYTES || at[0] != 0xed || (at[1] & 0xf0) != 0xa0 ||
        (at[2] & 0xc0) != 0x80 || at[3] != 0xed || (at[4] & 0xf0) != 0xb0 ||
        (at[5] & 0xc0) != 0x80) {
        return 0;
    }
    return 0x10000 +
           ((at[1] & 0xfU) << 16 | (at[2] & 0x3fU) << 10 | (at[4] & 0xfU) << 6 | (at[5] & 0x3fU));
}

struct text key_unwrap(struct text key, char *scratch)
{
    const uint8_t *at = (const uint8_t *)key.data, *end = at + key.length;
    if (key.length < JAVA_HEAD_BYTES || memcmp(at, java_string, sizeof java_string) != 0 ||
        at[sizeof java_string] * 256U + at[sizeof java_string + 1] !=
            key.length - JAVA_HEAD_BYTES) {
        return key;
    }
    size_t length = 0;
    for (at += JAVA_HEAD_BYTES; at < end;) {
        gunichar character = read_surrogate_pair(at, end);
        if (character != 0) {
            length += (size_t)g_unichar_to_utf8(character, scratch + length);
            at += SURROGATE_PAIR_BYTES;
        } else {
            scratch[length++] = (char)*at++;
        }
    }
    return (struct text){scratch, length};
}

struct request key_request(struct call *call, leaf_mode mode, struct text tag)
{
    return (struct request){.mode = mode,
                            .tag = key_unwrap(tag, call->scratch),
                            .token = bytes_text(&call->session->token),
                            .count = 1};
}

void key_request_add_key(struct call *call, struct request *request, struct text key)
{
    request->key = key_unwrap(key, call->scratch + request->tag.length);
}

struct request key_request_by_name(struct call *call, leaf_mode mode)
{
    struct request request = key_request(call, mode, call->command->words[1]);
    request.may_hold_key = claim_longest(request.tag.data, request.tag.length) > 0;
    return request;
}

struct request key_request_by_field(struct call *call, leaf_mode mode)
{
    struct request request = key_request(call, mode, call->command->words[1]);
    key_request_add_key(call, &request, call->command->words[2]);
    return request;
}
