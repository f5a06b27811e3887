#include "resp.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void put_line(struct bytes *out, const char *start, struct text rest)
{
    bytes_append(out, text_of(start));
    bytes_append(out, rest);
    bytes_append(out, text_of("\r\n"));
}

static void put_number(struct bytes *out, const char *marker, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    put_line(out, marker, text_of(digits));
}

void resp_status(struct bytes *out, const char *status)
{
    put_line(out, "+", text_of(status));
}

void resp_integer(struct bytes *out, int64_t number)
{
    put_number(out, ":", number);
}

void resp_bulk(struct bytes *out, struct text text)
{
    put_number(out, "$", (int64_t)text.length);
    put_line(out, "", text);
}

void resp_string(struct bytes *out, const char *string)
{
    resp_bulk(out, text_of(string));
}

const char *resp_null_text(int version)
{
    return version == 3 ? "_\r\n" : "$-1\r\n";
}

void resp_null(struct bytes *out, int version)
{
    bytes_append(out, text_of(resp_null_text(version)));
}

void resp_array(struct bytes *out, size_t count)
{
    put_number(out, "*", (int64_t)count);
}

void resp_map(struct bytes *out, int version, size_t pairs)
{
    put_number(out, version == 3 ? "%" : "*", (int64_t)(version == 3 ? pairs : 2 * pairs));
}

static void put_word_for(struct bytes *out, enum fault_code code)
{
    const char *name = code == FAULT_UNAUTHORIZED ? "noauth"
                       : code == FAULT_FORBIDDEN  ? "noperm"
                                                  : fault_kinds[code].name;
    for (; *name; name++) {
        bytes_append(out, (struct text){&(char){(char)toupper(*name)}, 1});
    }
}

void resp_fault(struct bytes *out, const char *word, const struct fault *fault)
{
    bytes_append(out, text_of("-"));
    if (word) {
        bytes_append(out, text_of(word));
    } else {
        put_word_for(out, fault->code);
    }
    /* A line break in the caller's own text would otherwise start a second reply. */
    char *message = text_printable(fault->message);
    put_line(out, " ", text_of(message));
    free(message);
}
