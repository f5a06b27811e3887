/* JSON values as both programs show them. Each function returns a new reference. */
#ifndef SERVER_COMMON_JSON_VALUES_H
#define SERVER_COMMON_JSON_VALUES_H

#include "leaf.h"

#include <jansson.h>

/* Gives null for NULL. Escapes bytes that are not UTF-8, which a row may hold and JSON cannot. */
json_t *json_of_text(const char *text);

/* An ID or a count of IDs is a string, since JavaScript rounds numbers above 2^53. */
json_t *json_of_id(int64_t id);

json_t *json_of_time(int64_t unix_ms);
json_t *json_of_snowflake(int64_t id, const leaf_snowflake *parts);
json_t *json_of_digits(int digits); /* null for 0, which is the plain counter's */

/* A store's identity, or null if it is empty. In a lane's owner, a space and an address follow. */
json_t *json_of_identity(const char *owner);

enum {
    MEMBER_STATES = LEAF_MEMBER_STOPPED + 1
};

extern const char *const member_state_names[MEMBER_STATES];

/* All but when it was seen, which each program spells in its own way. */
json_t *json_of_member(const leaf_member *member);

/* Adds the store's `lanes`, and the `other_stores` that it knows of. */
void json_add_lanes(json_t *object, const leaf_store_view *view);

/* Adds `lane`, and as `store` the identity of its owner, if the store has been split. */
void json_add_lane(json_t *object, const leaf_store_view *view, int lane);

/* An object with the names of leafctl's options. What is left out is null. */
json_t *json_of_rule(const leaf_rule *rule);

/* The same, with the tag's other options, an example and any problem, from its plain counter. */
json_t *json_of_tag(const leaf_counter *counter);

#endif
