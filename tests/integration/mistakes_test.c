/* Tables and servers that are not as leafd needs them. */
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"
#include "tests/support/library.h"

TEST(programs_that_name_no_store_get_none)
{
    leaf_node *node = NULL;
    ck_assert_int_eq(leaf_open(NULL, NULL, &node, &last_error), LEAF_MISCONFIGURED);
    assert_contains(last_error.message, "leaf.db.url");
}

TEST_EACH(a_tag_renamed_in_sql_gives_no_opaque_ids_until_an_operator_has_decided, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "orders");
    struct leafd *node = leafd_start(.db = db);
    const int64_t last = leafd_id(node, SEQUENCE);
    leafd_id(node, OPAQUE "?digits=8");
    db_run(db, "UPDATE leaf_alloc SET biz_tag = 'sales' WHERE biz_tag = 'orders'");

    ck_assert_int_gt(leafd_id(node, "/api/sequence/get/sales"), last);
    const struct leafd *const askers[] = {node, leafd_start(.db = db)};
    for (size_t i = 0; i < LENGTH(askers); i++) {
        const struct reply reply = leafd_get(askers[i], "/api/opaque/get/sales?digits=8");
        assert_refused(reply, 503, "unavailable");
        assert_contains(reply.body, "leafctl tag accept");
    }
    leafd_id(node, "/api/opaque/get/sales?digits=9");
    leafctl_ok(db, "tag", "add", "coupons");
    leafd_id(node, "/api/opaque/get/coupons?digits=8");
    leafctl_ok(db, "tag", "accept", "sales");
    WAIT_UNTIL(leafd_get(node, "/api/opaque/get/sales?digits=8").status == 200);
}

TEST(counters_in_a_table_of_another_name_are_refused_with_the_view_that_serves_them)
{
    struct db *db = db_new(DB_MYSQL);
    db_run(db,
           "CREATE TABLE t_leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint NOT NULL, "
           "step int NOT NULL, description varchar(256)) ENGINE = InnoDB;"
           "INSERT INTO t_leaf_alloc VALUES ('orders', 5000, 100, NULL)");
    assert_failed(leafctl(db, "tag", "add", "orders"), 1, "CREATE VIEW");
    const char *view = strstr(leafd_refusal(.db = db), "CREATE VIEW");
    ck_assert_ptr_nonnull(view);
    ck_assert_ptr_null(db_text(db, "SHOW TABLES LIKE 'leaf_alloc'"));

    db_run(db, "%.*s", (int)strcspn(view, "\n"), view);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 5000);
    issued_take(issued_new(), node);
    leafctl_ok(db, "check");
}

TEST(a_database_that_can_lose_commits_is_reported_by_the_node)
{
    struct db *db = db_new_on(db_server_start(ARGS("--innodb-flush-log-at-trx-commit=2",
                                                   "--log-bin=binlog", "--server-id=1")),
                              "ids");
    struct leafd *node = leafd_start(.db = db);
    process_wait_log(node->process, "innodb_flush_log_at_trx_commit is 2");
    process_wait_log(node->process, "asynchronous");
    WAIT_UNTIL(leafd_metric(node, "leaf_store_at_risk{risk=\"asynchronous\"}") == 1);
    assert_contains(leafd_get(node, "/api/status").body, "they are asynchronous");
}
