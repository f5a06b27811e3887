/* Snowflake IDs while libfaketime moves a real node's wall clock. */
#include "tests/support/load.h"

#define GET "/api/snowflake/get"
#define HOUR_MS INT64_C(3600000)
#define YEAR_MS (HOUR_MS * 24 * 365)

enum {
    LEASED,
    PINNED,
    WORKER_KINDS
};

static struct leafd *start(int worker_kind, const char *flag)
{
    return leafd_start(.db = db_new(DB_MYSQL), .fake_clock = true,
                       .args =
                           args_join(worker_kind == PINNED ? ARGS("--snowflake-worker=3") : NULL,
                                     ARGS(flag)));
}

TEST(a_small_step_forward_is_followed)
{
    struct leafd *node = start(LEASED, NULL);
    leafd_id(node, GET);
    fake_clock_set(8000);
    WAIT_UNTIL(snowflake_unix_ms(leafd_id(node, GET)) > unix_ms() + 7000);
}

TEST_EACH(ids_keep_rising_while_the_clock_goes_back_and_forth, WORKER_KINDS)
{
    const int64_t offsets_ms[] = {-1, 0, -5, 0, -1000, 0, -HOUR_MS, 0, -30 * YEAR_MS, 0};
    struct load *load =
        load_start(.nodes = NODES(start(_i, NULL)), .path = GET, .clients = 4, .pause_ms = 5);
    for (size_t i = 0; i < LENGTH(offsets_ms); i++) {
        load_wait_served(load, 100);
        fake_clock_set(offsets_ms[i]);
    }
    load_wait_served(load, 100);
    struct history *history = load_stop(load);
    assert_all_served(history);
    assert_rising_on_each_node(history);
}

TEST_EACH(a_step_back_just_as_a_sequence_runs_out_is_not_waited_for, WORKER_KINDS)
{
    struct leafd *node = start(_i, "--snowflake-borrow=5ms");
    struct history *history = history_new();
    for (int64_t hours = 1; hours <= 20; hours++) {
        history_take(history, node, GET "?count=16384"); /* four whole ticks */
        fake_clock_set(-hours * HOUR_MS);
        history_take(history, node, GET "?count=16384");
    }
    assert_rising_on_each_node(history);
}

TEST_EACH(a_leased_node_serves_after_a_crash_with_its_clock_an_hour_back, DB_KINDS)
{
    struct history *history = history_new();
    struct leafd *node = leafd_start(.db = db_new(_i), .fake_clock = true);
    history_take(history, node, GET "?count=10000");
    leafd_kill(node);
    fake_clock_set(-HOUR_MS);
    int64_t id = history_take(history, leafd_start_again(node), GET "?count=10000");
    assert_unique(history);
    /* An hour on, its old worker would come to the same times again. */
    ck_assert(snowflake_worker(id) != 1023 || id == history->highest);
}

TEST(a_pinned_node_serves_after_a_crash_with_its_clock_an_hour_back_and_no_database)
{
    struct db *db = db_behind_proxy(db_new(DB_MYSQL));
    struct history *history = history_new();
    struct leafd *node =
        leafd_start(.db = db, .fake_clock = true, .args = ARGS("--snowflake-worker=3"));
    proxy_set(db->proxy, PROXY_DOWN);
    for (int64_t hours = 1; hours <= 3; hours++) {
        history_take(history, node, GET "?count=100000");
        leafd_kill(node);
        fake_clock_set(-hours * HOUR_MS);
        node = leafd_wait_listening(leafd_spawn_with(node->options));
    }
    history_take(history, node, GET);
    assert_rising_across_nodes(history);
}

TEST_EACH(a_brief_jump_of_a_year_spends_none_of_the_future, WORKER_KINDS)
{
    struct leafd *node = start(_i, "--snowflake-reserve-max=2s");
    struct load *load = load_start(.nodes = NODES(node), .path = GET, .clients = 1, .pause_ms = 10);
    load_wait_served(load, 10);
    fake_clock_set(YEAR_MS);
    load_wait_served(load, 300); /* long enough for the span to be extended meanwhile */
    fake_clock_set(0);
    load_wait_served(load, 10);
    struct history *history = load_stop(load);
    leafd_kill(node);
    history_take(history, leafd_start_again(node), GET);

    assert_all_served(history);
    assert_rising_on_each_node(history);
    ck_assert_int_lt(llabs(snowflake_unix_ms(history->highest) - unix_ms()), 10000);
}

/* 35 bits of milliseconds last a little over a year. */
static const char *const *layout_ending_in(int64_t left_ms)
{
    return args_join(ARGS("--snowflake-bits=35,0,10,12",
                          textf("--snowflake-epoch=%" PRId64, unix_ms() + left_ms - (1L << 35))),
                     NULL);
}

TEST(the_end_of_the_time_bits_is_an_error_and_never_a_wrap)
{
    struct db *db = db_new(DB_MYSQL);
    db_add_tag(db, "orders", 1, 10);
    struct leafd *node = leafd_start(.db = db, .fake_clock = true, .args = layout_ending_in(10000));
    struct history *history = history_new();
    history_take(history, node, GET);
    fake_clock_set(9000);
    WAIT_UNTIL(!history_try(history, node, GET));
    struct reply reply = leafd_get(node, GET);
    assert_refused(reply, 409, "exhausted");
    assert_contains(reply.body, "time");
    assert_rising_on_each_node(history);
    ck_assert_int_lt(history->highest, INT64_C(1) << 57);
    ck_assert_int_eq(leafd_id(node, "/api/segment/get/orders"), 1);
}

TEST(the_last_year_of_the_time_bits_brings_a_warning)
{
    struct leafd *late =
        leafd_start(.db = db_new(DB_MYSQL), .args = layout_ending_in(YEAR_MS - 48 * HOUR_MS));
    struct leafd *early =
        leafd_start(.db = db_new(DB_MYSQL), .args = layout_ending_in(YEAR_MS + 48 * HOUR_MS));
    leafd_id(late, GET);
    leafd_id(early, GET);
    process_wait_log(late->process, "time bits");
    assert_lacks(process_log(early->process), "time bits");
}

TEST(a_clock_before_the_epoch_is_a_clear_error)
{
    fake_clock_set(-30 * YEAR_MS);
    struct leafd *node = leafd_wait_listening(
        leafd_spawn(.db = db_new(DB_MYSQL), .fake_clock = true, .args = ARGS("--timeout=1s")));
    struct reply reply = leafd_get(node, GET);
    assert_refused(reply, 503, "unavailable");
    assert_contains(reply.body, "epoch");
}
