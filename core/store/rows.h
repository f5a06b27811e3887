/* A query's rows, copied so that they outlast it. */
#ifndef LEAF_ROWS_H
#define LEAF_ROWS_H

#include "store/driver.h"

/* It starts as all zero. A row can serve as another statement's arguments. */
struct rows {
    struct value *values;
    size_t width, count, capacity;
};

/* Empties the rows, and gives the step that fills them. */
struct step rows_step(struct rows *rows, const struct connection *connection, int statement,
                      const struct value *arguments);

/* Replaces the rows with those of a statement that takes no arguments. */
LEAF_CHECKED leaf_status rows_read(struct rows *rows, struct connection *connection, int statement,
                                   leaf_error *error);

/* For rows of a name and a value: the value, or NULL. */
const char *rows_value(const struct rows *rows, const char *name);

const struct value *rows_at(const struct rows *rows, size_t index);
void rows_clear(struct rows *rows);

#endif
