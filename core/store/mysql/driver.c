/* The MySQL driver. It sends a list of steps as one query, to save round trips while rows are
 * locked. Text goes as hexadecimal, so nothing in it can be read as SQL. */
#include "base/error.h"
#include "store/mysql/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char schema[] = {
#include "sql/mysql.sql.inc"
};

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

static void write_argument(struct query *query, const struct value *argument)
{
    const struct value *first = argument->kind == VALUE_LIST ? argument->list : argument;
    const struct value *end = first + (argument->kind == VALUE_LIST ? argument->length : 1);
    for (const struct value *value = first; value < end; value++) {
        fputs(value == first ? "" : ",", query->text);
        if (value->kind == VALUE_NULL) {
            fputs("NULL", query->text);
        } else if (value->kind == VALUE_NUMBER) {
            fprintf(query->text, "%" PRId64, value->number);
        } else {
            write_text(query, value);
        }
    }
}

/* Returns text to be freed, or NULL if the session must first learn how to convert tags. */
static char *write_query(const struct mysql_session *session, const struct step *steps,
                         size_t count)
{
    char *sql;
    size_t length;
    struct query query = {allocated(open_memstream(&sql, &length)), session->tag_conversion, false};
    for (size_t i = 0; i < count; i++) {
        fputs(i == 0 ? "" : ";", query.text);
        const char *rest = steps[i].statement->sql;
        for (const char *mark; (mark = strchr(rest, '?')) != NULL; rest = mark + 2) {
            fwrite(rest, 1, (size_t)(mark - rest), query.text);
            write_argument(&query, &steps[i].arguments[mark[1] - '1']);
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

static bool read_result(MYSQL *mysql, struct step *step)
{
    MYSQL_RES *result = mysql_use_result(mysql);
    if (result == NULL) {
        step->matched = (int64_t)mysql_affected_rows(mysql);
        return mysql_field_count(mysql) == 0;
    }
    const char *columns = step->statement->columns;
    for (MYSQL_ROW cells; (cells = mysql_fetch_row(result)) != NULL;) {
        if (step->on_row == NULL) {
            continue;
        }
        const unsigned long *lengths = mysql_fetch_lengths(result);
        struct value row[COLUMNS_MAX];
        for (size_t i = 0; columns[i] != '\0'; i++) {
            if (cells[i] == NULL) {
                row[i] = (struct value){.kind = VALUE_NULL};
            } else if (columns[i] == 'n') {
                row[i] = NUMBER(strtoll(cells[i], NULL, 10));
            } else {
                row[i] = (struct value){.kind = VALUE_TEXT, .text = cells[i], .length = lengths[i]};
            }
        }
        step->on_row(step->context, row);
    }
    bool whole = mysql_errno(mysql) == 0;
    mysql_free_result(result);
    return whole;
}

static leaf_status send_query(struct connection *connection, const char *sql, struct step *steps,
                              size_t count, leaf_error *error)
{
    MYSQL *mysql = ((struct mysql_session *)connection->session)->mysql;
    for (size_t i = 0; i < count; i++) {
        int failed = i == 0 ? mysql_query(mysql, sql) : mysql_next_result(mysql);
        if (failed != 0 || !read_result(mysql, &steps[i])) {
            return mysql_session_fail(connection, error);
        }
    }
    return LEAF_OK;
}

static void note_conversion(void *context, const struct value *row)
{
    struct mysql_session *session = context;
    snprintf(session->tag_conversion, sizeof session->tag_conversion, "USING `%s`) COLLATE `%s`",
             row[0].text, row[1].text);
}

static leaf_status run(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error)
{
    static const struct statement ask_collation = {
        "SELECT CHARSET(MIN(biz_tag)), COLLATION(MIN(biz_tag)) FROM leaf_alloc WHERE 0",
        .columns = "tt"};

    mysql_session_enter_thread();
    char *sql;
    while ((sql = write_query(connection->session, steps, count)) == NULL) {
        struct step ask = {&ask_collation, .on_row = note_conversion, connection->session};
        TRY(send_query(connection, ask_collation.sql, &ask, 1, error));
    }
    leaf_status status = send_query(connection, sql, steps, count, error);
    free(sql);
    return status;
}

static leaf_status create(struct connection *connection, leaf_error *error)
{
    TRY(mysql_session_open(connection, error));
    return mysql_session_script(connection, (const char *)schema, error);
}

const struct driver mysql_driver = {mysql_session_open, create, run, mysql_session_close};
