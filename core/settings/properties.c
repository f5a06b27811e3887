#include "properties.h"

#include "base/error.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f"
#define BOM "\xEF\xBB\xBF"

struct reader {
    const char *at;
    size_t line;
};

static bool take_line_end(struct reader *reader)
{
    const char *start = reader->at;
    reader->at += *reader->at == '\r';
    reader->at += *reader->at == '\n';
    reader->line += reader->at != start;
    return reader->at != start;
}

static void skip_blanks(struct reader *reader)
{
    reader->at += strspn(reader->at, BLANKS);
}

/* Copies one entry as a single line, joining the lines that end in a backslash. */
static void take_entry(struct reader *reader, char *entry)
{
    while (strchr("\r\n", *reader->at) == NULL) {
        char character = *reader->at++;
        if (character != '\\') {
            *entry++ = character;
        } else if (take_line_end(reader) || *reader->at == '\0') {
            skip_blanks(reader);
        } else {
            *entry++ = character;
            *entry++ = *reader->at++;
        }
    }
    *entry = '\0';
}

static bool take_code_unit(const char **text, uint16_t *unit)
{
    char digits[5] = "";
    if (strncmp(*text, "\\u", 2) != 0 ||
        strspn(strncat(digits, *text + 2, 4), "0123456789abcdefABCDEF") != 4) {
        return false;
    }
    *unit = (uint16_t)strtoul(digits, NULL, 16);
    *text += 6;
    return true;
}

/* Reads \uXXXX, or two of them that are a surrogate pair, and writes the character as UTF-8. */
static bool take_unicode_escape(const char **text, char **out)
{
    uint16_t units[2];
    if (!take_code_unit(text, &units[0]) || units[0] == 0) {
        return false;
    }
    bool paired = (units[0] & 0xFC00) == 0xD800 && take_code_unit(text, &units[1]);
    char *character = g_utf16_to_utf8(units, paired ? 2 : 1, NULL, NULL, NULL);
    if (character == NULL) {
        return false;
    }
    *out = mempcpy(*out, character, strlen(character));
    g_free(character);
    return true;
}

static char escaped(char character)
{
    const char *letters = "tnrf";
    const char *letter = strchr(letters, character);
    if (letter == NULL) {
        return character;
    }
    return "\t\n\r\f"[letter - letters];
}

/* Unescapes up to the first of `stops` that is not escaped. The result is never the longer. */
static bool take_text(const char **text, const char *stops, char *out)
{
    char *end = out;
    while (strchr(stops, **text) == NULL) {
        const char *at = *text;
        if (at[0] != '\\') {
            *out++ = *(*text)++;
        } else if (at[1] != 'u') {
            *out++ = escaped(at[1]);
            *text += 2;
        } else if (!take_unicode_escape(text, &out)) {
            return false;
        }
        if (strchr(BLANKS, at[0]) == NULL) {
            end = out;
        }
    }
    *end = '\0';
    return true;
}

static bool split_entry(const char *entry, char *key, char *value)
{
    if (!take_text(&entry, "=:" BLANKS, key)) {
        return false;
    }
    entry += strspn(entry, BLANKS);
    entry += *entry == '=' || *entry == ':';
    entry += strspn(entry, BLANKS);
    return take_text(&entry, "", value);
}

void properties_parse(const char *text, property_fn *each, void *context)
{
    size_t size = strlen(text) + 1;
    char *entry = allocated(calloc(3, size));
    char *key = entry + size;
    char *value = key + size;
    struct reader reader = {.at = text, .line = 1};
    do {
        size_t line = reader.line;
        /* On any line, since files get joined together. */
        reader.at += strncmp(reader.at, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
        skip_blanks(&reader);
        if (*reader.at == '#' || *reader.at == '!') {
            /* A comment never continues, though in GBK its last byte may be a backslash's. */
            reader.at += strcspn(reader.at, "\r\n");
        }
        take_entry(&reader, entry);
        if (entry[0] != '\0') {
            bool sound = split_entry(entry, key, value);
            each(context, &(struct property){line, sound ? key : NULL, sound ? value : ""});
        }
    } while (take_line_end(&reader));
    free(entry);
}
