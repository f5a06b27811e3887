#include "placeholders.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    EXPANDED_BYTES_MAX = 1024 * 1024
};

bool placeholders_used(const struct reading *reading, const char *variable)
{
    char entry[sizeof(struct name) + 2];
    snprintf(entry, sizeof entry, "<%s>", variable);
    return strstr(reading->expanded, entry) != NULL;
}

static const char *look_up(struct reading *reading, const char *variable)
{
    if (!placeholders_used(reading, variable)) {
        size_t length = strlen(reading->expanded);
        snprintf(reading->expanded + length, sizeof reading->expanded - length, "<%s>", variable);
    }
    return getenv(variable);
}

/* The brace that closes a placeholder whose inside starts at `text`, or NULL. */
static const char *closing_brace(const char *text)
{
    for (size_t open = 1; *text != '\0'; text++) {
        open += *text == '{';
        open -= *text == '}';
        if (open == 0) {
            return text;
        }
    }
    return NULL;
}

/* Names in capitals alone are read, and so shown: others may be Spring's own keys, or a piece of a
 * password. `*text` moves past the placeholder, or to its default if that is to be used. */
static leaf_status take_placeholder(struct reading *reading, const char **text, FILE *out,
                                    size_t *defaults_open, leaf_error *error)
{
    const char *name = *text + strlen("${");
    const char *end = name + strspn(name, CAPITALS);
    struct name variable;
    if (end == name || (size_t)(end - name) >= sizeof variable.text ||
        (*end != '}' && *end != ':') || strncmp(end, ":-", 2) == 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "a placeholder must be ${VARIABLE} or ${VARIABLE:default}, in capitals");
    }
    snprintf(variable.text, sizeof variable.text, "%.*s", (int)(end - name), name);
    const char *value = look_up(reading, variable.text);
    if (value == NULL && *end == '}') {
        return fail(error, LEAF_MISCONFIGURED, "the variable %s is not set", variable.text);
    }
    if (value == NULL) {
        ++*defaults_open;
        *text = end + 1;
        return LEAF_OK;
    }
    fwrite(value, 1, strcspn(value, "\r\n"), out);
    end = closing_brace(end);
    *text = end == NULL ? "" : end + 1;
    *defaults_open += end == NULL;
    return LEAF_OK;
}

static leaf_status expand(struct reading *reading, const char *text, FILE *out, leaf_error *error)
{
    size_t defaults_open = 0;
    size_t braces_open = 0; /* plain ones, inside a default */
    while (*text != '\0') {
        if (ftell(out) > EXPANDED_BYTES_MAX) {
            return fail(error, LEAF_MISCONFIGURED, "its variables make it longer than 1 MiB");
        }
        if (strncmp(text, "${", 2) == 0) {
            TRY(take_placeholder(reading, &text, out, &defaults_open, error));
        } else if (*text == '}' && defaults_open > 0 && braces_open == 0) {
            defaults_open--;
            text++;
        } else {
            braces_open += *text == '{' && defaults_open > 0;
            braces_open -= *text == '}' && defaults_open > 0;
            fputc(*text++, out);
        }
    }
    return defaults_open == 0 ? LEAF_OK
                              : fail(error, LEAF_MISCONFIGURED, "a placeholder lacks its }");
}

leaf_status placeholders_expand(struct reading *reading, const char *text, char **expanded,
                                leaf_error *error)
{
    size_t size;
    FILE *out = allocated(open_memstream(expanded, &size));
    leaf_status status = expand(reading, text, out, error);
    fclose(out);
    return status;
}
