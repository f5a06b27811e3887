/* PostgreSQL as others have set it up: its defaults, logins, TLS, tables and rights. */
#include "tests/support/issued.h"
#include "tests/support/key_pair.h"
#include "tests/support/leafctl.h"
#include "tests/support/load.h"

#include <unistd.h>

static struct db *at(const struct db *db, const char *url)
{
    struct db *same = db_second_session(db);
    same->url = url;
    return same;
}

static struct db *as(const struct db *db, const char *login, const char *rest)
{
    return at(db, textf("postgres://%s@127.0.0.1:%d/%s", login, db->server->url_port, rest));
}

TEST_EACH(nodes_share_a_store_whatever_its_defaults_directly_and_through_pgbouncer, 2)
{
    struct db *db = db_new(DB_POSTGRES);
    const char *const defaults[] = {"default_transaction_isolation = serializable",
                                    "standard_conforming_strings = off", "backslash_quote = off",
                                    "client_encoding = LATIN1", "DateStyle = German"};
    for (size_t i = 0; i < LENGTH(defaults); i++) {
        db_run(db, "ALTER DATABASE %s SET %s", db->name, defaults[i]);
    }
    if (_i == 1) {
        db_server_pool(db->server);
        db = db_new_on(db->server, db->name);
    }
    const char *const *args = ARGS("--segment-step-max=5", "--timeout=20s");
    struct leafd *first = leafd_spawn(.db = db, .args = args);
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db, .args = args), leafd_wait_ready(first));
    leafctl_ok(db, "tag", "add", "orders", "--step=5");
    const char *const paths[] = {SEQUENCE, SEGMENT, OPAQUE, SNOWFLAKE};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        struct history *history =
            load_run(.nodes = nodes, .path = paths[i], .clients = 8, .requests = 25);
        assert_all_served(history);
        (i == 0 ? assert_rising_across_nodes : assert_unique)(history);
    }

    const char *odd = "订单\\');--?1$1", *description = "\\'; \"{a,b}\"";
    leafctl_ok(db, "tag", "add", odd, "--start=70", "--description", description);
    ck_assert_int_eq(leafd_id(first, "/api/segment/get/%s", "订单%5C');--%3F1$1"), 70);
    const char *listed = leafctl_ok(db, "tag", "list");
    assert_contains(listed, odd);
    assert_contains(listed, description);
}

TEST(tools_that_start_at_once_make_the_tables_once_and_hide_none)
{
    struct db *db = db_new(DB_POSTGRES);
    struct process *tools[6];
    for (size_t i = 0; i < LENGTH(tools); i++) {
        tools[i] = leafctl_spawn(db, ARGS("tag", "add", textf("t%zu", i)));
    }
    for (size_t i = 0; i < LENGTH(tools); i++) {
        assert_succeeded(process_finish(tools[i]));
    }
    /* The account's own schema comes first in the search_path. */
    db_run(db, "CREATE SCHEMA leaf; DROP TABLE leaf_rate");
    leafctl_ok(db, "tag", "add", "later");
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM public.leaf_mark"), 7);
    ck_assert_ptr_null(db_text(db, "SELECT tablename FROM pg_tables WHERE schemaname = 'leaf'"));
}

TEST(a_reservation_is_planned_once_and_keeps_update_time_current)
{
    /* The detail of an EXECUTE would quote the whole query that prepared it. */
    const char *const *logged = ARGS("--log-statement=all", "--log-error-verbosity=terse");
    struct db *db = db_new_on(db_server_start_kind(DB_POSTGRES, logged), "ids");
    db_add_tag(db, "orders", 1, 10);
    const char *added = db_text(db, "SELECT update_time FROM leaf_alloc");
    struct leafd *node = leafd_start(.db = db);
    for (int i = 1; i <= 40; i++) {
        ck_assert_int_eq(leafd_id(node, SEQUENCE), i);
    }
    const size_t plans = text_count(process_log(db->server->process), "AS UPDATE leaf_alloc");
    ck_assert(plans > 0 && plans < 20);
    ck_assert_str_ne(db_text(db, "SELECT update_time FROM leaf_alloc"), added);
}

/* The statistics promise one row for each tag, so the planner sees no harm in reading a tag's all.
 */
TEST(a_key_is_found_without_reading_the_others_of_its_tag)
{
    enum {
        KEYS = 100
    };
    struct db *db = db_new(DB_POSTGRES);
    leafctl_ok(db, "tag", "add", "tenants", "--keyed");
    db_run(db,
           "INSERT INTO leaf_counter SELECT n, 0, n, 1, 0 FROM generate_series(1, 2000) n;"
           "INSERT INTO leaf_receipt SELECT n, n, 0, 0, 1, 1e15 FROM generate_series(1, 2000) n;"
           "ANALYZE leaf_counter, leaf_receipt");
    struct leafd *node = leafd_start(.db = db);
    for (int i = 0; i < KEYS; i++) {
        ck_assert_int_eq(reply_id(fetch(.url = textf("%s/api/id/tenants?key=%d", node->url, i),
                                        .headers = ARGS(textf("Idempotency-Key: %d", i)))),
                         1);
    }
    leafd_stop(node);
    /* A session reports as it ends, at the latest. */
    const char *const tables = "FROM pg_stat_user_tables WHERE relname IN ('leaf_counter', "
                               "'leaf_receipt')";
    WAIT_UNTIL(db_number(db, "SELECT SUM(idx_scan) %s", tables) >= 4 * KEYS);
    ck_assert_int_le(db_number(db, "SELECT SUM(idx_tup_fetch) %s", tables), 5 * KEYS);
}

static const char *const tables_of_forks[] = {
    "biz_tag varchar(128) NOT NULL DEFAULT '' PRIMARY KEY, max_id int8 NOT NULL DEFAULT '1', "
    "step int4 NOT NULL, description varchar(256), update_time timestamp(6) NOT NULL DEFAULT now()",
    "id serial PRIMARY KEY, biz_tag text COLLATE \"en-x-icu\" UNIQUE, max_id numeric(20), "
    "step numeric(11), update_time date",
    "biz_tag varchar(64) PRIMARY KEY, max_id int, step bigint, description text",
};

TEST_EACH(the_table_of_a_leaf_fork_is_served_and_shared, LENGTH(tables_of_forks))
{
    const struct issued issued = issued_new();
    struct db *db = db_new(DB_POSTGRES);
    db_run(db,
           "CREATE TABLE leaf_alloc (%s);"
           "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 5001, 100)",
           tables_of_forks[_i]);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(issued_next(issued, node), 5001);
    const int64_t first = db_reserve_like_java_leaf(db, "orders");
    history_add(issued.plain, first, first + 99);
    issued_take(issued, node);
    leafctl_ok(db, "tag", "add", "Added", "--start=7");
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/Added"), 7);
    ck_assert_uint_eq(text_count(leafctl_ok(db, "check"), "max_id cannot hold"), _i == 2);
}

TEST(tags_in_another_schema_are_refused_until_a_view_or_the_url_leads_there)
{
    struct db *db = db_new(DB_POSTGRES);
    db_run(db,
           "CREATE SCHEMA ids; CREATE TABLE ids.leaf_alloc (%s);"
           "INSERT INTO ids.leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 5001, 100)",
           tables_of_forks[0]);
    const char *view = strstr(leafd_refusal(.db = db), "CREATE VIEW");
    ck_assert_ptr_null(db_table_names(db));

    db_run(db, "%.*s", (int)strcspn(view, "\n"), view);
    ck_assert_int_eq(leafd_id(leafd_start(.db = db), SEQUENCE), 5001);
    assert_lacks(leafctl_ok(db, "check"), "warn");

    const char *url =
        textf("jdbc:postgresql://127.0.0.1:%d/%s?user=leaf&password=%s&currentSchema=ids",
              db->server->port, db->name, db->server->password);
    ck_assert_int_eq(leafd_id(leafd_start(.db = at(db, url)), SEQUENCE), 5002);
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM ids.leaf_node"), 1);
}

TEST(a_refused_login_ends_the_start_with_its_cause_and_no_password)
{
    struct db *db = db_new(DB_POSTGRES);
    db->server->url_port = db->server->port;
    const char *login = textf("leaf:%s", db->server->password);
    db_run(db, "CREATE DATABASE %s_old ENCODING LATIN1 TEMPLATE template0", db->name);
    const struct {
        struct db *db;
        const char *cause;
    } cases[] = {
        {as(db, "leaf:SECRET", db->name), "password authentication failed"},
        {as(db, "leaf", db->name), "no password"},
        {as(db, login, "absent"), "\"absent\" does not exist"},
        {as(db, login, textf("%s?sslmode=require", db->name)), "does not support SSL"},
        {as(db, login, textf("%s?gssencmode=maybe", db->name)), "gssencmode"},
        {as(db, login, textf("%s_old", db->name)), "ENCODING UTF8"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *log = leafd_refusal(.db = cases[i].db);
        assert_contains(log, cases[i].cause);
        assert_lacks(log, "SECRET");
        assert_lacks(log, db->server->password);
    }
}

TEST(tls_checks_the_authority_and_the_name_as_sslmode_says)
{
    const struct key_pair pair = key_pair_new("db"), other = key_pair_new("other");
    if (geteuid() == 0) {
        assert_succeeded(process_run(ARGS("chown", "nobody", pair.key)));
    }
    struct db_server *server =
        db_server_start_kind(DB_POSTGRES, ARGS("--ssl=on", textf("--ssl-cert-file=%s", pair.cert),
                                               textf("--ssl-key-file=%s", pair.key)));
    struct db *db = db_new_on(server, "ids");
#define WITH(scheme, host, mode, ca)                                                         \
    at(db, textf("%s://leaf:%s@%s:%d/ids?%s&sslrootcert=%s", scheme, server->password, host, \
                 server->port, mode, ca))
    leafctl_ok(WITH("postgres", "localhost", "sslmode=verify-ca", pair.cert), "tag", "add",
               "orders");
    assert_contains(
        leafd_refusal(.db = WITH("postgres", "localhost", "sslmode=verify-full", pair.cert)),
        "does not match host name");
    assert_contains(
        leafd_refusal(.db = WITH("jdbc:postgresql", "127.0.0.1", "ssl=true", other.cert)),
        "certificate verify failed");
    struct leafd *node =
        leafd_start(.db = WITH("postgres", "127.0.0.1", "sslmode=verify-full", pair.cert));
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    ck_assert(db_number(db,
                        "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
                        " WHERE application_name = 'leafd'"));
}

TEST(check_names_each_missing_right_and_the_documented_ones_suffice)
{
    struct db *db = db_new(DB_POSTGRES);
    db_run(db, "CREATE USER %s PASSWORD 'pw'", db->name);
    struct db *limited = as(db, textf("%s:pw", db->name), db->name);
    assert_contains(leafd_refusal(.db = limited), "run sql/postgres.sql");

    db_add_tag(db, "orders", 1, 10);
    db_run(db, "GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO %s", db->name);
    struct outcome outcome = leafctl(limited, "check");
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, "GRANT DELETE ON leaf_rate");
    ck_assert_uint_eq(text_count(outcome.output, "GRANT"), 3);

    db_run(db, "GRANT DELETE ON leaf_node, leaf_rate, leaf_receipt TO %s", db->name);
    assert_lacks(leafctl_ok(limited, "check"), "warn");
    issued_take(issued_new(), leafd_start(.db = limited));
}

TEST(check_finds_tables_that_could_repeat_ids_and_its_statements_mend_them)
{
    struct db *db = db_new(DB_POSTGRES);
    db_run(db, "CREATE UNLOGGED TABLE leaf_alloc (biz_tag char(20), max_id numeric(10), step int, "
               "update_time timestamp NOT NULL)");
    struct outcome outcome = leafctl(db, "check");
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.output, "leaf_alloc.update_time needs a value");
    ck_assert_uint_eq(text_count(outcome.output, "run: ALTER"), 4);
    for (const char *sql = outcome.output; (sql = strstr(sql, "ALTER TABLE")); sql++) {
        db_run(db, "%.*s", (int)strcspn(sql, "\n"), sql);
    }
    assert_lacks(leafctl_ok(db, "check"), "ALTER");
}

TEST(a_server_that_can_lose_commits_is_reported_by_check_and_by_the_node)
{
    struct db *db = db_new_on(
        db_server_start_kind(DB_POSTGRES, ARGS("--fsync=off", "--full-page-writes=off")), "ids");
    db_run(db, "SELECT pg_create_physical_replication_slot('standby')");
    struct leafd *node = leafd_start(.db = db);
    const struct outcome outcome = leafctl(db, "check");
    ck_assert_int_eq(outcome.status, 1);
    const char *const risks[] = {"fsync is off", "full_page_writes is off", "are asynchronous"};
    for (size_t i = 0; i < LENGTH(risks); i++) {
        assert_contains(outcome.output, risks[i]);
        process_wait_log(node->process, risks[i]);
    }
    leafd_stop(node);
    db_set_on_postgres(db, "synchronous_standby_names", "standby");
    assert_lacks(leafctl(db, "check").output, "are asynchronous");
}
