#ifndef LEAF_ERROR_H
#define LEAF_ERROR_H

#include "leaf.h"

#include <stdlib.h>

__attribute__((format(printf, 3, 4))) void error_set(leaf_error *error, leaf_status status,
                                                     const char *format, ...);

/* Fills `error` and yields `status`. A macro, so that the analyser sees which status it is. */
#define fail(error, status, ...) (error_set(error, status, __VA_ARGS__), status)

/* Returns from the calling function unless `call` gives LEAF_OK. */
#define TRY(call)                   \
    do {                            \
        leaf_status tried = (call); \
        if (tried != LEAF_OK) {     \
            return tried;           \
        }                           \
    } while (0)

/* Returns the result of an allocation, and aborts if there is none. Every allocation is small or
 * bounded, and a crash repeats no ID, so this is safer than paths that no test would reach. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

#endif
