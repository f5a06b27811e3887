/* Databases as people really have them: old tables, odd server defaults and narrow accounts. */
#include "tests/support/load.h"

#include <unistd.h>

#define GET "/api/segment/get/orders"

/* A Leaf database has this one table, in whatever character set was the default at the time. */
static struct db *leaf_database(const char *table_options)
{
    struct db *db = db_new(DB_MYSQL);
    db_run(db,
           "CREATE TABLE leaf_alloc (biz_tag varchar(128) NOT NULL DEFAULT '' PRIMARY KEY,"
           " max_id bigint(20) NOT NULL DEFAULT '1', step int(11) NOT NULL,"
           " description varchar(256) DEFAULT NULL, update_time timestamp NOT NULL"
           " DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP) %s",
           table_options);
    db->has_tables = true; /* leaves the others to leafd */
    return db;
}

static struct reply get(const struct leafd *node, const char *tag)
{
    return leafd_get(node, "/api/segment/get/%s", url_escape(tag));
}

static const struct {
    const char *options, *held, *lookalike;
} tables[] = {
    {"CHARSET = latin1", "café", "订单"},
    {"CHARSET = utf8", "订单?", "订单🍃"},
    {"CHARSET = gbk", "订单", "注文🍃"},
    {"CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci", "🍃", "🍂"},
    {"CHARSET = utf8mb4 COLLATE = utf8mb4_unicode_ci", "straße", "strasse"},
    {"CHARSET = binary", "订单", "订"},
};

TEST_EACH(an_existing_leaf_table_is_served_byte_for_byte, LENGTH(tables))
{
    struct db *db = leaf_database(tables[_i].options);
    db_add_tag(db, "orders", 4001, 2000);
    db_add_tag(db, tables[_i].held, 70, 10);
    db_add_tag(db, "??", 900, 10); /* what a lossy conversion makes of two characters */
    const char *definition = "SELECT GROUP_CONCAT(column_type, IFNULL(collation_name, '') ORDER BY"
                             " ordinal_position) FROM information_schema.columns"
                             " WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc'";
    const char *before = db_text(db, "%s", definition);
    struct leafd *node = leafd_start(.db = db);

    const char *strangers[] = {"ORDERS", "orders ", "ordérs", tables[_i].lookalike};
    for (size_t i = 0; i < LENGTH(strangers); i++) {
        assert_refused(get(node, strangers[i]), 404, "unknown_tag");
    }
    ck_assert_int_eq(reply_id(get(node, "orders")), 4001);
    for (int64_t id = 70; id < 100; id++) {
        ck_assert_int_eq(reply_id(get(node, tables[_i].held)), id);
    }
    ck_assert_int_eq(db_max_id(db, "??"), 900);
    ck_assert_str_eq(db_text(db, "%s", definition), before);

    /* The audit must find the row by the same bytes, or it would take the tag for deleted. */
    db_run(db, "DELETE FROM leaf_alloc WHERE biz_tag = 'orders'");
    WAIT_UNTIL(get(node, "orders").status == 404);
    ck_assert_int_eq(reply_id(get(node, tables[_i].held)), 100);
}

TEST_EACH(tags_that_look_like_sql_are_only_text, DB_KINDS)
{
    const char *tags[] = {"o'brien",
                          "back\\",
                          "a%",
                          "a_",
                          "?1",
                          "x'; DELETE FROM leaf_alloc; --",
                          text_repeat("🍃", 128)};
    struct db *db = db_new(_i);
    for (size_t i = 0; i < LENGTH(tags); i++) {
        db_add_tag(db, tags[i], 1000 * (int64_t)i + 1, 10);
    }
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(tags); i++) {
        ck_assert_int_eq(reply_id(get(node, tags[i])), 1000 * (int64_t)i + 1);
    }
    assert_refused(get(node, "' OR ''='"), 404, "unknown_tag");
}

/* Three nodes that reserve all the time. */
static struct history *contend(struct db *db)
{
    const char *const *args = ARGS("--segment-step-max", "3");
    struct history *history = load_run(.nodes = NODES(leafd_start(.db = db, .args = args),
                                                      leafd_start(.db = db, .args = args),
                                                      leafd_start(.db = db, .args = args)),
                                       .path = GET, .clients = 6, .requests = 100);
    assert_rising_on_each_node(history);
    ck_assert_int_gt(db_max_id(db, "orders"), history->highest);
    return history;
}

TEST(server_wide_defaults_are_not_inherited)
{
    struct db_server *server =
        db_server_start(ARGS("--autocommit=0", "--transaction-isolation=READ-UNCOMMITTED",
                             "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
                             "--character-set-server=latin1", "--default-storage-engine=MyISAM",
                             "--wait-timeout=600", "--loose-innodb-snapshot-isolation=ON"));
    struct db *db = db_new_on(server, "leaf");
    db_run(db, "SET GLOBAL completion_type = 1, GLOBAL sql_select_limit = 1");
    ck_assert_int_eq(leafctl(db, "tag", "add", "orders", "--step", "3").status, 0);
    assert_all_served(contend(db));
}

TEST(triggers_on_the_table_do_not_disturb_reservations)
{
    struct db *db = leaf_database("");
    db_add_tag(db, "orders", 1, 3);
    db_run(db, "CREATE TABLE changes (id bigint AUTO_INCREMENT PRIMARY KEY, max_id bigint);"
               "CREATE TRIGGER note AFTER UPDATE ON leaf_alloc FOR EACH ROW"
               " INSERT INTO changes (max_id) VALUES (NEW.max_id)");
    assert_all_served(contend(db));
    ck_assert_int_gt(db_number(db, "SELECT COUNT(*) FROM changes"), 10);
}

TEST(a_myisam_table_which_takes_no_row_locks_neither_repeats_nor_stalls)
{
    /* With GTIDs, MySQL refuses a transaction that writes to both engines. */
    struct db *db = db_new_on(
        db_server_start(ARGS("--loose-gtid-mode=OFF", "--loose-enforce-gtid-consistency=OFF")),
        "leaf");
    db_add_tag(db, "orders", 1, 3);
    db_run(db, "ALTER TABLE leaf_alloc ENGINE = MyISAM");
    assert_all_served(contend(db));
}

/* Returns the URL of an account that has `privileges` on the database alone. */
static const char *narrow_account(struct db *db, const char *privileges)
{
    db_run(db, "CREATE USER %s IDENTIFIED BY 'p@ss/word'; GRANT %s ON %s.* TO %s", db->name,
           privileges, db->name, db->name);
    return textf("mysql://%s:p%%40ss%%2Fword@127.0.0.1:%d/%s", db->name, db->server->port,
                 db->name);
}

TEST(an_account_that_may_not_create_tables_is_told_about_the_script)
{
    struct db *db = leaf_database("");
    db_add_tag(db, "orders", 4001, 10);
    const char *const *args = ARGS("--db-url", narrow_account(db, "SELECT, INSERT, UPDATE"));
    assert_contains(leafd_refusal(.args = args), "sql/mysql.sql");

    db_run(db, "%s", file_text("sql/mysql.sql"));
    db_run(db, "%s", file_text("sql/mysql.sql"));
    assert_contains(leafd_refusal(.args = args), "DELETE on leaf_node, leaf_rate and leaf_receipt");

    db_run(db, "GRANT DELETE ON leaf_node TO %s; GRANT DELETE ON leaf_rate TO %s", db->name,
           db->name);
    struct leafd *node = leafd_start(.args = args);
    ck_assert_int_eq(leafd_id(node, GET), 4001);
    leafd_id(node, "/api/snowflake/get");
    leafd_id(node, "/api/opaque/get/orders");
}

TEST(a_default_login_works_with_and_without_tls_on_offer)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "orders", 1, 10);
    const char *url = narrow_account(db, "ALL");
    /* First, since MySQL 8 asks more of an account's first login than of later ones. */
    leafd_id(leafd_start(.args = ARGS("--db-url", textf("%s?ssl-mode=disabled", url))), GET);
    leafd_id(leafd_start(.args = ARGS("--db-url", url)), GET);
}

TEST(a_wrong_password_ends_the_node_with_the_cause_and_no_fallback)
{
    const char *folder = temp_folder();
    const char *log = leafd_refusal(.db = db_new(DB_MYSQL), .data_dir = folder,
                                    .args = ARGS("--db-password", "not-the-password"));
    assert_contains(log, "Access denied");
    assert_lacks(log, "not-the-password");
    ck_assert_int_ne(access(textf("%s/" DB_EMBEDDED_FILE, folder), F_OK), 0);
}

TEST(a_wrong_database_name_ends_the_node_with_the_cause)
{
    struct db *db = db_new(DB_MYSQL);
    db_run(db, "DROP DATABASE %s", db->name);
    const char *log = leafd_refusal(.db = db);
    assert_contains(log, "Unknown database");
    assert_lacks(log, db->server->password);
}

TEST(a_database_that_is_down_at_start_is_retried)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    db_add_tag(db, "orders", 1, 10);
    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node =
        leafd_wait_listening(leafd_spawn(.db = db, .args = ARGS("--timeout=300ms")));
    ck_assert_int_eq(leafd_get(node, "/healthz").status, 200);
    ck_assert_int_eq(leafd_get(node, "/readyz").status, 503);
    assert_refused(leafd_get(node, GET), 503, "unavailable");
    assert_refused(leafd_get(node, "/api/snowflake/get"), 503, "unavailable");

    proxy_set(db->proxy, PROXY_OPEN);
    WAIT_WITHIN(3000, leafd_get(node, "/readyz").status == 200);
    WAIT_UNTIL(leafd_get(node, GET).status == 200);
    WAIT_UNTIL(leafd_get(node, "/api/snowflake/get").status == 200);
}

TEST(a_wrong_password_found_only_once_the_database_is_up_ends_the_node)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node =
        leafd_wait_listening(leafd_spawn(.db = db, .args = ARGS("--db-password", "wrong")));
    proxy_set(db->proxy, PROXY_OPEN);
    assert_contains(leafd_wait_refusal(node), "Access denied");
}
