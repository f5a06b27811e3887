/* What an operator does about a restored backup for which no node can vouch. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"

#include <stdio.h>

#define NIGHT_MS (8 * INT64_C(3600000))
#define COUPON "/api/opaque/get/coupons?digits=8"
#define RESUME "leafctl store resume"

static struct db *restored_from_last_night(int kind, struct issued issued, int rounds_lost)
{
    struct db *db = db_with_orders(kind);
    db_add_tag(db, "coupons", 1, 100);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_id(node, COUPON);
    const char *dump = dump_take(db);
    for (int i = 0; i < rounds_lost; i++) {
        issued_take(issued, node);
    }
    leafd_stop(node);
    if (kind == DB_EMBEDDED) {
        db->data_dir = temp_folder();
    }
    dump_restore(db, dump);
    dump_age(db, NIGHT_MS);
    return db;
}

static void assert_in_doubt(const struct leafd *node, const char *path)
{
    const struct reply reply = leafd_get(node, "%s", path);
    assert_refused(reply, 503, "unavailable");
    assert_contains(reply.body, RESUME);
}

TEST_EACH(a_store_in_doubt_serves_again_once_it_is_resumed, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 3);
    struct leafd *node = leafd_start(.db = db);
    process_wait_log(node->process, RESUME);
    assert_in_doubt(node, SEQUENCE);
    assert_contains(leafctl_ok(db, "store", "resume"), "\"orders\": skipped ");
    issued_take(issued, node);
    leafd_id(node, COUPON);
    assert_contains(leafctl_ok(db, "store", "show"), "open");
}

TEST_EACH(a_store_resumed_before_any_node_starts_needs_no_hold, DB_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 3);
    const char *shown = leafctl_ok(db, "store", "resume");
    assert_contains(shown, textf(", to %" PRId64 "\n", db_max_id(db, "orders")));
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    assert_lacks(process_log(node->process), "reservations wait");
    assert_failed(leafctl(db, "store", "resume"), 2, "not in doubt");
}

TEST_EACH(the_estimate_is_ten_times_what_the_recorded_rate_would_have_used, DB_SERVERS)
{
    struct db *db = db_with_orders(_i);
    struct leafd *node = leafd_start(.db = db);
    WAIT_UNTIL(leafd_get(node, SEQUENCE "?count=10000").status == 200 &&
               db_number(db, "SELECT COUNT(*) FROM leaf_rate WHERE per_second >= 10000") > 0);
    const char *dump = dump_take(db);
    leafd_stop(node);
    dump_restore(db, dump);
    dump_age(db, NIGHT_MS);
    const int64_t next = db_max_id(db, "orders");
    const int64_t used = db_number(db, "SELECT per_second FROM leaf_rate") * NIGHT_MS / 1000;
    leafctl_ok(db, "store", "resume");
    ck_assert_int_ge(db_max_id(db, "orders"), next + 10 * used);
    ck_assert_int_lt(db_max_id(db, "orders"), next + 11 * used);
}

TEST_EACH(resume_skips_exactly_as_far_as_it_is_told, DB_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 3);
    const int64_t next = db_max_id(db, "orders");
    assert_failed(leafctl(db, "store", "resume", "--skip=5", "--nothing-lost"), 2, "not both");
    leafctl_ok(db, "store", "resume", "--skip=500000");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(issued_next(issued, node), next + 500000);
    issued_take(issued, node);
}

TEST_EACH(a_skip_makes_running_nodes_drop_their_buffers, DB_KINDS)
{
    struct db *db = db_new(_i);
    db_add_tag(db, "orders", 1, 100000);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, "/api/segment/get/orders");
    leafd_id(node, "/api/opaque/get/orders");
    leafctl_ok(db, "store", "resume", "--skip", "5000000");
    WAIT_WITHIN(5000, leafd_id(node, "/api/segment/get/orders") > 5000000);
    WAIT_WITHIN(5000,
                (leafd_id(node, "/api/opaque/get/orders"),
                 db_number(db, "SELECT high_water FROM leaf_mark WHERE digits = 15") > 5100001));
}

TEST_EACH(resume_leaves_no_gap_if_nothing_was_lost, DB_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 0);
    const int64_t next = db_max_id(db, "orders");
    leafctl_ok(db, "store", "resume", "--nothing-lost");
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(issued_next(issued, node), next);
    issued_take(issued, node);
}

TEST_EACH(resume_uses_up_no_opaque_width_unless_that_is_confirmed, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 3);
    assert_failed(leafctl(db, "store", "resume", "--skip=200000000"), 1, "--yes");
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    assert_in_doubt(node, COUPON);

    const int64_t next = db_max_id(db, "orders");
    leafctl_ok(db, "store", "resume", "--skip=1000");
    WAIT_UNTIL(leafd_get(node, COUPON).status == 200);
    ck_assert_int_lt(db_max_id(db, "orders"), next + 1000);
    assert_contains(leafctl_ok(db, "store", "show"), "open");
}

TEST_EACH(tag_skip_ends_the_doubt_for_its_tag_alone, DB_KINDS)
{
    const struct issued issued = issued_new();
    struct db *db = restored_from_last_night(_i, issued, 3);
    leafctl_ok(db, "tag", "skip", "orders", "500000");
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    assert_in_doubt(node, "/api/segment/get/coupons");
    assert_in_doubt(node, COUPON);

    const int64_t next = issued_next(issued, node) + 1;
    assert_lacks(leafctl_ok(db, "store", "resume"), "orders");
    ck_assert_int_lt(issued_next(issued, node), next + 100000);
    WAIT_UNTIL(leafd_get(node, COUPON).status == 200);
}

TEST_EACH(tag_skip_uses_up_no_opaque_width_unless_that_is_confirmed, DB_KINDS)
{
    struct db *db = db_with_orders(_i);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, OPAQUE "?digits=9");
    leafd_stop(node);
    assert_failed(leafctl(db, "tag", "skip", "orders", "1000000000"), 1, "--yes");
    ck_assert_int_eq(db_max_id(db, "orders"), 1);
    leafctl_ok(db, "tag", "skip", "orders", "1000000000", "--yes");
    assert_refused(leafd_get(leafd_start_again(node), OPAQUE "?digits=9"), 409, "exhausted");
}

TEST_EACH(a_store_that_may_be_a_backup_is_moved_only_once_it_is_resumed, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *source = restored_from_last_night(DB_EMBEDDED, issued, 3), *db = db_new(_i);
    assert_failed(leafctl(source, "move", db->url), 1, RESUME);
    leafctl_ok(source, "tag", "skip", "orders", "500000");
    assert_failed(leafctl(source, "move", db->url), 1, RESUME);
    leafctl_ok(source, "store", "resume");
    leafctl_ok(source, "move", db->url);
    issued_take(issued, leafd_start(.db = db));
}

TEST_EACH(a_width_first_used_after_the_backup_is_skipped_too_even_across_a_move, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    struct history *history = history_new();
    struct db *db = db_with_orders(DB_EMBEDDED);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, OPAQUE);
    const char *dump = dump_take(db);
    history_take(history, node, OPAQUE "?digits=12&count=100");
    leafd_stop(node);
    db->data_dir = temp_folder();
    dump_restore(db, dump);
    leafctl_ok(db, "store", "resume");
    if (variant == 1) {
        struct db *target = db_new(kind);
        leafctl_ok(db, "move", target->url);
        db = target;
    }
    history_take(history, leafd_start(.db = db), OPAQUE "?digits=12&count=100");
    assert_unique(history);
}

/* Were it to vouch for the store, nothing would be skipped. */
TEST_EACH(a_folder_that_has_lost_its_floors_does_not_answer_for_its_node, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(kind);
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    const char *dump = dump_take(db), *folder = node->options.data_dir;
    leafd_stop(issued_take(issued, node));
    dump_restore(db, dump);
    if (variant == 0) {
        ck_assert_int_eq(remove(textf("%s/memory.db", folder)), 0);
    } else {
        leafctl_ok(db, "store", "adopt", "--drop-floors", "--data-dir", folder);
    }
    node = leafd_start_again(node);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    leafctl_ok(db, "store", "resume");
    issued_take(issued, node);
}
