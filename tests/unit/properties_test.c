#include "settings/properties.h"
#include "tests/support/test.h"

static void append(void *context, const struct property *entry)
{
    const char **entries = context;
    *entries = entry->key == NULL ? textf("%s<broken at %zu>", *entries, entry->line)
                                  : textf("%s<%s|%s>", *entries, entry->key, entry->value);
}

static const char *entries_of(const char *text)
{
    const char *entries = "";
    properties_parse(text, append, &entries);
    return entries;
}

static const struct {
    const char *text, *entries;
} readings[] = {
    {"", ""},
    {"a=1\nb=2", "<a|1><b|2>"},
    {"a=1\r\n\r\nb=2\r\n", "<a|1><b|2>"},
    {"a=1\rb=2\r", "<a|1><b|2>"},
    {"\xEF\xBB\xBF# note\n\xEF\xBB\xBF"
     "a=1",
     "<a|1>"},
    {"a=1\n    b = 2  \t\n\tc\t:\t3\nd 4", "<a|1><b|2><c|3><d|4>"},
    {"a=\nb\nc =  \n", "<a|><b|><c|>"},
    {"  # one\n! two\n#注册中心\na=中文", "<a|中文>"},
    /* In GBK the second byte of a character can be that of a backslash. */
    {"#\xD7\xA2\xB2\xE1\x95\x5C\na=1", "<a|1>"},
    {"a=p ;q #r !s=t:u", "<a|p ;q #r !s=t:u>"},
    {"a==1", "<a|=1>"},
    {"a=jdbc\\:mysql\\://h/d?x\\=y", "<a|jdbc:mysql://h/d?x=y>"},
    {"a\\ b\\=c=\\ x\\t\\\\\\  ", "<a b=c| x\t\\ >"},
    {"a=\\u4e2d\\u6587\\uD83D\\uDE00", "<a|中文😀>"},
    {"a=one\\\n    two\\\r\n\t#three\nb=2", "<a|onetwo#three><b|2>"},
    {"a=one\\\\\nb=2", "<a|one\\><b|2>"},
    {"a=one\\\n\nb=2\\", "<a|one><b|2>"},
};

TEST_EACH(entries_read_as_java_reads_them, LENGTH(readings))
{
    ck_assert_str_eq(entries_of(readings[_i].text), readings[_i].entries);
}

TEST(an_entry_has_the_line_where_it_starts_and_a_broken_one_stops_no_other)
{
    ck_assert_str_eq(entries_of("# one\r\na=two\\\r\n three\n\nb=five\\\n\\usix\nc=seven"),
                     "<a|twothree><broken at 5><c|seven>");
}

static const char *const broken_escapes[] = {
    "a=C:\\users", "a=\\u12", "a=\\u0000", "a=\\ud83d", "a=\\ud83d\\u0041", "a=\\ude00",
};

TEST_EACH(an_escape_that_spells_no_character_is_refused, LENGTH(broken_escapes))
{
    ck_assert_str_eq(entries_of(broken_escapes[_i]), "<broken at 1>");
}
