/* From release 1.0.0, with what its own programs have written, and back to it. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/load.h"
#include "tests/support/released.h"

#define FOREIGN "belongs to another store"

static const char *old_folder(const struct db *db, struct issued issued)
{
    struct leafd *node = issued_take(issued, leafd_start(.db = db, .program = OLD_LEAFD));
    leafd_stop(node);
    return node->options.data_dir;
}

static struct leafd *replace(struct leafd *node, const char *program)
{
    leafd_stop(node);
    struct leafd_options options = node->options;
    options.program = program;
    return leafd_wait_ready(leafd_spawn_with(options));
}

TEST_EACH(a_rolling_upgrade_and_its_undoing_fail_no_request_and_repeat_no_id, OLD_KINDS)
{
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *nodes[3];
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        nodes[i] = leafd_start(.db = db, .program = OLD_LEAFD,
                               .args = ARGS("--segment-step-max=100", "--timeout=15s",
                                            i == 0 ? "--snowflake-worker=7" : NULL));
    }
    const struct issued issued = issued_new();
    struct history *const histories[] = {issued.plain, issued.plain, issued.opaque,
                                         issued.snowflake};
    const char *const paths[] = {SEGMENT "?count=10", SEQUENCE, OPAQUE "?count=10", SNOWFLAKE};
    const char *const programs[] = {NULL, OLD_LEAFD, NULL};
    for (size_t turn = 0; turn < LENGTH(programs) * LENGTH(nodes); turn++) {
        struct load *loads[LENGTH(paths)];
        for (size_t i = 0; i < LENGTH(paths); i++) {
            loads[i] = load_start(.nodes = NODES(nodes[(turn + 1) % 3], nodes[(turn + 2) % 3]),
                                  .path = paths[i], .clients = 2, .pause_ms = 2);
        }
        nodes[turn % 3] = replace(nodes[turn % 3], programs[turn / 3]);
        for (size_t i = 0; i < LENGTH(paths); i++) {
            load_wait_served(loads[i], 20);
            history_add_all(histories[i], load_stop(loads[i]));
            history_take(histories[i], nodes[turn % 3], paths[i]);
        }
        assert_lacks(process_log(nodes[turn % 3]->process), "lost");
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        assert_all_served(histories[i]);
        assert_unique(histories[i]);
    }
    ck_assert_int_lt(issued.plain->highest, 1000000);
}

TEST_EACH(an_old_store_goes_on_with_no_gap_and_decodes_as_before, OLD_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = old_store(old_kinds[_i]);
    const char *folder = old_folder(db, issued);
    const char *old_id = textf("%" PRId64, issued.opaque->highest);
    const char *decoded = old_leafctl(db, "decode", "opaque", "orders", old_id);
    const int64_t next = db_max_id(db, "orders");

    ck_assert_str_eq(leafctl_ok(db, "decode", "opaque", "orders", old_id), decoded);
    assert_contains(leafctl_ok(db, "tag", "list"), "orders");
    leafctl_ok(db, "node", "list");
    assert_contains(leafctl_ok(db, "store", "show"), "identity: none");
    struct leafd *node = leafd_start(.db = db, .data_dir = folder);
    ck_assert_int_eq(history_take(issued.plain, node, SEQUENCE), next);
    issued_take(issued, node);
    assert_lacks(leafctl_ok(db, "store", "show"), "identity: none");
    const char *new_id = textf("%" PRId64, leafd_id(node, OPAQUE));
    ck_assert_str_eq(leafctl_ok(db, "decode", "opaque", "orders", new_id),
                     old_leafctl(db, "decode", "opaque", "orders", new_id));
}

TEST_EACH(an_old_memory_still_repairs_a_restore, OLD_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = old_store(old_kinds[_i]);
    const char *dump = dump_take(db), *folder = old_folder(db, issued);
    dump_restore(db, dump);
    struct leafd *node = issued_take(issued, leafd_start(.db = db, .data_dir = folder));
    assert_contains(process_log(node->process), "has lost");
}

TEST(a_dump_from_before_the_upgrade_is_repaired_after_it)
{
    const struct issued issued = issued_new();
    struct db *db = old_store(DB_MYSQL);
    const char *folder = old_folder(db, issued), *dump = dump_take(db);
    struct leafd *node = issued_take(issued, leafd_start(.db = db, .data_dir = folder));
    const char *shown = leafctl_ok(db, "store", "show");
    issued_take(issued, node);
    dump_restore(db, dump);
    issued_take(issued, leafd_start(.db = db));
    issued_take(issued, node);
    ck_assert_str_eq(leafctl_ok(db, "store", "show"), shown);
}

TEST(an_old_folder_goes_only_to_a_store_of_the_name_that_it_served)
{
    const struct issued issued = issued_new();
    struct db *db = old_store(DB_MYSQL), *other = old_store(DB_MYSQL);
    const char *folder = old_folder(db, issued);
    assert_contains(leafd_refusal(.db = other, .data_dir = folder), FOREIGN);
    assert_contains(leafd_refusal(.data_dir = folder, .args = ARGS("--db-url=embedded")), FOREIGN);
    const char *embedded = old_folder(old_store(DB_EMBEDDED), issued_new());
    assert_contains(leafd_refusal(.db = other, .data_dir = embedded), "leafctl move");
    issued_take(issued, leafd_start(.db = db_behind_proxy(db), .data_dir = folder));
}

/* The old release may or may not have served the target from it since. */
TEST_EACH(a_folder_that_the_old_release_moved_belongs_to_the_target, 2)
{
    const struct issued issued = issued_new();
    struct db *embedded = old_store(DB_EMBEDDED), *db = db_new(DB_MYSQL);
    const char *folder = old_folder(embedded, issued);
    old_leafctl(embedded, "move", db->url);
    if (_i == 1) {
        leafd_stop(
            issued_take(issued, leafd_start(.db = db, .data_dir = folder, .program = OLD_LEAFD)));
    }
    assert_contains(leafd_refusal(.db = embedded), "moved");
    assert_contains(leafd_refusal(.db = db_new(DB_MYSQL), .data_dir = folder), FOREIGN);
    issued_take(issued, leafd_start(.db = db, .data_dir = folder));
}

TEST_EACH(an_old_pin_file_keeps_its_time, 2)
{
    struct db *db = _i == 0 ? NULL : db_behind_proxy(db_new(DB_MYSQL));
    const char *const *args = ARGS("--snowflake-worker=7", "--segment-enable=false");
    fake_clock_set(3600000);
    struct leafd *node =
        leafd_start(.db = db, .args = args, .program = OLD_LEAFD, .fake_clock = true);
    const int64_t last = leafd_id(node, SNOWFLAKE);
    leafd_kill(node);
    if (db) {
        proxy_set(db->proxy, PROXY_DOWN);
    }
    node = leafd_start(.db = db, .args = args, .data_dir = node->options.data_dir);
    ck_assert_int_gt(leafd_id(node, SNOWFLAKE), last);
}

/* Release 1.0.0 asked for these rights alone. */
TEST(an_account_with_the_old_grants_is_told_what_it_lacks)
{
    struct db *db = old_store(DB_MYSQL), *limited = db_second_session(db);
    db_run(db,
           "CREATE USER %s@'%%' IDENTIFIED BY 'secret'; GRANT SELECT, INSERT, UPDATE ON %s.* TO "
           "%s@'%%'",
           db->name, db->name, db->name);
    limited->url = textf("mysql://%s:secret@%s", db->name, strchr(db->url, '@') + 1);
    const char *refusal = leafd_refusal(.db = limited);
    assert_contains(refusal, "mysql.sql");
    assert_contains(refusal, "DELETE");

    db_run(db, "%s", file_text("sql/mysql.sql"));
    assert_contains(leafd_refusal(.db = limited), "DELETE");
    db_run(db, "GRANT DELETE ON %s.* TO %s@'%%'", db->name, db->name);
    struct leafd *node = issued_take(issued_new(), leafd_start(.db = limited));
    assert_lacks(process_log(node->process), "reservations wait");
}

/* Release 1.0.0's own leafd and leafctl use most of its leaf.h. */
TEST_EACH(programs_built_against_the_old_header_run_on_this_library, OLD_KINDS)
{
    const char *folder = test_keep(realpath(build_path("."), NULL));
    const char *const *env = ARGS(textf("LD_LIBRARY_PATH=%s", folder));
    const char *program = build_path("tests/old-leafd");
    assert_contains(process_finish(process_start(env, ARGS("ldd", program))).output,
                    textf("%s/libleaf.so", folder));

    const struct issued issued = issued_new();
    struct db *db = old_store(old_kinds[_i]);
    struct leafd *node =
        leafd_start(.db = db, .data_dir = old_folder(db, issued), .program = program, .env = env);
    issued_take(issued, node);
    ck_assert_int_eq(leafd_metric(node, "leaf_store_up"), 1);
    assert_contains(leafd_get(node, "/api/status").body, "\"orders\"");
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_node"), 1);
}
