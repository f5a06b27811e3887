/* A split that is refused, killed, or undone by a restore. */
#include "settings/url.h"
#include "store/ledger.h"
#include "tests/support/dump.h"
#include "tests/support/split.h"

/* A store with a row of every kind, which no node has used. */
static struct db *used_store(int kind)
{
    struct db *db = db_new(kind);
    db_add_tag(db, "t", 5000500, 10);
    leafctl_ok(db, "tag", "add", "k", "--keyed");
    db_run(db, "INSERT INTO leaf_mark (biz_tag, digits, high_water) VALUES ('t', 0, 5000500), "
               "('t', 15, 70), ('deleted', 0, 900);"
               "INSERT INTO leaf_counter VALUES ('k', 0, 'a', 5000040, 1);"
               "INSERT INTO leaf_worker VALUES (0, 1019, 7, 1000, 2000, 'source')");
    return db;
}

static const char *contents(struct db *db)
{
    static const char *const sums[] = {"SUM(max_id) FROM leaf_alloc",
                                       "SUM(high_water) FROM leaf_mark",
                                       "SUM(next_id) FROM leaf_counter", "COUNT(*) FROM leaf_rule",
                                       "SUM(reserved_until_ms) FROM leaf_worker"};
    const char *text =
        textf("%s %s", db_meta(db, "opaque_key") ?: "", db_meta(db, "snowflake_layout") ?: "");
    for (size_t i = 0; i < LENGTH(sums); i++) {
        text = textf("%s %s", text, db_text(db, "SELECT %s", sums[i]) ?: "");
    }
    return text;
}

static bool has_lanes(struct db *db, const char *lanes)
{
    return strcmp(db_meta(db, "lanes") ?: "", lanes) == 0;
}

static void assert_is_refused(struct db *source, struct outcome outcome, int status,
                              const char *cause)
{
    assert_failed(outcome, status, cause);
    ck_assert(has_lanes(source, "") || has_lanes(source, "0-9"));
    ck_assert_ptr_null(db_meta(source, "opaque_key"));
}

static int64_t table_count(struct db *db)
{
    return db_number(db, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = '%s'",
                     db->kind == DB_MYSQL ? db->name : "public");
}

TEST_EACH(a_wrong_url_list_or_target_changes_nothing, DB_SERVERS)
{
    struct db *source = used_store(_i), *target = db_new(_i), *busy = db_new(_i);
    struct db *served = db_new(_i);
    db_add_tag(busy, "theirs", 1, 1);
    leafd_stop(leafd_start(.db = served));
    const struct {
        const char *url, *lanes;
        int status;
        const char *cause;
    } cases[] = {
        {"embedded", "5-9", 2, "must be a database"},
        {"redis://127.0.0.1/0", "5-9", 2, "bad URL"},
        {target->url, "9-5", 2, "bad lanes"},
        {target->url, "5-10", 2, "bad lanes"},
        {target->url, "0-4", 2, "keeps its lowest lane"},
        {source->url, "5-9", 1, "this store itself"},
        {busy->url, "5-9", 1, "in use"},
        {served->url, "5-9", 1, "in use"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_is_refused(
            source,
            leafctl(source, "store", "split", cases[i].url, "--lanes", cases[i].lanes, "--yes"),
            cases[i].status, cases[i].cause);
    }
    assert_is_refused(source, leafctl(source, "store", "split", target->url, "--yes"), 2,
                      "--lanes");
    assert_is_refused(source, leafctl(source, "store", "split", target->url, "--lanes", "5-9"), 2,
                      "--yes");
    struct db *far = db_behind_proxy(target);
    proxy_set(far->proxy, PROXY_DOWN);
    assert_is_refused(source, try_split(source, far, "5-9"), 3, "the target: ");
    ck_assert_int_eq(table_count(target), 0);
    ck_assert_ptr_null(db_meta(busy, "lanes"));
}

TEST(a_split_that_would_strand_a_pin_a_store_or_a_tag_is_refused)
{
    struct db *source = used_store(DB_EMBEDDED), *target = db_new(DB_MYSQL);
    assert_is_refused(source,
                      leafctl(source, "store", "split", target->url, "--lanes", "5-9", "--yes",
                              "--snowflake-lease-from", "1021"),
                      1, "target would have no snowflake worker");
    leafctl_ok(source, "tag", "add", "small", "--max", "4999999");
    assert_is_refused(source, try_split(source, target, "5-9"), 1, "\"small\" ends at 4999999");
    leafctl_ok(source, "tag", "set", "small", "--max", "5000000");
    db_run(source, "UPDATE leaf_store SET phase = 3");
    assert_is_refused(source, try_split(source, target, "5-9"), 1, "store resume");
    db_run(source, "UPDATE leaf_store SET phase = 0");
    const char *const *pin = ARGS("--snowflake-worker", "17", "--snowflake-borrow", "100ms");
    struct leafd *pinned = leafd_start(.db = source, .args = pin);
    assert_is_refused(source, try_split(source, target, "5-9"), 1,
                      "worker 17 of datacenter 0 is pinned");
    ck_assert_int_eq(table_count(target), 0);

    leafd_stop(pinned);
    split(source, target, "5-9");
    assert_contains(leafd_refusal(.db = source, .args = pin), "worker 17 is in lane 7");
    struct leafd *heir = leafd_start(.db = target, .args = pin);
    ck_assert(is_snowflake_in("7", leafd_id(heir, "/api/snowflake/get")));
    assert_failed(try_split(source, db_new(DB_MYSQL), "4-5"), 1, "lane 5 belongs to another store");
    assert_failed(try_split(source, target, "4"), 1, "in use");
}

/* Holds leafctl at one of its requests, and kills it there. False if it makes fewer than that. */
static bool kill_split_at(struct db *source, struct db *target, struct proxy *proxy,
                          const char *text, int step)
{
    proxy_trap(proxy, PROXY_HOLD_AFTER, text, step);
    struct process *tool =
        leafctl_spawn(source, ARGS("store", "split", target->url, "--lanes", "5-9", "--yes"));
    return leafctl_kill_at_trap(tool, proxy);
}

/* Kills it after each request through the proxy that has `text`. True if a kill came between the
 * source's giving the lanes up and the target's opening. */
static bool sweep(const char *text, struct db *source, struct db *target, struct proxy *proxy)
{
    struct db *rival = db_new(DB_MYSQL);
    int unfinished = 0;
    for (int step = 0; kill_split_at(source, target, proxy, text, step); step++) {
        if (has_lanes(target, "")) {
            ck_assert(has_lanes(source, ""));
            continue;
        }
        if (has_lanes(target, "5-9")) {
            ck_assert(has_lanes(source, "0-4"));
            ck_assert_str_eq(contents(target), contents(source));
        } else if (has_lanes(source, "0-4") && unfinished++ == 0) {
            assert_contains(leafd_refusal(.db = target), "awaits lanes 5-9");
            assert_failed(leafctl(target, "tag", "add", "early"), 1, "awaits lanes 5-9");
            assert_failed(try_split(source, rival, "5-9"), 1, "belongs to another store");
        }
        split(source, target, "5-9");
        ck_assert(has_lanes(source, "0-4") && has_lanes(target, "5-9"));
        ck_assert_str_eq(contents(target), contents(source));
        db_restore(source);
        db_restore(target);
    }
    return unfinished > 0;
}

/* A slow server is greeted more than once, which shifts the count, so a sweep can miss a step. */
static void kill_after_each(const char *text, struct db *source, struct db *target,
                            struct proxy *proxy)
{
    db_create_tables(target);
    db_back_up(source);
    db_back_up(target);
    for (int sweeps = 1; !sweep(text, source, target, proxy); sweeps++) {
        ck_assert_int_lt(sweeps, 3);
        db_restore(source);
        db_restore(target);
    }
}

TEST_EACH(a_kill_after_any_write_to_the_source_leaves_a_rerun_to_finish, DB_SERVERS)
{
    struct db *source = db_behind_proxy(used_store(_i));
    kill_after_each("INSERT", source, db_new(_i), source->proxy);
}

TEST_EACH(a_kill_after_any_commit_to_the_target_leaves_a_rerun_to_finish, DB_SERVERS)
{
    struct db *target = db_behind_proxy(db_new(_i));
    kill_after_each("COMMIT", used_store(DB_EMBEDDED), target, target->proxy);
}

TEST_EACH(lanes_change_only_between_the_writes_of_nodes, DB_SERVERS)
{
    struct db *source = used_store(_i), *target = db_new(_i);
    leafd_stop(leafd_start(.db = source));
    struct config config = {.timeout_ms = PATIENCE_MS};
    leaf_error error;
    ck_assert_int_eq(url_parse(source->url, &config.db, &error), LEAF_OK);
    struct connection node = connection_to_store(&config);
    node.pass =
        (struct pass){db_number(source, "SELECT epoch FROM leaf_store"), .lanes = ALL_LANES};
    ck_assert_int_eq(ledger_begin(&node, &error), LEAF_OK);
    struct process *tool =
        leafctl_spawn(source, ARGS("store", "split", target->url, "--lanes", "5-9", "--yes"));
    struct step keep_alive = {.statement = SQL_READ_OPEN};
    WAIT_UNTIL(connection_run(&node, &keep_alive, 1, &error) != LEAF_OK || !process_running(tool));
    assert_failed(process_finish(tool), 3, "unfinished");
    ck_assert(has_lanes(source, "0-9"));
    ck_assert_int_eq(ledger_commit(&node, &error), LEAF_OK);

    split(source, target, "5-9");
    ck_assert_int_eq(ledger_begin(&node, &error), LEAF_UNAVAILABLE);
    ck_assert_int_eq(node.fault, STORE_CHANGED);
    drivers_leave_thread();
}

TEST_EACH(a_node_or_its_folder_keeps_a_restored_backup_from_taking_lanes_back, 2 * DB_SERVERS)
{
    struct db *source = used_store(_i % DB_SERVERS), *target = db_new(_i % DB_SERVERS);
    const bool running = _i < DB_SERVERS;
    struct leafd *node = leafd_start(.db = source);
    const char *backup = dump_take(source);
    split(source, target, "5-9");
    WAIT_UNTIL(strstr(process_log(node->process), "issues from lanes 0-4") != NULL);
    if (!running) {
        leafd_stop(node);
    }
    dump_outwait_tables(source);
    dump_restore(source, backup);
    node = running ? node : leafd_start_again(node);

    struct history *history = history_new();
    WAIT_UNTIL(history_try(history, node, "/api/sequence/get/t") != 0);
    assert_values_in("01234", history);
    assert_contains(process_log(node->process), "owned lanes 0-9 again");
    ck_assert_str_eq(db_meta(source, "opaque_key"), db_meta(target, "opaque_key"));
    assert_contains(split(source, target, "5-9"), "tags: 0");
    leafctl_ok(source, "store", "resume", "--nothing-lost");
    assert_failed(try_split(source, db_new(DB_MYSQL), "5-9"), 1, db_meta(target, "identity"));
}

TEST_EACH(a_rerun_gives_up_the_lanes_of_a_backup_that_nobody_remembers_better, DB_SERVERS)
{
    struct db *source = used_store(_i), *target = db_new(_i);
    db_back_up(source);
    split(source, target, "5-9");
    struct leafd *theirs = leafd_start(.db = target);
    db_restore(source);
    db_run(source, "UPDATE leaf_alloc SET max_id = 5000900 WHERE biz_tag = 't'");

    split(source, target, "5-9");
    ck_assert(has_lanes(source, "0-4"));
    ck_assert_str_eq(db_meta(source, "opaque_key"), db_meta(target, "opaque_key"));
    ck_assert_int_eq(leafd_id(theirs, "/api/sequence/get/t"), 5000900);
    ck_assert_int_eq(leafd_id(leafd_start(.db = source), "/api/sequence/get/t"), 10000000);
}

/* It takes from a plain, an opaque and two keyed counters, of which one is made for the purpose. */
static void take_of_each(struct leafd *node, struct history **histories)
{
    const char *const *paths = ARGS("/api/sequence/get/t?count=9", "/api/opaque/get/t?count=9",
                                    "/api/id/k?key=a&count=9", "/api/id/k?key=b&count=9");
    for (size_t i = 0; paths[i] != NULL; i++) {
        histories[i] = histories[i] ?: history_new();
        WAIT_UNTIL(history_try(histories[i], node, paths[i]) != 0);
        assert_unique(histories[i]);
    }
}

TEST_EACH(a_skip_after_a_restore_counts_only_the_stores_own_lanes, 2 * DB_SERVERS)
{
    struct db *source = db_new(DB_EMBEDDED), *target = db_new(_i % DB_SERVERS);
    leafctl_ok(source, "tag", "add", "t");
    leafctl_ok(source, "tag", "add", "k", "--keyed");
    leafctl_ok(source, "tag", "advance", "k", "7", "--key=a");
    split(source, target, "5-9");
    db_back_up(target);
    struct history *histories[4] = {NULL};
    struct leafd *node = leafd_start(.db = target);
    take_of_each(node, histories);
    leafd_stop(node);

    db_restore(target);
    if (_i < DB_SERVERS) {
        leafctl_ok(target, "store", "resume", "--skip=100000");
    } else {
        leafctl_ok(target, "tag", "skip", "t", "100000");
        leafctl_ok(target, "tag", "skip", "k", "100000");
    }
    assert_contains(leafctl_ok(target, "tag", "show", "k", "--key=b"), "example: 5100000");
    take_of_each(leafd_start(.db = target), histories);
}

TEST(a_skip_that_uses_up_the_stores_own_share_of_a_width_needs_confirming)
{
    struct db *source = db_new(DB_EMBEDDED);
    leafctl_ok(source, "tag", "add", "t");
    split(source, db_new(DB_MYSQL), "5-9");
    /* Of the 8 million positions that are left, lanes 0 to 4 have 3 million and the very last. */
    db_run(source, "INSERT INTO leaf_mark (biz_tag, digits, high_water, stride) "
                   "VALUES ('t', 8, 82000000, 1000)");
    assert_failed(leafctl(source, "tag", "skip", "t", "3000001"), 1,
                  "would use up the opaque IDs of 8 digits");
    leafctl_ok(source, "tag", "skip", "t", "3000000");
    ck_assert_int_gt(leafd_id(leafd_start(.db = source), "/api/opaque/get/t?digits=8"), 0);
}

TEST(a_repair_leaves_its_margin_in_the_stores_own_lanes)
{
    struct db *source = db_new(DB_MYSQL);
    leafctl_ok(source, "tag", "add", "t", "--start=4999990", "--step=10");
    split(source, db_new(DB_MYSQL), "5-9");
    struct leafd *survivor = leafd_start(.db = source), *lost = leafd_start(.db = source);
    ck_assert_int_eq(leafd_id(survivor, "/api/sequence/get/t"), 4999990);
    struct history *history = history_new();
    history_take(history, lost, "/api/sequence/get/t?count=9");
    history_take(history, lost, "/api/sequence/get/t");
    leafd_stop(lost);
    leafd_stop(survivor);
    db_run(source, "UPDATE leaf_alloc SET max_id = 4999990; UPDATE leaf_mark SET high_water = 0");
    survivor = leafd_start_again(survivor);
    WAIT_UNTIL(history_try(history, survivor, "/api/sequence/get/t") != 0);
    assert_unique(history);
}

TEST_EACH(a_rerun_needs_no_node_or_resume_after_a_restore, DB_SERVERS)
{
    struct db *source = used_store(_i), *target = db_new(_i);
    struct leafd *node = leafd_start(.db = source);
    const char *backup = dump_take(source);
    split(source, target, "5-9");
    leafd_kill(node);
    dump_outwait_tables(source);
    dump_restore(source, backup);
    split(source, target, "5-9");
    ck_assert(has_lanes(source, "0-4"));
    assert_contains(leafctl_ok(source, "store", "show"), "state: held");
    leafctl_ok(source, "store", "resume", "--skip=1000");
    ck_assert_int_eq(leafd_id(leafd_start(.db = source), "/api/sequence/get/t"), 10001000);
}

TEST(a_store_that_adopts_a_folder_with_its_floors_gets_its_lanes)
{
    struct db *source = used_store(DB_EMBEDDED), *target = db_new(DB_MYSQL);
    struct db *heir = db_new(DB_MYSQL);
    split(source, target, "5-9");
    const char *folder = temp_folder();
    leafd_stop(leafd_start(.db = target, .data_dir = folder));
    leafctl_ok(heir, "store", "adopt", "--keep-floors", "--data-dir", folder);
    ck_assert(has_lanes(heir, "5-9"));

    leafd_stop(leafd_start(.db = source));
    assert_failed(
        leafctl(target, "store", "adopt", "--keep-floors", "--data-dir", source->data_dir), 1,
        "other lanes");
}

TEST(an_embedded_store_that_is_restored_gives_no_lane_twice_and_moves_without_it)
{
    struct db *source = used_store(DB_EMBEDDED), *target = db_new(DB_MYSQL);
    struct db *other = db_new(DB_MYSQL);
    leafd_stop(leafd_start(.db = source));
    db_back_up(source);
    split(source, target, "5-9");
    db_restore(source);
    assert_failed(try_split(source, other, "5-9"), 1, "belongs to another store");
    db_restore(source);
    leafctl_ok(source, "move", other->url);
    ck_assert(has_lanes(other, "0-4"));
}
