/* From the keys and fields that a command names to a request. */
#ifndef SERVER_REDIS_KEY_H
#define SERVER_REDIS_KEY_H

#include "session.h"

/* The key itself, or the string inside it if Java has serialized it, as a default RedisTemplate
 * does. `scratch` has room for `key`. */
struct text key_unwrap(struct text key, char *scratch);

/* A request for one ID, with the session's token. Its text lasts as long as the call. */
struct request key_request(struct call *call, leaf_mode mode, struct text tag);
void key_request_add_key(struct call *call, struct request *request, struct text key);

/* The same for a command whose first argument is a tag, or a key that one claims. */
struct request key_request_by_name(struct call *call, leaf_mode mode);

/* And for a hash's command, whose field is the key. */
struct request key_request_by_field(struct call *call, leaf_mode mode);

#endif
