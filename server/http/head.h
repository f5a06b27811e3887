/* A request's headers: the few that matter, and the checks that libmicrohttpd leaves out. */
#ifndef SERVER_HTTP_HEAD_H
#define SERVER_HTTP_HEAD_H

#include "server/common/fault.h"
#include "server/common/text.h"

#include <microhttpd.h>

enum {
    HEAD_BYTES_MAX = 8192,
    HEAD_TOKEN_SIZE = 1024,
};

struct head {
    struct text authorization, idempotency_key;
    int idempotency_keys;
    int64_t content_length; /* 0 if there is none */
    bool has_form;
    bool accepts_json, accepts_text; /* by name, and not by a wildcard */
};

/* Refuses a request whose end a proxy might see elsewhere than we do. */
LEAF_CHECKED bool head_read(struct MHD_Connection *connection, const char *version,
                            struct head *head, struct fault *fault);

/* The Bearer token or Basic password in an Authorization header, or else absent text. */
struct text head_token(struct text authorization, char scratch[HEAD_TOKEN_SIZE]);

#endif
