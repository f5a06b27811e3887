#include "members.h"

#include "base/error.h"

enum {
    LISTED_MAX = 300
};

void members_add(void *context, const leaf_member *member)
{
    struct members *members = context;
    if (members->counts[member->state]++ >= LISTED_MAX) {
        return;
    }
    json_t **list = &members->lists[member->state];
    *list = *list ? *list : allocated(json_array());
    json_t *json = json_of_member(member);
    json_object_set_new(json, "seen_at_ms", json_integer(member->seen_ms));
    json_array_append_new(*list, json);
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
