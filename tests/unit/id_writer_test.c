#include "server/request/id_writer.h"
#include "tests/support/test.h"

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

static const char *printed_one_by_one(leaf_ids ids, const struct id_style *style)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    const char *lead = or_empty(style->open);
    for (int64_t id; leaf_ids_read(&ids, &id, 1) == 1; lead = or_empty(style->between)) {
        fprintf(out, "%s%s", lead, or_empty(style->before));
        if (style->counted) {
            fprintf(out, "%d%s", snprintf(NULL, 0, "%" PRId64, id), or_empty(style->after));
        }
        fprintf(out, "%" PRId64 "%s", id, or_empty(style->after));
    }
    fputs(or_empty(style->close), out);
    fclose(out);
    return test_keep(text);
}

/* Each piece gets an allocation of exactly its room, so that a sanitizer sees any overrun. */
static const char *written_in_pieces(leaf_ids ids, const struct id_style *style, size_t most)
{
    struct id_writer writer;
    id_writer_start(&writer, &ids, NULL, style, true);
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

static void assert_written_right(leaf_ids ids, const struct id_style *style, size_t most)
{
    ck_assert_msg(strcmp(written_in_pieces(ids, style, most), printed_one_by_one(ids, style)) == 0,
                  "%" PRId64 " IDs from %" PRId64 " in pieces of %zu", ids.count, ids.runs[0].first,
                  most);
}

TEST(a_list_has_its_style)
{
    leaf_ids ids = segment_ids((leaf_range){9, 11}, (leaf_range){500, 501});
    ck_assert_str_eq(written_in_pieces(ids, &styles[0], SIZE_MAX), "9\n10\n500\n");
    ck_assert_str_eq(written_in_pieces(ids, &styles[1], SIZE_MAX), "9,10,500");
    ck_assert_str_eq(written_in_pieces(ids, &styles[2], SIZE_MAX),
                     "{\"ids\":[\"9\",\"10\",\"500\"]}");
    ck_assert_str_eq(written_in_pieces(ids, &styles[3], SIZE_MAX),
                     "$1\r\n9\r\n$2\r\n10\r\n$3\r\n500\r\n");
}

TEST_EACH(ids_are_right_where_they_gain_a_digit_and_at_the_very_end, LENGTH(styles))
{
    for (int64_t power = 10;; power *= 10) {
        leaf_range around = {power > 250 ? power - 250 : 1, power + 250};
        assert_written_right(segment_ids(around, (leaf_range){0}), &styles[_i], SIZE_MAX);
        if (power > INT64_MAX / 10) {
            break;
        }
    }
    leaf_range last = {INT64_MAX - 250, INT64_MAX};
    assert_written_right(segment_ids(last, (leaf_range){0}), &styles[_i], SIZE_MAX);
}

TEST_EACH(any_runs_in_any_pieces_read_as_printf_writes_them, LENGTH(styles))
{
    for (int round = 0; round < 300; round++) {
        int64_t first = 1 + (int64_t)test_random(UINT64_C(2) << test_random(62));
        leaf_range a = {first, first + 1 + (int64_t)test_random(400)};
        int64_t second = a.end + (int64_t)test_random(1000);
        leaf_range b = {second, second + (int64_t)test_random(400)};
        assert_written_right(segment_ids(a, b), &styles[_i], ID_WRITER_ROOM_MIN + test_random(900));
    }
}
