/* What leafctl prints. Whatever could upset a terminal, or pass for another line, is escaped. */
#ifndef SERVER_CTL_OUTPUT_H
#define SERVER_CTL_OUTPUT_H

#include "server/common/json_values.h"

#include <stdbool.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) void output_line(FILE *stream, const char *format, ...);

void output_json(const json_t *value);

/* Prints an array of objects that have the same keys: as JSON, or as a table with a column for
 * each key. `when_empty` goes to stderr in place of an empty table. */
void output_list(json_t *rows, bool as_json, const char *when_empty);

#endif
