/* Writes the values of RESP, the Redis protocol. `version` is the 2 or 3 that the caller chose. */
#ifndef SERVER_REDIS_RESP_H
#define SERVER_REDIS_RESP_H

#include "bytes.h"
#include "server/common/fault.h"

void resp_status(struct bytes *out, const char *status);
void resp_integer(struct bytes *out, int64_t number);
void resp_bulk(struct bytes *out, struct text text);
void resp_string(struct bytes *out, const char *string); /* as a bulk string */
void resp_null(struct bytes *out, int version);
const char *resp_null_text(int version);

/* Each is followed by its items. */
void resp_array(struct bytes *out, size_t count);
void resp_map(struct bytes *out, int version, size_t pairs);

/* Clients tell errors apart by their first word. A NULL `word` means the code in capitals,
 * or Redis's own word for a missing token or grant. */
void resp_fault(struct bytes *out, const char *word, const struct fault *fault);

#endif
