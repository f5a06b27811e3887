/* A store that changes hands, forgets its commits or is damaged. */
#include "tests/support/load.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define GET "/api/segment/get/orders"
#define SEQUENCE "/api/sequence/get/orders"

TEST_EACH(a_node_leaves_a_read_only_primary_and_repairs_the_lagging_one_at_its_address, DB_SERVERS)
{
    struct db *primary = db_behind_proxy(db_new_on(db_server_start_kind(_i, NULL), "leaf"));
    struct db *replica = db_new_on(db_server_start_kind(_i, NULL), "leaf");
    db_add_tag(primary, "orders", 1, 100);
    db_add_tag(replica, "orders", 1, 100);
    db_run(replica, "UPDATE leaf_meta SET value = '%s' WHERE name = 'identity'",
           db_meta(primary, "identity"));
    struct history *history = history_new();
    struct leafd *node = leafd_start(.db = primary, .args = ARGS("--timeout=1s"));
    WAIT_UNTIL(history_try(history, node, SEQUENCE "?count=500"));

    /* The account is privileged, so the server itself would let it write. */
    db_make_read_only(primary);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    ck_assert_int_eq(db_max_id(primary, "orders"), history->highest + 1);

    /* Connections to the old primary stay open: the node must drop them itself. */
    proxy_retarget(primary->proxy, replica->server->port);
    WAIT_WITHIN(3000, history_try(history, node, SEQUENCE));
    ck_assert_int_gt(db_max_id(replica, "orders"), history->highest);
    assert_rising_across_nodes(history);
    process_wait_log(node->process, "lost commits");
}

TEST_EACH(a_restored_backup_is_repaired_and_logged_under_load, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    const char *const *args = ARGS("--segment-step-max=100");
    struct leafd *const *nodes =
        NODES(leafd_start(.db = db, .args = args), leafd_start(.db = db, .args = args));
    db_back_up(db);
    struct load *load = load_start(.nodes = nodes, .path = GET, .clients = 4, .pause_ms = 2);
    load_wait_served(load, 1000);
    db_restore(db);
    load_wait_served(load, 1000);
    struct history *history = load_stop(load);
    assert_all_served(history);
    assert_rising_on_each_node(history);
    assert_contains(textf("%s%s", process_log(nodes[0]->process), process_log(nodes[1]->process)),
                    "lost commits");
}

TEST_EACH(an_idle_node_repairs_what_it_saw_another_node_reserve, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    db_add_tag(db, "orders", 1, 10);
    struct history *history = history_new();
    history_take(history, leafd_start(.db = db), GET);
    db_back_up(db);

    struct leafd *busy = leafd_start(.db = db);
    history_take(history, busy, GET "?count=50000");
    leafd_kill(busy);
    size_t audits = proxy_statements(db->proxy, "LEFT JOIN leaf_mark");
    WAIT_UNTIL(proxy_statements(db->proxy, "LEFT JOIN leaf_mark") >= audits + 2);

    db_restore(db);
    WAIT_WITHIN(2000, db_max_id(db, "orders") > history->highest);
    /* The hold waits its longest for the killed node. */
    history_take(history, leafd_start(.db = db, .args = ARGS("--timeout=20s")), GET "?count=50000");
    assert_unique(history);
}

TEST_EACH(a_killed_node_remembers_enough_to_repair_a_restore, DB_KINDS)
{
    const char *paths[] = {GET "?count=5000", "/api/opaque/get/orders?digits=8&count=50000"};
    struct history *histories[] = {history_new(), history_new()};
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 10);
    db_back_up(db);
    struct leafd *node = leafd_start(.db = db);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        history_take(histories[i], node, paths[i]);
    }
    sleep_ms(with_slack_ms(1000)); /* the time that a node may take to save what it has seen */
    leafd_kill(node);

    db_restore(db);
    node = leafd_start_again(node);
    for (size_t i = 0; i < LENGTH(paths); i++) {
        history_take(histories[i], node, paths[i]);
        assert_unique(histories[i]);
    }
}

static void limit_file_size(const struct leafd *node, rlim_t bytes)
{
    struct rlimit limit = {bytes, RLIM_INFINITY};
    ck_assert_int_eq(prlimit(node->process->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

/* A size limit of 0 fails every write, as a full disk does, and needs no privilege. */
TEST(a_full_disk_gives_503_until_there_is_room)
{
    signal(SIGXFSZ, SIG_IGN);
    struct db *db = db_new(DB_EMBEDDED);
    db_add_tag(db, "orders", 1, 1000);
    struct history *history = history_new();
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=500ms"));
    WAIT_UNTIL(history_try(history, node, GET));

    limit_file_size(node, 0);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    history_take(history, node, GET "?count=999");
    assert_refused(leafd_get(node, GET), 503, "unavailable");

    limit_file_size(node, RLIM_INFINITY);
    WAIT_WITHIN(3000, history_try(history, node, GET));
    leafd_kill(node);
    WAIT_UNTIL(history_try(history, leafd_start(.db = db), GET));
    assert_rising_across_nodes(history);
}

static const struct {
    long cut_to;    /* bytes, or -1 */
    long garble_at; /* the offset from which all is overwritten, or -1 */
} damages[] = {{0, -1}, {-1, 0}, {100, -1}, {4096, -1}, {-1, 100}};

static void damage(const char *path, int kind)
{
    if (damages[kind].cut_to >= 0) {
        ck_assert_int_eq(truncate(path, damages[kind].cut_to), 0);
        return;
    }
    FILE *file = fopen(path, "r+e");
    ck_assert_ptr_nonnull(file);
    fseek(file, damages[kind].garble_at, SEEK_SET);
    fputs(text_repeat("garbage ", 8192), file);
    fclose(file);
}

TEST_EACH(a_damaged_file_is_refused_and_never_replaced, LENGTH(damages))
{
    struct db *db = db_new(DB_EMBEDDED);
    ck_assert_int_eq(leafctl(db, "tag", "add", "orders").status, 0);
    const char *path = textf("%s/" DB_EMBEDDED_FILE, db->data_dir);
    damage(path, _i);
    const char *damaged = process_run(ARGS("cksum", path)).output;
    assert_contains(leafd_refusal(.db = db), "leaf.db in leaf.data_dir is damaged");
    ck_assert_int_ne(leafctl(db, "tag", "add", "orders").status, 0);
    ck_assert_str_eq(process_run(ARGS("cksum", path)).output, damaged);
}

TEST_EACH(a_file_damaged_under_a_running_node_gives_503, 2)
{
    struct db *db = db_new(DB_EMBEDDED);
    ck_assert_int_eq(leafctl(db, "tag", "add", "orders").status, 0);
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--timeout=500ms", "--snowflake-enable=false"));
    WAIT_UNTIL(leafd_get(node, SEQUENCE).status == 200);
    damage(textf("%s/" DB_EMBEDDED_FILE, db->data_dir), _i);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    process_wait_log(node->process, "is damaged");
}

TEST(a_file_deleted_under_a_running_node_is_not_replaced_or_written_to)
{
    struct db *db = db_new(DB_EMBEDDED);
    ck_assert_int_eq(leafctl(db, "tag", "add", "orders").status, 0);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, SEQUENCE);
    const char *path = textf("%s/" DB_EMBEDDED_FILE, db->data_dir);
    ck_assert_int_eq(unlink(path), 0);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    ck_assert_int_ne(access(path, F_OK), 0);
}
