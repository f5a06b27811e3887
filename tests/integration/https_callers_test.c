/* Callers that stop at each stage of TLS. */
#include "tests/support/key_pair.h"
#include "tests/support/leafd.h"
#include "tests/support/tls_wire.h"
#include "tests/support/wire.h"

#define HALF_A_RECORD "\x17\x03\x03\x01\x01half"

enum stage {
    SILENT,
    HALF_A_HELLO,
    WHOLE_HELLO,
    HANDSHAKES, /* the stages above are those of an unfinished handshake */
    ESTABLISHED = HANDSHAKES,
    HALF_A_REQUEST,
    STAGES,
};

static struct leafd *start_https(void)
{
    struct key_pair pair = key_pair_new("node");
    return leafd_start(.db = db_new(DB_EMBEDDED),
                       .args = ARGS("--threads=1", "--tls-cert", pair.cert, "--tls-key", pair.key));
}

static struct tls_wire stop_at(enum stage stage, struct leafd *node)
{
    struct tls_wire caller = tls_wire_over(wire_connect(leafd_port(node, "https://")));
    if (stage == HALF_A_HELLO) {
        wire_send(caller.wire, "\x16\x03\x01\x01\x01\x01");
    } else if (stage == WHOLE_HELLO) {
        tls_wire_say_hello(caller);
    } else if (stage >= ESTABLISHED) {
        ck_assert(tls_wire_shake_hands(caller));
    }
    if (stage == HALF_A_REQUEST) {
        wire_send(caller.wire, HALF_A_RECORD);
    }
    return caller;
}

static void assert_served(struct tls_wire caller)
{
    tls_wire_send(caller, "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n");
    assert_contains(tls_wire_read(caller), "200 OK");
}

TEST(a_stalled_caller_costs_no_time_and_only_an_unfinished_handshake_is_dropped)
{
    struct leafd *node = start_https();
    struct tls_wire callers[STAGES];
    for (enum stage stage = 0; stage < STAGES; stage++) {
        callers[stage] = stop_at(stage, node);
    }
    int64_t cpu_ms = process_cpu_ms(node->process), began_ms = steady_ms();
    for (enum stage stage = 0; stage < HANDSHAKES; stage++) {
        wire_read_to_end(callers[stage].wire);
    }
    ck_assert_int_le(steady_ms() - began_ms, with_slack_ms(11000));
    ck_assert_int_lt(process_cpu_ms(node->process) - cpu_ms, 500);
    assert_served(callers[ESTABLISHED]);
    close(callers[HALF_A_REQUEST].wire);
}

/* The answers are more than the sockets hold, so the node finds its own full. */
TEST(a_caller_that_reads_late_gets_every_answer_whole)
{
    enum {
        REQUESTS = 30000,
        FIRST = 1000000
    };
    struct key_pair pair = key_pair_new("node");
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "t", FIRST, 2 * REQUESTS);
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--tls-cert", pair.cert, "--tls-key", pair.key));
    struct tls_wire caller = stop_at(ESTABLISHED, node);
    gnutls_record_cork(caller.session);
    for (int i = 0; i < REQUESTS; i++) {
        static const char request[] = "GET /api/id/t HTTP/1.1\r\nHost:x\r\n\r\n";
        gnutls_record_send(caller.session, request, sizeof request - 1);
    }
    ck_assert_int_gt(gnutls_record_uncork(caller.session, GNUTLS_RECORD_WAIT), 0);
    for (int64_t before_ms = -1, cpu_ms; (cpu_ms = process_cpu_ms(node->process)) != before_ms;) {
        before_ms = cpu_ms;
        usleep(100000);
    }
    for (long id = FIRST; id < FIRST + REQUESTS; id++) {
        char head[256] = "", body[32] = "";
        gnutls_record_recv(caller.session, head, sizeof head - 1);
        gnutls_record_recv(caller.session, body, sizeof body - 1);
        if (strncmp(head, "HTTP/1.1 200", 12) != 0 || strtol(body, NULL, 10) != id) {
            ck_abort_msg("in place of %ld came \"%s%s\"", id, head, body);
        }
    }
}

TEST(a_handshake_goes_on_after_a_pause)
{
    struct leafd *node = start_https();
    struct tls_wire callers[] = {stop_at(SILENT, node), stop_at(WHOLE_HELLO, node)};
    assert_served(stop_at(ESTABLISHED, node));
    for (size_t i = 0; i < LENGTH(callers); i++) {
        ck_assert(tls_wire_shake_hands(callers[i]));
        assert_served(callers[i]);
    }
}

TEST_EACH(a_caller_that_leaves_at_any_stage_is_let_go_and_holds_up_no_stop, STAGES)
{
    struct leafd *node = start_https();
    assert_served(stop_at(ESTABLISHED, node));
    stop_at(_i, node);
    int closing = stop_at(_i, node).wire, resetting = stop_at(_i, node).wire;
    assert_served(stop_at(ESTABLISHED, node));
    size_t descriptors = process_descriptors(node->process);
    close(closing);
    wire_reset(resetting);
    WAIT_WITHIN(2000, process_descriptors(node->process) <= descriptors - 2);
    leafd_stop(node);
}
