#include "ids/pattern.h"
#include "tests/support/test.h"

#include <glib.h>

static const char *spelled_by(const struct pattern *pattern, const char *key, int date, int lane,
                              int64_t number)
{
    leaf_form form;
    const leaf_details details = {.key = key, .key_length = strlen(key), .form = &form};
    pattern_write_form(pattern, &details, date, lane);
    char text[LEAF_TEXT_SIZE];
    const size_t length = leaf_form_spell(&form, number, text);
    return textf("%.*s", (int)length, text);
}

static const char *spelled(const char *source, const char *key, int64_t number)
{
    struct pattern pattern;
    leaf_error error;
    ck_assert_msg(pattern_parse(source, &pattern, &error) == LEAF_OK, "%s", error.message);
    return spelled_by(&pattern, key, 20270104, 5, number);
}

static const char *refusal(const char *source)
{
    struct pattern pattern;
    leaf_error error;
    ck_assert_msg(pattern_parse(source, &pattern, &error) == LEAF_BAD_REQUEST, "took %s", source);
    return textf("%s", error.message);
}

TEST(each_field_is_spelled_as_documented)
{
    static const struct {
        const char *pattern, *key;
        int64_t number;
        const char *id;
    } cases[] = {
        {"SO{YYYY}{MM}{DD}-{000000}", "", 123, "SO20270104-000123"},
        {"{key}/{YYYY}/{0000}", "acme", 1, "acme/2027/0001"},
        {"{00}·{key}{YY}", "公司", 12345, "12345·公司27"},
        {"{lane}-{0}", "hidden", INT64_MAX, "5-9223372036854775807"},
        {"{000000000000000000000}", "", INT64_MAX, "009223372036854775807"},
        {"{{{0}}}}}{{key}}", "", 7, "{7}}{key}"},
        {"%s%n {0} ", "", 7, "%s%n 7 "},
        {"{key}-{0}", "{0}", 7, "{0}-7"},
        {"{base32}", "", 1234, "16J"},
        {"{base32}", "", 31, "Z"},
        {"{base32}", "", 32, "10"},
        {"{base32}", "", INT64_MAX, "7ZZZZZZZZZZZZ"},
        {"{0}{luhn}", "", 7992739871, "79927398713"},
        {"{key}-{000}-8 71{luhn}", "7x992", 739, "7x992-739-8 713"},
        {"4{00000000000000}{luhn}", "", 11111111111111, "4111111111111111"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ck_assert_str_eq(spelled(cases[i].pattern, cases[i].key, cases[i].number), cases[i].id);
    }
    char alphabet[33] = "";
    for (int i = 0; i < 32; i++) {
        alphabet[i] = spelled("{base32}", "", 32 + i)[1];
    }
    ck_assert_str_eq(alphabet, "0123456789ABCDEFGHJKMNPQRSTVWXYZ");
}

TEST(a_refusal_points_at_the_fault_and_the_way_out)
{
    static const char *const cases[][2] = {
        {"SO", "has no number; add one"},
        {"{{0}}", "has no number"},
        {"{0}-{00}", "\"{00}\" at character 5 is a second number"},
        {"{0}-{base32}", "\"{base32}\" at character 5 is a second number"},
        {"{key}-{0}-{key}", "\"{key}\" at character 11 is a second key"},
        {"订单{yyyy}{0}", "\"{yyyy}\" at character 3 is unknown; there are"},
        {"{}{0}", "\"{}\" at character 1 is unknown"},
        {"{001}", "is unknown"},
        {"{YYY}{0}", "is unknown"},
        {"{0}{YY", "\"{\" at character 4 is never closed"},
        {"{YY{0}", "\"{\" at character 1 is never closed"},
        {"{0}}", "\"}\" at character 4 closes nothing; write }}"},
        {"{0}{luhn}x", "\"{luhn}\" at character 4 checks the digits before it; move it"},
        {"{luhn}{0}", "move it to the very end"},
        {"{base32}{luhn}", "cannot check the letters"},
        {"{key}{0}", "\"{0}\" at character 6 could spell two IDs alike; put a character"},
        {"{000000}{key}", "\"{key}\" at character 9 could spell two IDs alike"},
        {"-{key}7{YYYY}{lane}{0}-", "could spell two IDs alike"},
        {"{key}X{base32}", "no letter or digit"},
        {"{base32}o{key}", "no letter or digit"},
        {"a\n{0}", "control character U+000A at byte 2"},
        {"\xc2\x85{0}", "control character U+0085"},
        {"{0}\xed\xa0\x80", "not valid UTF-8 at byte 4"},
        {"{0}\xe4\xb8", "not valid UTF-8 at byte 4"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(refusal(cases[i][0]), cases[i][1]);
    }
}

TEST(the_longest_patterns_and_keys_fit)
{
    const char *key = text_repeat("😀", LEAF_TAG_CHARACTERS_MAX), *filler = text_repeat("x", 120);
    ck_assert_str_eq(spelled(textf("{key}%s{0}", filler), key, INT64_MAX),
                     textf("%s%s%" PRId64, key, filler, INT64_MAX));
    ck_assert_str_eq(spelled(textf("{%s}", text_repeat("0", 126)), "", 1),
                     textf("%s1", text_repeat("0", 125)));
    ck_assert_str_eq(spelled(textf("%s{00}", text_repeat("{DD}", 31)), "", 1),
                     textf("%s01", text_repeat("04", 31)));
    assert_contains(refusal(textf("{key}%sx{0}", filler)), "longer than 128 bytes");
    assert_contains(refusal(text_repeat("{DD}", 32)), "has no number");
}

#define ANY(array) (array)[test_random(LENGTH(array))]

static const char *random_source(void)
{
    static const char *const numbers[] = {"{0}", "{00}", "{base32}"};
    static const char *const others[] = {"", "", "", "1", "A", "-", "{{", "{MM}", "{YY}", "{lane}"};
    const char *number = ANY(numbers), *key = test_random(8) > 0 ? "{key}" : "";
    const bool key_first = test_random(2);
    return textf("%s%s%s%s%s%s%s", ANY(others), key_first ? key : number, ANY(others), ANY(others),
                 key_first ? number : key, ANY(others), test_random(3) == 0 ? "{luhn}" : "");
}

static bool passes_luhn(const char *id)
{
    int sum = 0, place = 0;
    for (size_t i = strlen(id); i-- > 0;) {
        if (g_ascii_isdigit(id[i])) {
            const int worth = (id[i] - '0') * (place++ % 2 + 1);
            sum += worth / 10 + worth % 10;
        }
    }
    return sum % 10 == 0;
}

/* Keys and numbers are made of the pattern's own characters, so that they would meet if they could.
 */
static void assert_no_two_alike(const char *source, const struct pattern *pattern)
{
    static const char *const keys[] = {"1",  "11", "111", "A",   "1A", "A1",  "1A1", "-",
                                       "1-", "-1", "1-1", "11-", "{",  "1{1", "101", "011"};
    static const int64_t numbers[] = {1, 10, 11, 33, 42, 101, 111, 321, 1057, 1111, 1345};
    const bool *shows = pattern->shows;
    GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t k = 0; k < (shows[FIELD_KEY] ? LENGTH(keys) : 1); k++) {
        for (int n = 0; n < (int)LENGTH(numbers) * 8; n++) {
            const int year = n & 1, month = n >> 1 & 1, lane = n >> 2 & 1;
            if (year > shows[FIELD_YY] || month > shows[FIELD_MM] || lane > shows[FIELD_LANE]) {
                continue;
            }
            const char *id = spelled_by(pattern, keys[k], 20010101 + year * 100000 + month * 1000,
                                        lane, numbers[n / 8]);
            if (!g_hash_table_add(seen, (char *)id) || (shows[FIELD_LUHN] && !passes_luhn(id))) {
                ck_abort_msg("%s spells %s twice, or with a wrong check digit", source, id);
            }
        }
    }
    g_hash_table_unref(seen);
}

TEST(no_accepted_pattern_spells_two_ids_alike)
{
    int accepted = 0;
    for (int round = 0; round < 1000; round++) {
        const char *source = random_source();
        struct pattern pattern;
        leaf_error error;
        if (pattern_parse(source, &pattern, &error) == LEAF_OK) {
            assert_no_two_alike(source, &pattern);
            accepted++;
        }
    }
    ck_assert_int_gt(accepted, 200);
}
