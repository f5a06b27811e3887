/* The list of nodes, and their claims on pinned workers. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"

#include "leaf.h"

#include <unistd.h>

#define PINNED ARGS("--snowflake-worker=7")
#define CLAIMED "leafctl worker release 7"
#define HOUR_MS INT64_C(3600000)

static json_t *listed(const struct db *db, const struct leafd *node)
{
    json_t *rows = leafctl_json(db, "node", "list");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (strstr(json_text(row, "listeners"), node->url)) {
            return row;
        }
    }
    return NULL;
}

static const char *field(const struct db *db, const struct leafd *node, const char *name)
{
    return json_text(listed(db, node), name);
}

/* Borrows as much of the future as the node lends, so that a careless successor would repeat it. */
static int64_t burst(struct history *history, const struct leafd *node)
{
    for (int i = 0; i < 3; i++) {
        history_take(history, node, SNOWFLAKE "?count=10000");
    }
    return history->highest;
}

#define SLOW_PINNED ARGS("--snowflake-worker=7", "--snowflake-bits=41,0,10,5")

TEST_EACH(a_node_is_listed_while_it_runs_and_for_a_day_after, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct leafd *pinned = leafd_start(.db = db, .args = PINNED), *leased = leafd_start(.db = db);
    const int64_t worker = snowflake_worker(leafd_id(leased, SNOWFLAKE));
    WAIT_UNTIL(json_integer_value(json_object_get(listed(db, leased), "worker")) == worker);
    WAIT_UNTIL(json_integer_value(json_object_get(listed(db, pinned), "worker")) == 7);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    ck_assert_str_eq(field(db, pinned, "host"), host);
    ck_assert_str_eq(field(db, pinned, "version"), LEAF_VERSION);
    ck_assert_str_eq(field(db, pinned, "state"), "running");

    leafd_stop(pinned);
    leafd_kill(leased);
    dump_age(db, 23 * HOUR_MS);
    leafd_stop(leafd_start(.db = db));
    ck_assert_str_eq(field(db, pinned, "state"), "stopped");
    ck_assert_str_eq(field(db, leased, "state"), "silent");

    dump_age(db, 2 * HOUR_MS);
    leafd_start(.db = db);
    ck_assert_ptr_null(listed(db, pinned));
    ck_assert_ptr_null(listed(db, leased));
    ck_assert_uint_eq(json_array_size(leafctl_json(db, "node", "list")), 2);
}

TEST_EACH(a_folder_keeps_one_row_however_often_its_node_restarts_and_a_copy_gets_another,
          DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_kill(node);
    leafd_stop(leafd_start_again(node));
    node = leafd_start_again(node);
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_node"), 1);

    const char *copy = temp_path("copy");
    assert_succeeded(process_run(ARGS("cp", "-a", node->options.data_dir, copy)));
    leafd_start(.db = db, .data_dir = copy);
    ck_assert_int_eq(db_number(db, "SELECT COUNT(*) FROM leaf_node"), 2);
}

TEST_EACH(a_second_node_on_a_pin_is_refused_even_from_a_copy_of_the_folder, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct leafd *holder = leafd_start(.db = db, .args = PINNED);
    leafd_id(holder, SNOWFLAKE);
    assert_contains(leafd_refusal(.db = db, .args = PINNED), CLAIMED);
    assert_contains(
        leafd_refusal(.db = db, .args = args_join(PINNED, ARGS("--segment-enable=false"))),
        CLAIMED);
    assert_contains(leafctl(db, "check", "--snowflake-worker=7").output, "is claimed");

    const char *copy = temp_path("copy");
    assert_succeeded(process_run(ARGS("cp", "-a", holder->options.data_dir, copy)));
    assert_contains(leafd_refusal(.db = db, .data_dir = copy, .args = PINNED), CLAIMED);
    leafd_id(holder, SNOWFLAKE);
}

TEST_EACH(a_pin_passes_on_at_a_clean_stop_and_the_successor_starts_after_the_borrowed_time,
          DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct history *history = history_new();
    struct leafd *first = leafd_start(.db = db, .args = SLOW_PINNED);
    const int64_t last = burst(history, first);
    leafd_stop(first);
    struct leafd *second = leafd_start(.db = db, .args = SLOW_PINNED);
    ck_assert_int_gt(leafd_id(second, SNOWFLAKE), last);
    assert_contains(leafd_wait_refusal(leafd_spawn_with(first->options)), CLAIMED);
}

TEST_EACH(a_killed_nodes_pin_stays_its_folders_until_it_is_released, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct history *history = history_new();
    struct leafd *first = leafd_start(.db = db, .args = SLOW_PINNED);
    burst(history, first);
    leafd_kill(first);
    first = leafd_start_again(first);
    history_take(history, first, SNOWFLAKE "?count=1000");
    const int64_t last = history->highest;
    assert_rising_across_nodes(history);
    leafd_kill(first);

    dump_age(db, 48 * HOUR_MS);
    assert_contains(leafd_refusal(.db = db, .args = SLOW_PINNED), CLAIMED);
    assert_failed(leafctl(db, "worker", "release", "8"), 2, "no node has claimed");
    assert_failed(leafctl(db, "worker", "release", "900"), 2, "leased");
    leafctl_ok(db, "worker", "release", "7");
    ck_assert_int_gt(leafd_id(leafd_start(.db = db, .args = SLOW_PINNED), SNOWFLAKE), last);
    assert_contains(leafd_wait_refusal(leafd_spawn_with(first->options)), CLAIMED);
}

TEST_EACH(a_pin_released_under_its_holder_is_never_used_by_two_at_once, DB_SERVERS)
{
    struct db *db = db_new(_i);
    struct history *history = history_new();
    struct leafd *first =
        leafd_start(.db = db, .args = ARGS("--snowflake-worker=7", "--timeout=200ms"));
    history_take(history, first, SNOWFLAKE);
    process_pause(first->process);
    leafctl_ok(db, "worker", "release", "7");
    struct leafd *second = leafd_start(.db = db, .args = PINNED);
    history_take(history, second, SNOWFLAKE);
    process_signal(first->process, SIGCONT);
    WAIT_UNTIL(history_try(history, first, SNOWFLAKE) == 0);
    process_wait_log(first->process, CLAIMED);
    history_take(history, second, SNOWFLAKE);
    assert_unique(history);
}

TEST_EACH(only_the_folder_that_holds_a_pin_serves_with_the_database_down, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct db *db = db_behind_proxy(db_new(kind));
    const char *const *args =
        ARGS("--snowflake-worker=7", "--segment-enable=false", "--timeout=2s");
    struct leafd *holder = leafd_start(.db = db, .args = args);
    const int64_t last = leafd_id(holder, SNOWFLAKE);
    (variant == 0 ? leafd_kill : leafd_stop)(holder);
    proxy_set(db->proxy, PROXY_DOWN);

    struct leafd *stranger = leafd_wait_listening(leafd_spawn(.db = db, .args = args));
    assert_refused(leafd_get(stranger, SNOWFLAKE), 503, "unavailable");
    leafd_stop(stranger);
    ck_assert_int_gt(leafd_id(leafd_start_again(holder), SNOWFLAKE), last);
}

TEST_EACH(a_pin_that_was_found_free_does_not_serve_until_its_claim_is_granted, DB_SERVERS)
{
    struct db *db = db_new(_i), *cut_off = db_behind_proxy(db);
    struct leafd *former = leafd_start(.db = cut_off, .args = PINNED);
    leafd_id(former, "/api/snowflake/get");
    leafd_stop(former);
    proxy_trap(cut_off->proxy, PROXY_HOLD_BEFORE, "UPDATE leaf_worker", 0);
    former = leafd_spawn(.db = cut_off, .data_dir = former->options.data_dir,
                         .args = ARGS("--snowflake-worker=7", "--timeout=1s"));
    WAIT_UNTIL(proxy_trapped(cut_off->proxy));
    proxy_set(cut_off->proxy, PROXY_DOWN);
    leafd_id(leafd_start(.db = db, .args = PINNED), "/api/snowflake/get");
    assert_refused(leafd_get(leafd_wait_listening(former), "/api/snowflake/get"), 503,
                   "unavailable");
}

TEST(a_pin_with_no_database_and_no_saved_time_waits_out_what_could_have_been_borrowed)
{
    const char *const *args = args_join(SLOW_PINNED, ARGS("--segment-enable=false"));
    struct history *history = history_new();
    struct leafd *first = leafd_start(.args = args);
    const int64_t last = burst(history, first);
    leafd_kill(first);
    ck_assert_int_gt(leafd_id(leafd_start(.args = args), SNOWFLAKE), last);
}

TEST_EACH(a_claim_moves_with_its_store, DB_SERVERS)
{
    struct db *embedded = db_new(DB_EMBEDDED), *db = db_new(_i);
    struct leafd *holder = leafd_start(.db = embedded, .args = PINNED);
    const int64_t last = leafd_id(holder, SNOWFLAKE);
    leafd_kill(holder);
    leafctl_ok(embedded, "move", db->url);
    assert_contains(leafd_refusal(.db = db, .args = PINNED), CLAIMED);
    holder = leafd_start(.db = db, .data_dir = embedded->data_dir, .args = PINNED);
    ck_assert_int_gt(leafd_id(holder, SNOWFLAKE), last);
}

TEST_EACH(a_restored_store_learns_again_who_holds_a_pin, DB_SERVERS)
{
    struct db *db = db_new(_i);
    leafd_stop(leafd_start(.db = db));
    const char *dump = dump_take(db);
    struct leafd *holder = leafd_start(.db = db, .args = PINNED);
    leafd_id(holder, SNOWFLAKE);
    dump_restore(db, dump);

    struct leafd *twin = leafd_spawn(.db = db, .args = PINNED);
    process_wait_log(twin->process, CLAIMED);
    ck_assert_int_ne(process_wait(twin->process), 0);
    leafd_id(holder, SNOWFLAKE);
}

TEST_EACH(a_killed_leased_nodes_replacement_serves_with_no_hold_and_no_skip, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(kind);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_kill(node);
    const int64_t next = db_max_id(db, "orders");

    node = leafd_start(.db = db, .data_dir = variant == 0 ? node->options.data_dir : NULL);
    history_take(issued.snowflake, node, SNOWFLAKE);
    ck_assert_int_eq(history_take(issued.plain, node, SEQUENCE), next);
    issued_take(issued, node);
    assert_lacks(process_log(node->process), "reservations wait");
}
