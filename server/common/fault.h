/* What went wrong. A function of the server that can fail returns false and fills in a fault. */
#ifndef SERVER_COMMON_FAULT_H
#define SERVER_COMMON_FAULT_H

#include "leaf.h"

enum fault_code {
    FAULT_NONE,
    FAULT_BAD_REQUEST,
    FAULT_UNAUTHORIZED,
    FAULT_FORBIDDEN,
    FAULT_UNKNOWN_TAG,
    FAULT_DISABLED,
    FAULT_NOT_FOUND,
    FAULT_METHOD_NOT_ALLOWED,
    FAULT_EXHAUSTED,
    FAULT_WRONG_MODE,
    FAULT_TAG_EXISTS,
    FAULT_BODY_TOO_LARGE,
    FAULT_URI_TOO_LONG,
    FAULT_MISMATCH,
    FAULT_HEADERS_TOO_LARGE,
    FAULT_UNAVAILABLE,
    FAULT_OVERLOADED,
    FAULT_CODE_COUNT,
};

struct fault_kind {
    const char *name; /* as callers and the metrics see it */
    unsigned http_status;
    leaf_log_level log_level;
};

/* Indexed by code, from FAULT_NONE + 1. */
extern const struct fault_kind fault_kinds[FAULT_CODE_COUNT];

struct fault {
    enum fault_code code;
    char message[1024]; /* may hold users' text, unescaped, but never a token */
};

__attribute__((format(printf, 3, 4))) void fault_set(struct fault *fault, enum fault_code code,
                                                     const char *format, ...);
void fault_from_error(struct fault *fault, const leaf_error *error);

/* Both fill `fault` and yield false. The second is for the server's own troubles. */
#define refuse(fault, code, ...) (fault_set(fault, code, __VA_ARGS__), false)
#define give_up(fault, ...) refuse(fault, FAULT_UNAVAILABLE, __VA_ARGS__)

#endif
