/* The token file: who may ask for what. A parsed file never changes and holds no token, only
 * digests under a random key, so the time that a look-up takes says nothing about any token. */
#ifndef SERVER_AUTH_TOKENS_H
#define SERVER_AUTH_TOKENS_H

#include "server/common/fault.h"
#include "server/common/text.h"

enum grant {
    GRANT_NONE, /* asks only whether the token is known */
    GRANT_TAG,
    GRANT_EVERY_TAG,
    GRANT_SNOWFLAKE,
    GRANT_UUID,
    GRANT_STATUS,
    GRANT_ADMIN,
};

struct tokens;

/* A fault names `path` and the line, and quotes nothing from the file. */
LEAF_CHECKED bool tokens_read(const char *path, struct tokens **tokens, struct fault *fault);
LEAF_CHECKED bool tokens_parse(const char *path, struct text file, struct tokens **tokens,
                               struct fault *fault);
void tokens_free(struct tokens *tokens);

/* With NULL `tokens` all but GRANT_ADMIN is allowed. An empty `token` is the anonymous one, whose
 * grants every known token has too. `tag` goes with GRANT_TAG. */
LEAF_CHECKED bool tokens_allow(const struct tokens *tokens, struct text token, enum grant grant,
                               struct text tag, struct fault *fault);

#endif
