#include "server/http/form.h"
#include "server/http/head.h"
#include "server/http/routes.h"
#include "tests/support/test.h"

static const char *spelled(struct text text)
{
    return text.data ? textf("%.*s", (int)text.length, text.data) : NULL;
}

static const struct {
    const char *path, *route, *argument;
} paths[] = {
    {"/api/segment/get/a.b", "/api/segment/get/<tag>", "a.b"},
    {"/api/segment/get/a%2F/", "/api/segment/get/<tag>", "a%2F"},
    {"/api/segment/get/a/b", "/api/segment/get/<tag>", "a/b"},
    {"/api/segment/get/", "/api/segment/get/<tag>", ""},
    {"/api/snowflake/get", "/api/snowflake/get/<anything>", ""},
    {"/api/uuid/get/", "/api/uuid/get", ""},
    {"HTTP://host:80/healthz", "/healthz", ""},
    {"//api//segment///get//a//b", "/api/segment/get/<tag>", "a//b"},
    {"/api/segment/get/%2Fa", "/api/segment/get/<tag>", "%2Fa"},
    {"http://host//api/snowflake/get//", "/api/snowflake/get/<anything>", ""},
    {"//healthz//", "/healthz", ""},
    {"//", "/", ""},
    {"/api/segment/ge", NULL, NULL},
    {"/api/uuid/get/more", NULL, NULL},
    {"/api/segment/getx", NULL, NULL},
    {"/api%2Fuuid/get", NULL, NULL},
    {"/API/uuid/get", NULL, NULL},
    {"http:/healthz", NULL, NULL},
    {"", NULL, NULL},
};

TEST_EACH(a_path_finds_its_route_and_argument, LENGTH(paths))
{
    struct text argument;
    const struct route *route = route_find(text_of(paths[_i].path), &argument);
    ck_assert_pstr_eq(route ? route->path : NULL, paths[_i].route);
    ck_assert_pstr_eq(route ? spelled(argument) : NULL, paths[_i].argument);
}

TEST(a_form_is_decoded_once_and_its_first_value_counts)
{
    struct form *form = test_keep(form_parse(text_of("a=1+%2B%2541&&b&c=&%64=x=y&a=2&e=5%&f=%4")));
    const char *expected[][2] = {{"a", "1 +%41"}, {"b", ""},   {"c", ""},  {"d", "x=y"},
                                 {"e", "5%"},     {"f", "%4"}, {"g", NULL}};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        ck_assert_pstr_eq(spelled(form_get(form, expected[i][0])), expected[i][1]);
    }
}

TEST(a_token_comes_as_bearer_or_as_a_basic_password)
{
    const char *expected[][2] = {
        {"Bearer abc", "abc"}, {"bEARER   abc", "abc"}, {"Basic dTphOmI=", "a:b"},
        {"Basic OmFi", "ab"},  {"Basic YWJj", NULL},    {"Basic !", NULL},
        {"Digest abc", NULL},  {"Bearer", NULL},        {"Basic", NULL},
    };
    for (size_t i = 0; i < LENGTH(expected); i++) {
        char scratch[HEAD_TOKEN_SIZE];
        ck_assert_pstr_eq(spelled(head_token(text_of(expected[i][0]), scratch)), expected[i][1]);
    }
}

TEST(the_reference_has_a_row_for_each_route_and_no_other)
{
    const char *reference = file_text("docs/http.md");
    for (size_t i = 0; i < route_count; i++) {
        assert_contains(reference, textf("\n| `%s` |", routes[i].path));
    }
    ck_assert_uint_eq(text_count(reference, "\n| `/"), route_count);
}

TEST(the_reference_has_a_row_for_each_error_code)
{
    const char *reference = file_text("docs/http.md");
    for (size_t code = FAULT_NONE + 1; code < FAULT_CODE_COUNT; code++) {
        assert_contains(reference, textf("\n| %u | `%s` |", fault_kinds[code].http_status,
                                         fault_kinds[code].name));
    }
}
