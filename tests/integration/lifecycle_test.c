/* Starting, logging, draining and stopping. */
#include "tests/support/load.h"
#include "tests/support/wire.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define GET(path) "GET " path " HTTP/1.1\r\nHost: x\r\n\r\n"

static struct db *proxied_db_with_tag(void)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "t", 1, 1000);
    return db_behind_proxy(db);
}

TEST(help_version_and_a_mistyped_flag_start_nothing)
{
    const char *leafd = build_path("leafd");
    struct outcome help = process_run(ARGS(leafd, "--help"));
    ck_assert_int_eq(help.status, 0);
    assert_contains(help.output, "--db-url");
    assert_contains(process_run(ARGS(leafd, "--version")).output, "leafd 1.");
    const char *log = leafd_refusal(.args = ARGS("--db-pasword=hunter2"));
    assert_contains(log, "--db-password");
    assert_lacks(log, "hunter2");
}

TEST(a_node_is_alive_but_not_ready_until_it_reaches_its_store)
{
    struct db *db = proxied_db_with_tag();
    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node = leafd_wait_listening(leafd_spawn(.db = db));
    assert_contains(process_wait_log(node->process, "store: "), db->name);
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    assert_refused(leafd_get(node, "/readyz"), 503, "unavailable");
    proxy_set(db->proxy, PROXY_OPEN);
    ck_assert_int_eq(leafd_id(leafd_wait_ready(node), "/api/segment/get/t"), 1);
}

TEST(a_store_that_comes_up_and_refuses_the_node_ends_it)
{
    struct db *db = proxied_db_with_tag();
    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node =
        leafd_wait_listening(leafd_spawn(.db = db, .args = ARGS("--db-password", "wrong")));
    proxy_set(db->proxy, PROXY_OPEN);
    assert_contains(leafd_wait_refusal(node), "denied");
}

TEST(systemd_hears_when_the_node_is_ready_and_when_it_stops)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, temp_path("notify"), sizeof address.sun_path - 1);
    int manager = socket(AF_UNIX, SOCK_DGRAM, 0);
    ck_assert_int_eq(bind(manager, (struct sockaddr *)&address, sizeof address), 0);
    struct db *db = proxied_db_with_tag();
    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node =
        leafd_spawn(.db = db, .env = ARGS(textf("NOTIFY_SOCKET=%s", address.sun_path)));

    const char *expected[] = {"STATUS=waiting for the store", "READY=1\n", "STOPPING=1\n"};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        char message[256] = "";
        ck_assert(wire_readable(manager, PATIENCE_MS));
        ck_assert_int_gt(recv(manager, message, sizeof message - 1, 0), 0);
        assert_contains(message, expected[i]);
        if (i == 0) {
            proxy_set(db->proxy, PROXY_OPEN);
        } else if (i == 1) {
            ck_assert_int_eq(leafd_get(leafd_wait_listening(node), "/readyz").status, 200);
            leafd_stop(node);
        }
    }
    close(manager);
}

/* ---- The log ---- */

TEST(every_line_of_a_json_log_is_json)
{
    struct leafd *node =
        leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--log-format", "json"),
                    .env = ARGS("LEAF_TIMEOUTT=1s"));
    leafd_get(node, "/api/segment/get/%%22%%5C");
    leafd_stop(node);
    char *log = process_log(node->process);
    assert_contains(log, "LEAF_TIMEOUTT");
    assert_contains(log, "answered unknown_tag");
    for (char *line; (line = strsep(&log, "\n")) && *line;) {
        json_t *object = json_loads(line, 0, NULL);
        ck_assert_msg(json_is_string(json_object_get(object, "message")), "%s", line);
        json_decref(object);
    }
}

static void ask_for_unknown_tags(int port, int count)
{
    int wire = wire_connect(port);
    for (int i = 0; i < count; i++) {
        wire_send(wire, textf(GET("/api/segment/get/%c"), 'a' + i % 26));
        assert_contains(wire_read_http(wire), "unknown_tag");
    }
    close(wire);
}

TEST(a_flood_of_failing_requests_makes_a_short_log)
{
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED));
    ask_for_unknown_tags(node->port, 600);
    leafd_stop(node);
    const char *log = process_log(node->process);
    assert_contains(log, "more within 5 s like: answered unknown_tag");
    ck_assert_uint_lt(text_count(log, "\n"), 100);
}

TEST(a_blocked_stderr_holds_up_neither_requests_nor_the_stop)
{
    const char *path = temp_path("stderr");
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    int fifo = open(path, O_RDWR | O_NONBLOCK);
    while (write(fifo, "full", 4) > 0) {
    }
    const char *local = temp_path("socket");
    struct process *leafd =
        process_start(NULL, ARGS("sh", "-c", "exec \"$@\" 2>\"$0\"", path, build_path("leafd"),
                                 "--db-url=embedded", "--data-dir", temp_folder(), "--listen",
                                 textf("unix:%s", local)));
    WAIT_UNTIL(fetch(.url = "http://x/readyz", .unix_socket = local).status == 200);
    for (int i = 0; i < 20; i++) {
        assert_refused(fetch(.url = "http://x/api/segment/get/absent", .unix_socket = local), 404,
                       "unknown_tag");
    }
    process_signal(leafd, SIGTERM);
    ck_assert_int_eq(process_wait(leafd), 0);
    close(fifo);
}

/* ---- Stopping ---- */

static void begin_stop(const struct leafd *node)
{
    process_signal(node->process, SIGTERM);
    process_wait_log(node->process, "draining");
}

TEST(a_draining_node_serves_but_sends_callers_away_until_a_second_signal)
{
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED), .args = ARGS("--drain", "1h"));
    int wire = wire_connect(node->port);
    wire_send(wire, GET("/api/snowflake/get"));
    assert_lacks(wire_read_http(wire), "Connection: close");
    begin_stop(node);

    assert_refused(leafd_get(node, "/readyz"), 503, "unavailable");
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    leafd_id(node, "/api/snowflake/get");
    wire_send(wire, GET("/api/snowflake/get"));
    const char *answer = wire_read_to_end(wire);
    assert_contains(answer, "200 OK");
    assert_contains(answer, "Connection: close");
    close(wire);
    leafd_stop(node);
}

TEST(a_stop_answers_requests_that_are_parked_half_sent_or_half_read)
{
    struct db *db = proxied_db_with_tag();
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout", "20s"));
    int idle = wire_connect(node->port);
    int half_sent = wire_connect(node->port);
    wire_send(half_sent, "GET /api/snowflake/get HTTP/1.1\r\n");
    int half_read = wire_connect(node->port);
    wire_send(half_read, GET("/api/uuid/get?count=100000"));
    proxy_set(db->proxy, PROXY_FROZEN);
    int parked[8];
    for (size_t i = 0; i < LENGTH(parked); i++) {
        parked[i] = wire_connect(node->port);
        wire_send(parked[i], GET("/api/sequence/get/t"));
    }
    begin_stop(node);
    ck_assert_str_eq(wire_read_to_end(idle), "");
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 0);

    proxy_set(db->proxy, PROXY_OPEN);
    for (size_t i = 0; i < LENGTH(parked); i++) {
        assert_contains(wire_read_to_end(parked[i]), "200 OK");
        close(parked[i]);
    }
    wire_send(half_sent, "Host: x\r\n\r\n");
    assert_contains(wire_read_to_end(half_sent), "200 OK");
    ck_assert_uint_gt(strlen(wire_read_http(half_read)), 100000 * 37);
    ck_assert_int_eq(process_wait(node->process), 0);
    close(idle);
    close(half_sent);
    close(half_read);
}

TEST(neither_a_stalled_caller_nor_a_frozen_store_keeps_a_node_from_stopping)
{
    struct db *db = proxied_db_with_tag();
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout", "500ms"));
    proxy_set(db->proxy, PROXY_FROZEN);
    const char *requests[] = {GET("/api/sequence/get/t"), "GET /healthz HTTP/1.1\r\n",
                              GET("/api/uuid/get?count=100000")};
    int wires[LENGTH(requests)];
    for (size_t i = 0; i < LENGTH(requests); i++) {
        wires[i] = wire_connect(node->port);
        wire_send(wires[i], requests[i]);
    }
    leafd_stop(node);
    assert_contains(wire_read_to_end(wires[0]), "\"error\":\"unavailable\"");
    for (size_t i = 0; i < LENGTH(requests); i++) {
        close(wires[i]);
    }
}
