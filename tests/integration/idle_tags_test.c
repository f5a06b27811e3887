/* Tags that nobody has asked for lately. A node keeps 128 of them active whatever their use. */
#include "tests/support/library.h"
#include "tests/support/many_tags.h"

enum {
    IDLE_AFTER_MS = 10000,
    ROUND_MS = 1000,
};

static int64_t rows_read_in_a_round(struct db *db, struct leafd *node)
{
    const int64_t round = leafd_metric(node, "leaf_store_audits_total");
    const int64_t before = db_status(db, "handler_read_key") + db_status(db, "handler_read_next");
    WAIT_UNTIL(leafd_metric(node, "leaf_store_audits_total") >= round + 2);
    return (db_status(db, "handler_read_key") + db_status(db, "handler_read_next") - before) / 2;
}

TEST(an_idle_node_reads_few_rows_and_lets_go_of_its_oldest_tags)
{
    struct db *db = db_new_on(db_server_start(NULL), "leaf");
    many_tags_add(db, "t", 6000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--timeout=30s",
                                                            "--segment-reserve-for=1s"));
    ck_assert_int_eq(many_tags_take(node, "t", 6000), 1);
    ck_assert_int_gt(rows_read_in_a_round(db, node), 1000);

    WAIT_UNTIL(leafd_metric(node, "leaf_tag_counters") == 4096 + 128);
    ck_assert_int_lt(rows_read_in_a_round(db, node), 1000);

    ck_assert_int_eq(many_tags_take(node, "t", 6000), 2);
    const int64_t let_go = db_number(db, "SELECT COUNT(*) FROM leaf_alloc WHERE max_id > 1001");
    ck_assert_int_ge(let_go, 6000 - 4096 - 128);
    ck_assert_int_le(let_go, 6000 - 4096); /* the active ones may have made way meanwhile */
}

static void advance_tags(const struct db *db, const char *prefix, int count, int64_t id)
{
    leaf_settings *settings = settings_for(db);
    leaf_store *store;
    assert_ok(leaf_store_open(settings, &store, &last_error));
    for (int i = 0; i < count; i++) {
        assert_ok(leaf_store_advance_tag(store, textf("%s%d", prefix, i), id, &id, &last_error));
    }
    leaf_store_close(store);
    leaf_settings_free(settings);
}

/* Asking a tag would end its idleness, so this test can only let the times pass. The later tags
 * turn idle in the very round that looks for the advance, and must not crowd the others out. */
TEST(idle_tags_keep_their_buffers_through_an_outage_and_heed_an_advance)
{
    struct db *direct = db_new(DB_MYSQL), *db = db_behind_proxy(direct);
    many_tags_add(db, "early", 300);
    many_tags_add(db, "spared", 10);
    many_tags_add(db, "later", 2000);
    struct leafd *node = leafd_start(.db = db, .args = ARGS(WITH_REDIS, "--timeout=10s"));
    ck_assert_int_eq(many_tags_take(node, "early", 300), 1);
    ck_assert_int_eq(many_tags_take(node, "spared", 10), 1);
    sleep_ms(3 * ROUND_MS);
    const int64_t later_ms = steady_ms();
    ck_assert_int_eq(many_tags_take(node, "later", 2000), 1);

    sleep_ms(later_ms + IDLE_AFTER_MS - ROUND_MS / 2 - steady_ms());
    proxy_set(db->proxy, PROXY_DOWN);
    advance_tags(direct, "early", 300, 5000);
    sleep_ms(3 * ROUND_MS);
    ck_assert_int_eq(many_tags_take(node, "spared", 10), 2);

    proxy_set(db->proxy, PROXY_OPEN);
    sleep_ms(with_slack_ms(5000));
    ck_assert_int_eq(many_tags_take(node, "early", 300), 5000);
    ck_assert_int_eq(many_tags_take(node, "later", 2000), 2);
}
