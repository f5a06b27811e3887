#include "ids/rule.h"
#include "tests/support/test.h"

#include <time.h>

#define RULE(...) compiled((leaf_rule){__VA_ARGS__})
#define KEY(text) .key = (text), .key_length = strlen(text)
#define ONCE(text) .idempotency_key = (text), .idempotency_key_length = strlen(text)
#define DAILY .pattern = "{YYYY}{MM}{DD}-{0}", .restart = "day", .zone = "UTC"

static void release(void *rule)
{
    rule_free(rule);
}

static const struct rule *compiled(leaf_rule row)
{
    struct rule *rule;
    leaf_error error;
    ck_assert_msg(rule_compile(&row, &rule, &error) == LEAF_OK, "%s", error.message);
    test_defer(release, rule);
    return rule;
}

TEST(a_row_that_sets_only_max_is_no_rule)
{
    ck_assert_ptr_null(RULE(.max = 5, .mode = "", .pattern = " ", .zone = "\t", .restart = " "));
    ck_assert(!rule_is_keyed(NULL) && !rule_has_counters(NULL) && !rule_shows_lane(NULL));
    ck_assert_int_eq(rule_period(NULL, 20270104), 0);
}

TEST(only_a_pattern_of_digits_can_spell_an_earlier_bare_number)
{
    ck_assert(rule_respells(RULE(.pattern = "{base32}"), 0)); /* 1024 is "100" */
    ck_assert(!rule_respells(RULE(.pattern = "A{base32}"), 0) && !rule_respells(NULL, 0));
    ck_assert(!rule_respells(RULE(.pattern = "{000000}"), 8));
    ck_assert(!rule_respells(RULE(.pattern = "{0}{luhn}"), 0));
    ck_assert(rule_respells(RULE(.pattern = "{0}{luhn}"), 8));
    ck_assert(rule_respells(RULE(.pattern = "{YY}{000000}", .restart = "year", .zone = "UTC"), 8));
    ck_assert(!rule_respells(RULE("opaque", 12, .pattern = "1{0}"), 12));
    ck_assert(rule_respells(RULE("opaque", 12, .pattern = "1{0}"), 13));
    ck_assert(!rule_respells(RULE("opaque", 12, .pattern = "{base32}"), 12));
    ck_assert(rule_respells(RULE("opaque", 12, .pattern = "{base32}"), 0));
    ck_assert(rule_respells(RULE("opaque", 12, .pattern = "1234{base32}"), 12));
}

TEST(a_bad_row_is_refused_with_its_cause)
{
    const struct {
        leaf_rule row;
        const char *cause;
    } cases[] = {
        {{.mode = "snowflake"}, "segment, sequence or opaque, not \"snowflake\""},
        {{.mode = "seg\x1bment"}, "control character"},
        {{.mode = text_repeat("x", 65)}, "longer than 64"},
        {{.restart = "week"}, "day, month or year, not \"week\""},
        {{.max = -1}, "max must be"},
        {{.mode = "segment", .keyed = true}, "is keyed is in sequence mode"},
        {{.mode = "opaque", DAILY}, "restarts is in sequence mode"},
        {{.digits = 12}, "opaque alone"},
        {{.mode = "opaque", .digits = 7}, "8 to 18, not 7"},
        {{.mode = "opaque", .digits = 19}, "8 to 18, not 19"},
        {{.mode = "opaque", .digits = 8, .max = 99999998}, "go up to 99999999"},
        {{.mode = "opaque", .max = INT32_MAX}, "of 15 digits"},
        {{.pattern = "{key}-{0}"}, "not keyed"},
        {{.pattern = "{DD}{0}"}, "needs a zone"},
        {{.pattern = "{DD}{0}", .zone = "Mars/Olympus"}, "\"Mars/Olympus\" is not among"},
        {{.pattern = "{0}", .zone = "UTC"}, "no use without a date"},
        {{.zone = "UTC"}, "no use without a date"},
        {{.restart = "day", .zone = "UTC"}, "add {YYYY}{MM}{DD}"},
        {{.restart = "day", .zone = "UTC", .pattern = "{YY}{DD}{0}"}, "add {MM}"},
        {{.restart = "day", .zone = "UTC", .pattern = "{YY}{MM}{0}"}, "add {DD}"},
        {{.restart = "month", .zone = "UTC", .pattern = "{MM}{DD}{0}"}, "add {YYYY}"},
        {{.restart = "year", .pattern = "{YY}{0}"}, "needs a zone"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct rule *rule;
        leaf_error error;
        ck_assert_int_eq(rule_compile(&cases[i].row, &rule, &error), LEAF_BAD_REQUEST);
        ck_assert_ptr_null(rule);
        assert_contains(error.message, cases[i].cause);
    }
}

TEST(the_stored_texts_never_change)
{
    const struct {
        const struct rule *rule;
        const char *mode, *shape;
    } cases[] = {
        {NULL, "", ""},
        {RULE(.mode = " Segment\n"), "segment", ""},
        {RULE(.mode = "opaque"), "opaque 15", ""},
        {RULE(.mode = "OPAQUE", .digits = 15), "opaque 15", ""},
        {RULE(.mode = "opaque", .digits = 8, .max = 99999999, .pattern = "{base32}"), "opaque 8",
         "opaque=yes pattern={base32}"},
        {RULE(.pattern = " {0} "), "", "pattern= {0} "},
        {RULE(.keyed = true), "sequence", "keyed=yes"},
        {RULE(.keyed = true, .restart = " YEAR ", .zone = " Europe/Berlin ", .pattern = "{YY}{0}"),
         "sequence", "keyed=yes restart=year zone=Europe/Berlin pattern={YY}{0}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ck_assert_str_eq(rule_mode_text(cases[i].rule), cases[i].mode);
        ck_assert_str_eq(rule_shape_text(cases[i].rule), cases[i].shape);
    }
}

static bool may_follow(const struct rule *fixed, const struct rule *rule)
{
    leaf_error error;
    return rule_check_fixed(rule, rule_mode_text(fixed), rule_shape_text(fixed), &error) == LEAF_OK;
}

TEST(only_what_was_left_open_may_change)
{
    ck_assert(may_follow(NULL, RULE(DAILY)));
    ck_assert(may_follow(RULE(DAILY), RULE(DAILY, .mode = "sequence", .max = 99)));
    ck_assert(may_follow(RULE(.pattern = "A{0}"), RULE(.pattern = "A{0}", .mode = "sequence")));
    ck_assert(!may_follow(RULE(.pattern = "A{0}"), RULE(.pattern = "A{0}", .mode = "opaque")));
    ck_assert(!may_follow(RULE(.pattern = "A{0}"), RULE(.pattern = "A{00}")));
    ck_assert(!may_follow(RULE(DAILY), RULE(DAILY, .keyed = true)));
    ck_assert(!may_follow(RULE(.mode = "opaque"), RULE(.mode = "opaque", .digits = 12)));
    ck_assert(!may_follow(RULE(.mode = "segment"), NULL));
    ck_assert(!may_follow(RULE(.pattern = "A{0}"), NULL));
}

static int period(const char *restart, const char *pattern, int date)
{
    return rule_period(RULE(.restart = restart, .pattern = pattern, .zone = "UTC"), date);
}

TEST(periods_that_are_spelled_alike_are_one)
{
    ck_assert_int_eq(period(NULL, "{YYYY}{0}", 20280229), 0);
    ck_assert_int_eq(period("day", "{YYYY}{MM}{DD}{0}", 20280229), 20280229);
    ck_assert_int_eq(period("month", "{YYYY}{MM}{DD}{0}", 20280229), 20280201);
    ck_assert_int_eq(period("year", "{YYYY}{MM}{DD}{0}", 20280229), 20280101);
    ck_assert_int_eq(period("year", "{YY}{0}", 20270606), 20270101);
    ck_assert_int_eq(period("year", "{YY}{0}", 21270606), 20270101);
    ck_assert_int_eq(period("day", "{YY}{MM}{DD}{0}", 19270606), 20270606);
    ck_assert_int_eq(period("year", "{YY}{YYYY}{0}", 21270606), 21270101);
}

TEST(a_request_is_taken_or_told_the_right_way)
{
    leaf_form form;
    const struct rule *segment = RULE(.mode = "segment"), *keyed = RULE(.keyed = true),
                      *opaque = RULE(.mode = "opaque", .digits = 12), *daily = RULE(DAILY),
                      *dated = RULE(.pattern = "{YY}{lane}{0}", .zone = "UTC"),
                      *laned = RULE(.keyed = true, .pattern = "{lane}-{0}");
    ck_assert(rule_shows_lane(laned) && !rule_shows_lane(dated) && !rule_shows_lane(keyed));
    const struct {
        const struct rule *rule;
        int64_t max;
        leaf_mode mode;
        int digits;
        leaf_details details;
        leaf_status status;
        const char *words;
    } cases[] = {
        {segment, 0, LEAF_RANGE, 0, {0}, LEAF_OK, ""},
        {segment, 0, LEAF_HIGHEST, 0, {0}, LEAF_OK, ""},
        {segment, 0, LEAF_SEQUENCE, 0, {0}, LEAF_WRONG_MODE, "only segment IDs"},
        {opaque, 0, LEAF_OPAQUE, 12, {0}, LEAF_OK, ""},
        {opaque, 0, LEAF_OPAQUE, 0, {0}, LEAF_WRONG_MODE, "opaque IDs of 12 digits"},
        {opaque, 0, LEAF_RANGE, 0, {0}, LEAF_WRONG_MODE, "/api/id/"},
        {opaque, 5, LEAF_SEGMENT, 0, {.form = &form}, LEAF_WRONG_MODE, "max of 5"},
        {NULL, 999999999, LEAF_OPAQUE, 9, {0}, LEAF_OK, ""},
        {NULL, 999999998, LEAF_OPAQUE, 9, {0}, LEAF_WRONG_MODE, "fewer digits"},
        {NULL, 1000, LEAF_OPAQUE, 0, {0}, LEAF_WRONG_MODE, "segment or sequence"},
        {dated, 0, LEAF_SEQUENCE, 0, {0}, LEAF_OK, ""},
        {daily, 0, LEAF_SEQUENCE, 0, {0}, LEAF_WRONG_MODE, "each period"},
        {daily, 0, LEAF_HIGHEST, 0, {.date = 20270104}, LEAF_WRONG_MODE, "each period"},
        {laned, 0, LEAF_SEQUENCE, 0, {KEY("a")}, LEAF_WRONG_MODE, "each lane"},
        {keyed, 0, LEAF_SEQUENCE, 0, {KEY("a")}, LEAF_OK, ""},
        {keyed, 0, LEAF_HIGHEST, 0, {KEY("a")}, LEAF_OK, ""},
        {keyed, 0, LEAF_SEGMENT, 0, {KEY("a")}, LEAF_WRONG_MODE, "only sequence IDs"},
        {keyed, 0, LEAF_SEQUENCE, 0, {0}, LEAF_WRONG_MODE, "?key="},
        {keyed, 0, LEAF_SEGMENT, 0, {.form = &form}, LEAF_BAD_REQUEST, "key is missing"},
        {keyed, 0, LEAF_SEQUENCE, 0, {KEY("")}, LEAF_BAD_REQUEST, "key is empty"},
        {keyed, 0, LEAF_SEQUENCE, 0, {KEY("\xff")}, LEAF_BAD_REQUEST, "key is not valid"},
        {keyed, 0, LEAF_SEQUENCE, 0, {.key = "a", .key_length = 2}, LEAF_BAD_REQUEST, "U+0000"},
        {keyed, 0, LEAF_SEQUENCE, 0, {KEY(text_repeat("😀", 128))}, LEAF_OK, ""},
        {keyed, 0, LEAF_SEQUENCE, 0, {KEY(text_repeat("a", 129))}, LEAF_BAD_REQUEST, "key is long"},
        {NULL, 0, LEAF_SEGMENT, 0, {KEY("a")}, LEAF_BAD_REQUEST, "not keyed"},
        {NULL, 0, LEAF_SEGMENT, 0, {.date = 20270104, .form = &form}, LEAF_BAD_REQUEST, "no date"},
        {dated, 0, LEAF_SEGMENT, 0, {.date = 20270104}, LEAF_BAD_REQUEST, "no date"},
        {daily, 0, LEAF_SEGMENT, 0, {.date = 20270229, .form = &form}, LEAF_BAD_REQUEST, "02-29"},
        {daily, 0, LEAF_SEGMENT, 0, {.date = -1, .form = &form}, LEAF_BAD_REQUEST, "not -1"},
        {daily, 0, LEAF_SEGMENT, 0, {.date = 100000101, .form = &form}, LEAF_BAD_REQUEST, "like"},
        {NULL, 0, LEAF_SEQUENCE, 0, {ONCE(text_repeat("a", 255))}, LEAF_OK, ""},
        {NULL, 0, LEAF_SEQUENCE, 0, {ONCE(text_repeat("é", 128))}, LEAF_BAD_REQUEST, "not 256"},
        {NULL, 0, LEAF_SEQUENCE, 0, {ONCE("\xc0\x80")}, LEAF_BAD_REQUEST, "UTF-8"},
        {NULL, 0, LEAF_SEQUENCE, 0, {ONCE("a\t")}, LEAF_BAD_REQUEST, "idempotency key holds"},
        {daily, 0, LEAF_SEGMENT, 0, {ONCE(""), .form = &form}, LEAF_BAD_REQUEST, "not 0"},
        {NULL, 0, LEAF_SEQUENCE, 0, {ONCE(""), .form = &form}, LEAF_OK, ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        leaf_request request = {.mode = cases[i].mode, .digits = cases[i].digits, .count = 1};
        leaf_error error = {0};
        int date = -1;
        const leaf_status status =
            rule_admit(cases[i].rule, cases[i].max, &request, &cases[i].details, &date, &error);
        ck_assert_msg(status == cases[i].status, "case %zu: %d %s", i, status, error.message);
        assert_contains(error.message, cases[i].words);
        ck_assert_int_eq(date, 0);
    }
}

static const char *id_of(const struct rule *rule, leaf_details details, leaf_mode mode,
                         int64_t number)
{
    leaf_form form;
    memset(&form, 0xFF, sizeof form);
    details.form = &form;
    leaf_request request = {.mode = LEAF_HIGHEST, .digits = 9, .count = 1};
    leaf_error error;
    int date;
    ck_assert_int_eq(rule_admit(rule, 0, &request, &details, &date, &error), LEAF_OK);
    ck_assert_int_eq(request.mode, mode);
    ck_assert_int_eq(request.digits, mode == LEAF_OPAQUE ? 10 : 0);
    rule_write_form(rule, &details, date, 3);
    ck_assert(form.patterned == (strstr(rule_shape_text(rule), "pattern=") != NULL));
    char text[LEAF_TEXT_SIZE];
    return textf("%.*s", (int)leaf_form_spell(&form, number, text), text);
}

TEST(with_a_form_the_rule_picks_the_mode_and_the_spelling)
{
    const leaf_details none = {0};
    ck_assert_str_eq(id_of(NULL, none, LEAF_SEGMENT, 42), "42");
    ck_assert_str_eq(id_of(RULE(.pattern = "{lane}{000}"), none, LEAF_SEGMENT, 42), "3042");
    ck_assert_str_eq(id_of(RULE(.keyed = true), (leaf_details){KEY("a")}, LEAF_SEQUENCE, 42), "42");
    ck_assert_str_eq(id_of(RULE(DAILY), (leaf_details){.date = 20280229}, LEAF_SEQUENCE, 1),
                     "20280229-1");
    const struct rule *coupon = RULE(.mode = "opaque", .digits = 10, .pattern = "{base32}");
    ck_assert_str_eq(id_of(coupon, none, LEAF_OPAQUE, 1000000000), "0XSNJG0");
    ck_assert_str_eq(id_of(coupon, none, LEAF_OPAQUE, 9999999999), "9A0QRZZ");
}

static const char *first_of_today(void)
{
    const time_t now = unix_ms() / 1000;
    char *text = test_alloc(16);
    strftime(text, 16, "%Y%m%d-1", gmtime_r(&now, &(struct tm){0}));
    return text;
}

TEST(with_no_date_an_id_is_for_today)
{
    const char *before = first_of_today();
    const char *id = id_of(RULE(DAILY), (leaf_details){0}, LEAF_SEQUENCE, 1);
    ck_assert_msg(strcmp(id, before) == 0 || strcmp(id, first_of_today()) == 0, "%s", id);
}

TEST(details_may_be_left_out)
{
    leaf_request request = {.mode = LEAF_SEQUENCE, .count = 1};
    leaf_error error;
    int date;
    ck_assert_int_eq(rule_admit(NULL, 9, &request, NULL, &date, &error), LEAF_OK);
    ck_assert_int_eq(rule_admit(RULE(.keyed = true), 0, &request, NULL, &date, &error),
                     LEAF_WRONG_MODE);
}
