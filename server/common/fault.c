#include "fault.h"

#include <stdarg.h>
#include <stdio.h>

const struct fault_kind fault_kinds[FAULT_CODE_COUNT] = {
    [FAULT_BAD_REQUEST] = {"bad_request", 400, LEAF_LOG_DEBUG},
    [FAULT_UNAUTHORIZED] = {"unauthorized", 401, LEAF_LOG_INFO},
    [FAULT_FORBIDDEN] = {"forbidden", 403, LEAF_LOG_INFO},
    [FAULT_UNKNOWN_TAG] = {"unknown_tag", 404, LEAF_LOG_INFO},
    [FAULT_DISABLED] = {"disabled", 404, LEAF_LOG_INFO},
    [FAULT_NOT_FOUND] = {"not_found", 404, LEAF_LOG_DEBUG},
    [FAULT_METHOD_NOT_ALLOWED] = {"method_not_allowed", 405, LEAF_LOG_DEBUG},
    [FAULT_EXHAUSTED] = {"exhausted", 409, LEAF_LOG_ERROR},
    [FAULT_WRONG_MODE] = {"wrong_mode", 409, LEAF_LOG_INFO},
    [FAULT_TAG_EXISTS] = {"tag_exists", 409, LEAF_LOG_INFO},
    [FAULT_BODY_TOO_LARGE] = {"body_too_large", 413, LEAF_LOG_DEBUG},
    [FAULT_URI_TOO_LONG] = {"uri_too_long", 414, LEAF_LOG_DEBUG},
    [FAULT_MISMATCH] = {"mismatch", 422, LEAF_LOG_INFO},
    [FAULT_HEADERS_TOO_LARGE] = {"headers_too_large", 431, LEAF_LOG_DEBUG},
    [FAULT_UNAVAILABLE] = {"unavailable", 503, LEAF_LOG_WARN},
    [FAULT_OVERLOADED] = {"overloaded", 503, LEAF_LOG_WARN},
};

void fault_set(struct fault *fault, enum fault_code code, const char *format, ...)
{
    fault->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
}

static enum fault_code code_of(leaf_status status)
{
    switch (status) {
    case LEAF_BAD_REQUEST:
        return FAULT_BAD_REQUEST;
    case LEAF_UNKNOWN_TAG:
        return FAULT_UNKNOWN_TAG;
    case LEAF_DISABLED:
        return FAULT_DISABLED;
    case LEAF_EXHAUSTED:
        return FAULT_EXHAUSTED;
    case LEAF_WRONG_MODE:
        return FAULT_WRONG_MODE;
    case LEAF_TAG_EXISTS:
        return FAULT_TAG_EXISTS;
    case LEAF_MISMATCH:
        return FAULT_MISMATCH;
    case LEAF_OVERLOADED:
        return FAULT_OVERLOADED;
    default:
        return FAULT_UNAVAILABLE;
    }
}

void fault_from_error(struct fault *fault, const leaf_error *error)
{
    fault_set(fault, code_of(error->status), "%s", error->message);
}
