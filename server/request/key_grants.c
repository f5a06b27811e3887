#include "key_grants.h"

#include "base/claim.h"

#include <stdio.h>

bool key_grants_find(struct key_grants *grants, const struct tokens *tokens, struct text token,
                     struct text name, struct fault *fault)
{
    grants->denial = FAULT_NONE;
    /* No tag is empty, so only a grant of them all covers this one. */
    if (tokens_allow(tokens, token, GRANT_TAG, text_of(""), fault)) {
        return true;
    }
    memset(grants->may_name, 0, sizeof grants->may_name);
    grants->denial = fault->code;
    snprintf(grants->denial_message, sizeof grants->denial_message, "%.127s", fault->message);
    bool any = false;
    for (; name.length > 0; name.length = claim_longest(name.data, name.length)) {
        if (name.length <= LEAF_TAG_BYTES_MAX &&
            tokens_allow(tokens, token, GRANT_TAG, name, fault)) {
            any = grants->may_name[name.length] = true;
        }
    }
    return any;
}

void key_grants_explain(const struct key_grants *grants, size_t meant_length, struct fault *fault)
{
    if (grants->denial != FAULT_NONE && fault->code == FAULT_UNKNOWN_TAG &&
        (meant_length > LEAF_TAG_BYTES_MAX || !grants->may_name[meant_length])) {
        fault_set(fault, grants->denial, "%s", grants->denial_message);
    }
}
