/* From a Redis key to a tag. */
#ifndef SERVER_REDIS_KEY_H
#define SERVER_REDIS_KEY_H

#include "server/common/text.h"

/* The key itself, or the string inside it if Java has serialized it, as a default RedisTemplate
 * does. `scratch` has room for `key`. */
struct text key_tag(struct text key, char *scratch);

#endif
