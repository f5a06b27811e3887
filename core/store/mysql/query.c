#include "store/mysql/query.h"

#include "base/error.h"
#include "store/mysql/sql.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct query {
    FILE *text;
    const char *tag_conversion;
    bool lacks_conversion;
};

static void write_text(struct query *query, const struct value *value)
{
    char *hex = allocated(malloc(2 * value->length + 1));
    mysql_hex_string(hex, value->text, value->length);
    bool ascii = true;
    for (size_t i = 0; i < value->length; i++) {
        ascii = ascii && (unsigned char)value->text[i] < 0x80;
    }
    if (value->kind == VALUE_TAG && !ascii) {
        /* A tag that the column cannot hold would otherwise fail the whole query. Converted, it
         * matches no row or a row with other bytes, and so is simply unknown. */
        fprintf(query->text, "CONVERT(_utf8mb4 X'%s' %s", hex, query->tag_conversion);
        query->lacks_conversion = query->tag_conversion[0] == '\0';
    } else {
        fprintf(query->text, "_utf8mb4 X'%s'", hex);
    }
    free(hex);
}

static void write_value(struct query *query, const struct value *value)
{
    if (value->kind == VALUE_NULL) {
        fputs("NULL", query->text);
    } else if (value->kind == VALUE_NUMBER) {
        fprintf(query->text, "%" PRId64, value->number);
    } else {
        write_text(query, value);
    }
}

static void write_argument(struct query *query, const struct value *argument)
{
    const struct value *first = argument->kind == VALUE_LIST ? argument->list : argument;
    const struct value *end = first + (argument->kind == VALUE_LIST ? argument->length : 1);
    for (const struct value *value = first; value < end; value++) {
        fputs(value == first ? "" : ",", query->text);
        write_value(query, value);
    }
}

/* Writes what is in brackets once for each item of its lists, and returns what follows. */
static char *write_rows(struct query *query, const char *row, const struct value *arguments)
{
    char *mark = NULL;
    for (size_t item = 0, items = 1; item < items; item++) {
        fputs(item == 0 ? "" : " UNION ALL ", query->text);
        for (const char *rest = row;; rest = mark) {
            mark = strpbrk(rest, "?]");
            fwrite(rest, 1, (size_t)(mark - rest), query->text);
            if (*mark == ']') {
                break;
            }
            const struct value *list = &arguments[strtol(mark + 1, &mark, 10) - 1];
            items = list->length;
            write_value(query, &list->list[item]);
        }
    }
    return mark + 1;
}

static int statement_for(const struct mysql_session *session, int statement)
{
    return statement == SQL_HOLD_FREE_TAGS && !session->skips_locked ? SQL_HOLD_TAGS_BRIEFLY
           : statement == SQL_OPEN_IN_LANES && session->takes_turns  ? SQL_OPEN_IN_TURN
                                                                     : statement;
}

char *mysql_write_query(const struct mysql_session *session, const struct step *steps, size_t count)
{
    char *sql;
    size_t length;
    struct query query = {allocated(open_memstream(&sql, &length)), session->tag_conversion, false};
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? "" : ";", query.text);
        const char *rest = mysql_statements[statement_for(session, steps[i].statement)].sql;
        for (char *mark; (mark = strpbrk(rest, "?[")) != NULL; rest = mark) {
            assert(steps[i].arguments != NULL);
            fwrite(rest, 1, (size_t)(mark - rest), query.text);
            if (*mark == '[') {
                mark = write_rows(&query, mark + 1, steps[i].arguments);
            } else {
                write_argument(&query, &steps[i].arguments[strtol(mark + 1, &mark, 10) - 1]);
            }
        }
        fputs(rest, query.text);
    }
    allocated(fclose(query.text) == 0 ? sql : NULL);
    if (query.lacks_conversion) {
        free(sql);
        return NULL;
    }
    return sql;
}
