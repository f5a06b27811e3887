/* Stores that `leafctl store split` has parted never issue the same ID. */
#include "tests/support/load.h"
#include "tests/support/split.h"
#include "tests/support/wire.h"

/* Each space is asked fast enough to cross the ends of many blocks. */
enum space {
    PLAIN,
    KEYED,
    OPAQUE,
    SNOWFLAKE,
    SPACES,
};

static const struct {
    enum space space;
    const char *path;
} asks[] = {
    {PLAIN, "/api/segment/range/t?count=300007"},
    {PLAIN, "/api/segment/get/t?count=700"},
    {PLAIN, "/api/segment/get/t"},
    {PLAIN, "/api/sequence/get/t?count=9"},
    {KEYED, "/api/id/k?key=a&count=30"},
    {OPAQUE, "/api/opaque/get/t?count=20"},
    {SNOWFLAKE, "/api/snowflake/get?count=20"},
};

struct traffic {
    struct load *loads[LENGTH(asks)];
};

static void await_traffic(const struct traffic *traffic, size_t requests)
{
    for (size_t i = 0; i < LENGTH(asks); i++) {
        load_wait_served(traffic->loads[i], requests);
    }
}

static struct traffic start_traffic(struct leafd *const *nodes, int clients)
{
    struct traffic traffic;
    for (size_t i = 0; i < LENGTH(asks); i++) {
        traffic.loads[i] =
            load_start(.nodes = nodes, .path = asks[i].path, .clients = clients, .pause_ms = 5);
    }
    await_traffic(&traffic, 5);
    return traffic;
}

/* `lanes` is NULL for traffic that began before the split. */
static void stop_traffic(const struct traffic *traffic, const char *lanes, struct history **spaces)
{
    for (size_t i = 0; i < LENGTH(asks); i++) {
        const enum space space = asks[i].space;
        const struct history *history = load_stop(traffic->loads[i]);
        assert_all_served(history);
        if (lanes != NULL && (space == PLAIN || space == KEYED)) {
            assert_values_in(lanes, history);
        }
        spaces[space] = spaces[space] != NULL ? spaces[space] : history_new();
        history_add_all(spaces[space], history);
    }
}

static int64_t incrby(struct leafd *node, const char *key, int64_t count)
{
    const int wire = wire_connect(leafd_port(node, "redis://"));
    wire_send(wire, textf("INCRBY %s %" PRId64 "\r\n", key, count));
    const char *answer = wire_read_through(wire, "\r\n");
    close(wire);
    ck_assert_msg(answer[0] == ':', "%s", answer);
    return strtoll(answer + 1, NULL, 10);
}

#define REDIS ARGS(WITH_REDIS)

static struct db *store_with_tags(int kind)
{
    struct db *db = db_new(kind);
    leafctl_ok(db, "tag", "add", "t");
    leafctl_ok(db, "tag", "add", "k", "--keyed", "--start", "4999900");
    return db;
}

TEST_EACH(a_split_under_load_fails_no_request_and_repeats_no_id, DB_KINDS)
{
    struct db *source = store_with_tags(_i);
    struct db *target = db_new(_i == DB_POSTGRES ? DB_POSTGRES : DB_MYSQL);
    struct leafd *a = leafd_start(.db = source), *b = leafd_start(.db = source);
    struct history *spaces[SPACES] = {NULL};
    const struct traffic old = start_traffic(NODES(a, b), 2);
    /* The node must leave its worker, unless that is in the one lane that cannot be given. */
    const int64_t lane = snowflake_worker(leafd_id(a, "/api/snowflake/get")) % 10;
    const bool odd = lane % 2 == 1;
    const char *given = odd ? "13579" : "2468", *kept = odd ? "02468" : "013579";
    assert_contains(split(source, target, odd ? "1,3,5,7,9" : "2,4,6,8"), "back up both");

    struct leafd *c = leafd_start(.db = target);
    const struct traffic new = start_traffic(NODES(c), 1);
    await_traffic(&new, 60);
    WAIT_UNTIL(is_snowflake_in(kept, leafd_id(a, "/api/snowflake/get")));
    ck_assert(is_snowflake_in(given, leafd_id(c, "/api/snowflake/get")));
    assert_value_in(kept, leafd_id(b, "/api/sequence/get/t"));
    stop_traffic(&old, NULL, spaces);
    stop_traffic(&new, given, spaces);
    for (int space = 0; space < SPACES; space++) {
        assert_unique(spaces[space]);
    }
    assert_lacks(process_log(a->process), "lost commits");
}

TEST(three_stores_keep_to_their_lanes_across_the_ends_of_blocks)
{
    struct db *stores[] = {store_with_tags(DB_EMBEDDED), db_new(DB_MYSQL), db_new(DB_MYSQL)};
    const char *const lanes[] = {"01234", "567", "89"};
    split(stores[0], stores[1], "5-9");
    split(stores[1], stores[2], "8-9");
    struct history *plain = history_new(), *keyed = history_new(), *later = history_new();
    struct history *opaque = history_new();
    for (size_t i = 0; i < LENGTH(stores); i++) {
        leafctl_ok(stores[i], "tag", "add", "later");
        leafctl_ok(stores[i], "tag", "add", "h:", "--keyed");
        struct leafd *node = leafd_start(.db = stores[i], .args = REDIS);
        struct history *own[] = {history_new(), history_new(), history_new()};
        for (int round = 0; round < 12; round++) {
            const int64_t count = 1000000 - 99991 * (round % 4);
            const int64_t last = incrby(node, "t", count), last_keyed = incrby(node, "h:x", count);
            history_add(own[0], last - count + 1, last);
            history_add(own[1], last_keyed - count + 1, last_keyed);
            history_take(own[2], node, "/api/segment/range/later?count=700001");
        }
        history_take(own[2], node, "/api/segment/get/later?count=100000");
        history_take(opaque, node, "/api/opaque/get/later?count=2000&digits=9");
        struct history *const spaces[] = {plain, keyed, later};
        for (size_t space = 0; space < LENGTH(own); space++) {
            assert_values_in(lanes[i], own[space]);
            history_add_all(spaces[space], own[space]);
        }
        ck_assert(is_snowflake_in(lanes[i], leafd_id(node, "/api/snowflake/get")));
    }
    assert_unique(plain);
    assert_unique(keyed);
    assert_unique(later);
    assert_unique(opaque);
}

TEST_EACH(rules_are_carried_and_counters_that_show_the_lane_start_afresh, DB_SERVERS)
{
    struct db *source = db_new(_i), *target = db_new(_i);
    leafctl_ok(source, "tag", "add", "invoice", "--keyed", "--pattern", "{key}/{lane}/{000}",
               "--max", "999");
    leafctl_ok(source, "tag", "add", "so", "--keyed", "--pattern", "SO{0}", "--start", "5000001");
    struct leafd *old = leafd_start(.db = source);
    ck_assert_str_eq(leafd_get(old, "/api/id/invoice?key=a").body, "a/0/001");
    ck_assert_str_eq(leafd_get(old, "/api/id/so?key=a").body, "SO5000001");
    db_run(source, "UPDATE leaf_store SET opaque_skipped = 6000000");
    split(source, target, "5-9");

    struct leafd *new = leafd_start(.db = target);
    ck_assert_str_eq(leafd_get(old, "/api/id/invoice?key=a").body, "a/0/002");
    ck_assert_str_eq(leafd_get(new, "/api/id/invoice?key=a").body, "a/5/001");
    ck_assert_str_eq(leafd_get(old, "/api/id/so?key=a").body, "SO10000000");
    ck_assert_str_eq(leafd_get(new, "/api/id/so?key=a").body, "SO5000002");
    ck_assert_int_eq(db_number(target, "SELECT opaque_skipped FROM leaf_store"), 6000000);
    ck_assert_int_eq(db_number(target, "SELECT COUNT(*) FROM leaf_fixed"), 2);
}

TEST(a_store_tells_how_many_ids_its_own_lanes_have_left)
{
    struct db *source = store_with_tags(DB_EMBEDDED), *target = db_new(DB_MYSQL);
    split(source, target, "5-9");
    leafctl_ok(target, "tag", "add", "some", "--max=5000009");
    assert_contains(leafctl_ok(target, "tag", "show", "some", "--json"), "\"left\":\"10\"");
    leafctl_ok(target, "tag", "add", "none", "--max=1000");
    assert_contains(leafctl_ok(target, "check"), "\"none\" has 0 IDs left");
}

static void assert_field(json_t *object, const char *name, const char *expected)
{
    ck_assert_pstr_eq(json_text(object, name), expected);
}

TEST(either_store_tells_which_an_id_came_from)
{
    struct db *source = db_new(DB_EMBEDDED), *target = db_new(DB_MYSQL);
    leafctl_ok(source, "tag", "add", "t");
    split(source, target, "5-9");
    const char *ours = db_meta(source, "identity"), *theirs = db_meta(target, "identity");
    ck_assert_str_ne(ours, theirs);
    assert_contains(
        leafctl_ok(source, "store", "show"),
        textf("lanes: 0-4\nother store: lanes 5-9, identity %s, address mysql://", theirs));
    assert_contains(
        leafctl_ok(target, "store", "show"),
        textf("lanes: 5-9\nother store: lanes 0-4, identity %s, address embedded", ours));

    struct leafd *old = leafd_start(.db = source), *new = leafd_start(.db = target);
    json_t *status = json_object_get(reply_json(leafd_get(old, "/api/status")), "store");
    assert_field(status, "lanes", "0-4");
    assert_field(json_array_get(json_object_get(status, "other_stores"), 0), "identity", theirs);
    for (int side = 0; side < 2; side++) {
        const struct leafd *issuer = side == 0 ? old : new;
        const char *identity = side == 0 ? ours : theirs;
        const char *flake = leafd_get(issuer, "/api/snowflake/get").body;
        const char *number = leafd_get(issuer, "/api/segment/get/t").body;
        const char *opaque = leafd_get(issuer, "/api/opaque/get/t").body;
        assert_field(reply_json(leafd_get(old, "/api/snowflake/decode/%s", flake)), "store",
                     identity);
        assert_field(json_object_get(reply_json(leafd_get(new, "/api/status/decode/%s", number)),
                                     "as_counter"),
                     "store", identity);
        assert_field(leafctl_json(target, "decode", "snowflake", flake), "store", identity);
        assert_field(leafctl_json(source, "decode", "number", number), "store", identity);
        assert_field(leafctl_json(source, "decode", "opaque", "t", opaque), "store", identity);
    }
}

TEST(a_moved_store_keeps_its_lanes)
{
    struct db *source = store_with_tags(DB_EMBEDDED), *other = db_new(DB_MYSQL);
    struct db *moved = db_new(DB_MYSQL);
    split(source, other, "1-8");
    assert_failed(leafctl(source, "move", other->url), 1, "the target has lane");
    leafctl_ok(source, "move", moved->url);
    assert_contains(leafctl_ok(moved, "store", "show"), "lanes: 0,9\nother store: lanes 1-8");
    ck_assert_int_eq(leafd_id(leafd_start(.db = moved), "/api/id/k?key=a"), 9000000);
}
