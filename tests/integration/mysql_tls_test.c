/* TLS between a node and its database. The proxy can read only what goes in plain text. */
#include "tests/support/leafd.h"
#include "tests/support/loopback.h"
#include "tests/support/wire.h"

#define GET "/api/segment/get/orders"

/* Makes NAME.pem and NAME.key, signed by ca.pem unless it is an authority itself. */
static const char *certificate(const char *name, const char *address)
{
    const char *path = temp_path(textf("%s.pem", name));
    const char *const *command = ARGS(
        "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", textf("/CN=%s", name), "-out", path, "-keyout", temp_path(textf("%s.key", name)));
    if (address) {
        command = args_join(command, ARGS("-CA", temp_path("ca.pem"), "-CAkey", temp_path("ca.key"),
                                          "-addext", "basicConstraints=CA:FALSE", "-addext",
                                          textf("subjectAltName=IP:%s", address)));
    }
    ck_assert_int_eq(process_run(args_join(command, NULL)).status, 0);
    return path;
}

static struct db *database_with_tls(const char *certified_address)
{
    struct db_server *server =
        db_server_start(ARGS(textf("--ssl-ca=%s", certificate("ca", NULL)),
                             textf("--ssl-cert=%s", certificate("server", certified_address)),
                             textf("--ssl-key=%s", temp_path("server.key"))));
    struct db *db = db_behind_proxy(db_new_on(server, "leaf"));
    db_add_tag(db, "orders", 1, 10);
    return db;
}

static struct db *database_without_tls(void)
{
    struct db_server *server = db_server_start(
        ARGS("--loose-skip-ssl", "--loose-auto-generate-certs=OFF", "--tls-version="));
    struct db *db = db_new_on(server, "leaf");
    db_add_tag(db, "orders", 1000, 10);
    return db;
}

static const char *const *tls(const struct db *db, const char *mode, const char *authority)
{
    const char *url = textf("%.*s?ssl-mode=%s", (int)strcspn(db->url, "?"), db->url, mode);
    if (authority) {
        url = textf("%s&ssl-ca=%s", url, temp_path(authority));
    }
    return args_join(ARGS("--db-url", url), NULL);
}

TEST(every_mode_but_disabled_encrypts)
{
    struct db *db = database_with_tls("127.0.0.1");
    leafd_id(leafd_start(.args = tls(db, "preferred", NULL)), GET);
    leafd_id(leafd_start(.args = tls(db, "required", NULL)), GET);
    leafd_id(leafd_start(.args = tls(db, "verify_ca", "ca.pem")), GET);
    leafd_id(leafd_start(.args = tls(db, "verify_identity", "ca.pem")), GET);
    ck_assert_uint_eq(proxy_statements(db->proxy, "leaf_"), 0);

    leafd_id(leafd_start(.db = db), GET);
    ck_assert_uint_gt(proxy_statements(db->proxy, "leaf_"), 0);
}

TEST(a_certificate_is_held_to_the_authority_and_the_name_as_asked)
{
    struct db *db = database_with_tls("127.0.0.2");
    certificate("stranger", NULL);
    assert_contains(leafd_refusal(.args = tls(db, "verify_ca", "stranger.pem")), "SSL");
    assert_contains(leafd_refusal(.args = tls(db, "verify_ca", NULL)), "SSL");
    assert_contains(leafd_refusal(.args = tls(db, "verify_ca", "missing.pem")), "SSL");
    assert_contains(leafd_refusal(.args = tls(db, "verify_identity", NULL)), "SSL");
    leafd_id(leafd_start(.args = tls(db, "verify_ca", "ca.pem")), GET);

    /* Connector/C 3.4 has other rules for a loopback address than for a name. */
    db->url = textf("mysql://leaf:%s@localhost%s", db->server->password, strrchr(db->url, ':'));
    assert_contains(leafd_refusal(.args = tls(db, "verify_ca", "stranger.pem")), "SSL");
    assert_contains(leafd_refusal(.args = tls(db, "verify_ca", NULL)), "SSL");
    assert_contains(leafd_refusal(.args = tls(db, "verify_identity", "ca.pem")), "SSL");
    leafd_id(leafd_start(.args = tls(db, "verify_ca", "ca.pem")), GET);
    ck_assert_uint_eq(proxy_statements(db->proxy, "leaf_"), 0);
}

TEST(use_ssl_refuses_an_untrusted_certificate_and_names_ways_out_that_work)
{
    struct db *db = database_with_tls("127.0.0.1");
    const char *url = textf("jdbc:%.*s?useSSL=true", (int)strcspn(db->url, "?"), db->url);
    assert_contains(leafd_refusal(.args = ARGS("--db-url", url)), "ssl-mode=REQUIRED");
    leafd_id(leafd_start(.args = ARGS("--db-url", textf("%s&ssl-mode=REQUIRED", url))), GET);
    url = textf("%s&ssl-ca=%s", url, temp_path("ca.pem"));
    leafd_id(leafd_start(.args = ARGS("--db-url", url)), GET);
}

TEST(a_server_without_tls_gets_no_statement_at_start_or_after_a_failover)
{
    struct db *db = database_with_tls("127.0.0.1");
    struct db *plain = database_without_tls();
    struct leafd *node = leafd_start(.args = tls(db, "required", NULL));
    leafd_id(node, GET);

    proxy_retarget(db->proxy, plain->server->port);
    proxy_cut(db->proxy);
    assert_refused(leafd_get(node, "/api/sequence/get/orders"), 503, "unavailable");
    leafd_refusal(.args = tls(db, "required", NULL));
    leafd_refusal(.args = tls(db, "verify_ca", "ca.pem"));
    ck_assert_uint_eq(proxy_statements(db->proxy, "leaf_"), 0);

    /* MySQL 8 asks more of a login that is not in its cache. */
    db_run(plain, "FLUSH PRIVILEGES");
    ck_assert_int_eq(leafd_id(leafd_start(.args = tls(plain, "preferred", NULL)), GET), 1000);

    proxy_retarget(db->proxy, db->server->port);
    WAIT_UNTIL(leafd_get(node, "/api/sequence/get/orders").status == 200);
}

TEST(an_encrypted_connection_that_freezes_is_given_up)
{
    struct db *db = database_with_tls("127.0.0.1");
    struct leafd *node = leafd_start(.args = tls(db, "required", NULL));
    leafd_id(node, GET);
    proxy_set(db->proxy, PROXY_FROZEN);
    process_wait_log(node->process, "the store is failing");
    proxy_set(db->proxy, PROXY_OPEN);
    WAIT_UNTIL(leafd_get(node, "/api/sequence/get/orders").status == 200);
}

#define PASSWORD "not-for-the-wire"
#define send_packet(wire, number, text) send_sized(wire, number, text, sizeof(text) - 1)

static void send_sized(int wire, char number, const char *bytes, size_t size)
{
    ck_assert(wire_send_bytes(wire, (char[]){(char)size, 0, 0, number}, 4));
    ck_assert(wire_send_bytes(wire, bytes, size));
}

static const char *read_packet(int wire)
{
    const unsigned char *header = (unsigned char *)wire_read(wire, 4);
    return wire_read(wire, header[0] + 256U * header[1]);
}

/* Greets leafctl as MySQL 8 does, and returns the connection. */
static int greet(bool offer_tls, const char *options, struct process **client)
{
    struct sockaddr_in address = loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(listener, 1), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    const char *url =
        textf("mysql://leaf:" PASSWORD "@127.0.0.1:%d/leaf?%s", ntohs(address.sin_port), options);
    *client = leafctl_spawn(NULL, ARGS("--timeout=1m", "--db-url", url, "tag", "list"));
    ck_assert(wire_readable(listener, PATIENCE_MS));
    int wire = accept(listener, NULL, NULL);
    close(listener);
    char greeting[] = "\n8.4.2\0\1\0\0\0saltsalt\0\xff\xf7\xff\2\0\xff\0\x15\0\0\0\0\0\0\0\0\0\0"
                      "saltsaltsalt\0caching_sha2_password\0";
    if (offer_tls) {
        *(char *)memchr(greeting, '\xf7', sizeof greeting) = '\xff';
    }
    send_packet(wire, 0, greeting);
    return wire;
}

TEST(a_greeting_without_tls_gets_no_byte_where_tls_is_required)
{
    const char *options[] = {"ssl-mode=required",
                             textf("ssl-mode=verify_ca&ssl-ca=%s", certificate("ca", NULL)),
                             textf("ssl-mode=verify_identity&ssl-ca=%s", temp_path("ca.pem"))};
    for (size_t i = 0; i < LENGTH(options); i++) {
        struct process *client;
        int wire = greet(false, options[i], &client);
        ck_assert(wire_readable(wire, PATIENCE_MS));
        ck_assert_msg(recv(wire, &(char){0}, 1, 0) == 0, "%s let a login through", options[i]);
        assert_contains(process_finish(client).log, "offers no TLS");
        close(wire);
    }
}

TEST(a_first_login_without_tls_asks_for_the_servers_key_and_keeps_the_password)
{
    struct process *client;
    int wire = greet(false, "ssl-mode=preferred", &client);
    read_packet(wire);
    send_packet(wire, 2,
                "\xfe"
                "caching_sha2_password\0saltsaltsaltsaltsalt\0");
    read_packet(wire);
    send_packet(wire, 4, "\1\4"); /* the account is not in the server's cache */
    ck_assert_str_eq(read_packet(wire), "\2");
    close(wire);
}

TEST(a_handshake_that_is_cut_short_is_an_outage_and_no_refusal)
{
    struct process *client;
    int wire = greet(true, "ssl-mode=required", &client);
    read_packet(wire);
    ck_assert(wire_readable(wire, PATIENCE_MS));
    wire_reset(wire);
    ck_assert_int_eq(process_wait(client), 3); /* the store cannot be reached */
}

#define RECORD(bytes)            \
    {                            \
        bytes, sizeof(bytes) - 1 \
    }
#define HELLO(version, cipher)                           \
    RECORD("\x16\3" version "\0\x2a\2\0\0\x26\3" version \
           "thirty-two bytes that are random\0" cipher "\0")

/* TLS 1.2 and 1.1 without the safe renegotiation of RFC 5746, which MySQL 5.7.20 lacks. */
static const struct {
    const char *bytes;
    size_t size;
} old_answers[] = {
    HELLO("\3", "\0\x35"), HELLO("\2", "\0\x35"),
    RECORD("\x15\3\2\0\2\2\x46"), /* the alert "protocol version" */
};

TEST_EACH(tls_that_is_too_old_is_a_refusal_that_names_ssl_mode, LENGTH(old_answers))
{
    struct process *client;
    int wire = greet(true, "", &client);
    read_packet(wire);
    ck_assert(wire_readable(wire, PATIENCE_MS));
    ck_assert(wire_send_bytes(wire, old_answers[_i].bytes, old_answers[_i].size));
    struct outcome outcome = process_finish(client);
    assert_contains(outcome.log, "ssl-mode=DISABLED");
    ck_assert_int_eq(outcome.status, 1);
    close(wire);
}
