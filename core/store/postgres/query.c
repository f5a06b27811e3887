#include "store/postgres/query.h"

#include "base/error.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One statement of a step's entry. */
struct part {
    const struct step *step;
    int index;
    const char *start, *end;
    uint64_t used; /* a bit for each argument that it names */
};

/* An E'' string means the same under every setting of the server. */
static void write_value(FILE *query, const struct value *value)
{
    if (value->kind == VALUE_NULL) {
        fputs("NULL", query);
    } else if (value->kind == VALUE_NUMBER) {
        fprintf(query, "'%" PRId64 "'", value->number);
    } else {
        fputs("E'", query);
        for (const char *at = value->text; at < value->text + value->length; at++) {
            if (*at == '\'' || *at == '\\' || *at == '\0') {
                fputs(*at == '\'' ? "''" : *at == '\\' ? "\\\\" : "\\000", query);
            } else {
                putc_unlocked(*at, query);
            }
        }
        fputs("'", query);
    }
}

static const char *type_of(const struct value *argument)
{
    if (argument->kind == VALUE_LIST) {
        return argument->list->kind == VALUE_NUMBER ? "int8[]" : "text[]";
    }
    return argument->kind == VALUE_NUMBER ? "int8" : "text";
}

static void write_argument(FILE *query, const struct value *argument)
{
    if (argument->kind == VALUE_LIST) {
        for (size_t i = 0; i < argument->length; i++) {
            fputs(i == 0 ? "ARRAY[" : ",", query);
            write_value(query, &argument->list[i]);
        }
        fputs("]", query);
    } else {
        write_value(query, argument);
    }
    if (argument->kind != VALUE_NULL) {
        fputs("::", query);
        fputs(type_of(argument), query);
    }
}

static const char *next_mark(const char *from, const struct part *part)
{
    return memchr(from, '?', (size_t)(part->end - from));
}

/* With its arguments in their places, or with their numbers among those that it uses. */
static void write_text(FILE *query, const struct part *part, bool numbered)
{
    char *rest = (char *)part->start;
    for (const char *mark; (mark = next_mark(rest, part)) != NULL;) {
        fwrite(rest, 1, (size_t)(mark - rest), query);
        const long number = strtol(mark + 1, &rest, 10);
        if (numbered) {
            fprintf(query, "$%d", __builtin_popcountll(part->used & ((UINT64_C(1) << number) - 1)));
        } else {
            write_argument(query, &part->step->arguments[number - 1]);
        }
    }
    fwrite(rest, 1, (size_t)(part->end - rest), query);
}

static void write_type(FILE *query, const struct value *argument)
{
    fputs(type_of(argument), query);
}

static void write_call(FILE *query, const char *verb, const struct part *part,
                       void (*write)(FILE *query, const struct value *argument))
{
    fprintf(query, "%s leaf_%d_%d", verb, part->step->statement, part->index);
    for (uint64_t left = part->used; left != 0; left &= left - 1) {
        fputs(left == part->used ? "(" : ",", query);
        write(query, &part->step->arguments[__builtin_ctzll(left)]);
    }
    fputs(part->used != 0 ? ")" : "", query);
}

/* Fills in `used`. A NULL does not tell its argument's type. */
static bool can_be_prepared(struct part *part)
{
    for (const char *mark = part->start; (mark = next_mark(mark, part)) != NULL; mark++) {
        const long index = strtol(mark + 1, NULL, 10) - 1;
        assert(part->step->arguments != NULL);
        if (part->step->arguments[index].kind == VALUE_NULL) {
            return false;
        }
        part->used |= UINT64_C(1) << index;
    }
    static const char *const verbs[] = {"SELECT", "INSERT", "UPDATE", "DELETE", "WITH"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        if (strncmp(part->start, verbs[i], strlen(verbs[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* Returns how many results it will give. */
static size_t write_part(FILE *query, struct plans *plans, struct part *part)
{
    if (!plans->kept || !can_be_prepared(part)) {
        write_text(query, part, false);
        return 1;
    }
    uint32_t *prepared = &plans->parts[part->step->statement];
    const bool is_new = (*prepared >> part->index & 1) == 0;
    if (is_new) {
        *prepared |= UINT32_C(1) << part->index;
        write_call(query, "PREPARE", part, write_type);
        fputs(" AS ", query);
        write_text(query, part, true);
        fputs(";", query);
    }
    write_call(query, "EXECUTE", part, write_argument);
    return is_new ? 2 : 1;
}

char *postgres_write_query(struct plans *plans, const struct step *steps, size_t count,
                           size_t *ends)
{
    char *sql;
    size_t length, results = 0;
    FILE *query = allocated(open_memstream(&sql, &length));
    for (size_t i = 0; i < count; i++) {
        const char *rest = postgres_statements[steps[i].statement].sql;
        for (int index = 0; *rest != '\0'; index++) {
            struct part part = {&steps[i], index, rest, strchrnul(rest, ';'), .used = 0};
            fputs(results == 0 ? "" : ";", query);
            results += write_part(query, plans, &part);
            rest = part.end + strspn(part.end, "; ");
        }
        ends[i] = results;
    }
    return allocated(fclose(query) == 0 ? sql : NULL);
}
