/* A data folder belongs to one store, wherever that store is and whatever it is called. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"

#include <unistd.h>

#define FOREIGN "belongs to another store"

static struct db *with_orders(struct db *db, int64_t start)
{
    db_add_tag(db, "orders", start, 100);
    return db;
}

static const char *identity_of(const struct db *db)
{
    const char *identity = json_text(leafctl_json(db, "store", "show"), "identity");
    ck_assert_ptr_nonnull(identity);
    return identity;
}

static const char *folder_that_served(const struct db *db, struct issued issued)
{
    struct leafd *node = issued_take(issued, leafd_start(.db = db));
    leafd_stop(node);
    return node->options.data_dir;
}

static const char *contents(struct db *db)
{
    char *text = file_text(dump_take(db));
    if (db->kind == DB_MYSQL) {
        *strstr(text, "-- Dump completed") = '\0';
        return text;
    }
    /* pg_dump puts a random word at each end. */
    *strstr(text, "database dump complete") = '\0';
    return strstr(text, "SET ");
}

static const char *checksums(const char *folder)
{
    return assert_succeeded(process_run(ARGS("sh", "-c", "cd \"$0\" && cksum *", folder)));
}

static bool has_embedded_store(const char *folder)
{
    return access(textf("%s/" DB_EMBEDDED_FILE, folder), F_OK) == 0;
}

TEST_EACH(each_store_has_an_identity_of_its_own_from_the_start, DB_KINDS)
{
    struct db *db = with_orders(db_new(_i), 1);
    const char *identity = identity_of(db);
    ck_assert_uint_eq(strspn(identity, "0123456789abcdef"), 32);
    ck_assert_str_ne(identity, identity_of(with_orders(db_new(_i), 1)));
    folder_that_served(db, issued_new());
    assert_contains(leafctl_ok(db, "store", "show"), identity);
}

TEST(a_folder_that_served_the_embedded_store_reaches_a_database_only_by_a_move)
{
    const struct issued issued = issued_new();
    struct db *embedded = with_orders(db_new(DB_EMBEDDED), 1), *db = db_new(DB_MYSQL);
    const char *folder = folder_that_served(embedded, issued);

    const char *refusal = leafd_refusal(.db = db, .data_dir = folder);
    assert_contains(refusal, "leafctl move");
    assert_contains(refusal, "leaf.data_dir");
    assert_contains(refusal, "leafctl store adopt");
    ck_assert_ptr_null(db_text(db, "SHOW TABLES"));
    leafctl_ok(db, "tag", "add", "orders", "--data-dir", folder);
    assert_contains(leafd_refusal(.db = db, .data_dir = folder), FOREIGN);

    leafctl_ok(embedded, "move", db->url);
    leafd_stop(issued_take(issued, leafd_start(.db = db, .data_dir = folder)));
    assert_contains(leafd_refusal(.db = embedded), "moved");
    assert_contains(leafd_refusal(.db = db_new(DB_MYSQL), .data_dir = folder), FOREIGN);
}

TEST(no_embedded_store_is_made_unless_it_is_named_or_given_a_tag)
{
    const char *folder = temp_folder();
    assert_contains(leafd_refusal(.data_dir = folder), "`embedded`");
    const char *const *const commands[] = {
        ARGS("store", "show"), ARGS("store", "fork"),          ARGS("store", "resume"),
        ARGS("node", "list"),  ARGS("worker", "release", "7"), ARGS("tag", "accept", "orders")};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const char *const *args = args_join(commands[i], ARGS("--data-dir", folder));
        ck_assert_int_ne(process_finish(leafctl_spawn(NULL, args)).status, 0);
        ck_assert_msg(!has_embedded_store(folder), "%s %s made one", args[0], args[1]);
    }
    leafctl_ok(NULL, "tag", "add", "orders", "--data-dir", folder);
    ck_assert_int_eq(leafd_id(leafd_start(.data_dir = folder), SEGMENT), 1);
}

TEST(a_folder_that_belongs_to_a_database_gets_no_embedded_store)
{
    const char *folder = folder_that_served(with_orders(db_new(DB_MYSQL), 1), issued_new());
    assert_contains(leafd_refusal(.data_dir = folder), FOREIGN);
    assert_contains(leafd_refusal(.data_dir = folder, .args = ARGS("--db-url=embedded")), FOREIGN);
    assert_contains(leafd_refusal(.data_dir = folder, .env = ARGS("LEAF_DB_URL=")), "LEAF_DB_URL");
    assert_failed(leafctl(NULL, "tag", "add", "orders", "--data-dir", folder), 1,
                  "belongs to a database");
    ck_assert(!has_embedded_store(folder));
}

TEST_EACH(a_folder_of_production_is_refused_by_staging_of_the_same_name_and_neither_is_touched,
          DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *production = with_orders(db_new(_i), 1);
    struct db *staging =
        with_orders(db_new_on(db_server_start_kind(_i, NULL), production->name), 9000000000000);
    const char *folder = folder_that_served(production, issued);
    const char *tables = contents(staging), *files = checksums(folder);

    assert_contains(leafd_refusal(.db = staging, .data_dir = folder), FOREIGN);
    ck_assert_str_eq(contents(staging), tables);
    ck_assert_str_eq(checksums(folder), files);
    assert_contains(leafctl(staging, "check", "--data-dir", folder).output, FOREIGN);

    const int64_t next = db_max_id(production, "orders");
    ck_assert_int_eq(issued_next(issued, leafd_start(.db = production, .data_dir = folder)), next);
}

TEST_EACH(a_running_node_takes_another_store_at_its_address_for_an_outage, 2 * DB_SERVERS)
{
    const int kind = _i % DB_SERVERS, variant = _i / DB_SERVERS;
    const struct issued issued = issued_new();
    struct db *own = db_behind_proxy(with_orders(db_new(kind), 1));
    struct db *other = with_orders(db_new_on(db_server_start_kind(kind, NULL), own->name), 1);
    if (variant == 1) {
        folder_that_served(other, issued_new());
    }
    const char *tables = contents(other);
    struct leafd *node = issued_take(issued, leafd_start(.db = own, .args = ARGS("--timeout=1s")));

    proxy_retarget(own->proxy, other->server->port);
    proxy_cut(own->proxy);
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    process_wait_log(node->process, FOREIGN);
    WAIT_UNTIL(strstr(leafd_get(node, SEQUENCE).body, "another store"));
    history_take(issued.plain, node, SEGMENT);
    history_take(issued.snowflake, node, SNOWFLAKE);

    const int64_t next = db_max_id(own, "orders");
    proxy_retarget(own->proxy, own->server->port);
    proxy_cut(own->proxy);
    ck_assert_int_eq(issued_next(issued, node), next);
    ck_assert_str_eq(contents(other), tables);
}

TEST_EACH(a_store_under_a_new_name_keeps_its_floors, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = with_orders(db_new(_i), 1), *renamed = db_new(_i);
    const char *dump = dump_take(db), *folder = folder_that_served(db, issued);
    dump_restore(renamed, dump);
    issued_take(issued, leafd_start(.db = renamed, .data_dir = folder));
    ck_assert_str_eq(db_meta(renamed, "opaque_key"), db_meta(db, "opaque_key"));
}

TEST_EACH(a_store_with_no_identity_is_the_folders_own_only_at_the_address_last_used, DB_SERVERS)
{
    const struct issued issued = issued_new();
    struct db *db = with_orders(db_new(_i), 1);
    const char *identity = identity_of(db), *folder = folder_that_served(db, issued);
    db_run(db, "DELETE FROM leaf_meta WHERE name = 'identity'");
    assert_contains(leafctl_ok(db, "store", "show"), "identity: none");

    assert_contains(leafd_refusal(.db = db_behind_proxy(db), .data_dir = folder), FOREIGN);
    issued_take(issued, leafd_start(.db = db, .data_dir = folder));
    ck_assert_str_eq(identity_of(db), identity);
}

TEST_EACH(a_folder_adopted_with_its_floors_goes_on_where_it_was, DB_KINDS)
{
    const struct issued issued = issued_new();
    const char *folder = folder_that_served(with_orders(db_new(_i), 1), issued);
    struct db *db = with_orders(db_new(DB_MYSQL), 1);
    assert_failed(leafctl(db, "store", "adopt", "--data-dir", folder), 2, "--keep-floors");
    leafctl_ok(db, "store", "adopt", "--keep-floors", "--data-dir", folder);
    issued_take(issued, leafd_start(.db = db, .data_dir = folder));
}

/* The tag is added before the adoption, or after it. */
TEST_EACH(adopted_floors_bind_a_node_with_another_folder_too, 2)
{
    const struct issued issued = issued_new();
    struct db *before = with_orders(db_new(DB_MYSQL), 1), *db = db_new(DB_MYSQL);
    const char *folder = folder_that_served(before, issued);
    if (_i == 0) {
        with_orders(db, 1);
    }
    leafctl_ok(db, "store", "adopt", "--keep-floors", "--data-dir", folder);
    if (_i == 1) {
        with_orders(db, 1);
    }
    issued_take(issued, leafd_start(.db = db, .data_dir = temp_folder()));
    ck_assert_str_eq(db_meta(db, "opaque_key"), db_meta(before, "opaque_key"));
}

/* The store may be one that is yet to be made. */
TEST_EACH(a_folder_adopted_without_its_floors_brings_nothing_along, 2)
{
    struct db *before = with_orders(db_new(DB_MYSQL), 5000), *db = db_new(DB_MYSQL);
    const char *folder = folder_that_served(before, issued_new());
    if (_i == 0) {
        db_create_tables(db);
    }
    leafctl_ok(db, "store", "adopt", "--drop-floors", "--data-dir", folder);
    struct leafd *node = leafd_start(.db = db, .data_dir = folder);
    with_orders(db, 1);
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    leafd_id(node, OPAQUE);
    ck_assert_str_ne(db_meta(db, "opaque_key"), db_meta(before, "opaque_key"));
    ck_assert_str_ne(identity_of(db), identity_of(before));
    leafd_stop(node);
    assert_contains(leafd_refusal(.db = before, .data_dir = folder), FOREIGN);
}

TEST_EACH(a_forked_copy_serves_at_once_and_refuses_the_folders_of_its_original, DB_SERVERS)
{
    struct db *production = with_orders(db_new(_i), 1), *staging = db_new(_i);
    const char *const *pin = ARGS("--snowflake-worker=7");
    struct leafd *node = issued_take(issued_new(), leafd_start(.db = production, .args = pin));
    dump_outwait_tables(production);
    dump_restore(staging, dump_take(production));
    ck_assert_str_eq(identity_of(staging), identity_of(production));

    assert_failed(leafctl(production, "store", "fork"), 1, "using this store");
    leafctl_ok(staging, "store", "fork");
    ck_assert_str_ne(identity_of(staging), identity_of(production));
    ck_assert_uint_eq(json_array_size(leafctl_json(staging, "node", "list")), 0);

    const int64_t next = db_max_id(staging, "orders");
    struct leafd *tester = leafd_start(.db = staging, .args = pin);
    ck_assert_int_eq(leafd_id(tester, SEQUENCE), next);
    leafd_id(tester, SNOWFLAKE);
    leafd_stop(node);
    assert_contains(leafd_refusal(.db = staging, .data_dir = node->options.data_dir), FOREIGN);
}

TEST(a_copied_folder_serves_its_embedded_store_after_a_fork)
{
    struct db *original = with_orders(db_new(DB_EMBEDDED), 1), *copy = db_new(DB_EMBEDDED);
    const char *folder = folder_that_served(original, issued_new());
    assert_succeeded(process_run(ARGS("cp", "-aT", folder, copy->data_dir)));
    leafctl_ok(copy, "store", "fork");
    ck_assert_str_ne(identity_of(copy), identity_of(original));
    ck_assert_int_eq(leafd_id(leafd_start(.db = copy), SEQUENCE), db_max_id(original, "orders"));
}

/* Five of 512 workers are all alike once in 7 x 10^10 runs. */
TEST_EACH(unrelated_stores_begin_their_leases_at_unrelated_workers, DB_KINDS)
{
    int64_t first = -1;
    bool differ = false;
    for (int i = 0; i < 5 && !differ; i++) {
        const int64_t worker = snowflake_worker(leafd_id(leafd_start(.db = db_new(_i)), SNOWFLAKE));
        differ = first >= 0 && worker != first;
        first = worker;
    }
    ck_assert(differ);
}
