#include "ids/pattern.h"
#include "server/request/id_writer.h"
#include "tests/support/test.h"

#include <jansson.h>
#include <stdio.h>

static const struct id_style styles[] = {
    {.after = TEXT("\n")},
    {.between = TEXT(",")},
    {TEXT("{\"ids\":["), TEXT("\""), TEXT("\""), TEXT(","), TEXT("]}"), false},
    {.before = TEXT("$"), .after = TEXT("\r\n"), .counted = true},
};

static leaf_ids segment_ids(leaf_range a, leaf_range b)
{
    return (leaf_ids){
        .mode = LEAF_SEGMENT, .count = a.end - a.first + (b.end - b.first), .runs = {a, b}};
}

static const char *or_empty(struct text text)
{
    return text.data ? text.data : "";
}

static const char *printed_one_by_one(leaf_ids ids, const leaf_form *form,
                                      const struct id_style *style)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    const char *lead = or_empty(style->open);
    for (int64_t id; leaf_ids_read(&ids, &id, 1) == 1; lead = or_empty(style->between)) {
        char spelled[LEAF_TEXT_SIZE];
        int size =
            form ? (int)leaf_form_spell(form, id, spelled) : sprintf(spelled, "%" PRId64, id);
        fprintf(out, "%s%s", lead, or_empty(style->before));
        if (style->counted) {
            fprintf(out, "%d%s", size, or_empty(style->after));
        }
        fprintf(out, "%.*s%s", size, spelled, or_empty(style->after));
    }
    fputs(or_empty(style->close), out);
    fclose(out);
    return test_keep(text);
}

/* Each piece gets an allocation of exactly its room, so that a sanitizer sees any overrun. */
static const char *written_in_pieces(leaf_ids ids, const leaf_form *form,
                                     const struct id_style *style, size_t most)
{
    struct id_writer writer;
    id_writer_start(&writer, &ids, form, style, true);
    char *text = test_alloc(writer.left + 1);
    for (char *at = text; writer.left > 0;) {
        size_t room = writer.left < most ? writer.left : most;
        char *piece = malloc(room);
        size_t length = id_writer_write(&writer, piece, room);
        ck_assert(length > 0 && length <= room);
        at = mempcpy(at, piece, length);
        free(piece);
    }
    return text;
}

static void assert_written_right(leaf_ids ids, const leaf_form *form, const struct id_style *style,
                                 size_t most)
{
    ck_assert_msg(strcmp(written_in_pieces(ids, form, style, most),
                         printed_one_by_one(ids, form, style)) == 0,
                  "%" PRId64 " IDs from %" PRId64 " in pieces of %zu", ids.count, ids.runs[0].first,
                  most);
}

TEST(a_list_has_its_style)
{
    leaf_ids ids = segment_ids((leaf_range){9, 11}, (leaf_range){500, 501});
    ck_assert_str_eq(written_in_pieces(ids, NULL, &styles[0], SIZE_MAX), "9\n10\n500\n");
    ck_assert_str_eq(written_in_pieces(ids, NULL, &styles[1], SIZE_MAX), "9,10,500");
    ck_assert_str_eq(written_in_pieces(ids, NULL, &styles[2], SIZE_MAX),
                     "{\"ids\":[\"9\",\"10\",\"500\"]}");
    ck_assert_str_eq(written_in_pieces(ids, NULL, &styles[3], SIZE_MAX),
                     "$1\r\n9\r\n$2\r\n10\r\n$3\r\n500\r\n");
}

TEST_EACH(ids_are_right_where_they_gain_a_digit_and_at_the_very_end, LENGTH(styles))
{
    for (int64_t power = 10;; power *= 10) {
        leaf_range around = {power > 250 ? power - 250 : 1, power + 250};
        assert_written_right(segment_ids(around, (leaf_range){0}), NULL, &styles[_i], SIZE_MAX);
        if (power > INT64_MAX / 10) {
            break;
        }
    }
    leaf_range last = {INT64_MAX - 250, INT64_MAX};
    assert_written_right(segment_ids(last, (leaf_range){0}), NULL, &styles[_i], SIZE_MAX);
}

TEST_EACH(any_runs_in_any_pieces_read_as_printf_writes_them, LENGTH(styles))
{
    for (int round = 0; round < 300; round++) {
        int64_t first = 1 + (int64_t)test_random(UINT64_C(2) << test_random(62));
        leaf_range a = {first, first + 1 + (int64_t)test_random(400)};
        int64_t second = a.end + (int64_t)test_random(1000);
        leaf_range b = {second, second + (int64_t)test_random(400)};
        assert_written_right(segment_ids(a, b), NULL, &styles[_i],
                             ID_WRITER_ROOM_MIN + test_random(900));
    }
}

static leaf_form form_of(const char *source, const char *key)
{
    struct pattern pattern;
    leaf_error error;
    ck_assert_int_eq(pattern_parse(source, &pattern, &error), LEAF_OK);
    leaf_form form;
    const leaf_details details = {.key = key, .key_length = strlen(key), .form = &form};
    pattern_write_form(&pattern, &details, 20270104, 0);
    return form;
}

TEST_EACH(a_patterned_batch_reads_as_its_ids_do_one_by_one, LENGTH(styles))
{
    static const char *const sources[] = {"SO{YY}-{000000}",
                                          "{0}/{key}",
                                          "{key}-{00}{luhn}",
                                          "{0}-1{key}{luhn}",
                                          "{base32}",
                                          "{key}.{base32}.",
                                          "{0000000000000000000000}{luhn}"};
    for (int round = 0; round < 500; round++) {
        leaf_form form = form_of(sources[test_random(LENGTH(sources))],
                                 text_repeat(test_random(2) ? "7" : "😀", 1 + test_random(128)));
        int64_t edge = 1;
        for (uint64_t left = test_random(form.base32 ? 13 : 19); left > 0; left--) {
            edge *= form.base32 ? 32 : 10;
        }
        leaf_range run = {edge > 150 ? edge - 150 : 1, edge + 1 + (int64_t)test_random(150)};
        leaf_ids ids = segment_ids(run, (leaf_range){INT64_MAX - 3, INT64_MAX});
        if (round % 4 == 0) {
            ids = (leaf_ids){.mode = LEAF_OPAQUE, .count = 150, .runs = {{1, 151}}};
            ids.digits = LEAF_DIGITS_MIN + (int)test_random(LEAF_DIGITS_MAX - LEAF_DIGITS_MIN + 1);
            /* As a rule does: 10 is just under 32 to the power of 2/3. */
            form.width = (uint8_t)(form.base32 ? (2 * ids.digits + 2) / 3 : form.width);
        }
        assert_written_right(ids, &form, &styles[_i], ID_WRITER_ROOM_MIN + test_random(9000));
    }
}

TEST(an_escaped_form_comes_out_of_json_as_it_was)
{
    const char *longest = textf("{key}%s{0}", text_repeat("\"", 120));
    const leaf_form forms[] = {
        form_of("\"{0}\\{key}\"{luhn}", "\\u0041\"9"),
        form_of("{key}-{0}", "none"),
        form_of(longest, text_repeat("\\", LEAF_TAG_CHARACTERS_MAX)),
        form_of(longest, text_repeat("😀", LEAF_TAG_CHARACTERS_MAX)),
    };
    const leaf_ids ids = segment_ids((leaf_range){INT64_MAX - 3, INT64_MAX}, (leaf_range){0});
    for (size_t i = 0; i < LENGTH(forms); i++) {
        leaf_form escaped = forms[i];
        id_form_escape_json(&escaped);
        json_t *answer =
            json_loads(written_in_pieces(ids, &escaped, &styles[2], ID_WRITER_ROOM_MIN), 0, NULL);
        char last[LEAF_TEXT_SIZE];
        last[leaf_form_spell(&forms[i], INT64_MAX - 1, last)] = '\0';
        ck_assert_pstr_eq(json_string_value(json_array_get(json_object_get(answer, "ids"), 2)),
                          last);
        json_decref(answer);
    }
}
