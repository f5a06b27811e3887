#include "fuzz.h"
#include "server/auth/tokens.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text file = {(const char *)data, size};
    struct tokens *tokens;
    struct fault fault;
    if (!tokens_parse("tokens", file, &tokens, &fault)) {
        assert(strncmp(fault.message, "tokens", strlen("tokens")) == 0);
        return 0;
    }
    /* No file can hold this token, so no file may let it in. */
    bool allowed = tokens_allow(tokens, text_of("a b"), GRANT_TAG, file, &fault);
    assert(!allowed && fault.code == FAULT_UNAUTHORIZED);
    tokens_free(tokens);
    return 0;
}
