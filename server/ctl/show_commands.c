/* The commands that list and show tags. */
#include "commands.h"
#include "output.h"
#include "server/common/written_rule.h"

#include <glib.h>
#include <inttypes.h>

/* Calls `each` for the fields of an object that say something. */
typedef void field_fn(void *context, const char *name, const char *text);
static void visit_fields(json_t *object, field_fn *each, void *context)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        char number[24];
        snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        const char *text = json_is_integer(value) ? number
                           : json_is_true(value)  ? "yes"
                                                  : json_string_value(value);
        if (text != NULL) {
            each(context, name, text);
        }
    }
}

/* ---- tag list -------------------------------------------------------------------------------- */

struct list {
    bool as_json, has_rules;
    json_t *rows;
};

static void append_field(void *cell, const char *name, const char *text)
{
    g_string_append_printf(cell, "%s%s=%s", ((GString *)cell)->len > 0 ? " " : "", name, text);
}

static void add_rule(struct list *list, json_t *row, const leaf_counter *counter)
{
    json_t *rule = json_of_rule(counter->rule);
    GString *cell = g_string_new(counter->problem != NULL ? "STOPPED (see tag show)" : "");
    visit_fields(rule, append_field, cell);
    list->has_rules = list->has_rules || cell->len > 0;
    if (!list->as_json) {
        json_object_set_new(row, "rule", json_string(cell->str));
    } else if (cell->len > 0) {
        json_object_set(row, "rule", rule);
        json_object_set_new(row, "problem", json_of_text(counter->problem));
    }
    g_string_free(cell, true);
    json_decref(rule);
}

static void append_tag(void *context, const leaf_counter *counter)
{
    struct list *list = context;
    const leaf_tag *tag = counter->tag;
    if (counter->digits == 0) {
        json_t *row =
            json_pack("{so so sI so so}", "tag", json_of_text(tag->name), "max_id",
                      json_of_id(tag->max_id), "step", (json_int_t)tag->step, "high_water",
                      json_of_id(tag->high_water), "description", json_of_text(tag->description));
        add_rule(list, row, counter);
        json_array_append_new(list->rows, row);
    }
}

leaf_status run_tag_list(struct invocation *invocation, leaf_error *error)
{
    TRY(invocation_open_store(invocation, error));
    struct list list = {invocation_has(invocation, OPTION_JSON), .rows = json_array()};
    leaf_status status = leaf_store_list_counters(invocation->store, append_tag, &list, error);
    for (size_t i = 0; !list.has_rules && i < json_array_size(list.rows); i++) {
        json_object_del(json_array_get(list.rows, i), "rule");
    }
    if (status == LEAF_OK) {
        output_list(list.rows, list.as_json,
                    "there are no tags; add one with: leafctl tag add NAME");
    }
    json_decref(list.rows);
    return status;
}

/* ---- tag show -------------------------------------------------------------------------------- */

struct shown {
    json_t *tag;
    json_t *counters;
    bool has_counters; /* keyed or restarting ones, so that the plain one is only their start */
};

static void append_counter(void *context, const leaf_counter *counter)
{
    struct shown *shown = context;
    const leaf_rule *rule = counter->rule;
    if (shown->tag == NULL) {
        shown->tag = json_of_tag(counter);
        shown->has_counters = written_rule_has_counters(rule);
        if (shown->has_counters) {
            json_object_set_new(shown->tag, "start", json_of_id(counter->tag->max_id));
            return;
        }
    }
    json_t *row = json_object();
    if (!shown->has_counters) {
        json_object_set_new(row, "digits", json_of_digits(counter->digits));
    } else if (counter->key == NULL) {
        json_decref(row);
        return;
    }
    if (counter->period != 0) {
        json_object_set_new(row, "period",
                            json_sprintf("%04d-%02d-%02d", counter->period / 10000,
                                         counter->period / 100 % 100, counter->period % 100));
    }
    if (rule->keyed) {
        json_object_set_new(row, "key", json_of_text(counter->key));
    }
    json_object_set_new(row, "next", json_of_id(counter->next));
    json_object_set_new(
        row, "left", json_of_id(leaf_lanes_count(counter->lanes, counter->next, counter->limit)));
    json_array_append_new(shown->counters, row);
}

static void print_field(void *unused, const char *name, const char *text)
{
    (void)unused;
    output_line(stdout, "%s: %s", name, text);
}

static void print_tag(const struct shown *shown)
{
    visit_fields(shown->tag, print_field, NULL);
    putchar('\n');
    output_list(shown->counters, false, "no key has been used in this period");
    if (json_array_size(shown->counters) == LEAF_COUNTERS_SHOWN) {
        output_line(stderr, "leafctl: there may be more keys; --key shows any one");
    }
}

leaf_status run_tag_show(struct invocation *invocation, leaf_error *error)
{
    leaf_counter_name name;
    TRY(invocation_counter(invocation, &name, error));
    TRY(invocation_open_store(invocation, error));
    struct shown shown = {.counters = json_array()};
    const leaf_status status =
        leaf_store_show_tag(invocation->store, &name, append_counter, &shown, error);
    if (status == LEAF_OK && invocation_has(invocation, OPTION_JSON)) {
        json_object_set(shown.tag, "counters", shown.counters);
        output_json(shown.tag);
    } else if (status == LEAF_OK) {
        print_tag(&shown);
    }
    json_decref(shown.tag);
    json_decref(shown.counters);
    return status;
}
