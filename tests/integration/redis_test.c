/* The Redis protocol, byte by byte. redis_clients_test.c has the real clients. */
#include "tests/support/redis.h"

#include <sys/socket.h>

#define ONE_THREAD "--threads", "1"

static struct db *with_tags(int kind)
{
    struct db *db = db_new(kind);
    db_add_tag(db, "a", 1, 1000);
    db_add_tag(db, "b", 1, 1000);
    return db;
}

static void wait_parked(struct leafd *node, int64_t count)
{
    WAIT_UNTIL(leafd_metric(node, "leaf_parked_requests") >= count);
}

/* ---- Commands -------------------------------------------------------------------------------- */

TEST_EACH(incr_counts_as_in_redis_and_is_committed_before_the_reply, DB_KINDS)
{
    struct db *db = with_tags(_i);
    struct leafd *node = START(db, ONE_THREAD);
    int wire = dial(node);
    assert_answer(wire, "GET a\r\n", "$1\r\n0\r\n");
    assert_answer(wire, "*2\r\n$4\r\nincr\r\n$1\r\na\r\n", ":1\r\n");
    assert_answer(wire, "INCRBY a 1000000\r\nGET a\r\nINCRBY a 1\r\nINCRBY a 1\r\n",
                  ":1000001\r\n$7\r\n1000001\r\n:1000002\r\n:1000003\r\n");
    leafd_kill(node);
    assert_answer(dial(leafd_start_again(node)), "INCR a\r\n", ":1000004\r\n");
}

TEST(leaf_next_serves_every_mode)
{
    int wire = dial(START(with_tags(DB_EMBEDDED), ONE_THREAD));
    assert_answer(wire, "LEAF.NEXT segment a\r\n", "$1\r\n1\r\n");
    assert_answer(wire, "leaf.next SEGMENT a count 1\r\n", "*1\r\n$1\r\n2\r\n");
    assert_answer(wire, "LEAF.NEXT sequence b COUNT 2\r\n", "*2\r\n$1\r\n1\r\n$1\r\n2\r\n");
    const char *const commands_and_lengths[][2] = {{"opaque a", "$15\r\n"},
                                                   {"opaque a DIGITS 9", "$9\r\n"},
                                                   {"snowflake", "$19\r\n"},
                                                   {"uuid", "$36\r\n"}};
    for (size_t i = 0; i < LENGTH(commands_and_lengths); i++) {
        const char *command = textf("LEAF.NEXT %s", commands_and_lengths[i][0]);
        ck_assert_str_eq(ask(wire, command), commands_and_lengths[i][1]);
        const char *first = read_line(wire);
        ck_assert_str_eq(ask(wire, textf("%s COUNT 1", command)), "*1\r\n");
        assert_reply(wire, commands_and_lengths[i][1]);
        ck_assert_str_ne(read_line(wire), first);
    }
}

TEST(a_bad_command_gets_one_line_with_its_cause_and_spends_nothing)
{
    const char *const commands_and_causes[][2] = {
        {"INCR", "wrong number of arguments"},
        {"INCR a b", "wrong number of arguments"},
        {"INFO 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16", "wrong number of arguments"},
        {"INCR none", "-UNKNOWN_TAG "},
        {"GET none", "leafctl tag add"},
        {"INCR ''", "empty"},
        {"INCR \"a\\x00\"", "control character"},
        {"INCRBY a 0", "1 to 1000000"},
        {"INCRBY a -1", "1 to 1000000"},
        {"INCRBY a 1000001", "1 to 1000000"},
        {"INCRBY a 18446744073709551617", "1 to 1000000"},
        {"LEAF.NEXT segment a COUNT 100001", "1 to 100000"},
        {"LEAF.NEXT segment a COUNT", "syntax error"},
        {"LEAF.NEXT segment a COUNT 1 COUNT 2", "syntax error"},
        {"LEAF.NEXT segment a DIGITS 9", "syntax error"},
        {"LEAF.NEXT segment", "syntax error"},
        {"LEAF.NEXT snowflake a", "syntax error"},
        {"LEAF.NEXT opaque a DIGITS 7", "8 to 18"},
        {"LEAF.NEXT a", "the mode must be"},
        {"SET a 5", "leafctl tag advance"},
        {"SET a 5 EX 1", "leafctl tag advance"},
        {"SET a 5 NX GET", "syntax error"},
        {"SET a 5 NX EX", "syntax error"},
        {"SETNX none 0", "-UNKNOWN_TAG "},
        {"SET none 0 NX", "-UNKNOWN_TAG "},
        {"DECR a", "repeat IDs"},
        {"DEL a", "repeat IDs"},
        {"EXPIRE a 5", "repeat IDs"},
        {"\"x\\r\\n+OK\"", "-ERR unknown command 'x\\x0d\\x0a+OK'"},
        {"SELECT 1", "database 0"},
        {"HELLO 4", "-NOPROTO "},
        {"HELLO 3 AUTH user", "syntax error"},
        {"CLIENT KILL", "unknown subcommand"},
        {"CONFIG SET save x", "unknown subcommand"},
        {"EXEC", "without MULTI"},
        {"DISCARD", "without MULTI"},
    };
    int wire = dial(START(with_tags(DB_EMBEDDED), ONE_THREAD));
    for (size_t i = 0; i < LENGTH(commands_and_causes); i++) {
        const char *line = ask(wire, commands_and_causes[i][0]);
        ck_assert_int_eq(line[0], '-');
        assert_contains(line, commands_and_causes[i][1]);
    }
    assert_answer(wire, "INCR a\r\n", ":1\r\n");
}

TEST_EACH(a_tag_exists_for_good_and_setting_it_if_absent_changes_nothing, DB_KINDS)
{
    struct leafd *node = START(with_tags(_i), ONE_THREAD);
    int wire = dial(node);
    assert_answer(wire, "SETNX a 7\nINCR a\nset a 7 nx\nPING\nSET a 7 PX 5 NX\nINCR a\n",
                  ":0\r\n:1\r\n$-1\r\n+PONG\r\n$-1\r\n:2\r\n");
    assert_answer(wire, "EXISTS a\nEXISTS none\nTTL a\nTTL none\nPTTL b\nPTTL none\nGET a\n",
                  ":1\r\n:0\r\n:-1\r\n:-2\r\n:-1\r\n:-2\r\n$1\r\n2\r\n");
    ck_assert_int_eq(leafd_metric(node, "leaf_errors_total{code=\"unknown_tag\"}"), 0);
    wire_send(wire, "HELLO 3\n");
    wire_read_through(wire, "*0\r\n");
    assert_answer(wire, "MULTI\nSET a 0 NX\nINCR a\nEXEC\n",
                  "+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n_\r\n:3\r\n");
}

#define JAVA "\"\\xac\\xed\\x00\\x05t\\x00"

TEST(a_key_that_java_serialized_is_the_string_inside)
{
    struct db *db = with_tags(DB_EMBEDDED);
    db_add_tag(db, "订单😀", 500, 1000);
    int wire = dial(START(db, "--auth-file", temp_file("tokens", "anonymous a 订单😀\n")));
    assert_answer(wire, "INCR " JAVA "\\x01a\"\nINCR a\nEXISTS " JAVA "\\x01a\"\n",
                  ":1\r\n:2\r\n:1\r\n");
    ck_assert_str_eq(ask(wire, "INCRBY " JAVA "\\x0c订单\\xed\\xa0\\xbd\\xed\\xb8\\x80\" 2"),
                     ":501\r\n");
    for (const char *const *rest = ARGS("\\x01b", "\\x02a", "\\x00a", "", "\\x03\\xed\\xa0\\xbd");
         *rest; rest++) {
        ck_assert_int_eq(ask(wire, textf("INCR " JAVA "%s\"", *rest))[0], '-');
    }
}

TEST(hello_switches_between_the_two_versions)
{
    int wire = dial(START(with_tags(DB_EMBEDDED), ONE_THREAD));
    assert_answer(wire, "CLIENT GETNAME\r\nCONFIG GET s?ve\r\n",
                  "$-1\r\n*2\r\n$4\r\nsave\r\n$0\r\n\r\n");
    ck_assert_str_eq(ask(wire, "HELLO 3"), "%7\r\n");
    assert_contains(wire_read_through(wire, "*0\r\n"), "proto\r\n:3\r\n$2\r\nid\r\n:1\r\n");
    assert_answer(wire, "CLIENT GETNAME\r\nCONFIG GET save\r\n",
                  "_\r\n%1\r\n$4\r\nsave\r\n$0\r\n\r\n");
    ck_assert_str_eq(ask(wire, "HELLO 2 SETNAME me"), "*14\r\n");
    wire_read_through(wire, "*0\r\n");
    assert_answer(wire, "CLIENT GETNAME\r\nCOMMAND INFO incr del\r\n",
                  "$2\r\nme\r\n*2\r\n*6\r\n$4\r\nincr\r\n:2\r\n*0\r\n:1\r\n:1\r\n:1\r\n$-1\r\n");
}

TEST(exec_runs_what_was_queued_unless_some_of_it_was_refused)
{
    int wire = dial(START(with_tags(DB_EMBEDDED), ONE_THREAD));
    assert_answer(wire, "MULTI\nINCR a\nDISCARD\nMULTI\nEXEC\n",
                  "+OK\r\n+QUEUED\r\n+OK\r\n+OK\r\n*0\r\n");
    assert_answer(wire, "MULTI\nINCR a\nEXPIRE a 60\nEXEC\n", "+OK\r\n+QUEUED\r\n");
    assert_contains(read_line(wire), "-ERR EXPIRE");
    assert_contains(read_line(wire), "-EXECABORT ");

    assert_answer(wire, "MULTI\nINCR a\nINCR a\nPING\nINCR none\nINCR b\nEXEC\nINCR b\n",
                  textf("+OK\r\n%s*5\r\n:1\r\n:2\r\n+PONG\r\n", text_repeat("+QUEUED\r\n", 5)));
    assert_contains(read_line(wire), "-UNKNOWN_TAG ");
    assert_reply(wire, ":1\r\n:2\r\n");
}

TEST(a_transaction_beyond_its_limit_is_refused_whole)
{
    int wire = dial(START(with_tags(DB_EMBEDDED), ONE_THREAD));
    const char *kibibyte = textf("INCR a%s\n", text_repeat(" ", 1017));
    assert_answer(wire, textf("MULTI\n%sINCR a\nEXEC\n", text_repeat(kibibyte, 1024)),
                  textf("+OK\r\n%s", text_repeat("+QUEUED\r\n", 1024)));
    assert_contains(read_line(wire), "send fewer");
    assert_contains(read_line(wire), "-EXECABORT ");
    assert_answer(wire, "INCR a\n", ":1\r\n");
}

TEST(tokens_are_checked_at_each_use_and_never_logged)
{
    const char *tokens = temp_file("tokens", "s3cret a\nother b\n");
    struct leafd *node =
        START(with_tags(DB_EMBEDDED), "--auth-file", tokens, "--log-level", "debug");
    int wire = dial(node);
    ck_assert_str_eq(ask(wire, "PING"), "+PONG\r\n");
    for (const char *const *command = ARGS("INCR a", "GET none", "MULTI", "INFO"); *command;
         command++) {
        assert_contains(ask(wire, *command), "-NOAUTH ");
    }
    assert_contains(ask(wire, "AUTH s3cret2"), "-WRONGPASS ");
    assert_contains(ask(wire, "HELLO 3 AUTH default s3cret2"), "-WRONGPASS ");
    assert_contains(ask(wire, "HELLO 3 AUTH s3cret"), "-ERR ");
    assert_answer(wire, "AUTH anyone other\nINCR b\nAUTH s3cret\nINCR a\n",
                  "+OK\r\n:1\r\n+OK\r\n:1\r\n");
    ck_assert_str_eq(ask(wire, "INCR b"), ask(wire, "INCR none"));
    assert_contains(ask(wire, "LEAF.NEXT snowflake"), "-NOPERM ");

    temp_file("tokens", "other b\n");
    process_signal(node->process, SIGHUP);
    WAIT_UNTIL(strstr(ask(wire, "INCR a"), "-NOAUTH "));
    close(wire);
    leafd_stop(node);
    assert_lacks(process_log(node->process), "s3cret");
}

/* ---- Pipelines ------------------------------------------------------------------------------- */

TEST(a_buffered_id_does_not_overtake_an_earlier_batch_that_is_parked)
{
    struct db *db = db_behind_proxy(with_tags(DB_MYSQL));
    int wire = dial(START(db, "--timeout", "30s"));
    assert_answer(wire, "LEAF.NEXT segment a\n", "$1\r\n1\r\n");
    proxy_delay(db->proxy, 20);
    assert_answer(wire, "LEAF.NEXT segment a COUNT 2000\nLEAF.NEXT segment a\n", "*2000\r\n");
    for (int64_t id = 2; id <= 2002; id++) {
        ck_assert_int_eq(read_id(wire), id);
    }
}

TEST(a_pipeline_sent_in_random_pieces_is_answered_in_order_with_rising_ids)
{
    static const struct {
        const char *command;
        int counter, ids;
    } kinds[] = {
        {"INCR a\r\n", 0, 1},
        {"*3\r\n$6\r\nINCRBY\r\n$1\r\na\r\n$1\r\n5\r\n", 0, 1},
        {"LEAF.NEXT sequence a COUNT 3\n", 0, 3},
        {"LEAF.NEXT segment b\r\n", 1, 1},
        {"LEAF.NEXT segment b COUNT 40\r\n", 1, 40},
        {"LEAF.NEXT snowflake\r\n", 2, 1},
        {"PING\r\n", 0, 0},
    };
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "a", 1, 1);
    db_add_tag(db, "b", 1, 1);
    int wire = dial(START(db, "--segment-step-max", "25", "--timeout", "30s"));
    proxy_delay(db->proxy, 1);

    size_t chosen[500];
    const char *input = "";
    for (size_t i = 0; i < LENGTH(chosen); i++) {
        chosen[i] = i > 0 && test_random(3) == 0 ? chosen[i - 1] : test_random(LENGTH(kinds));
        input = textf("%s%s", input, kinds[chosen[i]].command);
    }
    for (size_t size; (size = strnlen(input, 1 + test_random(40))) > 0; input += size) {
        ck_assert(wire_send_bytes(wire, input, size));
    }

    int64_t latest[3] = {0};
    for (size_t i = 0; i < LENGTH(chosen); i++) {
        int ids = kinds[chosen[i]].ids;
        if (ids != 1) {
            assert_reply(wire, ids == 0 ? "+PONG\r\n" : textf("*%d\r\n", ids));
        }
        while (ids-- > 0) {
            int64_t id = read_id(wire);
            ck_assert_int_gt(id, latest[kinds[chosen[i]].counter]);
            latest[kinds[chosen[i]].counter] = id;
        }
    }
}

TEST_EACH(pipelined_incrs_share_commits, DB_SERVERS)
{
    struct db *db = db_behind_proxy(with_tags(_i));
    struct leafd *node = START(db, "--timeout", "30s");
    int wire = dial(node);
    assert_answer(wire, "INCR a\nINCR b\n", ":1\r\n:1\r\n");
    size_t commits = proxy_statements(db->proxy, "COMMIT");
    proxy_delay(db->proxy, 20);
    wire_send(wire, text_repeat("INCR a\nINCR b\n", 500));
    for (int64_t id = 2; id <= 501; id++) {
        assert_reply(wire, textf(":%" PRId64 "\r\n:%" PRId64 "\r\n", id, id));
    }
    ck_assert_uint_lt(proxy_statements(db->proxy, "COMMIT") - commits, 50);
}

TEST_EACH(a_run_of_equal_commands_gets_the_last_ids_and_then_errors, 2)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "a", INT64_MAX - 3, 1000);
    int wire = dial(START(db, "--timeout", "30s"));
    const char *command = _i == 0 ? "INCR a\n" : "LEAF.NEXT segment a\n";
    wire_send(wire, textf("%sPING\n", text_repeat(command, 10)));
    for (int64_t id = INT64_MAX - 3; id < INT64_MAX; id++) {
        ck_assert_int_eq(read_id(wire), id);
    }
    for (int i = 0; i < 7; i++) {
        assert_contains(read_line(wire), "-EXHAUSTED ");
    }
    assert_reply(wire, "+PONG\r\n");
}

TEST_EACH(an_outage_fails_a_whole_pipeline_in_one_timeout_and_buffers_still_serve, DB_SERVERS)
{
    struct db *db = db_behind_proxy(with_tags(_i));
    int wire = dial(START(db, "--timeout", "1s"));
    WAIT_UNTIL(ask(wire, "LEAF.NEXT segment a")[0] == '$');
    read_line(wire);
    proxy_set(db->proxy, PROXY_DOWN);
    int64_t began_ms = steady_ms();
    wire_send(wire, text_repeat("LEAF.NEXT segment b\nINCR a\nINCR a\nLEAF.NEXT segment a\n", 20));
    for (int i = 0; i < 20; i++) {
        for (int j = 0; j < 3; j++) {
            assert_contains(read_line(wire), "-UNAVAILABLE ");
        }
        ck_assert_int_eq(read_id(wire), 2 + i);
    }
    ck_assert_int_le(steady_ms() - began_ms, with_slack_ms(1000));
}

TEST(snowflakes_that_the_layout_cannot_make_in_time_fail_in_one_timeout)
{
    int wire = dial(START(db_new(DB_EMBEDDED), "--timeout", "1s", "--snowflake-tick", "1s",
                          "--snowflake-bits", "41,0,10,4"));
    WAIT_UNTIL(ask(wire, "LEAF.NEXT snowflake")[0] == '$');
    read_line(wire);
    int64_t began_ms = steady_ms();
    /* Each is three seconds' worth, so that the first leaves too little for the next. */
    wire_send(wire,
              text_repeat("LEAF.NEXT snowflake COUNT 46\nLEAF.NEXT snowflake COUNT 47\n", 10));
    wire_send(wire, "PING\n");
    size_t refused = 0;
    for (const char *line; strstr(line = read_line(wire), "PONG") == NULL;) {
        refused += text_count(line, "-OVERLOADED ");
    }
    ck_assert_uint_ge(refused, 18);
    ck_assert_int_le(steady_ms() - began_ms, with_slack_ms(2000));
}

/* ---- Connections ----------------------------------------------------------------------------- */

TEST(what_is_no_command_closes_the_connection_and_nothing_after_it_runs)
{
    const char *const inputs_and_causes[][2] = {
        {"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 8\r\n\r\n", "HTTP is served on"},
        {"GET /a HTTP/1.0\r\n\r\n", "HTTP is served on"},
        {textf("PUT /%s HTTP/1.1\r\n\r\n", text_repeat("x", 100000)), "16 KiB"},
        {"*2\r\n$4\r\nINCR\r\n$999999999999999999999\r\n", "16 KiB"},
        {"*1\r\n:1\r\n", "bulk strings"},
        {"INCR \"a\r\n", "quote"},
        {"\x16\x03\x01", "TLS"},
    };
    struct leafd *node = START(with_tags(DB_EMBEDDED), ONE_THREAD);
    for (size_t i = 0; i < LENGTH(inputs_and_causes); i++) {
        int wire = dial(node);
        wire_send(wire, textf("INCR b\r\n%sINCR a\r\n", inputs_and_causes[i][0]));
        ck_assert_int_eq(read_id(wire), (int64_t)i + 1);
        assert_contains(read_line(wire), inputs_and_causes[i][1]);
        ck_assert_str_eq(wire_read_to_end(wire), "");
        close(wire);
    }
    assert_answer(dial(node), "INCR a\r\n", ":1\r\n");
}

TEST(quit_and_a_half_close_both_wait_for_the_replies)
{
    struct leafd *node = START(with_tags(DB_EMBEDDED), ONE_THREAD);
    int wire = dial(node);
    wire_send(wire, "INCR a\nQUIT\nINCR a\n");
    ck_assert_str_eq(wire_read_to_end(wire), ":1\r\n+OK\r\n");
    close(wire);
    wire = dial(node);
    wire_send(wire, "INCR a\nINCR");
    shutdown(wire, SHUT_WR);
    ck_assert_str_eq(wire_read_to_end(wire), ":2\r\n");
}

TEST(a_caller_that_does_not_read_is_held_back_and_loses_nothing)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "a", 1, 100000000);
    struct leafd *node = START(db, ONE_THREAD);
    int wire = dial(node), other = dial(node);
    /* With the buffer filled, only the unread replies can hold a command back. */
    assert_answer(other, "LEAF.NEXT segment a\n", "$1\r\n1\r\n");
    wire_send(wire, text_repeat("LEAF.NEXT segment a COUNT 100000\n", 30));
    ck_assert(wire_readable(wire, PATIENCE_MS));
    /* Its commands back up until it cannot send. */
    const char *blank_lines = text_repeat("\n", 65536);
    for (size_t sent = 0; send(wire, blank_lines, 65536, MSG_DONTWAIT) > 0; sent += 65536) {
        ck_assert_uint_lt(sent, 64 << 20);
        assert_answer(other, "PING\n", "+PONG\r\n");
    }
    const char *issued = "leaf_ids_issued_total{mode=\"segment\"}";
    ck_assert_int_le(leafd_metric(node, issued), 1000000);

    shutdown(wire, SHUT_WR);
    const char *replies = wire_read_to_end(wire);
    const char *end = "$7\r\n3000000\r\n$7\r\n3000001\r\n";
    size_t length = strlen(replies), lines = 0;
    for (size_t i = 0; i < length; i++) {
        lines += replies[i] == '\n';
    }
    ck_assert_uint_eq(lines, 30 * (1 + 2 * 100000));
    ck_assert_str_eq(replies + length - strlen(end), end);
}

TEST(callers_that_hang_up_while_parked_or_fall_silent_leave_nothing_behind)
{
    struct db *db = db_behind_proxy(with_tags(DB_MYSQL));
    struct leafd *node = START(db, "--timeout", "2s", "--limit-idle", "1s");
    proxy_set(db->proxy, PROXY_DOWN);
    for (int i = 0; i < 20; i++) {
        int wire = dial(node);
        wire_send(wire, "INCR a\nPING\nLEAF.NEXT segment b\nLEAF.NEXT segment b COUNT 2\nMULTI\n");
        wait_parked(node, 2);
        if (i % 2 == 0) {
            wire_reset(wire);
        } else {
            close(wire);
        }
    }
    int silent = dial(node);
    wire_send(silent, "*2\r\n$4\r\nIN");
    ck_assert_str_eq(wire_read_to_end(silent), "");
    WAIT_UNTIL(leafd_metric(node, "leaf_connections{protocol=\"redis\"}") == 0);
    WAIT_UNTIL(leafd_metric(node, "leaf_parked_requests") == 0);
}

TEST(a_caller_beyond_the_connection_limit_is_told_so)
{
    struct leafd *node =
        leafd_spawn(.db = with_tags(DB_EMBEDDED),
                    .args = ARGS(WITH_REDIS, "--limit-connections", "1", ONE_THREAD));
    assert_answer(dial(node), "PING\n", "+PONG\r\n");
    ck_assert_str_eq(wire_read_to_end(dial(node)), "-OVERLOADED max number of clients reached\r\n");
}

TEST(a_stop_answers_every_command_in_flight)
{
    struct db *db = db_behind_proxy(with_tags(DB_MYSQL));
    struct leafd *node = START(db, "--timeout", "30s");
    int wire = dial(node), idle = dial(node);
    assert_answer(idle, "INCR a\n", ":1\r\n");
    proxy_trap(db->proxy, PROXY_HOLD_BEFORE, "FOR UPDATE", 0);
    /* More than the node reads ahead, so the rest waits in the kernel. */
    wire_send(wire, text_repeat("INCR a\nPING                                  \n", 1000));
    wait_parked(node, 1);

    process_signal(node->process, SIGTERM);
    ck_assert_str_eq(wire_read_to_end(idle), "");
    sleep_ms(1000); /* after which it reads nothing new */
    proxy_release(db->proxy);
    const char *replies = wire_read_to_end(wire);
    ck_assert_uint_eq(text_count(replies, "+PONG"), 1000);
    ck_assert_uint_eq(text_count(replies, ":"), 1000);
    ck_assert_int_eq(process_wait(node->process), 0);
}

TEST(a_stop_ends_a_caller_that_never_pauses_and_wastes_none_of_its_ids)
{
    struct db *db = with_tags(DB_EMBEDDED);
    struct leafd *node = START(db, "--timeout", "30s");
    int wire = dial(node);
    /* Half of a command is always under way. */
    assert_answer(wire, "INCR a\nINCR", ":1\r\n");
    process_signal(node->process, SIGTERM);
    int64_t last = 1;
    char byte;
    while (wire_send_bytes(wire, " a\nINCR", 7) && recv(wire, &byte, 1, MSG_PEEK) == 1) {
        last = read_id(wire);
    }
    close(wire);
    ck_assert_int_eq(process_wait(node->process), 0);
    ck_assert_int_eq(db_max_id(db, "a"), last + 1);
}
