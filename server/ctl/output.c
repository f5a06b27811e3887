#include "output.h"

#include "base/error.h"
#include "server/common/text.h"

#include <glib.h>
#include <stdarg.h>

enum {
    COLUMN_GAP = 2
};

void output_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *printable = text_printable(line);
    fprintf(stream, "%s\n", printable);
    free(printable);
    g_free(line);
}

void output_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT);
    putchar('\n');
}

/* The caller frees it. */
static char *cell_text(const json_t *value)
{
    if (json_is_string(value) || json_is_null(value)) {
        return text_printable(json_is_null(value) ? "" : json_string_value(value));
    }
    return allocated(json_dumps(value, JSON_ENCODE_ANY));
}

static json_t *heading_for(json_t *row)
{
    json_t *heading = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        char *title = g_ascii_strup(key, -1);
        json_object_set_new(heading, key, json_string(title));
        g_free(title);
    }
    return heading;
}

/* On a terminal. The text is valid UTF-8. */
static int columns_taken(const char *text)
{
    int columns = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        columns += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return columns;
}

/* Widens the columns to fit the row, and prints it if asked. A Chinese character is two wide. */
static void lay_out(json_t *row, int *widths, bool print)
{
    int padding = 0;
    const char *key;
    json_t *value;
    json_object_foreach (row, key, value) {
        char *cell = cell_text(value);
        int width = columns_taken(cell);
        if (print && cell[0] != '\0') {
            printf("%*s%s", padding, "", cell);
            padding = 0;
        }
        *widths = MAX(*widths, width);
        padding += *widths++ - width + COLUMN_GAP;
        free(cell);
    }
    if (print) {
        putchar('\n');
    }
}

static void print_table(json_t *rows)
{
    json_t *heading = heading_for(json_array_get(rows, 0));
    int *widths = allocated(calloc(json_object_size(heading), sizeof *widths));
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        lay_out(row, widths, false);
    }
    lay_out(heading, widths, false);
    lay_out(heading, widths, true);
    json_array_foreach (rows, index, row) {
        lay_out(row, widths, true);
    }
    json_decref(heading);
    free(widths);
}

void output_list(json_t *rows, bool as_json, const char *when_empty)
{
    if (as_json) {
        output_json(rows);
    } else if (json_array_size(rows) == 0) {
        output_line(stderr, "leafctl: %s", when_empty);
    } else {
        print_table(rows);
    }
}
