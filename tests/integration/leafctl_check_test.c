/* leafctl check. */
#include "tests/support/leafctl.h"

/* Expects the exit status, and gives the findings as lines of "result subject: message". */
static const char *findings(struct outcome outcome, int status)
{
    ck_assert_msg(outcome.status == status, "status %d: %.1500s", outcome.status, outcome.output);
    const char *lines = "";
    size_t index;
    json_t *finding, *all = json_of_output(outcome.output);
    json_array_foreach (all, index, finding) {
        lines = textf("%s%s %s: %s\n", lines, json_text(finding, "result"),
                      json_text(finding, "subject"), json_text(finding, "message"));
    }
    return lines;
}

#define checked(status, db, ...) findings(leafctl(db, "--json", __VA_ARGS__), status)

TEST_EACH(a_sound_store_passes, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "a", "b.c");
    const char *found = checked(0, db, "check");
    assert_contains(found, "ok tags");
    assert_contains(found, _i == DB_EMBEDDED ? "ok file" : "ok durability");
}

TEST_EACH(tags_that_will_surprise_are_flagged, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "a", "a-", "a.b", "lowered");
    leafctl_ok(db, "tag", "advance", "lowered", "900");
    db_run(db, "UPDATE leaf_alloc SET max_id = 5 WHERE biz_tag = 'lowered'");
    db_add_tag(db, "pasted\r", 1, 10);
    db_add_tag(db, "spent", INT64_MAX, 10);
    const char *found = checked(0, db, "check");
    assert_contains(found, "warning tags: Java Leaf serves \"a.b\" from \"a\"");
    assert_contains(found, "tag advance with 900");
    assert_contains(found, "\"pasted\r\" cannot be asked for");
    assert_contains(found, "\"spent\" has no IDs left");
    ck_assert_uint_eq(text_count(found, "warning tags"), 4);
}

TEST(only_adding_a_tag_makes_a_store_that_no_setting_names)
{
    const char *folder = temp_folder();
    assert_contains(checked(1, NULL, "check", "--data-dir", folder), "no store is named");
    const char *const *commands[] = {ARGS("tag", "list"), ARGS("node", "list"),
                                     ARGS("worker", "list"), ARGS("tag", "advance", "a", "5"),
                                     ARGS("store", "show")};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const char *const *args = args_join(commands[i], ARGS("--data-dir", folder));
        assert_failed(process_finish(leafctl_spawn(NULL, args)), 1, "no store is named");
    }
    assert_contains(leafd_refusal(.data_dir = folder), "no store is named");

    leafctl_ok(NULL, "tag", "add", "a", "--data-dir", folder);
    checked(0, NULL, "check", "--data-dir", folder);
    ck_assert_int_eq(leafd_id(leafd_start(.data_dir = folder), "/api/segment/get/a"), 1);
}

TEST(settings_that_would_stop_a_node_fail)
{
    struct db *db = db_new(DB_EMBEDDED);
    assert_contains(checked(1, db, "check", "--snowflake-worker", "600"), "failed settings");
    assert_contains(checked(1, db, "check", "--snowflake-epoch", "9000-01-01"),
                    "before leaf.snowflake.epoch");
    assert_contains(checked(1, db, "check", "--snowflake-bits", "30,0,10,12"), "have run out");
    assert_contains(checked(1, NULL, "check", "--data-dir", db->data_dir, "--listen", "0.0.0.0:0"),
                    "failed server: leaf.listen: other hosts can reach");
    assert_contains(checked(1, db, "check", "--auth-file", temp_path("absent")),
                    "leaf.auth.file: cannot open");
    const char *tokens = temp_file("tokens", "good orders\nbad @everything\n");
    assert_contains(checked(1, db, "check", "--auth-file", tokens), "tokens:2");
    assert_contains(checked(1, db, "check", "--tls-cert", tokens, "--tls-key", tokens),
                    "failed server: cannot use leaf.tls.cert");
    db_run(db, "INSERT INTO leaf_meta VALUES ('snowflake_layout', 'another')");
    assert_contains(checked(1, db, "check"), "failed snowflake: the snowflake layout recorded");
}

TEST_EACH(a_database_that_refuses_or_a_folder_that_cannot_be_written_fails, DB_SERVERS)
{
    struct db *db = db_new(_i);
    const char *found = checked(1, db, "check", "--db-password", "SECRET");
    assert_contains(found, "failed connection");
    assert_lacks(found, "SECRET");
    assert_contains(checked(1, db, "check", "--data-dir", textf("%s/data", temp_file("file", ""))),
                    "failed data folder");
}

TEST(tables_that_could_repeat_ids_fail_with_the_statement_that_mends_them)
{
    struct db *db = db_new(DB_MYSQL);
    db_create_tables(db);
    db_run(db, "ALTER TABLE leaf_mark ENGINE = MyISAM;"
               "ALTER TABLE leaf_alloc DROP PRIMARY KEY, ADD UNIQUE (biz_tag, step), "
               "MODIFY max_id int NOT NULL");
    const char *found = checked(1, db, "check");
    assert_contains(found, "ALTER TABLE leaf_mark ENGINE = InnoDB");
    assert_contains(found, "ADD UNIQUE (biz_tag)");
    assert_contains(found, "MODIFY max_id bigint");
}

TEST(each_missing_privilege_is_named)
{
    struct db *db = db_new(DB_MYSQL);
    db_create_tables(db);
    const char *user = textf("u%" PRId64, steady_us());
    db_run(db, "CREATE USER %s IDENTIFIED BY 'pw'; GRANT SELECT ON * TO %s", user, user);
    db_run(db, "GRANT UPDATE ON leaf_alloc TO %s; GRANT INSERT ON leaf_mark TO %s", user, user);
    const char *found = checked(1, db, "check", "--db-user", user, "--db-password", "pw");
    db_run(db, "DROP USER %s", user);
    assert_contains(found, "warning privileges: without INSERT ON leaf_alloc");
    assert_contains(found, "GRANT UPDATE ON leaf_mark");
    assert_contains(found, "GRANT UPDATE ON leaf_meta");
    assert_contains(found, "GRANT DELETE ON leaf_node");
    ck_assert_uint_eq(text_count(found, "failed privileges"), 19);
}

TEST(a_server_that_can_lose_commits_is_flagged)
{
    struct db_server *server = db_server_start(ARGS(
        "--innodb-flush-log-at-trx-commit=2", "--log-bin=log", "--server-id=1", "--sync-binlog=0"));
    struct db *db = db_new_on(server, "ids");
    const char *found = checked(1, db, "check");
    assert_contains(found, "failed durability: innodb_flush_log_at_trx_commit is 2");
    assert_contains(found, "warning durability: sync_binlog is 0");
    assert_contains(found, "warning replication: if this server has replicas");

    db_run(db, "SET GLOBAL %s_enabled = ON", db_install_semi_sync(db));
    found = checked(1, db, "check");
    assert_contains(found, "ok privileges");
    assert_contains(found, "warning replication: replication turns asynchronous");

    db_run(db, "SET GLOBAL read_only = ON");
    assert_contains(checked(1, db, "check"), "read-only");
}
