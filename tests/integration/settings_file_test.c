/* Settings files start the real server. */
#include "tests/support/leafd.h"

TEST(the_shipped_file_starts_a_node_once_a_store_is_chosen)
{
    const char *const *args = ARGS("--config", "conf/leaf.properties");
    assert_contains(leafd_refusal(.args = args), "no store is named");
    struct leafd *node = leafd_start(.db = db_new(DB_EMBEDDED), .args = args);
    ck_assert_int_gt(leafd_id(node, "/api/snowflake/get"), 0);
}

TEST(a_java_leaf_file_starts_a_node_on_its_database)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "orders", 7000, 100);
    const char *file =
        temp_file("leaf.properties",
                  textf("\xEF\xBB\xBFleaf.name=com.example.ids\r\n"
                        "#\xBA\xC5\xB6\xCE\r\n"
                        "leaf.segment.enable=true \r\n"
                        "leaf.jdbc.url=jdbc\\:mysql\\://127.0.0.1\\:%d/%s?useSSL=false&\\\r\n"
                        "    characterEncoding=utf8&serverTimezone=GMT%%2B8\r\n"
                        "leaf.jdbc.username=leaf\r\nleaf.jdbc.password=%s\r\n\r\n"
                        "leaf.snowflake.enable=true\r\nleaf.snowflake.zk.address=127.0.0.1\r\n"
                        "leaf.snowflake.port=\r\nspring.freemarker.cache=false\r\n",
                        db->server->port, db->name, db->server->password));
    struct leafd *node = leafd_start(.args = ARGS("--config", file));
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/orders"), 7000);
    ck_assert_int_gt(leafd_id(node, "/api/snowflake/get"), 0);
    process_wait_log(node->process, "leaf.snowflake.zk.address is not needed");
    assert_lacks(process_log(node->process), db->server->password);
}

TEST(the_starters_variables_and_a_placeholder_name_the_database)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "orders", 7000, 100);
    const char *file = temp_file("leaf.properties", "leaf.segment.username=leaf\n"
                                                    "leaf.segment.password=${IDS_PW:}\n"
                                                    "leaf.jdbc.driver-class-name=com.mysql.A\n");
    const char *url =
        textf("LEAF_SEGMENT_URL=jdbc:mysql://127.0.0.1:%d/%s", db->server->port, db->name);
    struct leafd *node = leafd_start(.args = ARGS("--config", file),
                                     .env = ARGS(url, textf("IDS_PW=%s", db->server->password)));
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/orders"), 7000);
}

static const struct {
    const char *file, *variable, *cause;
} mistakes[] = {
    {"leaf.name=a", "LEAF_DB_URL=", "LEAF_DB_URL is empty"},
    {"leaf.name=a", "LEAF_DB_URI=mysql://leaf:SECRET@db/ids", "LEAF_DB_URI is not a setting"},
    {"", NULL, "holds no setting"},
    {"leaf.db.password=SECRET", NULL, "a database user or password is set"},
    {"leaf.db.url=embedded\nleaf.data_dir=\"/srv/ids\"", NULL, ":2: bad leaf.data_dir"},
    {"leaf.db.url=embedded\nleaf.db.password=\nSECRET", NULL, ":3: not a setting"},
};

TEST_EACH(a_mistake_stops_both_programs_before_they_make_a_store, LENGTH(mistakes))
{
    const char *folder = temp_folder();
    const char *const *flags =
        ARGS("--config", temp_file("leaf.properties", mistakes[_i].file), "--data-dir", folder);
    const char *const *programs[] = {ARGS(build_path("leafd"), "--listen", "127.0.0.1:0"),
                                     ARGS(build_path("leafctl"), "tag", "add", "orders")};
    for (size_t i = 0; i < LENGTH(programs); i++) {
        struct outcome outcome = process_finish(
            process_start(ARGS(mistakes[_i].variable), args_join(programs[i], flags)));
        ck_assert_int_ne(outcome.status, 0);
        assert_contains(outcome.log, mistakes[_i].cause);
        assert_lacks(outcome.log, "SECRET");
    }
    ck_assert_str_eq(process_run(ARGS("ls", "-A", folder)).output, "");
}

TEST(a_comment_of_another_syntax_in_the_token_file_stops_the_start)
{
    const char *tokens = temp_file("tokens", "sound orders\n! checkout takes orders\n");
    assert_contains(leafd_refusal(.db = db_new(DB_EMBEDDED), .args = ARGS("--auth-file", tokens)),
                    "tokens:2: this looks like a comment");
}
