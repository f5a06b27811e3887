#include "server/log/log.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

static struct log *log_to_file(leaf_log_level level, enum log_format format)
{
    struct log *log = log_new(open(temp_path("log"), O_WRONLY | O_CREAT, 0600));
    log_start(log, level, format);
    return log;
}

static const char *closed(struct log *log)
{
    log_close(log);
    return file_text(temp_path("log"));
}

TEST(a_fault_that_repeats_is_summed_up_and_hides_no_other)
{
    struct log *log = log_to_file(LEAF_LOG_INFO, LOG_TEXT);
    for (int i = 0; i < 100000; i++) {
        log_write(log, LEAF_LOG_WARN, "no tag \"%c\"%c\" after %d ms", 'a' + i % 26, 'a' + i % 7,
                  i);
    }
    log_write(log, LEAF_LOG_ERROR, "something else");
    const char *text = closed(log);
    ck_assert_uint_lt(text_count(text, "\n"), 60);
    assert_contains(text, " more within 5 s like: no tag ");
    assert_contains(text, "error something else\n");
}

TEST(a_flood_of_lines_that_all_differ_is_bounded_too)
{
    struct log *log = log_to_file(LEAF_LOG_INFO, LOG_TEXT);
    for (int i = 0; i < 17576; i++) {
        log_write(log, LEAF_LOG_WARN, "%c%c%c", 'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676);
    }
    ck_assert_uint_lt(text_count(closed(log), "\n"), 150);
}

TEST(users_text_cannot_forge_a_line_or_drive_a_terminal)
{
    struct log *log = log_to_file(LEAF_LOG_INFO, LOG_TEXT);
    log_message(log, LEAF_LOG_INFO, "a\nb\x1b[2J\xff\xe2\x80\xa8 \xe8\xae\xa2 %s");
    const char *text = closed(log);
    assert_contains(text, "Z info  a\\x0ab\\x1b[2J\\xff\\xe2\\x80\\xa8 \xe8\xae\xa2 %s\n");
    ck_assert_uint_eq(text_count(text, "\n"), 1);
}

TEST(a_json_line_is_json_whatever_the_message_holds)
{
    struct log *log = log_to_file(LEAF_LOG_INFO, LOG_JSON);
    log_message(log, LEAF_LOG_WARN, "\"}\xff");
    json_t *line = json_loads(closed(log), 0, NULL);
    ck_assert_str_eq(json_string_value(json_object_get(line, "level")), "warn");
    ck_assert_str_eq(json_string_value(json_object_get(line, "message")), "\"}\\xff");
    ck_assert_uint_eq(json_string_length(json_object_get(line, "time")), 24);
    json_decref(line);
}

TEST(the_level_holds_back_all_but_announcements)
{
    struct log *log = log_to_file(LEAF_LOG_ERROR, LOG_TEXT);
    log_message(log, LEAF_LOG_WARN, "minor");
    log_announce(log, ARGS("here"), 1);
    const char *text = closed(log);
    assert_lacks(text, "minor");
    assert_contains(text, "here");
}

TEST(a_blocked_output_holds_up_no_one_and_the_loss_is_told)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    struct log *log = log_new(ends[1]);
    log_start(log, LEAF_LOG_INFO, LOG_TEXT);
    const char *line = text_repeat("x", 200);
    for (int i = 0; i < 5000; i++) {
        log_announce(log, &line, 1);
    }
    enum {
        ROOM = 2 << 20
    };
    char *text = test_alloc(ROOM);
    for (size_t length = 0; !strstr(text, "lines were lost while the log was blocked\n");) {
        ssize_t got = read(ends[0], text + length, ROOM - 1 - length);
        ck_assert_int_gt(got, 0);
        length += (size_t)got;
    }
    while (fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && read(ends[0], text, ROOM) > 0) {
    }
    fcntl(ends[1], F_SETPIPE_SZ, 1 << 20);
    log_close(log);
}
