#include "tag_options.h"

#include <inttypes.h>

static bool check_names(json_t *json, struct fault *fault)
{
    static const char *const names[] = {"start",   "step", "description", "mode",  "digits", "max",
                                        "pattern", "zone", "restart",     "keyed", "yes",    NULL};
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        size_t index;
        if (!text_find(text_of(json_object_iter_key(at)), names, "field", &index, fault)) {
            return false;
        }
    }
    return true;
}

static const json_t *field(const json_t *json, const char *name)
{
    const json_t *value = json_object_get(json, name);
    return json_is_null(value) ? NULL : value;
}

static bool read_text(const json_t *json, const char *name, const char **text, struct fault *fault)
{
    *text = json_string_value(field(json, name));
    return *text || !field(json, name) ||
           refuse(fault, FAULT_BAD_REQUEST, "%s must be a string", name);
}

static bool read_flag(const json_t *json, const char *name, bool *flag, struct fault *fault)
{
    const json_t *value = field(json, name);
    *flag = json_is_true(value);
    return !value || json_is_boolean(value) ||
           refuse(fault, FAULT_BAD_REQUEST, "%s must be true or false", name);
}

/* It may be a string, since JavaScript rounds numbers above 2^53. */
static bool read_number(const json_t *json, const char *name, int64_t least, int64_t most,
                        int64_t *number, struct fault *fault)
{
    const json_t *value = field(json, name);
    *number = json_integer_value(value);
    bool good = json_is_string(value)
                    ? text_to_number(text_of(json_string_value(value)), least, most, number)
                    : !value || (*number >= least && *number <= most);
    return good ||
           refuse(fault, FAULT_BAD_REQUEST,
                  "%s must be a whole number from %" PRId64 " to %" PRId64, name, least, most);
}

static bool read_rule(const json_t *json, leaf_rule *rule, struct fault *fault)
{
    int64_t digits;
    if (!read_number(json, "digits", LEAF_DIGITS_MIN, LEAF_DIGITS_MAX, &digits, fault)) {
        return false;
    }
    rule->digits = (int)digits;
    return read_text(json, "mode", &rule->mode, fault) &&
           read_number(json, "max", 1, INT64_MAX, &rule->max, fault) &&
           read_text(json, "pattern", &rule->pattern, fault) &&
           read_text(json, "zone", &rule->zone, fault) &&
           read_text(json, "restart", &rule->restart, fault) &&
           read_flag(json, "keyed", &rule->keyed, fault);
}

bool tag_options_read(struct text body, struct tag_options *options, struct fault *fault)
{
    json_error_t error;
    json_t *json =
        json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    *options = (struct tag_options){.json = json};
    if (!json && body.length > 0) {
        return refuse(fault, FAULT_BAD_REQUEST, "the body is not JSON: %s, at line %d, column %d",
                      error.text, error.line, error.column);
    }
    if (!json_is_object(json)) {
        return refuse(fault, FAULT_BAD_REQUEST,
                      "the body must be a JSON object of options, or {} for a tag with none");
    }
    return check_names(json, fault) &&
           read_number(json, "start", 1, INT64_MAX, &options->tag.max_id, fault) &&
           read_number(json, "step", 1, INT32_MAX, &options->tag.step, fault) &&
           read_text(json, "description", &options->tag.description, fault) &&
           read_flag(json, "yes", &options->addition.confirmed, fault) &&
           read_rule(json, &options->addition.rule, fault);
}
