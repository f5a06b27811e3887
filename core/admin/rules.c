#include "admin/rules.h"

#include "base/error.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int by_tag(const void *one, const void *other)
{
    return strcmp(((const struct stored_rule *)one)->tag, ((const struct stored_rule *)other)->tag);
}

leaf_status stored_rules_read(struct stored_rules *rules, struct connection *connection,
                              const struct value *tags, bool within, leaf_error *error)
{
    stored_rules_clear(rules);
    struct step read =
        rows_step(&rules->rows, connection, tags != NULL ? SQL_READ_RULES : SQL_LIST_RULES, tags);
    const leaf_status status =
        (within ? connection_run : ledger_read_all)(connection, &read, 1, error);
    rules->list = allocated(calloc(rules->rows.count + 1, sizeof *rules->list));
    for (size_t i = 0; i < rules->rows.count; i++) {
        const struct value *row = rows_at(&rules->rows, i);
        rules->list[i] = (struct stored_rule){row[0].text, rule_row_of(row + 1),
                                              row[10].number != 0, row[11].number, row[12].number};
    }
    qsort(rules->list, rules->rows.count, sizeof *rules->list, by_tag);
    return status;
}

void stored_rules_clear(struct stored_rules *rules)
{
    rows_clear(&rules->rows);
    free(rules->list);
    rules->list = NULL;
}

const struct stored_rule *stored_rules_find(const struct stored_rules *rules, const char *tag)
{
    static const struct stored_rule none;
    const struct stored_rule *found = bsearch(&(struct stored_rule){.tag = tag}, rules->list,
                                              rules->rows.count, sizeof *found, by_tag);
    return found != NULL ? found : &none;
}

static struct value number_or_null(int64_t number)
{
    return number != 0 ? NUMBER(number) : TEXT(NULL);
}

leaf_status rules_write(struct connection *connection, int statement, const char *tag,
                        const leaf_rule *rule, leaf_error *error)
{
    struct step write = {statement,
                         .arguments =
                             ARGUMENTS(TEXT(tag), TEXT(rule->mode), number_or_null(rule->digits),
                                       number_or_null(rule->max), TEXT(rule->pattern),
                                       TEXT(rule->zone), TEXT(rule->restart), NUMBER(rule->keyed))};
    return connection_run(connection, &write, 1, error);
}

bool rules_are_alike(const leaf_rule *one, const leaf_rule *other)
{
    struct rule *first = NULL, *second = NULL;
    leaf_error error;
    const bool alike = rule_compile(one, &first, &error) == LEAF_OK &&
                               rule_compile(other, &second, &error) == LEAF_OK
                           ? strcmp(rule_mode_text(first), rule_mode_text(second)) == 0 &&
                                 strcmp(rule_shape_text(first), rule_shape_text(second)) == 0
                           : strcmp(rules_describe(one).text, rules_describe(other).text) == 0;
    rule_free(first);
    rule_free(second);
    return alike && one->max == other->max;
}

bool rules_set_nothing(const leaf_rule *rule)
{
    return rules_are_alike(rule, &(leaf_rule){0});
}

static void add_option(GString *text, const char *flag, const char *value)
{
    if (value != NULL) {
        g_string_append_printf(text, " --%s '%s'", flag, value);
    }
}

struct rule_words rules_describe(const leaf_rule *rule)
{
    GString *text = g_string_new(NULL);
    add_option(text, "mode", rule->mode);
    if (rule->digits != 0) {
        g_string_append_printf(text, " --digits %d", rule->digits);
    }
    if (rule->max != 0) {
        g_string_append_printf(text, " --max %" PRId64, rule->max);
    }
    add_option(text, "pattern", rule->pattern);
    add_option(text, "zone", rule->zone);
    add_option(text, "restart", rule->restart);
    g_string_append(text, rule->keyed ? " --keyed" : "");
    struct rule_words words;
    snprintf(words.text, sizeof words.text, "%s%s", text->len > 0 ? "the rule" : "no rule",
             text->str);
    g_string_free(text, true);
    return words;
}

leaf_status rules_place(const struct rule *rule, const leaf_counter_name *name, int lane,
                        struct counter_place *place, leaf_error *error)
{
    leaf_request request = {.count = 1};
    const leaf_details details = {name->key, name->key != NULL ? strlen(name->key) : 0,
                                  .date = name->date, .form = &place->form};
    TRY(rule_admit(rule, 0, &request, &details, &place->date, error));
    rule_write_form(rule, &details, place->date, lane);
    place->period = rule_period(rule, place->date);
    return LEAF_OK;
}

static void note_number(void *number, const struct value *row)
{
    *(int64_t *)number = row[0].number;
}

leaf_status rules_fullest(struct connection *connection, const char *tag, int first_period,
                          int last_period, int64_t most, int64_t *next, leaf_error *error)
{
    *next = 0;
    struct step read = {
        SQL_READ_FULLEST,
        ARGUMENTS(TEXT(tag), NUMBER(first_period), NUMBER(last_period), NUMBER(most)), note_number,
        .context = next};
    return ledger_read(connection, read, error);
}

bool rules_show_lane(const struct rule_row *row)
{
    struct rule *rule;
    leaf_error unused;
    const bool shows = rule_row_compile(row, &rule, &unused) == LEAF_OK && rule_shows_lane(rule);
    rule_free(rule);
    return shows;
}
