/* Snowflake workers under crashes, pauses, a forgetful store and wrong settings. */
#include "tests/support/load.h"

#define GET "/api/snowflake/get"
#define ITS_ROW " FROM leaf_worker WHERE worker = %" PRId64

static int64_t span_end_ms(struct db *db, int64_t worker)
{
    return db_number(db, "SELECT reserved_until_ms" ITS_ROW, worker);
}

TEST_EACH(sixteen_identical_nodes_that_start_together_get_sixteen_workers, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *nodes[16];
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        nodes[i] = leafd_spawn(.db = db, .args = ARGS("--threads=1", "--timeout=20s"));
    }
    bool taken[1024] = {false};
    for (size_t i = 0; i < LENGTH(nodes); i++) {
        int64_t worker = snowflake_worker(leafd_id(leafd_wait_ready(nodes[i]), GET));
        ck_assert_int_ge(worker, 512);
        ck_assert(!taken[worker]);
        taken[worker] = true;
    }
}

/* The clock is moved on a second for each restart, which spares the wait. */
TEST_EACH(a_crash_every_second_never_uses_up_sixteen_workers, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct history *history = history_new();
    for (int64_t second = 0; second < 50; second++) {
        fake_clock_set(second * 1000);
        struct leafd *node = leafd_start(.db = db, .fake_clock = true,
                                         .args = ARGS("--snowflake-bits=41,0,5,12", "--threads=1"));
        history_take(history, node, GET "?count=100");
        leafd_kill(node);
    }
    assert_unique(history);
}

TEST_EACH(a_node_waits_for_the_only_worker_and_gets_it_after_a_clean_stop, DB_KINDS)
{
    struct db *db = db_new(_i);
    const char *const *args = ARGS("--snowflake-lease-from=1023", "--timeout=1s");
    struct history *history = history_new();
    struct leafd *first = leafd_start(.db = db, .args = args);
    WAIT_UNTIL(history_try(history, first, GET "?count=100000"));
    struct leafd *second = leafd_wait_listening(leafd_spawn(.db = db, .args = args));
    assert_refused(leafd_get(second, GET), 503, "unavailable");

    history_take(history, first, GET "?count=100000");
    leafd_stop(first);
    /* Had nothing been given back, the span would last ten seconds more. */
    WAIT_WITHIN(2000, history_try(history, second, GET "?count=100000"));
    assert_rising_across_nodes(history);
}

/* The second run is told to stop while paused, so it stops still believing in its old span. */
TEST_EACH(a_node_paused_past_its_span_leases_anew_and_frees_nothing_of_its_successor,
          2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_new(kind);
    struct history *history = history_new();
    struct leafd *first = leafd_start(.db = db, .args = ARGS("--snowflake-reserve-max=2s"));
    const int64_t worker = snowflake_worker(history_take(history, first, GET));
    process_pause(first->process);
    WAIT_UNTIL(span_end_ms(db, worker) < unix_ms() - 100);

    struct leafd *second = leafd_start(.db = db, .args = ARGS("--timeout=20s"));
    ck_assert_int_eq(snowflake_worker(history_take(history, second, GET)), worker);
    int64_t token = db_number(db, "SELECT token" ITS_ROW, worker);
    int64_t end_ms = span_end_ms(db, worker);

    if (variant == 0) {
        process_signal(first->process, SIGCONT);
        ck_assert_int_ne(snowflake_worker(history_take(history, first, GET)), worker);
        load_run(.history = history, .nodes = NODES(first, second), .path = GET "?count=4096",
                 .clients = 4, .requests = 10);
        leafd_stop(first);
    } else {
        process_signal(first->process, SIGTERM);
        process_signal(first->process, SIGCONT);
        ck_assert_int_eq(process_wait(first->process), 0);
    }
    ck_assert_int_eq(db_number(db, "SELECT token" ITS_ROW, worker), token);
    ck_assert_int_ge(span_end_ms(db, worker), end_ms);
    assert_rising_on_each_node(history);
}

TEST_EACH(a_node_cut_off_from_its_store_never_stamps_past_its_span, DB_SERVERS)
{
    struct db *db = db_behind_proxy(db_new(_i));
    struct leafd *node =
        leafd_start(.db = db, .args = ARGS("--snowflake-reserve-max=3s", "--timeout=300ms"));
    struct history *history = history_new();
    WAIT_UNTIL(history_try(history, node, GET));
    const int64_t worker = snowflake_worker(history->highest);
    /* Once a later end is stored, the node certainly knows of this one. */
    int64_t known_end_ms = span_end_ms(db, worker);
    WAIT_UNTIL(span_end_ms(db, worker) > known_end_ms);
    proxy_set(db->proxy, PROXY_DOWN);
    WAIT_UNTIL(!history_try(history, node, GET));
    ck_assert_int_lt(snowflake_unix_ms(history->highest), span_end_ms(db, worker));
    ck_assert_int_ge(unix_ms(), known_end_ms - 100);

    proxy_set(db->proxy, PROXY_OPEN);
    WAIT_WITHIN(3000, history_try(history, node, GET));
    assert_rising_on_each_node(history);
}

TEST_EACH(a_forgotten_lease_is_written_back, DB_KINDS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    const int64_t worker = snowflake_worker(leafd_id(node, GET));
    int64_t end_ms = span_end_ms(db, worker);
    db_run(db, "DELETE FROM leaf_worker");
    WAIT_WITHIN(2000, db_text(db, "SELECT 1" ITS_ROW, worker));
    ck_assert_int_ge(span_end_ms(db, worker), end_ms);
    ck_assert_int_eq(snowflake_worker(leafd_id(node, GET)), worker);
    ck_assert_int_ne(snowflake_worker(leafd_id(leafd_start(.db = db), GET)), worker);
}

TEST_EACH(a_forgotten_lease_that_another_node_took_is_given_up, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct leafd *first = leafd_start(.db = db);
    const int64_t before = leafd_id(first, GET), worker = snowflake_worker(before);
    process_pause(first->process);
    db_run(db, "DELETE FROM leaf_worker");
    /* The pause may catch the first node with a lock, which lasts for 4 s. */
    struct leafd *second = leafd_start(.db = db, .args = ARGS("--timeout=10s"));
    ck_assert_int_eq(snowflake_worker(leafd_id(second, GET)), worker);

    process_signal(first->process, SIGCONT);
    WAIT_WITHIN(2000, snowflake_worker(leafd_id(first, GET)) != worker);
    ck_assert_int_gt(leafd_id(first, GET), before);
    ck_assert_int_eq(snowflake_worker(leafd_id(second, GET)), worker);
}

TEST(a_worker_or_datacenter_that_does_not_fit_is_refused_at_start)
{
    assert_contains(leafd_refusal(.args = ARGS("--snowflake-worker=1024")),
                    "leaf.snowflake.worker");
    assert_contains(leafd_refusal(.args = ARGS("--snowflake-worker=512")), "lease_from");
    assert_contains(
        leafd_refusal(.args = ARGS("--snowflake-bits=41,5,5,12", "--snowflake-datacenter=32")),
        "leaf.snowflake.datacenter");
}

TEST_EACH(a_changed_layout_is_refused_at_start, DB_KINDS)
{
    struct db *db = db_new(_i);
    leafd_id(leafd_start(.db = db), GET);
    const char *changes[] = {"--snowflake-epoch=2020-01-01", "--snowflake-bits=41,5,5,12",
                             "--snowflake-tick=10ms", "--snowflake-lease-from=600"};
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_contains(leafd_refusal(.db = db, .args = ARGS(changes[i])), "layout");
    }
    assert_contains(leafd_refusal(.db = db, .args = ARGS(changes[0], "--snowflake-worker=1")),
                    "layout");
}

TEST(a_pinned_worker_refuses_a_twin_and_a_changed_epoch_with_no_database)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    const char *folder = temp_folder();
    const char *const *args = ARGS("--snowflake-worker=3");
    struct leafd *claimant = leafd_start(.db = db, .data_dir = folder, .args = args);
    leafd_id(claimant, GET);
    leafd_stop(claimant);

    proxy_set(db->proxy, PROXY_DOWN);
    struct leafd *node =
        leafd_wait_listening(leafd_spawn(.db = db, .data_dir = folder, .args = args));
    leafd_id(node, GET);
    assert_contains(leafd_refusal(.db = db, .data_dir = folder, .args = args), "another node");
    leafd_stop(node);
    assert_contains(leafd_refusal(.db = db, .data_dir = folder,
                                  .args = ARGS(args[0], "--snowflake-epoch=2020-01-01")),
                    "layout");
}

/* A hold would otherwise wait for it. */
TEST(a_node_that_is_refused_its_pin_is_listed_as_stopped)
{
    struct db *db = db_new(DB_MYSQL);
    const char *const *args = ARGS("--snowflake-worker=3");
    leafd_id(leafd_start(.db = db, .data_dir = temp_folder(), .args = args), GET);
    assert_contains(leafd_refusal(.db = db, .data_dir = temp_folder(), .args = args), "claimed");
    const char *nodes = leafctl(db, "node", "list").output;
    ck_assert_uint_eq(text_count(nodes, "running"), 1);
    ck_assert_uint_eq(text_count(nodes, "stopped"), 1);
}

TEST(a_pinned_worker_refuses_a_time_that_no_clock_can_have_saved)
{
    const char *const *args = ARGS("--snowflake-worker=3");
    temp_file("worker-0-3", "9999999999999999999\n"
                            "bits=41,0,10,12 epoch=1288834974657 tick=1ms lease_from=512\n");
    assert_contains(leafd_refusal(.data_dir = temp_path("."), .args = args), "is damaged");
}
