#include "base/error.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(leaf_error *error, leaf_status status, const char *format, ...)
{
    /* Formatted aside, so that an argument may be the message that it replaces. */
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* A message ends up in JSON, so neither a cut nor a stray byte may leave broken UTF-8. */
    utf8_mend(message);
    error->status = status;
    memcpy(error->message, message, strlen(message) + 1);
}

void *allocated(void *memory)
{
    if (memory == NULL) {
        fputs("leaf: out of memory\n", stderr);
        abort();
    }
    return memory;
}
