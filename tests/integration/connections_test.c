/* Many callers, rude callers, and the limits on them. */
#include "tests/support/key_pair.h"
#include "tests/support/leafd.h"
#include "tests/support/tls_wire.h"
#include "tests/support/wire.h"

#include <sys/resource.h>
#include <sys/socket.h>

#define GET(path) "GET " path " HTTP/1.1\r\nHost: x\r\n\r\n"
#define GET_ID GET("/api/segment/get/t")

/* A sanitizer's own memory dwarfs the server's. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEMORY_SLACK 20
#else
#define MEMORY_SLACK 1
#endif

static struct db *db_with_tag(int kind)
{
    struct db *db = db_new(kind);
    db_add_tag(db, "t", 1, 1000000);
    return db;
}

static void assert_served(int wire)
{
    wire_send(wire, GET_ID);
    assert_contains(wire_read_http(wire), "200 OK");
}

static int *connect_many(const struct leafd *node, size_t count)
{
    int *wires = test_alloc(count * sizeof *wires);
    for (size_t i = 0; i < count; i++) {
        wires[i] = wire_connect(node->port);
    }
    return wires;
}

static void send_to_all(const int *wires, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        wire_send(wires[i], text);
    }
}

static void expect_from_all(const int *wires, size_t count, const char *part)
{
    for (size_t i = 0; i < count; i++) {
        assert_contains(wire_read_http(wires[i]), part);
    }
}

static void close_all(const int *wires, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        close(wires[i]);
    }
}

static void set_soft_limit(pid_t pid, unsigned resource, rlim_t soft)
{
    struct rlimit limit;
    ck_assert_int_eq(prlimit(pid, resource, NULL, &limit), 0);
    limit.rlim_cur = soft;
    ck_assert_msg(prlimit(pid, resource, &limit, NULL) == 0,
                  "a hard limit (ulimit -Ha) is too low");
}

static void set_descriptor_limit(pid_t pid, rlim_t soft)
{
    set_soft_limit(pid, RLIMIT_NOFILE, soft);
}

/* libmicrohttpd asks for events 128 at a time. Pausing the node makes them all ready at once. */
TEST(any_number_of_connections_ready_at_once_are_all_served)
{
    struct leafd *node =
        leafd_start(.db = db_with_tag(DB_EMBEDDED), .args = ARGS("--threads", "1"));
    const size_t counts[] = {127, 128, 129, 256};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        int *wires = connect_many(node, counts[i]);
        for (int round = 0; round < 3; round++) {
            process_pause(node->process);
            send_to_all(wires, counts[i], GET_ID);
            process_signal(node->process, SIGCONT);
            expect_from_all(wires, counts[i], "200 OK");
        }
        close_all(wires, counts[i]);
    }
}

/* libuv asks for events 1,024 at a time, and after a full batch asks again within the same turn. So
 * a caller is reported twice before its commands are run, with no room left for more of them. */
TEST(a_long_redis_pipeline_is_read_whole_when_very_many_callers_are_ready)
{
    const size_t crowd = 1100, commands = 6000;
    struct leafd *node =
        leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--threads=1", WITH_REDIS));
    int port = leafd_port(node, "redis://");
    int *wires = test_alloc(crowd * sizeof *wires);
    for (size_t i = 0; i < crowd; i++) {
        wires[i] = wire_connect(port);
        wire_send(wires[i], "PING\r\n");
        ck_assert_str_eq(wire_read_through(wires[i], "\n"), "+PONG\r\n");
    }
    process_pause(node->process);
    wire_send(wires[0], textf("%sQUIT\r\n", text_repeat("PING\r\n", commands)));
    send_to_all(wires + 1, crowd - 1, "PING\r\n");
    process_signal(node->process, SIGCONT);
    ck_assert_uint_eq(text_count(wire_read_to_end(wires[0]), "+PONG"), commands);
    close_all(wires, crowd);
}

TEST(ten_thousand_connections_are_served_from_a_low_descriptor_limit)
{
    const size_t count = 10000;
    set_descriptor_limit(0, 1024);
    struct leafd *node = leafd_start(.db = db_with_tag(DB_EMBEDDED));
    set_descriptor_limit(0, count + 100);
    int *wires = connect_many(node, count);
    send_to_all(wires, count, GET_ID);
    expect_from_all(wires, count, "200 OK");
    ck_assert_uint_gt(process_descriptors(node->process), count);
    for (size_t i = 0; i < count; i++) {
        wire_reset(wires[i]); /* which leaves no port waiting for other tests to run short of */
    }
    WAIT_UNTIL(process_descriptors(node->process) < 200);
}

TEST(a_caller_beyond_the_connection_limit_is_told_so_until_there_is_room)
{
    struct leafd *node = leafd_wait_listening(
        leafd_spawn(.db = db_with_tag(DB_EMBEDDED), .args = ARGS("--limit-connections", "3")));
    int wires[3];
    for (size_t i = 0; i < LENGTH(wires); i++) {
        wires[i] = wire_connect(node->port);
        assert_served(wires[i]);
    }
    struct reply refused = leafd_get(node, "/api/segment/get/t");
    assert_refused(refused, 503, "overloaded");
    ck_assert_str_eq(reply_header(refused, "Retry-After"), "1");
    assert_served(wires[0]);
    close_all(wires, LENGTH(wires));
    WAIT_UNTIL(leafd_get(node, "/api/segment/get/t").status == 200);
}

/* A sanitizer cannot start in so little address space. */
#if MEMORY_SLACK == 1
enum port_kind {
    HTTP_PORT,
    HTTPS_PORT,
    REDIS_PORT,
    PORT_KINDS,
};

/* Asks for a batch and leaves it unread, which is when a connection holds the most. */
static bool ask_for_a_batch(enum port_kind kind, int wire)
{
    const char *ask =
        kind == REDIS_PORT ? "LEAF.NEXT uuid COUNT 100000\r\n" : GET("/api/uuid/get?count=100000");
    if (kind != HTTPS_PORT) {
        wire_send_bytes(wire, ask, strlen(ask));
        const char *start = wire_read_through(wire, "\r\n");
        return !strstr(start, "503") && start[0] != '-';
    }
    struct tls_wire tls = tls_wire_over(wire);
    if (!tls_wire_shake_hands(tls)) {
        return false;
    }
    tls_wire_send(tls, ask);
    return strstr(tls_wire_read(tls), "200 OK");
}

TEST_EACH(callers_beyond_a_limit_on_memory_are_refused_and_the_node_serves_on, PORT_KINDS + 1)
{
    const enum port_kind kind = _i % PORT_KINDS;
    const unsigned resource = _i < PORT_KINDS ? RLIMIT_AS : RLIMIT_DATA;
    const size_t count = 8000;
    struct key_pair pair = key_pair_new("node");
    struct db *db = db_with_tag(DB_EMBEDDED);
    const char *local = temp_path("socket");
    const char *const *args =
        args_join(ARGS("--threads=4", WITH_REDIS, "--listen", textf("127.0.0.1:0,unix:%s", local)),
                  kind == HTTPS_PORT ? ARGS("--tls-cert", pair.cert, "--tls-key", pair.key) : NULL);
    set_descriptor_limit(0, count + 100);
    set_soft_limit(0, resource, 512 << 20);
    struct leafd *node = leafd_start(.db = db, .args = args);
    set_soft_limit(0, resource, RLIM_INFINITY);

    int port = leafd_port(node, ARGS("http://", "https://", "redis://")[kind]);
    int *wires = test_alloc(count * sizeof *wires);
    size_t served = 0;
    for (size_t i = 0; i < count; i++) {
        wires[i] = wire_connect(port);
        served += ask_for_a_batch(kind, wires[i]);
    }
    ck_assert_uint_gt(served, 1000);
    ck_assert_uint_lt(served, count);
    process_wait_log(node->process, " leaves room for ");
    process_wait_log(node->process, " connections are in use");
    for (size_t i = 0; i < count; i++) {
        wire_reset(wires[i]);
    }
    WAIT_UNTIL(fetch(.url = "http://x/metrics", .unix_socket = local).status == 200);
    ck_assert_int_eq(reply_id(fetch(.url = "http://x/api/segment/get/t", .unix_socket = local)), 1);
}
#endif

TEST(a_node_out_of_descriptors_serves_whom_it_has_without_spinning_and_recovers)
{
    struct leafd *node =
        leafd_start(.db = db_with_tag(DB_EMBEDDED), .args = ARGS("--threads", "1"));
    int early = wire_connect(node->port);
    assert_served(early);
    set_descriptor_limit(node->process->pid, process_descriptors(node->process));
    const size_t count = 20;
    int *late = connect_many(node, count);
    send_to_all(late, count, GET_ID);
    process_wait_log(node->process, "cannot accept a connection: Too many open files");

    int64_t cpu_ms = process_cpu_ms(node->process);
    ck_assert(!wire_readable(late[count - 1], 500));
    ck_assert_int_lt(process_cpu_ms(node->process) - cpu_ms, 200);
    assert_served(early);

    set_descriptor_limit(node->process->pid, 1000);
    expect_from_all(late, count, "200 OK");
    close_all(late, count);
    close(early);
}

TEST(silent_and_dripping_callers_are_dropped_and_working_ones_are_not)
{
    struct leafd *node =
        leafd_start(.db = db_with_tag(DB_EMBEDDED), .args = ARGS("--limit-idle", "2s"));
    const char *openings[] = {"", (GET_ID), "GET /", "GET / HTTP/1.1\r\nFiller: ",
                              "POST /healthz HTTP/1.1\r\nHost: x\r\nContent-Length: 4000\r\n\r\n"};
    const size_t first_dripping = 2;
    int working = wire_connect(node->port);
    int *wires = connect_many(node, LENGTH(openings));
    for (size_t i = 0; i < LENGTH(openings); i++) {
        wire_send(wires[i], openings[i]);
    }
    wire_read_http(wires[1]);
    int64_t began_ms = steady_ms();
    for (size_t open = LENGTH(openings); open > 0; sleep_ms(50)) {
        ck_assert_int_lt(steady_ms() - began_ms, PATIENCE_MS);
        assert_served(working);
        open = 0;
        for (size_t i = 0; i < LENGTH(openings); i++) {
            open += !wire_readable(wires[i], 0) &&
                    (i < first_dripping || wire_send_bytes(wires[i], "x", 1));
        }
    }
    assert_served(working);
    close_all(wires, LENGTH(openings));
    close(working);
}

TEST(callers_who_hang_up_mid_request_or_while_parked_leave_nothing_behind)
{
    struct db *db = db_behind_proxy(db_with_tag(DB_MYSQL));
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--threads", "1", "--timeout", "500ms"));
    leafd_id(node, "/api/segment/get/t");
    size_t descriptors = process_descriptors(node->process);
    proxy_set(db->proxy, PROXY_FROZEN);

    const char *last_words[] = {"GET /api", "GET / HTTP/1.1\r\nHo", GET("/api/sequence/get/t"),
                                GET("/api/segment/get/t?count=100000")};
    const size_t count = 200;
    int *wires = connect_many(node, count);
    send_to_all(wires, count, GET_ID);
    expect_from_all(wires, count, "200 OK");
    process_pause(node->process); /* so that the words and the hang-up arrive together */
    for (size_t i = 0; i < count; i++) {
        wire_send(wires[i], last_words[i % LENGTH(last_words)]);
        if (i < count / 2) {
            close(wires[i]);
        }
    }
    process_signal(node->process, SIGCONT);
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    for (size_t i = count / 2; i < count; i++) {
        wire_reset(wires[i]);
    }
    WAIT_UNTIL(process_descriptors(node->process) < descriptors + 10);
    proxy_set(db->proxy, PROXY_OPEN);
}

TEST(batches_that_are_never_read_hold_little_memory_and_no_one_up)
{
    struct leafd *node = leafd_start(.db = db_with_tag(DB_EMBEDDED));
    leafd_id(node, "/api/segment/get/t");
    int64_t before_kib = process_resident_kib(node->process);
    const size_t count = 100;
    int *wires = connect_many(node, count);
    send_to_all(wires, count, text_repeat(GET("/api/uuid/get?count=100000"), 3));
    for (size_t i = 0; i < count; i++) {
        ck_assert(wire_readable(wires[i], PATIENCE_MS));
    }
    for (int i = 0; i < 20; i++) {
        leafd_id(node, "/api/segment/get/t");
    }
    /* Each of these answers is 3,600 KiB. */
    ck_assert_int_lt(process_resident_kib(node->process) - before_kib,
                     (int64_t)count * 100 * MEMORY_SLACK);
    ck_assert_uint_gt(strlen(wire_read_http(wires[0])), 100000 * 37);
    close_all(wires, count);
}

TEST(a_caller_that_has_finished_sending_still_gets_all_of_a_slowly_read_answer)
{
    int wire = wire_connect(
        leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--limit-idle", "4s"))->port);
    wire_send(wire, GET("/api/uuid/get?count=100000"));
    shutdown(wire, SHUT_WR);
    sleep_ms(1200); /* long enough for the node to look for a hang-up */
    ck_assert_uint_gt(strlen(wire_read_http(wire)), 100000 * 37);
    ck_assert_str_eq(wire_read_to_end(wire), "");
    close(wire);
}

TEST(requests_beyond_the_parking_limit_are_overloaded_and_the_rest_time_out)
{
    struct db *db = db_behind_proxy(db_with_tag(DB_MYSQL));
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--limit-parked", "4", "--timeout", "1s"));
    leafd_id(node, "/api/sequence/get/t");
    proxy_set(db->proxy, PROXY_FROZEN);
    const size_t count = 10;
    int *wires = connect_many(node, count);
    process_pause(node->process);
    send_to_all(wires, count, GET("/api/sequence/get/t"));
    process_signal(node->process, SIGCONT);
    size_t overloaded = 0;
    size_t unavailable = 0;
    for (size_t i = 0; i < count; i++) {
        const char *answer = wire_read_http(wires[i]);
        assert_contains(answer, "HTTP/1.1 503");
        assert_contains(answer, "Retry-After: 1\r\n");
        overloaded += text_count(answer, "\"error\":\"overloaded\"");
        unavailable += text_count(answer, "\"error\":\"unavailable\"");
    }
    ck_assert_uint_eq(unavailable, 4);
    ck_assert_uint_eq(overloaded, 6);
    send_to_all(wires, count, GET("/readyz"));
    expect_from_all(wires, count, "200 OK");
    close_all(wires, count);
    proxy_set(db->proxy, PROXY_OPEN);
}
