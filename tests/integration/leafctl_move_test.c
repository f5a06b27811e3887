/* leafctl move, from any store to a database. */
#include "tests/support/history.h"
#include "tests/support/leafctl.h"

#include <unistd.h>

static const char *const paths[] = {"/api/segment/get/t?count=30", "/api/sequence/get/t",
                                    "/api/opaque/get/t?count=30", "/api/snowflake/get"};

static void take_of_every_kind(struct history *history, const struct leafd *node)
{
    for (size_t i = 0; i < LENGTH(paths); i++) {
        history_take(history, node, paths[i]);
    }
}

static bool is_sealed(struct db *source)
{
    return db_number(source, "SELECT count(*) FROM leaf_meta WHERE name = 'sealed'") == 1;
}

/* A store with a row of every kind, as a node leaves it. */
static struct db *used_store(void)
{
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "t", 500, 10);
    db_run(db, "INSERT INTO leaf_mark (biz_tag, digits, high_water) VALUES ('t', 0, 500), "
               "('t', 15, 70), ('deleted', 0, 900);"
               "INSERT INTO leaf_worker VALUES (0, 1023, 7, 1000, 2000, 'source');"
               "INSERT INTO leaf_meta VALUES ('opaque_key', 'aa'), ('snowflake_layout', 'ours')");
    return db;
}

static const char *joined(struct db *db, const char *columns, const char *order, const char *from)
{
    const bool mysql = db->kind == DB_MYSQL;
    return db_text(db, "SELECT COALESCE(%s(CONCAT(%s)%s ORDER BY %s), '') FROM %s",
                   mysql ? "GROUP_CONCAT" : "string_agg", columns, mysql ? "" : ", ','", order,
                   from);
}

static const char *contents(struct db *db)
{
    return textf(
        "%s; %s; %s; %s", joined(db, "biz_tag, '=', max_id", "biz_tag", "leaf_alloc"),
        joined(db, "biz_tag, '/', digits, '=', high_water", "biz_tag, digits", "leaf_mark"),
        joined(db, "held_by, '=', reserved_until_ms", "worker", "leaf_worker"),
        joined(db, "value", "name", "leaf_meta WHERE name NOT IN ('last_edit', 'identity')"));
}

#define EMPTY "; ; ; 2"
#define MOVED "t=500; deleted/0=900,t/0=500,t/15=70; source=2000; 2,aa,ours"

TEST_EACH(a_node_that_still_runs_on_the_source_repeats_nothing_of_the_targets, DB_SERVERS)
{
    struct db *source = db_new(DB_EMBEDDED), *target = db_new(_i);
    db_create_tables(source);
    leafctl_ok(source, "tag", "add", "t", "订单", "--step", "100", "--description", "kept");
    struct leafd *old = leafd_start(.db = source, .args = ARGS("--timeout", "500ms"));
    struct history *history = history_new();
    take_of_every_kind(history, old);

    /* It goes on reserving for as long as the move runs. */
    struct process *mover = leafctl_spawn(source, ARGS("move", target->url));
    while (process_running(mover)) {
        history_try(history, old, "/api/sequence/get/t");
    }
    assert_contains(assert_succeeded(process_finish(mover)), "tags: 2");
    assert_refused(leafd_get(old, "/api/sequence/get/t"), 503, "unavailable");

    struct leafd *new = leafd_start(.db = target);
    take_of_every_kind(history, new);
    history_take(history, old, paths[0]);
    history_take(history, old, paths[2]);
    assert_unique(history);

    ck_assert_str_eq(db_meta(target, "opaque_key"), db_meta(source, "opaque_key"));
    ck_assert_str_ne(db_meta(target, "identity"), db_meta(source, "identity"));
    assert_contains(leafctl_ok(target, "tag", "list"), "订单  1       100   0           kept");
    assert_contains(leafd_refusal(.db = source), "moved");
    assert_failed(leafctl(source, "tag", "add", "late"), 1, "moved");
}

TEST_EACH(a_database_is_moved_under_load_to_one_of_the_other_kind, DB_SERVERS)
{
    struct db *source = db_new(_i), *target = db_new(DB_SERVERS - 1 - _i);
    const char *folder = temp_path("folder"), *keyed = "/api/id/bills?key=a";
    leafctl_ok(source, "tag", "add", "t", "--step", "100");
    leafctl_ok(source, "tag", "add", "bills", "--keyed");
    struct leafd *old =
        leafd_start(.db = source, .data_dir = folder, .args = ARGS("--timeout", "500ms"));
    struct history *history = history_new(), *bills = history_new();
    WAIT_UNTIL(history_try(bills, old, keyed) != 0);
    take_of_every_kind(history, old);

    const char *const *move = ARGS("move", target->url, "--yes", "--data-dir", folder);
    struct process *mover = leafctl_spawn(source, move);
    while (process_running(mover)) {
        history_try(history, old, "/api/sequence/get/t");
        history_try(bills, old, keyed);
    }
    assert_contains(assert_succeeded(process_finish(mover)), "tags: 2");
    assert_refused(leafd_get(old, "/api/sequence/get/t"), 503, "unavailable");
    process_wait_log(old->process, "has been moved to");
    history_take(history, old, paths[0]);
    leafd_stop(old);

    struct leafd *new = leafd_start(.db = target, .data_dir = folder);
    take_of_every_kind(history, new);
    assert_succeeded(process_finish(leafctl_spawn(source, move)));
    take_of_every_kind(history, new);
    history_take(bills, new, keyed);
    assert_unique(history);
    assert_unique(bills);
    assert_contains(leafd_refusal(.db = source), target->name);
    assert_failed(leafctl(source, "tag", "add", "late"), 1, "moved");
    assert_failed(leafctl(source, "move", db_new(_i)->url, "--yes"), 1, "already sealed");
    assert_failed(leafctl(target, "move", source->url, "--yes"), 1, "moved");
}

TEST_EACH(a_database_is_not_sealed_unasked_or_for_itself, DB_SERVERS)
{
    struct db *source = db_new(_i), *target = db_new(_i);
    db_add_tag(source, "t", 1, 10);
    assert_failed(leafctl(source, "move", target->url), 2, "--yes");
    ck_assert_ptr_null(db_table_names(target));
    assert_failed(leafctl(source, "move", db_behind_proxy(source)->url, "--yes"), 1,
                  "the target is the source");
    ck_assert(!is_sealed(source));
}

/* Holds leafctl at one of its requests, and kills it there. False if it makes fewer than that. */
static bool kill_move_at(struct db *source, struct db *target, enum proxy_fault fault, int step)
{
    proxy_trap(target->proxy, fault, "", step);
    return leafctl_kill_at_trap(leafctl_spawn(source, ARGS("move", target->url)), target->proxy);
}

TEST_EACH(a_kill_at_any_step_leaves_one_writer_at_most_and_a_rerun_finishes, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    enum proxy_fault fault = variant == 0 ? PROXY_HOLD_BEFORE : PROXY_HOLD_AFTER;
    struct db *source = used_store(), *target = db_behind_proxy(db_new(kind));
    db_create_tables(target);
    db_back_up(target);
    int step = 0, kills_after_seal = 0;
    for (; kill_move_at(source, target, fault, step); step++) {
        const char *found = contents(target);
        ck_assert_msg(strcmp(found, EMPTY) == 0 || (strcmp(found, MOVED) == 0 && is_sealed(source)),
                      "after a kill at step %d the target holds: %s", step, found);
        /* Until the seal nothing has changed, so the next round is itself the rerun. */
        if (is_sealed(source)) {
            kills_after_seal++;
            leafctl_ok(source, "move", target->url);
            ck_assert_str_eq(contents(target), MOVED);
            db_restore(target);
            db_run(source, "DELETE FROM leaf_meta WHERE name = 'sealed'");
        }
    }
    ck_assert(kills_after_seal > 5 && step - kills_after_seal > 5);
    ck_assert_str_eq(contents(target), MOVED);
}

TEST_EACH(nothing_reaches_the_target_unless_the_source_is_sealed, DB_SERVERS)
{
    struct db *source = used_store(), *target = db_new(_i);
    db_run(source, "CREATE TRIGGER no_seal BEFORE INSERT ON leaf_meta "
                   "BEGIN SELECT RAISE(ABORT, 'no seal'); END");
    assert_contains(leafctl(source, "move", target->url).log, "no seal");
    ck_assert_str_eq(contents(target), EMPTY);
}

TEST_EACH(nothing_in_the_target_is_lowered_and_a_rerun_changes_nothing, DB_SERVERS)
{
    struct db *source = used_store(), *target = db_new(_i);
    db_add_tag(target, "t", 800, 10);
    db_run(target, "INSERT INTO leaf_mark (biz_tag, digits, high_water) VALUES ('t', 0, 800), "
                   "('t', 15, 20);"
                   "INSERT INTO leaf_worker VALUES (0, 1023, 8, 1500, 3000, 'target')");
    for (int run = 0; run < 2; run++) {
        leafctl_ok(source, "move", target->url);
        ck_assert_str_eq(contents(target),
                         "t=800; deleted/0=900,t/0=800,t/15=70; source=3000; 2,aa,ours");
    }
    db_run(target, "UPDATE leaf_worker SET token = 9, reserved_from_ms = 3000, "
                   "reserved_until_ms = 4000, held_by = 'later'");
    leafctl_ok(source, "move", target->url);
    assert_contains(contents(target), "later=4000");
}

static const struct {
    const char *setup, *cause;
} unfit_targets[] = {
    {"INSERT INTO leaf_meta VALUES ('opaque_key', 'SECRET')", "another opaque key"},
    {"INSERT INTO leaf_meta VALUES ('snowflake_layout', 'theirs')", "\"theirs\""},
    {"ALTER TABLE leaf_alloc CONVERT TO CHARACTER SET latin1;"
     "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('T', 1)",
     "collation"},
};

TEST_EACH(an_unfit_target_is_refused_before_the_source_is_sealed, LENGTH(unfit_targets))
{
    struct db *source = used_store(), *target = db_new(DB_MYSQL);
    db_create_tables(target);
    db_run(target, "%s", unfit_targets[_i].setup);
    const char *before = contents(target);
    struct outcome outcome = leafctl(source, "move", target->url);
    assert_failed(outcome, 1, unfit_targets[_i].cause);
    assert_lacks(outcome.log, "SECRET");
    ck_assert(!is_sealed(source));
    ck_assert_str_eq(contents(target), before);
}

TEST_EACH(a_store_is_moved_to_one_database_only, DB_SERVERS)
{
    struct db *source = used_store(), *first = db_new(_i), *second = db_new(_i);
    leafctl_ok(source, "move", first->url);
    assert_failed(leafctl(source, "move", second->url), 1, first->name);
    assert_lacks(db_meta(source, "sealed"), "@");
}

TEST(a_missing_source_is_refused_and_not_made)
{
    const char *folder = temp_path("mistyped");
    assert_failed(leafctl(NULL, "move", db_new(DB_MYSQL)->url, "--data-dir", folder), 1,
                  "cannot find");
    ck_assert_int_ne(access(folder, F_OK), 0);
}
