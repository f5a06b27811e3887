#include "ids/pattern.h"

#include "base/digits.h"
#include "base/error.h"
#include "base/utf8.h"
#include "ids/date.h"

#include <glib.h>

static const struct {
    const char *name;
    uint8_t blank; /* the digits that it always has */
} fields[FIELD_DECIMAL] = {
    [FIELD_YYYY] = {"{YYYY}", 4}, [FIELD_YY] = {"{YY}", 2},         [FIELD_MM] = {"{MM}", 2},
    [FIELD_DD] = {"{DD}", 2},     [FIELD_LANE] = {"{lane}", 1},     [FIELD_KEY] = {"{key}", 0},
    [FIELD_LUHN] = {"{luhn}", 0}, [FIELD_BASE32] = {"{base32}", 0},
};

struct parser {
    const char *source;
    const char *at; /* what is being read, and */
    size_t size;    /* how many bytes that has */
    struct pattern *pattern;
    leaf_error *error;
};

static leaf_status refuse(const struct parser *parser, const char *fault)
{
    return fail(parser->error, LEAF_BAD_REQUEST, "the pattern's \"%.*s\" at character %ld %s",
                (int)parser->size, parser->at,
                g_utf8_pointer_to_offset(parser->source, parser->at) + 1, fault);
}

static bool has_number(const struct pattern *pattern)
{
    return pattern->shows[FIELD_DECIMAL] || pattern->shows[FIELD_BASE32];
}

/* Only the key and the number vary in length. So an ID can be taken apart in one way alone if a
 * character between them cannot be the number's: from the number's side, the first such is that
 * one, whatever the key holds. Base 32 is read without regard to case, with I, L and O as digits,
 * so no letter will do there. */
static leaf_status check_parted(const struct parser *parser)
{
    const struct pattern *pattern = parser->pattern;
    const bool base32 = pattern->shows[FIELD_BASE32];
    if (!has_number(pattern) || !pattern->shows[FIELD_KEY]) {
        return LEAF_OK;
    }
    for (size_t at = MIN(pattern->key_at, pattern->number_at); at < pattern->length; at++) {
        if (!(base32 ? g_ascii_isalnum(pattern->text[at]) : g_ascii_isdigit(pattern->text[at]))) {
            return LEAF_OK;
        }
    }
    return refuse(parser, base32 ? "could spell two IDs alike; put a character such as - between "
                                   "the key and the number, which is no letter or digit"
                                 : "could spell two IDs alike; put a character such as - between "
                                   "the key and the number, which is no digit");
}

static leaf_status add_number(struct parser *parser, enum pattern_field field)
{
    struct pattern *pattern = parser->pattern;
    if (has_number(pattern)) {
        return refuse(parser, "is a second number; keep one");
    }
    pattern->shows[field] = true;
    pattern->width = field == FIELD_DECIMAL ? (uint8_t)(parser->size - 2) : 1;
    pattern->number_at = pattern->length;
    return check_parted(parser);
}

static leaf_status add_key(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    if (pattern->shows[FIELD_KEY]) {
        return refuse(parser, "is a second key; keep one");
    }
    pattern->shows[FIELD_KEY] = true;
    pattern->key_first = !has_number(pattern);
    pattern->key_at = pattern->length;
    return check_parted(parser);
}

static leaf_status add_luhn(struct parser *parser)
{
    if (parser->at[parser->size] != '\0') {
        return refuse(parser, "checks the digits before it; move it to the very end");
    }
    if (parser->pattern->shows[FIELD_BASE32]) {
        return refuse(parser, "cannot check the letters of {base32}; remove it, or use {0}");
    }
    parser->pattern->shows[FIELD_LUHN] = true;
    return LEAF_OK;
}

/* It holds zeros, so that check_parted sees digits there. */
static void add_blank(struct pattern *pattern, enum pattern_field field)
{
    pattern->shows[field] = true;
    pattern->blanks[pattern->blank_count].field = (uint8_t)field;
    pattern->blanks[pattern->blank_count++].at = pattern->length;
    memset(pattern->text + pattern->length, '0', fields[field].blank);
    pattern->length += fields[field].blank;
}

/* FIELD_COUNT if the text between two braces, with them, is no field. */
static enum pattern_field field_named(const char *name, size_t size)
{
    for (enum pattern_field field = 0; field < FIELD_DECIMAL; field++) {
        if (strncmp(name, fields[field].name, size) == 0) {
            return field;
        }
    }
    return size > 2 && strspn(name + 1, "0") == size - 2 ? FIELD_DECIMAL : FIELD_COUNT;
}

static leaf_status read_field(struct parser *parser)
{
    const char *end = strpbrk(parser->at + 1, "{}");
    if (end == NULL || *end == '{') {
        return refuse(parser, "is never closed; add }, or write {{ for a brace");
    }
    parser->size = (size_t)(end + 1 - parser->at);
    const enum pattern_field field = field_named(parser->at, parser->size);
    switch (field) {
    case FIELD_DECIMAL:
    case FIELD_BASE32:
        return add_number(parser, field);
    case FIELD_KEY:
        return add_key(parser);
    case FIELD_LUHN:
        return add_luhn(parser);
    case FIELD_COUNT:
        return refuse(parser, "is unknown; there are {0}, {000000} and the like, {base32}, {YYYY}, "
                              "{YY}, {MM}, {DD}, {key}, {lane} and {luhn}, and {{ for a brace");
    default:
        add_blank(parser->pattern, field);
        return LEAF_OK;
    }
}

static leaf_status read_piece(struct parser *parser)
{
    const char first = parser->at[0];
    const bool brace = first == '{' || first == '}';
    parser->size = brace && parser->at[1] == first ? 2 : 1;
    if (brace && parser->size == 1) {
        return first == '{' ? read_field(parser)
                            : refuse(parser, "closes nothing; write }} for a brace");
    }
    parser->pattern->text[parser->pattern->length++] = first;
    return LEAF_OK;
}

leaf_status pattern_parse(const char *source, struct pattern *pattern, leaf_error *error)
{
    const size_t length = strnlen(source, LEAF_PATTERN_BYTES_MAX + 1);
    if (length > LEAF_PATTERN_BYTES_MAX) {
        return fail(error, LEAF_BAD_REQUEST, "the pattern is longer than %d bytes",
                    LEAF_PATTERN_BYTES_MAX);
    }
    TRY(utf8_check_line("pattern", source, length, length, error));
    *pattern = (struct pattern){0};
    struct parser parser = {.source = source, .at = source, .pattern = pattern, .error = error};
    for (; *parser.at != '\0'; parser.at += parser.size) {
        TRY(read_piece(&parser));
    }
    if (!has_number(pattern)) {
        return fail(error, LEAF_BAD_REQUEST,
                    "the pattern has no number; add one, such as {0}, {000000} or {base32}");
    }
    return LEAF_OK;
}

bool pattern_may_pass_for_number(const struct pattern *pattern)
{
    for (size_t at = 0; at < pattern->length; at++) {
        if (!g_ascii_isdigit(pattern->text[at])) {
            return false;
        }
    }
    return pattern->length > 0 || pattern->shows[FIELD_LUHN] || pattern->shows[FIELD_BASE32];
}

void pattern_write_form(const struct pattern *pattern, const leaf_details *details, int date,
                        int lane)
{
    leaf_form *form = details->form;
    const int values[] = {
        [FIELD_YYYY] = date_year(date),
        [FIELD_YY] = date_year(date) % 100,
        [FIELD_MM] = date_month(date),
        [FIELD_DD] = date_day(date),
        [FIELD_LANE] = lane,
    };
    memcpy(form->text, pattern->text, sizeof pattern->text);
    for (size_t i = 0; i < pattern->blank_count; i++) {
        const size_t field = pattern->blanks[i].field;
        put_decimal(form->text + pattern->blanks[i].at, values[field], fields[field].blank);
    }
    const size_t key_length = pattern->shows[FIELD_KEY] ? details->key_length : 0;
    if (key_length > 0) {
        char *key = form->text + pattern->key_at;
        memmove(key + key_length, key, (size_t)(pattern->length - pattern->key_at));
        memcpy(key, details->key, key_length);
    }
    form->patterned = has_number(pattern);
    form->base32 = pattern->shows[FIELD_BASE32];
    form->luhn = pattern->shows[FIELD_LUHN];
    form->width = pattern->width;
    form->before = (uint16_t)(pattern->number_at + (pattern->key_first ? key_length : 0));
    form->after = (uint16_t)(pattern->length + key_length - form->before);
}
