/* The ways of losing a commit, or the writer, that are PostgreSQL's own. */
#include "tests/support/dump.h"
#include "tests/support/issued.h"
#include "tests/support/leafctl.h"
#include "tests/support/load.h"
#include "tests/support/wire.h"

#define ASK_SITE "SELECT site FROM leaf_store"
#define WAITING(event) "FROM pg_stat_activity WHERE datname = current_database() AND " event

static struct db *own_server(const char *const *options)
{
    struct db *db = db_new_on(db_server_start_kind(DB_POSTGRES, options), "ids");
    db_add_tag(db, "orders", 1, 100);
    return db;
}

/* Left to the server's defaults, a commit would neither wait nor be warned. */
TEST(a_commit_whose_wait_for_the_standby_is_cancelled_gives_no_id)
{
    struct db *db = own_server(ARGS("--synchronous-commit=off", "--client-min-messages=error"));
    struct leafd *node = leafd_start(.db = db, .args = ARGS("--timeout=20s"));
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    db_set_on_postgres(db, "synchronous_standby_names", "absent");
    /* The checkpointer passes the setting on, so a commit may slip through before it has. */
    db_run(db, "CHECKPOINT");

    struct load *caller =
        load_start(.nodes = NODES(node), .path = SEQUENCE, .clients = 1, .requests = 1);
    WAIT_UNTIL((db_run(db, "SELECT pg_cancel_backend(pid) " WAITING("wait_event = 'SyncRep'")),
                db_max_id(db, "orders") > 2));
    process_wait_log(node->process, "the wait for a synchronous standby was cancelled");
    db_set_on_postgres(db, "synchronous_standby_names", "");
    struct history *history = load_finish(caller);
    ck_assert(history->failed == 1 || history->lowest > 2);
}

TEST(commits_that_wait_for_a_missing_standby_are_given_up_and_named)
{
    struct db *db = own_server(NULL);
    struct leafd *node = leafd_start(.db = db);
    leafd_id(node, SEQUENCE);
    db_set_on_postgres(db, "synchronous_standby_names", "absent");
    db_run(db, "CHECKPOINT");
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    assert_failed(leafctl(db, "tag", "list"), 3, "commits are waiting for a synchronous standby");
    ck_assert_int_le(db_number(db, "SELECT COUNT(*) " WAITING("wait_event = 'SyncRep'")), 2);
    db_set_on_postgres(db, "synchronous_standby_names", "");
    issued_next(issued_new(), node);
}

/* The postmaster lives on, and so does the node's connection to PgBouncer. */
TEST(recovery_from_the_crash_of_one_backend_is_a_new_site)
{
    const struct issued issued = issued_new();
    struct db *db = own_server(NULL);
    db_server_pool(db->server);
    struct leafd *node = issued_take(issued, leafd_start(.db = db_new_on(db->server, db->name)));
    const char *site = db_text(db, ASK_SITE);
    kill((pid_t)db_number(db, "SELECT pg_backend_pid()"), SIGKILL);
    WAIT_UNTIL(text_count(process_log(db->server->process), "ready to accept") == 2);
    issued_take(issued, node);
    ck_assert_str_ne(db_text(db_second_session(db), ASK_SITE), site);
}

/* It replays nothing after its backup, as if it lagged. */
static struct db *standby_of(struct db *primary)
{
    struct db_server *server = db_server_start_kind(DB_POSTGRES, NULL);
    process_signal(server->process, SIGQUIT);
    process_wait(server->process);
    const char *script =
        "rm -r \"$0/data\" && \"$1\" -d \"$2\" -D \"$0/data\" -c fast --no-sync && "
        "touch \"$0/data/standby.signal\" && chown -R --reference=\"$0\" \"$0\"";
    assert_succeeded(
        process_run(ARGS("sh", "-c", script, server->folder, dump_postgres_tool("pg_basebackup"),
                         dump_postgres_url(primary))));
    db_server_restart(server, NULL);
    return db_new_on(server, primary->name);
}

TEST(a_list_of_hosts_leads_to_the_writer_and_a_promotion_repeats_nothing)
{
    const struct issued issued = issued_new();
    struct db *primary = own_server(NULL), *listed = db_second_session(primary);
    leafd_stop(issued_take(issued, leafd_start(.db = primary)));
    struct db *standby = standby_of(primary), *silent = db_behind_proxy(primary);
    assert_contains(leafctl(standby, "tag", "add", "other").log, "read-only");
    standby->url = textf("%s&target_session_attrs=read-write", standby->url);
    assert_contains(leafctl(standby, "tag", "list").log, "session is read-only");
    proxy_set(silent->proxy, PROXY_FROZEN);
    listed->url =
        textf("postgresql://leaf:%s@127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d/ids",
              primary->server->password, proxy_port(silent->proxy), wire_reserve_port(),
              standby->server->port, primary->server->port);
    struct leafd *node = issued_take(issued, leafd_start(.db = listed));
    ck_assert_uint_eq(proxy_connections(silent->proxy), 1);
    const char *site = db_text(primary, ASK_SITE);

    proxy_set(silent->proxy, PROXY_DOWN);
    process_signal(primary->server->process, SIGQUIT);
    process_wait(primary->server->process);
    db_run(standby, "SELECT pg_promote()");
    issued_take(issued, node);
    process_wait_log(node->process, "lost commits");
    ck_assert_str_ne(db_text(standby, ASK_SITE), site);
}

/* The keys come last, and a row that a node added before them would end the restore. */
TEST(a_node_writes_nothing_until_pg_restore_has_added_the_keys)
{
    const struct issued issued = issued_new();
    struct db *db = db_with_orders(DB_POSTGRES);
    struct leafd *node = issued_take(issued, leafd_start(.db = db, .args = ARGS("--timeout=2s")));
    const char *dump = temp_path("dump"), *url = dump_postgres_url(db),
               *site = db_text(db, ASK_SITE);
    assert_succeeded(process_run(ARGS(dump_postgres_tool("pg_dump"), "-Fc", "-f", dump, url)));
    issued_take(issued, node);

    const char *const *restore =
        ARGS(dump_postgres_tool("pg_restore"), "--exit-on-error", "-d", url, dump);
    assert_succeeded(
        process_run(args_join(restore, ARGS("--clean", "--section=pre-data", "--section=data"))));
    const int64_t serial = db_number(db, "SELECT serial FROM leaf_node");
    assert_refused(leafd_get(node, SEQUENCE), 503, "unavailable");
    ck_assert_str_eq(db_text(db, ASK_SITE), site);
    ck_assert_int_eq(db_number(db, "SELECT serial FROM leaf_node"), serial);

    assert_succeeded(process_run(args_join(restore, ARGS("--section=post-data"))));
    issued_take(issued, node);
    ck_assert_str_ne(db_text(db, ASK_SITE), site);
}

TEST(a_copy_made_from_a_template_is_a_new_site)
{
    struct db *db = own_server(NULL);
    leafd_stop(leafd_start(.db = db));
    db_run(db, "CREATE DATABASE copy TEMPLATE ids");
    struct db *copy = db_new_on(db->server, "copy");
    issued_next(issued_new(), leafd_start(.db = copy));
    ck_assert_str_ne(db_text(copy, ASK_SITE), db_text(db, ASK_SITE));
}

/* One statement that both locked and looked would see the mark as it was before the wait. */
TEST(a_reservation_that_waited_for_a_row_sees_the_doubt_recorded_meanwhile)
{
    struct db *db = db_new(DB_POSTGRES), *holder = db_second_session(db);
    db_add_tag(db, "orders", 1, 100);
    struct leafd *node = leafd_start(.db = db);
    ck_assert_int_eq(leafd_id(node, SEQUENCE), 1);
    db_run(holder, "BEGIN; SELECT 1 FROM leaf_alloc FOR UPDATE; UPDATE leaf_mark SET stride = -1");
    struct load *caller =
        load_start(.nodes = NODES(node), .path = SEQUENCE, .clients = 1, .requests = 1);
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) " WAITING("wait_event_type = 'Lock'")) > 0);
    db_run(holder, "COMMIT");
    ck_assert_uint_eq(load_finish(caller)->served, 0);
    ck_assert_int_eq(db_max_id(db, "orders"), 2);
}
