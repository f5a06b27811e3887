#include "store/rows.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static void append(void *context, const struct value *row)
{
    struct rows *rows = context;
    if (rows->count == rows->capacity) {
        rows->capacity = 2 * rows->capacity + 8;
        rows->values =
            allocated(reallocarray(rows->values, rows->capacity * rows->width, sizeof *row));
    }
    struct value *copy = &rows->values[rows->count++ * rows->width];
    for (size_t i = 0; i < rows->width; i++) {
        copy[i] = row[i].kind == VALUE_TEXT ? TEXT(allocated(strdup(row[i].text))) : row[i];
    }
}

struct step rows_step(struct rows *rows, const struct connection *connection, int statement,
                      const struct value *arguments)
{
    rows_clear(rows);
    rows->width = strlen(connection->driver->statements[statement].columns);
    return (struct step){statement, arguments, append, .context = rows};
}

leaf_status rows_read(struct rows *rows, struct connection *connection, int statement,
                      leaf_error *error)
{
    struct step read = rows_step(rows, connection, statement, NULL);
    return connection_run(connection, &read, 1, error);
}

const char *rows_value(const struct rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->count; i++) {
        if (strcmp(rows_at(rows, i)[0].text, name) == 0) {
            return rows_at(rows, i)[1].text;
        }
    }
    return NULL;
}

const struct value *rows_at(const struct rows *rows, size_t index)
{
    return &rows->values[index * rows->width];
}

void rows_clear(struct rows *rows)
{
    for (size_t i = 0; i < rows->count * rows->width; i++) {
        free((char *)rows->values[i].text);
    }
    free(rows->values);
    *rows = (struct rows){0};
}
