/* Rules: any pattern, zone and key, on a line each, are taken or refused with a cause. What is
 * taken spells valid text, and another text when a digit moves between the key and the number. */
#include "base/utf8.h"
#include "fuzz.h"
#include "ids/rule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool spell(const struct rule *rule, const char *key, int64_t number,
                  char text[LEAF_TEXT_SIZE])
{
    leaf_form form;
    const leaf_details details = {.key = key, .key_length = strlen(key), .form = &form};
    leaf_request request = {.count = 1};
    leaf_error error;
    int date;
    if (rule_admit(rule, 0, &request, &details, &date, &error) != LEAF_OK) {
        assert(strstr(error.message, "key") != NULL);
        return false;
    }
    rule_write_form(rule, &details, 11111111, 1);
    const size_t length = leaf_form_spell(&form, number, text);
    assert(length < LEAF_TEXT_SIZE);
    assert(utf8_check_line("ID", text, length, length, &error) == LEAF_OK);
    text[length] = '\0';
    return true;
}

static void compare(const struct rule *rule, const char *key, const char *other_key)
{
    /* 11 in decimal and in base 32, and the widest number. */
    static const int64_t numbers[] = {11, 33, INT64_MAX};
    char one[LEAF_TEXT_SIZE], other[LEAF_TEXT_SIZE];
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        if (spell(rule, key, numbers[i], one) && spell(rule, other_key, 1, other)) {
            assert(strcmp(one, other) != 0);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    leaf_rule row = {.keyed = true, .pattern = strsep(&rest, "\n")};
    row.zone = strsep(&rest, "\n");
    const char *key = rest != NULL ? rest : "1";
    struct rule *rule;
    leaf_error error = {0};
    if (rule_compile(&row, &rule, &error) == LEAF_OK) {
        char longer[LEAF_TEXT_SIZE];
        snprintf(longer, sizeof longer, "%s1", key);
        compare(rule, key, longer);
        snprintf(longer, sizeof longer, "1%s", key);
        compare(rule, key, longer);
        rule_free(rule);
    } else {
        assert(error.status == LEAF_BAD_REQUEST && error.message[0] != '\0');
    }
    free(text);
    return 0;
}
