/* A dump is restored, and every folder is empty. Each test waits out a whole hold. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"

#define NIGHT_MS (8 * INT64_C(3600000))
#define COUPON "/api/opaque/get/coupons?digits=8"
#define RESUME "leafctl store resume"

/* Returns the node whose folder remembers what the store has lost. */
static struct leafd *lose_commits(struct db *db, struct issued issued)
{
    db_add_tag(db, "orders", 1, 100);
    db_add_tag(db, "coupons", 1, 100);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_id(node, COUPON);
    const char *dump = dump_take(db);
    for (int i = 0; i < 3; i++) {
        issued_take(issued, node);
    }
    leafd_stop(node);
    dump_restore(db, dump);
    return node;
}

TEST_EACH(after_a_brief_silence_the_counters_that_have_room_skip_by_themselves, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_new(_i);
    lose_commits(db, issued);
    db_run(db,
           "UPDATE leaf_mark SET high_water = 88000000 WHERE biz_tag = 'coupons' AND digits = 8");
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    assert_contains(process_log(node->process), "have skipped ahead");
    assert_contains(leafd_get(node, COUPON).body, RESUME);

    const int64_t next = issued_next(issued, node) + 1;
    leafctl_ok(db, "store", "resume", "--skip=1000");
    WAIT_UNTIL(leafd_get(node, COUPON).status == 200);
    ck_assert_int_eq(issued_next(issued, node), next);
}

TEST_EACH(after_a_long_silence_tags_are_refused_until_a_folder_that_remembers_returns, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = db_new(_i);
    struct leafd *knower = lose_commits(db, issued);
    dump_age(db, NIGHT_MS);
    struct leafd *node = leafd_start(.db = db);
    process_wait_log(node->process, RESUME);
    const char *const paths[] = {SEGMENT, SEQUENCE, OPAQUE, OPAQUE "?digits=12"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        const struct reply reply = leafd_get(node, "%s", paths[i]);
        assert_refused(reply, 503, "unavailable");
        assert_contains(reply.body, RESUME);
    }
    history_take(issued.snowflake, node, SNOWFLAKE);
    ck_assert_int_eq(leafd_get(node, "/api/uuid/get").status, 200);
    assert_contains(leafctl_ok(db, "store", "show"), "in doubt");

    leafd_stop(node);
    node = leafd_start_again(node);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    leafd_start_again(knower);
    issued_take(issued, node);
    ck_assert_int_lt(issued.plain->highest, 1000000);
}
