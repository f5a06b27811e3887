/* Shutting release 1.0.0 out of a store that it made, with its real programs at work. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/load.h"
#include "tests/support/released.h"

#define IMPATIENT ARGS("--timeout=300ms")
#define BUSY ARGS("--segment-step-max=100", "--timeout=15s")

static int64_t failures_of(const struct leafd *node)
{
    return leafd_metric(node, "leaf_store_failures_total");
}

/* An account with the grants that a node needs. */
static struct db *without_alter(struct db *db)
{
    struct db *limited = db_second_session(db);
    db_run(db, "%s", file_text("sql/mysql.sql"));
    db_run(db,
           "CREATE USER %s@'%%' IDENTIFIED BY 'secret'; GRANT SELECT, INSERT, UPDATE, DELETE ON "
           "%s.* TO %s@'%%'",
           db->name, db->name, db->name);
    limited->url = textf("mysql://%s:secret@%s", db->name, strchr(db->url, '@') + 1);
    return limited;
}

TEST_EACH(a_new_store_is_born_fenced, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafctl_ok(db, "tag", "add", "orders");
    ck_assert_str_eq(db_meta(db, "format"), "2");
    leafctl_ok(db, "store", "fence");
    if (_i == DB_MYSQL || _i == DB_EMBEDDED) {
        assert_contains(leafd_refusal(.db = db, .program = OLD_LEAFD), "format 2");
    }
}

TEST_EACH(a_running_old_node_is_heeded_and_then_neither_reserves_nor_extends, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *old = leafd_start(.db = db, .program = OLD_LEAFD, .args = IMPATIENT);
    const int64_t last = leafd_id(old, SEQUENCE);
    leafd_id(old, SNOWFLAKE);
    assert_failed(leafctl(db, "store", "fence"), 1, "leafctl store fence --yes");
    ck_assert_str_eq(db_meta(db, "format"), "1");
    ck_assert_int_eq(leafd_id(old, SEQUENCE), last + 1);

    leafctl_ok(db, "store", "fence", "--yes");
    ck_assert_str_eq(db_meta(db, "format"), "2");
    /* The columns alone must stop it, though it is eager to put back a span that seems lost. */
    db_run(db, "UPDATE leaf_meta SET value = '1' WHERE name = 'format';"
               "UPDATE leaf_worker SET reserved_until_ms = 5");
    const int64_t failures = failures_of(old);
    WAIT_UNTIL(failures_of(old) > failures + 5);
    const char *const paths[] = {SEQUENCE, SEGMENT, OPAQUE};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        ck_assert_int_eq(leafd_get(old, "%s", paths[i]).status, 503);
    }
    ck_assert_int_eq(db_max_id(db, "orders"), last + 2);
    ck_assert_int_eq(db_number(db, "SELECT MAX(reserved_until_ms) FROM leaf_worker"), 5);
    leafd_kill(old);
}

TEST_EACH(the_lease_of_a_new_node_needs_no_confirmation_even_if_it_was_killed, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, SNOWFLAKE);
    leafd_kill(node);
    leafd_id(leafd_start_again(node), SNOWFLAKE);
    ck_assert_str_eq(db_meta(db, "format"), "1");
    leafctl_ok(db, "store", "fence");
}

TEST_EACH(new_nodes_ride_through_half_a_fence_and_two_at_once, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db, .args = BUSY), leafd_start(.db = db, .args = BUSY));
    const char *const paths[] = {SEGMENT "?count=30", SEQUENCE, OPAQUE "?count=30"};
    struct load *loads[LENGTH(paths)];
    for (size_t i = 0; i < LENGTH(paths); i++) {
        loads[i] = load_start(.nodes = nodes, .path = paths[i], .clients = 4, .pause_ms = 2);
        load_wait_served(loads[i], 20);
    }
    db_run(db, "ALTER TABLE leaf_worker %s",
           db->kind == DB_MYSQL ? "CHANGE holder held_by varchar(255) NOT NULL"
                                : "RENAME COLUMN holder TO held_by");
    load_wait_served(loads[1], 20);
    leafd_id(leafd_start(.db = db), SNOWFLAKE);
    leafctl_ok(db, "tag", "advance", "orders", "2");

    struct process *other = leafctl_spawn(db, ARGS("store", "fence"));
    leafctl_ok(db, "store", "fence");
    assert_succeeded(process_finish(other));
    struct history *all = history_new();
    for (size_t i = 0; i < LENGTH(paths); i++) {
        load_wait_served(loads[i], 50);
        struct history *history = load_stop(loads[i]);
        assert_all_served(history);
        history_add_all(all, history);
    }
    assert_unique(all);
    ck_assert_int_eq(db_number(db, "SELECT MAX(drop_under) FROM leaf_mark"), 2);
    ck_assert_int_lt(db_max_id(db, "orders"), 1000000);
    assert_lacks(process_log(nodes[0]->process), "failing");
}

TEST(new_nodes_ride_through_the_restore_of_a_dump_from_before_the_fence)
{
    struct db *db = old_store(DB_MYSQL);
    const struct issued issued = issued_new();
    struct leafd *node = issued_take(issued, leafd_start(.db = db, .args = BUSY));
    const char *dump = dump_take(db);
    leafctl_ok(db, "store", "fence");
    issued_take(issued, node);
    dump_restore(db, dump);
    issued_take(issued, node);
    ck_assert_str_eq(db_meta(db, "format"), "1");
    leafctl_ok(db, "store", "fence");
    issued_take(issued, node);
}

TEST(an_account_without_alter_is_told_sql_that_works)
{
    struct db *db = old_store(DB_MYSQL), *limited = without_alter(db);
    const struct outcome refused = leafctl(limited, "store", "fence");
    assert_failed(refused, 1, "GRANT ALTER");
    ck_assert_str_eq(db_meta(db, "format"), "1");
    db_run(db, "%s", strstr(refused.log, "ALTER TABLE"));
    leafctl_ok(limited, "store", "fence");
    ck_assert_str_eq(db_meta(db, "format"), "2");
    issued_take(issued_new(), leafd_start(.db = limited));
}

TEST(a_script_that_adds_a_first_rule_is_told_of_the_fence)
{
    struct leafd *node =
        leafd_start(.db = without_alter(old_store(DB_MYSQL)),
                    .args = ARGS("--auth-file", temp_file("tokens", "deploy @admin\n")));
    struct reply reply =
        fetch(.url = textf("%s/api/tags/t", node->url), .method = "PUT",
              .headers = ARGS("Authorization: Bearer deploy"), .body = "{\"max\":9}");
    assert_refused(reply, 503, "unavailable");
    assert_contains(reply.body, "GRANT ALTER");
}

TEST_EACH(a_move_leaves_each_store_its_format, 2)
{
    struct db *source = _i == 0 ? old_store(DB_EMBEDDED) : db_new(DB_EMBEDDED);
    struct db *target = _i == 0 ? db_new(DB_MYSQL) : old_tables(db_new(DB_MYSQL));
    leafctl_ok(source, "tag", "add", "orders", "--if-missing");
    const struct issued issued = issued_new();
    leafd_stop(issued_take(issued, leafd_start(.db = source)));
    leafctl_ok(source, "move", target->url);
    ck_assert_str_eq(db_meta(target, "format"), _i == 0 ? "2" : "1");
    issued_take(issued, leafd_start(.db = target, .program = _i == 0 ? NULL : OLD_LEAFD));
}

TEST_EACH(only_a_rule_that_is_really_added_or_set_fences, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    leafctl_ok(db, "tag", "add", "plain");
    leafctl_ok(db, "tag", "set", "plain", "--step=5", "--max=none");
    leafctl_ok(db, "tag", "add", "orders", "--max=9", "--if-missing");
    assert_failed(leafctl(db, "tag", "add", "orders", "--max=9"), 1, "already exists");
    struct leafd *old = leafd_start(.db = db, .program = OLD_LEAFD, .args = IMPATIENT);
    leafd_id(old, SNOWFLAKE);
    assert_failed(leafctl(db, "tag", "add", "t", "--keyed"), 1, "--yes");
    assert_failed(leafctl(db, "tag", "set", "orders", "--mode=segment"), 1, "--yes");
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_rule"), 0);
    leafd_id(old, SEQUENCE);

    leafctl_ok(db, "tag", "add", "t", "--keyed", "--yes");
    ck_assert_int_eq(leafd_get(old, SEQUENCE).status, 503);
    leafd_kill(old);
}

/* The node itself fences if nothing speaks against it. */
TEST_EACH(a_rule_inserted_in_sql_stops_only_its_tag_until_the_fence, 3)
{
    struct db *db = old_store(_i == 0 ? DB_EMBEDDED : DB_MYSQL);
    struct leafd *old = _i < 2 ? leafd_start(.db = db, .program = OLD_LEAFD) : NULL;
    WAIT_UNTIL(old == NULL || leafd_get(old, SNOWFLAKE).status == 200);
    struct leafd *node = leafd_start(.db = _i == 2 ? without_alter(db) : db);
    db_run(db, "INSERT INTO leaf_rule (biz_tag, pattern) VALUES ('t', 'A{0}');"
               "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('t', 1, 10)");
    struct reply reply = leafd_get(node, "/api/id/t");
    ck_assert_int_ne(reply.status, 200);
    assert_contains(reply.body, "leafctl store fence");
    assert_contains(leafctl(db, "check").output, "leafctl store fence");
    leafd_id(node, SEQUENCE);
    ck_assert_int_eq(leafd_get(node, "/readyz").status, 200);
    ck_assert_str_eq(db_meta(db, "format"), "1");

    leafctl_ok(db, "store", "fence", "--yes");
    WAIT_UNTIL((reply = leafd_get(node, "/api/id/t")).status == 200);
    ck_assert_str_eq(reply.body, "A1");
}

TEST_EACH(a_node_fences_by_itself_when_no_old_one_is_at_work, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *node = leafd_start(.db = db, .args = BUSY);
    db_run(db, "INSERT INTO leaf_rule (biz_tag, max) VALUES ('orders', 1000)");
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    ck_assert_str_eq(db_meta(db, "format"), "2");
}

TEST(a_move_with_rules_fences_its_target_or_seals_nothing)
{
    struct db *source = db_new(DB_EMBEDDED), *target = old_tables(db_new(DB_MYSQL));
    db_create_tables(source);
    leafctl_ok(source, "tag", "add", "t", "--max=9");
    struct leafd *old = leafd_start(.db = target, .program = OLD_LEAFD);
    leafd_id(old, SNOWFLAKE);
    assert_failed(leafctl(source, "move", target->url), 1, "leafctl store fence");
    leafctl_ok(source, "tag", "add", "unsealed");
    leafd_stop(old);
    WAIT_UNTIL(leafctl(source, "move", target->url).status == 0);
    ck_assert_str_eq(db_meta(target, "format"), "2");
}
