#include "members.h"

#include "base/error.h"
#include "server/common/json_values.h"

enum {
    LISTED_MAX = 300
};

const char *const member_state_names[MEMBER_STATES] = {
    [LEAF_MEMBER_RUNNING] = "running",
    [LEAF_MEMBER_SILENT] = "silent",
    [LEAF_MEMBER_STOPPED] = "stopped",
};

void members_add(void *context, const leaf_member *member)
{
    struct members *members = context;
    if (members->counts[member->state]++ >= LISTED_MAX) {
        return;
    }
    json_t **list = &members->lists[member->state];
    *list = *list ? *list : allocated(json_array());
    json_t *json =
        json_pack("{so so so sI so sI ss}", "host", json_of_text(member->host), "listeners",
                  json_of_text(member->listeners), "version", json_of_text(member->version),
                  "datacenter", (json_int_t)member->datacenter, "worker",
                  member->worker >= 0 ? json_integer(member->worker) : json_null(), "seen_at_ms",
                  (json_int_t)member->seen_ms, "state", member_state_names[member->state]);
    json_array_append_new(*list, allocated(json));
}

void members_free(struct members *members)
{
    for (size_t i = 0; i < MEMBER_STATES; i++) {
        json_decref(members->lists[i]);
    }
}

json_t *members_json(const struct members *members)
{
    json_t *json = allocated(json_array());
    for (size_t i = 0; i < MEMBER_STATES; i++) {
        for (size_t j = 0; j < json_array_size(members->lists[i]); j++) {
            json_array_append_new(json, json_deep_copy(json_array_get(members->lists[i], j)));
        }
    }
    return json;
}
