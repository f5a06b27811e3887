/* The ways in which a node's database could lose commits, as its settings show them. */
#ifndef LEAF_RISKS_H
#define LEAF_RISKS_H

#include "runtime/runtime.h"
#include "store/driver.h"

/* It starts as zero. */
struct risks {
    bool unflushed, asynchronous;
    char text[sizeof((leaf_store_view){0}).risks];
};

/* Examines the database, and logs what `before` lacks. It blocks. */
LEAF_CHECKED leaf_status risks_examine(const struct runtime *runtime, struct connection *connection,
                                       const struct risks *before, struct risks *now,
                                       leaf_error *error);

#endif
