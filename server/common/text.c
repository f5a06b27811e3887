#include "text.h"

#include "base/error.h"
#include "base/utf8.h"
#include "fault.h"

#include <glib.h>
#include <stdio.h>
#include <time.h>

enum {
    NAME_SHOWN_MAX = 64
};

struct text text_cut(struct text *rest, char separator)
{
    struct text first = *rest;
    const char *found = first.data ? memchr(first.data, separator, first.length) : NULL;
    if (found) {
        first.length = (size_t)(found - first.data);
        *rest = (struct text){found + 1, rest->length - first.length - 1};
    } else {
        *rest = (struct text){0};
    }
    return first;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

struct text text_trim(struct text text)
{
    while (text.length > 0 && is_blank(text.data[0])) {
        text.data++;
        text.length--;
    }
    while (text.length > 0 && is_blank(text.data[text.length - 1])) {
        text.length--;
    }
    return text;
}

bool text_to_number(struct text text, int64_t least, int64_t most, int64_t *number)
{
    int64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value)) {
            return false;
        }
    }
    if (text.length == 0 || value < least || value > most) {
        return false;
    }
    *number = value;
    return true;
}

bool text_find(struct text text, const char *const *names, const char *kind, size_t *index,
               struct fault *fault)
{
    for (*index = 0; names[*index]; ++*index) {
        if (text_is(text, names[*index])) {
            return true;
        }
    }
    fault_set(fault, FAULT_BAD_REQUEST, "there is no %s \"%.*s\"; use %s", kind,
              (int)MIN(text.length, NAME_SHOWN_MAX), text.data, names[0]);
    for (size_t i = 1; names[i]; i++) {
        size_t length = strlen(fault->message);
        snprintf(fault->message + length, sizeof fault->message - length, "%s%s",
                 names[i + 1] ? ", " : " or ", names[i]);
    }
    return false;
}

/* GLib's decoder allocates, and gives nothing for text with a stray percent sign. */
bool text_percent_decode(struct text text, char *out, struct text *decoded)
{
    bool well_formed = true;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char *at = text.data + i;
        if (*at == '%' && i + 2 < text.length && g_ascii_isxdigit(at[1]) &&
            g_ascii_isxdigit(at[2])) {
            out[length++] = (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
            i += 2;
        } else {
            well_formed &= *at != '%';
            out[length++] = *at;
        }
    }
    *decoded = (struct text){out, length};
    return well_formed;
}

char *text_printable(const char *string)
{
    size_t length = strlen(string);
    char *printable = allocated(malloc(length * strlen("\\xNN") + 1));
    char *out = printable;
    for (size_t at = 0; at < length;) {
        gunichar character;
        size_t size = utf8_read(string + at, length - at, &character);
        if (size > 0 && !utf8_is_unseen(character)) {
            out = mempcpy(out, string + at, size);
            at += size;
        } else {
            out += sprintf(out, "\\x%02x", (unsigned char)string[at++]);
        }
    }
    *out = '\0';
    return printable;
}

void text_from_time(int64_t unix_ms, char out[TEXT_TIME_SIZE])
{
    time_t seconds = unix_ms / 1000;
    struct tm parts;
    size_t length = strftime(out, TEXT_TIME_SIZE, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(out + length, TEXT_TIME_SIZE - length, ".%03dZ", (int)(unix_ms % 1000));
}
