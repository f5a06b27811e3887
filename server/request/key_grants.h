/* The token's say in a request whose tag may hold a key. Only the node can tell which tag is meant,
 * so it is told which of the possible ones are granted. */
#ifndef SERVER_REQUEST_KEY_GRANTS_H
#define SERVER_REQUEST_KEY_GRANTS_H

#include "server/auth/tokens.h"

struct key_grants {
    bool may_name[LEAF_TAG_BYTES_MAX + 1]; /* as in leaf_details */
    enum fault_code denial; /* FAULT_NONE if all are granted: the rest is then unset */
    char denial_message[128];
};

/* Refuses a token that is granted neither `name` nor any tag that could claim it. */
LEAF_CHECKED bool key_grants_find(struct key_grants *grants, const struct tokens *tokens,
                                  struct text token, struct text name, struct fault *fault);

/* Turns the node's refusal of a tag that is not granted into the token's. */
void key_grants_explain(const struct key_grants *grants, size_t meant_length, struct fault *fault);

#endif
