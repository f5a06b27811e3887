/* Tokens, HTTPS and listeners. */
#include "tests/support/key_pair.h"
#include "tests/support/leafd.h"
#include "tests/support/wire.h"

#include <stdio.h>

static struct leafd *node_with_tokens(const char *file)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000);
    db_add_tag(db, "users", 1, 1000);
    return leafd_start(.db = db, .args = ARGS("--auth-file", temp_file("tokens", file),
                                              "--log-level", "debug"));
}

static struct reply get_as(const struct leafd *node, const char *token, const char *path)
{
    return leafd_get_with(node, path, textf("Authorization: Bearer %s", token));
}

TEST(every_path_but_the_probes_needs_its_grant)
{
    struct leafd *node = node_with_tokens("s3cret-tags orders\ns3cret-flakes @snowflake\n"
                                          "s3cret-uuids @uuid\ns3cret-other users @status\n");
    const char *paths[][2] = {
        {"/api/segment/get/orders", "s3cret-tags"},
        {"/api/segment/range/orders", "s3cret-tags"},
        {"/api/sequence/get/orders", "s3cret-tags"},
        {"/api/opaque/get/orders", "s3cret-tags"},
        {"/api/snowflake/get/users", "s3cret-flakes"},
        {"/api/snowflake/decode/1", "s3cret-flakes"},
        {"/decodeSnowflakeId?snowflakeId=1", "s3cret-flakes"},
        {"/api/uuid/get", "s3cret-uuids"},
    };
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const char *path = paths[i][0];
        assert_refused(leafd_get(node, "%s", path), 401, "unauthorized");
        assert_refused(get_as(node, "s3cret-wrong", path), 401, "unauthorized");
        assert_refused(get_as(node, "s3cret-other", path), 403, "forbidden");
        ck_assert_int_eq(fetch(.url = textf("%s%s", node->url, path), .method = "HEAD").status,
                         401);
        ck_assert_int_eq(get_as(node, paths[i][1], path).status, 200);
    }
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    ck_assert_int_eq(get_as(node, "s3cret-wrong", "/readyz").status, 200);
    leafd_get(node, "/nowhere?token=s3cret-tags");
    leafd_stop(node);
    assert_contains(process_log(node->process), "answered unauthorized");
    assert_lacks(process_log(node->process), "s3cret");
}

TEST(a_refusal_spends_nothing_and_does_not_tell_whether_the_tag_exists)
{
    struct leafd *node = node_with_tokens("shop orders\nall *\n");
    const char *tokens[] = {"shop", "wrong"};
    for (size_t i = 0; i < LENGTH(tokens); i++) {
        ck_assert_str_eq(get_as(node, tokens[i], "/api/segment/get/users").body,
                         get_as(node, tokens[i], "/api/segment/get/absent").body);
    }
    assert_refused(get_as(node, "all", "/api/segment/get/absent"), 404, "unknown_tag");
    ck_assert_str_eq(get_as(node, "all", "/api/segment/get/users").body, "1");
}

TEST(a_browser_is_asked_for_a_password_and_gives_the_token_as_that)
{
    struct leafd *node = node_with_tokens("shop orders\nanonymous users\n");
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/users"), 1);
    assert_contains(leafd_get(node, "/api/segment/get/orders").headers,
                    "WWW-Authenticate: Basic realm=");
    const char *url = textf("http://anyone:shop@127.0.0.1:%d/api/segment/get/orders", node->port);
    ck_assert_int_eq(reply_id(fetch(.url = url)), 1);
}

TEST(sighup_replaces_the_tokens_on_open_connections_too_unless_the_file_is_bad)
{
    struct leafd *node = node_with_tokens("old orders\n");
    const char *request = "GET /api/segment/get/orders HTTP/1.1\r\nHost: x\r\n"
                          "Authorization: Bearer old\r\n\r\n";
    int wire = wire_connect(node->port);

    temp_file("tokens", "new orders\nbroken\n");
    process_signal(node->process, SIGHUP);
    assert_contains(process_wait_log(node->process, "the old tokens stay in force"), "tokens:2:");
    wire_send(wire, request);
    assert_contains(wire_read_http(wire), "200 OK");
    ck_assert_int_eq(get_as(node, "new", "/api/segment/get/orders").status, 401);

    temp_file("tokens", "new orders\n");
    process_signal(node->process, SIGHUP);
    process_wait_log(node->process, "reloaded the tokens");
    wire_send(wire, request);
    assert_contains(wire_read_http(wire), "401 Unauthorized");
    ck_assert_int_eq(get_as(node, "new", "/api/segment/get/orders").status, 200);
    close(wire);
}

/* ---- HTTPS ---- */

static struct key_pair install(const char *cert, const char *key)
{
    return (struct key_pair){temp_file("cert", file_text(cert)), temp_file("key", file_text(key))};
}

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    (void)context;
    return size * count;
}

TEST(https_serves_and_sighup_replaces_the_certificate_unless_it_is_bad)
{
    struct key_pair old = key_pair_new("old");
    struct key_pair new = key_pair_new("new");
    struct key_pair live = install(old.cert, old.key);
    const char *local = temp_path("socket");
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED),
                                     .args = ARGS("--listen", textf("127.0.0.1:0,unix:%s", local),
                                                  "--tls-cert", live.cert, "--tls-key", live.key));
    int port = leafd_port(node, "https://");
    const char *url = textf("https://127.0.0.1:%d/api/uuid/get?count=10000", port);
    ck_assert_uint_eq(fetch(.url = url, .ca_file = old.cert).size, 370000);
    ck_assert_int_eq(fetch(.url = textf("http://127.0.0.1:%d/healthz", port)).status, 0);
    ck_assert_int_eq(fetch(.url = "http://x/healthz", .unix_socket = local).status, 200);

    CURL *kept = curl_easy_init();
    fetch_prepare(kept, &(struct fetch){.url = url, .ca_file = old.cert});
    curl_easy_setopt(kept, CURLOPT_WRITEFUNCTION, discard);
    ck_assert_int_eq(curl_easy_perform(kept), CURLE_OK);

    install(new.cert, old.key);
    process_signal(node->process, SIGHUP);
    process_wait_log(node->process, "the old certificate stays in force");
    ck_assert_int_eq(fetch(.url = url, .ca_file = old.cert).status, 200);

    install(new.cert, new.key);
    process_signal(node->process, SIGHUP);
    process_wait_log(node->process, "reloaded the certificate");
    ck_assert_int_eq(fetch(.url = url, .ca_file = new.cert).status, 200);
    ck_assert_int_eq(fetch(.url = url, .ca_file = old.cert).status, 0);
    /* It trusts only the old certificate, so this is its old connection. */
    ck_assert_int_eq(curl_easy_perform(kept), CURLE_OK);
    curl_easy_cleanup(kept);
}

TEST(a_bad_token_file_or_certificate_stops_the_start)
{
    const char *bad = temp_file("bad", "nonsense\n");
    assert_contains(leafd_refusal(.args = ARGS("--auth-file", bad)), "bad:1: the token has no");
    assert_contains(leafd_refusal(.args = ARGS("--tls-cert", bad, "--tls-key", bad)),
                    "cannot use leaf.tls.cert");
    assert_contains(leafd_refusal(.args = ARGS("--tls-cert", bad)), "leaf.tls.key");
}

/* ---- Listeners ---- */

TEST(a_node_listens_on_ipv4_ipv6_and_a_unix_socket_at_once)
{
    const char *local = temp_path("socket");
    struct leafd *node =
        leafd_start(.db = db_new(DB_EMBEDDED),
                    .args = ARGS("--listen", textf("127.0.0.1:0, [::1]:0, unix:%s", local)));
    int64_t first = leafd_id(node, "/api/snowflake/get");
    int port = leafd_port(node, "http://[::1]:");
    ck_assert_int_gt(reply_id(fetch(.url = textf("http://[::1]:%d/api/snowflake/get", port))),
                     first);
    ck_assert_str_eq(process_wait_log(node->process, "listening on unix:"), local);
    ck_assert_int_gt(reply_id(fetch(.url = "http://x/api/snowflake/get", .unix_socket = local)),
                     first);
    leafd_stop(node);
    ck_assert_int_ne(access(local, F_OK), 0);
}

TEST(only_a_dead_socket_is_replaced)
{
    const char *local = temp_path("socket");
    const struct db *db = db_new(DB_EMBEDDED);
    const char *const *args = ARGS("--listen", textf("unix:%s", local));
    struct leafd *first = leafd_start(.db = db, .args = args);
    assert_contains(leafd_refusal(.db = db, .args = args), "Address already in use");
    ck_assert_int_eq(fetch(.url = "http://x/healthz", .unix_socket = local).status, 200);
    leafd_kill(first);
    leafd_start(.db = db, .args = args);
    ck_assert_int_eq(fetch(.url = "http://x/healthz", .unix_socket = local).status, 200);

    const char *file = temp_file("precious", "data");
    assert_contains(leafd_refusal(.db = db, .args = ARGS("--listen", textf("unix:%s", file))),
                    "cannot listen");
    ck_assert_str_eq(file_text(file), "data");
}

TEST(a_port_in_use_is_an_error_that_names_it)
{
    const char *taken = textf("127.0.0.1:%d", leafd_start(.db = db_new(DB_EMBEDDED))->port);
    assert_contains(leafd_refusal(.db = db_new(DB_EMBEDDED), .args = ARGS("--listen", taken)),
                    textf("leaf.listen: cannot listen on %s: Address already in use", taken));
}

TEST(a_listener_beyond_loopback_needs_a_named_store_or_only_a_pinned_worker)
{
    const char *const *open = ARGS("--listen", "127.0.0.1:0,0.0.0.0:0");
    const char *const *pinned = args_join(open, ARGS("--snowflake-worker", "1"));
    assert_contains(leafd_refusal(.args = open), "set leaf.db.url");
    assert_contains(leafd_refusal(.args = ARGS("--listen", "[::]:0")), "set leaf.db.url");
    assert_contains(leafd_refusal(.args = ARGS("--redis-listen", "0.0.0.0:0")), "set leaf.db.url");
    assert_contains(leafd_refusal(.args = pinned), "set leaf.db.url");
    leafd_start(.args = args_join(open, ARGS("--db-url", "embedded")));
    leafd_start(.args = args_join(pinned, ARGS("--segment-enable", "false")));
}

TEST(a_password_given_as_a_flag_leaves_the_process_list)
{
    struct db *db = db_new(DB_MYSQL);
    const char *password = db->server->password;
    struct leafd *node = leafd_start(.db = db, .args = ARGS(textf("--db-password=%s", password)));
    char arguments[4096];
    FILE *file = fopen(textf("/proc/%d/cmdline", node->process->pid), "r");
    size_t length = fread(arguments, 1, sizeof arguments, file);
    fclose(file);
    ck_assert(memmem(arguments, length, "--db-password=*", strlen("--db-password=*")));
    ck_assert(!memmem(arguments, length, password, strlen(password)));
    assert_lacks(process_log(node->process), password);
    leafd_id(node, "/api/snowflake/get");
}
