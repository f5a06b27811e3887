/* The first line is a request's target, and the rest its Authorization header. */
#include "fuzz.h"
#include "server/http/form.h"
#include "server/http/head.h"
#include "server/http/routes.h"
#include "server/request/request.h"

#include <stdlib.h>

static void read_path(struct text path)
{
    struct text argument;
    if (!route_find(path, &argument)) {
        return;
    }
    char *bytes = malloc(argument.length + 1);
    struct text decoded;
    text_percent_decode(argument, bytes, &decoded);
    assert(decoded.length <= argument.length);

    bytes[decoded.length] = '\0';
    char *printable = text_printable(bytes);
    assert(!strpbrk(printable, "\r\n\x1b"));
    free(printable);
    free(bytes);
}

static void read_query(struct text query)
{
    struct form *form = form_parse(query);
    struct request request = {0};
    struct fault fault;
    if (request_read_count(&request, form_get(form, "count"), &fault)) {
        assert(request.count >= 1 && request.count <= REQUEST_LIST_MAX);
    }
    if (request_read_digits(&request, form_get(form, "digits"), &fault)) {
        assert(request.digits >= LEAF_DIGITS_MIN && request.digits <= LEAF_DIGITS_MAX);
    }
    free(form);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text rest = {(const char *)data, size};
    struct text target = text_cut(&rest, '\n');
    read_path(text_cut(&target, '?'));
    read_query(target);
    char scratch[HEAD_TOKEN_SIZE];
    assert(head_token(rest, scratch).length <= rest.length);
    return 0;
}
