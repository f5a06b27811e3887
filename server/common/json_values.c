#include "json_values.h"

#include "base/error.h"
#include "text.h"
#include "written_rule.h"

#include <inttypes.h>
#include <string.h>

json_t *json_of_text(const char *text)
{
    json_t *value = text == NULL ? json_null() : json_string(text);
    if (value == NULL) {
        char *printable = text_printable(text);
        value = json_string(printable);
        free(printable);
    }
    return allocated(value);
}

json_t *json_of_id(int64_t id)
{
    return allocated(json_sprintf("%" PRId64, id));
}

json_t *json_of_time(int64_t unix_ms)
{
    char text[TEXT_TIME_SIZE];
    text_from_time(unix_ms, text);
    return json_of_text(text);
}

json_t *json_of_snowflake(int64_t id, const leaf_snowflake *parts)
{
    return allocated(json_pack("{s:o, s:o, s:I, s:I, s:I, s:I}", "id", json_of_id(id), "time",
                               json_of_time(parts->unix_ms), "unix_ms", (json_int_t)parts->unix_ms,
                               "datacenter", (json_int_t)parts->datacenter, "worker",
                               (json_int_t)parts->worker, "sequence", (json_int_t)parts->sequence));
}

json_t *json_of_digits(int digits)
{
    return digits != 0 ? json_integer(digits) : json_null();
}

const char *const member_state_names[MEMBER_STATES] = {
    [LEAF_MEMBER_RUNNING] = "running",
    [LEAF_MEMBER_SILENT] = "silent",
    [LEAF_MEMBER_STOPPED] = "stopped",
};

json_t *json_of_member(const leaf_member *member)
{
    return allocated(json_pack("{so so so sI so ss}", "host", json_of_text(member->host),
                               "listeners", json_of_text(member->listeners), "version",
                               json_of_text(member->version), "datacenter",
                               (json_int_t)member->datacenter, "worker",
                               member->worker >= 0 ? json_integer(member->worker) : json_null(),
                               "state", member_state_names[member->state]));
}

json_t *json_of_identity(const char *owner)
{
    char identity[LEAF_OWNER_SIZE];
    snprintf(identity, sizeof identity, "%.*s", (int)strcspn(owner, " "), owner);
    return json_of_text(identity[0] != '\0' ? identity : NULL);
}

void json_add_lanes(json_t *object, const leaf_store_view *view)
{
    char text[LEAF_LANES_SIZE];
    json_t *others = json_array();
    for (unsigned left = view->lanes != 0 ? LEAF_ALL_LANES & ~view->lanes : 0, lanes; left != 0;
         left &= ~lanes) {
        const char *owner = view->lane_owners[__builtin_ctz(left)], *space = strchr(owner, ' ');
        lanes = 0;
        for (int lane = 0; lane < LEAF_LANES; lane++) {
            lanes |= strcmp(view->lane_owners[lane], owner) == 0 ? left & 1U << lane : 0;
        }
        json_array_append_new(others, json_pack("{ss so so}", "lanes", leaf_lanes_text(lanes, text),
                                                "identity", json_of_identity(owner), "address",
                                                json_of_text(space != NULL ? space + 1 : NULL)));
    }
    json_object_set_new(object, "lanes",
                        json_of_text(view->lanes != 0 ? leaf_lanes_text(view->lanes, text) : NULL));
    json_object_set_new(object, "other_stores", others);
}

void json_add_lane(json_t *object, const leaf_store_view *view, int lane)
{
    if (view->lanes != 0 && view->lanes != LEAF_ALL_LANES) {
        const bool own = view->lanes >> lane & 1;
        json_object_set_new(object, "lane", json_integer(lane));
        json_object_set_new(object, "store",
                            json_of_identity(own ? view->identity : view->lane_owners[lane]));
    }
}

static json_t *json_of_part(const char *text)
{
    return json_of_text(written_rule_part(text));
}

json_t *json_of_rule(const leaf_rule *rule)
{
    return allocated(json_pack("{so so so so so so sb}", "mode", json_of_part(rule->mode), "digits",
                               json_of_digits(rule->digits), "max",
                               rule->max ? json_of_id(rule->max) : json_null(), "pattern",
                               json_of_part(rule->pattern), "zone", json_of_part(rule->zone),
                               "restart", json_of_part(rule->restart), "keyed", rule->keyed));
}

json_t *json_of_tag(const leaf_counter *counter)
{
    const leaf_tag *tag = counter->tag;
    json_t *shown =
        allocated(json_pack("{so sI so}", "tag", json_of_text(tag->name), "step",
                            (json_int_t)tag->step, "description", json_of_text(tag->description)));
    json_object_update_new(shown, json_of_rule(counter->rule));
    json_object_set_new(shown, "example", json_of_text(counter->example));
    json_object_set_new(shown, "problem", json_of_text(counter->problem));
    return shown;
}
