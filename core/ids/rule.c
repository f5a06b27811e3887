#include "ids/rule.h"

#include "base/digits.h"
#include "base/error.h"
#include "base/utf8.h"
#include "ids/date.h"
#include "ids/rule_parts.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#define refuse(error, ...) fail(error, LEAF_BAD_REQUEST, __VA_ARGS__)

static const char *const mode_names[LEAF_MODE_COUNT] = {
    [LEAF_SEGMENT] = "segment", [LEAF_SEQUENCE] = "sequence", [LEAF_OPAQUE] = "opaque"};
static const char *const restart_names[RESTART_COUNT] = {
    [RESTART_YEAR] = "year", [RESTART_MONTH] = "month", [RESTART_DAY] = "day"};

struct word {
    char text[ZONE_NAME_BYTES_MAX + 1];
};

static const char *past_spaces(const char *text)
{
    return text == NULL ? "" : text + strspn(text, " \t\r\n");
}

/* Drops the spaces around it, which come with rows that are typed in SQL. */
static leaf_status read_word(const char *what, const char *text, struct word *word,
                             leaf_error *error)
{
    text = past_spaces(text);
    size_t length = strlen(text);
    while (length > 0 && g_ascii_isspace(text[length - 1])) {
        length--;
    }
    if (length >= sizeof word->text) {
        return refuse(error, "the %s is longer than %zu bytes", what, sizeof word->text - 1);
    }
    *(char *)mempcpy(word->text, text, length) = '\0';
    return utf8_check_line(what, text, length, length, error);
}

/* The word's place among the names, or `count`. */
static int place_of(const struct word *word, const char *const *names, int count)
{
    int place = 0;
    while (place < count && (!names[place] || g_ascii_strcasecmp(word->text, names[place]) != 0)) {
        place++;
    }
    return place;
}

static leaf_status read_restart(const leaf_rule *row, struct rule *rule, leaf_error *error)
{
    struct word word;
    TRY(read_word("restart", row->restart, &word, error));
    if (word.text[0] != '\0') {
        rule->restart = (enum restart)place_of(&word, restart_names, RESTART_COUNT);
    }
    if (rule->restart == RESTART_COUNT) {
        return refuse(error, "the restart must be day, month or year, not \"%s\"", word.text);
    }
    return LEAF_OK;
}

static leaf_status read_mode(const leaf_rule *row, struct rule *rule, leaf_error *error)
{
    struct word word;
    TRY(read_word("mode", row->mode, &word, error));
    const bool counters = rule_has_counters(rule);
    rule->has_mode = counters || word.text[0] != '\0';
    rule->mode = counters ? LEAF_SEQUENCE : LEAF_SEGMENT;
    if (word.text[0] != '\0') {
        rule->mode = (leaf_mode)place_of(&word, mode_names, LEAF_MODE_COUNT);
    }
    if (rule->mode == LEAF_MODE_COUNT) {
        return refuse(error, "the mode must be segment, sequence or opaque, not \"%s\"", word.text);
    }
    if (counters && rule->mode != LEAF_SEQUENCE) {
        return refuse(error, "a tag that %s is in sequence mode, not %s; leave the mode out",
                      rule->keyed ? "is keyed" : "restarts", mode_names[rule->mode]);
    }
    return LEAF_OK;
}

static leaf_status read_digits(const leaf_rule *row, struct rule *rule, leaf_error *error)
{
    if (rule->mode != LEAF_OPAQUE) {
        return row->digits == 0
                   ? LEAF_OK
                   : refuse(error, "digits are for the mode opaque alone; to pad a number with "
                                   "zeros, give a pattern such as {000000}");
    }
    rule->digits = row->digits == 0 ? LEAF_DIGITS_DEFAULT : row->digits;
    if (rule->digits < LEAF_DIGITS_MIN || rule->digits > LEAF_DIGITS_MAX) {
        return refuse(error, "digits must be %d to %d, not %d", LEAF_DIGITS_MIN, LEAF_DIGITS_MAX,
                      rule->digits);
    }
    const int64_t largest = decimal_width_end((size_t)rule->digits) - 1;
    if (row->max != 0 && row->max < largest) {
        return refuse(error,
                      "opaque IDs of %d digits go up to %" PRId64 ", past the max of %" PRId64
                      "; raise the max, or give fewer digits",
                      rule->digits, largest, row->max);
    }
    if (rule->pattern.shows[FIELD_BASE32]) {
        rule->pattern.width = (uint8_t)base32_width(largest, 1);
    }
    return LEAF_OK;
}

static leaf_status check_pattern(const struct rule *rule, leaf_error *error)
{
    const bool *shows = rule->pattern.shows;
    if (shows[FIELD_KEY] && !rule->keyed) {
        return refuse(error, "the pattern shows {key}, but the tag is not keyed; make it keyed, or "
                             "remove {key}");
    }
    const bool no_year = rule->restart >= RESTART_YEAR && !shows[FIELD_YYYY] && !shows[FIELD_YY];
    const bool no_month = rule->restart >= RESTART_MONTH && !shows[FIELD_MM];
    const bool no_day = rule->restart >= RESTART_DAY && !shows[FIELD_DD];
    if (no_year || no_month || no_day) {
        return refuse(error,
                      "a tag that restarts each %s would repeat its IDs unless its pattern shows "
                      "that period in full; add %s%s%s",
                      restart_names[rule->restart], no_year ? "{YYYY}" : "", no_month ? "{MM}" : "",
                      no_day ? "{DD}" : "");
    }
    return LEAF_OK;
}

static leaf_status open_zone(const char *name, struct rule *rule, leaf_error *error)
{
    if (!pattern_shows_date(&rule->pattern)) {
        return name[0] == '\0' ? LEAF_OK
                               : refuse(error, "the zone has no use without a date; leave it out, "
                                               "or give a pattern with {YYYY}, {YY}, {MM} or {DD}");
    }
    if (name[0] == '\0') {
        return refuse(error, "a pattern with a date needs a zone, such as Asia/Shanghai or UTC");
    }
    return zone_open(name, &rule->zone, error);
}

static void add_to_shape(struct rule *rule, const char *name, const char *value)
{
    const size_t length = strlen(rule->shape_text);
    if (value != NULL && value[0] != '\0') {
        snprintf(rule->shape_text + length, sizeof rule->shape_text - length, "%s%s=%s",
                 length > 0 ? " " : "", name, value);
    }
}

/* Both texts are a stored format. A pattern's shape says whether its numbers are opaque, since a
 * tag with no mode may be given one later, and opaque numbers can equal those already spelled. */
static void write_texts(struct rule *rule, const char *zone, const char *pattern)
{
    const bool opaque = rule->mode == LEAF_OPAQUE;
    if (opaque) {
        snprintf(rule->mode_text, sizeof rule->mode_text, "opaque %u", (uint8_t)rule->digits);
    } else if (rule->has_mode) {
        snprintf(rule->mode_text, sizeof rule->mode_text, "%s", mode_names[rule->mode]);
    }
    add_to_shape(rule, "keyed", rule->keyed ? "yes" : NULL);
    add_to_shape(rule, "opaque", opaque && pattern != NULL ? "yes" : NULL);
    add_to_shape(rule, "restart", restart_names[rule->restart]);
    add_to_shape(rule, "zone", zone);
    add_to_shape(rule, "pattern", pattern);
}

leaf_status rule_compile(const leaf_rule *row, struct rule **rule, leaf_error *error)
{
    *rule = NULL;
    if (row->max < 0) {
        return refuse(error, "the max must be 1 or more, not %" PRId64, row->max);
    }
    struct rule made = {.keyed = row->keyed};
    struct word zone;
    const char *pattern = *past_spaces(row->pattern) != '\0' ? row->pattern : NULL;
    if (pattern != NULL) {
        TRY(pattern_parse(pattern, &made.pattern, error));
    }
    TRY(read_restart(row, &made, error));
    TRY(read_mode(row, &made, error));
    TRY(read_digits(row, &made, error));
    TRY(check_pattern(&made, error));
    TRY(read_word("zone", row->zone, &zone, error));
    TRY(open_zone(zone.text, &made, error));
    if (made.has_mode || pattern != NULL) {
        write_texts(&made, zone.text, pattern);
        *rule = allocated(malloc(sizeof **rule));
        **rule = made;
    }
    return LEAF_OK;
}

void rule_free(struct rule *rule)
{
    if (rule != NULL) {
        zone_close(rule->zone);
        free(rule);
    }
}

const char *rule_mode_text(const struct rule *rule)
{
    return rule_or_none(rule)->mode_text;
}

const char *rule_shape_text(const struct rule *rule)
{
    return rule_or_none(rule)->shape_text;
}

static leaf_status check_fixed_part(const char *what, const char *fixed, const char *now,
                                    leaf_error *error)
{
    if (fixed == NULL || fixed[0] == '\0' || strcmp(fixed, now) == 0) {
        return LEAF_OK;
    }
    return refuse(error,
                  "the tag has issued IDs under the %s \"%s\", and could repeat them under %s%s%s; "
                  "keep to that %s, or add a tag with another name",
                  what, fixed, now[0] ? "\"" : "none", now, now[0] ? "\"" : "", what);
}

leaf_status rule_check_fixed(const struct rule *rule, const char *mode, const char *shape,
                             leaf_error *error)
{
    TRY(check_fixed_part("rule", shape, rule_shape_text(rule), error));
    return check_fixed_part("mode", mode, rule_mode_text(rule), error);
}

bool rule_may_respell(const struct rule *rule)
{
    return rule != NULL && pattern_may_pass_for_number(&rule->pattern);
}

/* Digits around a decimal number only make it larger, which takes it past the plain IDs so far, and
 * out of its own opaque width. */
bool rule_respells(const struct rule *rule, int digits)
{
    if (!rule_may_respell(rule)) {
        return false;
    }
    const struct pattern *pattern = &rule->pattern;
    const bool own_width = digits != 0 && digits == rule->digits;
    if (pattern->shows[FIELD_BASE32]) {
        return !own_width || pattern->length + pattern->width == digits;
    }
    return digits != 0 && !own_width;
}

leaf_status rule_refuse_respelling(leaf_error *error)
{
    return refuse(error, "the tag has issued bare numbers, which the pattern could spell again; "
                         "put a letter in the pattern, or add a tag with another name");
}

int rule_digits(const struct rule *rule)
{
    return rule_or_none(rule)->digits;
}

bool rule_is_keyed(const struct rule *rule)
{
    return rule != NULL && rule->keyed;
}

bool rule_has_counters(const struct rule *rule)
{
    return rule != NULL && (rule->keyed || rule->restart != RESTART_NEVER);
}

bool rule_shows_lane(const struct rule *rule)
{
    return rule_has_counters(rule) && rule->pattern.shows[FIELD_LANE];
}

int rule_period(const struct rule *rule, int date)
{
    if (rule == NULL || rule->restart == RESTART_NEVER) {
        return 0;
    }
    return date_of(rule->pattern.shows[FIELD_YYYY] ? date_year(date) : 2000 + date_year(date) % 100,
                   rule->restart >= RESTART_MONTH ? date_month(date) : 1,
                   rule->restart >= RESTART_DAY ? date_day(date) : 1);
}

void rule_write_form(const struct rule *rule, const leaf_details *details, int date, int lane)
{
    if (details != NULL && details->form != NULL) {
        pattern_write_form(&rule_or_none(rule)->pattern, details, date, lane);
    }
}
