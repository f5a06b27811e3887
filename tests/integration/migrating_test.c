/* Carries out docs/migrating.md with the very commands that it prints. */
#include "tests/support/load.h"
#include "tests/support/tinyid.h"
#include "tests/support/wire.h"

#include <sys/stat.h>

/* The shell blocks of one section, and the variables and folder in which they run. */
struct guide {
    const char *blocks[8];
    size_t count;
    bool was_run[8];
    const char *const *variables;
    struct db *ids;
};

static void set(struct guide *guide, const char *name, const char *value)
{
    guide->variables = args_join(guide->variables, ARGS(textf("%s='%s'", name, value)));
}

static const char *mysql_options(const struct db *db)
{
    return textf("--no-defaults -h 127.0.0.1 -P %d -u leaf %s", db->server->port, db->name);
}

static void check_all_were_run(void *argument)
{
    const struct guide *guide = argument;
    for (size_t i = 0; i < guide->count; i++) {
        ck_assert_msg(guide->was_run[i], "this was never run: %s", guide->blocks[i]);
    }
}

static void read_blocks(struct guide *guide, const char *heading)
{
    char *section = strstr(file_text("docs/migrating.md"), textf("\n## %s\n", heading));
    ck_assert_ptr_nonnull(section);
    const char *block = NULL;
    size_t indent = 0;
    strtok(section, "\n");
    for (char *line; (line = strtok(NULL, "\n")) && strncmp(line, "## ", 3) != 0;) {
        const char *text = line + strspn(line, " ");
        if (strcmp(text, "```sh") == 0) {
            block = "";
            indent = (size_t)(text - line);
        } else if (block && strcmp(text, "```") == 0) {
            ck_assert_uint_lt(guide->count, LENGTH(guide->blocks));
            guide->blocks[guide->count++] = block;
            block = NULL;
        } else if (block) {
            block = textf("%s%s\n", block, line + indent);
        }
    }
}

static struct guide *open_guide(const char *heading)
{
    struct guide *guide = test_alloc(sizeof *guide);
    read_blocks(guide, heading);
    test_defer(check_all_were_run, guide);
    guide->ids = db_new(DB_MYSQL);
    temp_file("leaf.properties", textf("leaf.db.url=%s\n", guide->ids->url));
    ck_assert_int_eq(symlink(test_keep(realpath("sql", NULL)), temp_path("sql")), 0);
    set(guide, "address", "127.0.0.1:0");
    set(guide, "ids", mysql_options(guide->ids));
    return guide;
}

/* `prefix` comes just before the block's first command. */
static struct process *start_block(struct guide *guide, size_t index, const char *prefix)
{
    ck_assert_uint_lt(index, guide->count);
    guide->was_run[index] = true;
    const char *script = textf("cd '%s'", temp_path(""));
    for (const char *const *variable = guide->variables; *variable; variable++) {
        script = textf("%s\n%s", script, *variable);
    }
    const char *programs = test_keep(realpath(build_path(""), NULL));
    return process_start(ARGS(textf("PATH=%s:%s:%s", programs, temp_path(""), getenv("PATH")),
                              textf("MYSQL_PWD=%s", guide->ids->server->password),
                              textf("LEAF_DATA_DIR=%s", temp_path("data"))),
                         ARGS("sh", "-c", textf("%s\n%s%s", script, prefix, guide->blocks[index])));
}

static struct outcome try_block(struct guide *guide, size_t index)
{
    return process_finish(start_block(guide, index, ""));
}

static const char *run_block(struct guide *guide, size_t index)
{
    struct outcome outcome = try_block(guide, index);
    ck_assert_msg(outcome.status == 0, "%s%s%s", guide->blocks[index], outcome.output, outcome.log);
    return outcome.output;
}

static struct leafd *serve_block(struct guide *guide, size_t index)
{
    struct leafd *node = test_alloc(sizeof *node);
    node->process = start_block(guide, index, "exec ");
    return leafd_wait_ready(node);
}

/* ---- Leaf ------------------------------------------------------------------------------------ */

enum {
    LEAF_STEP = 50
};

static void set_up_leaf(struct guide *guide)
{
    struct db *db = guide->ids;
    db_run(db,
           "CREATE TABLE leaf_alloc (biz_tag varchar(128) NOT NULL DEFAULT '' PRIMARY KEY,"
           " max_id bigint NOT NULL DEFAULT 1, step int NOT NULL, description varchar(256),"
           " update_time timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP) ENGINE = InnoDB;"
           "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('users', %d), ('orders', %d),"
           " ('orders.eu', %d)",
           LEAF_STEP, LEAF_STEP, LEAF_STEP);
    temp_file("leaf.properties",
              textf("leaf.name=shop\r\nleaf.segment.enable=true\r\n"
                    "leaf.jdbc.url=jdbc:mysql://127.0.0.1:%d/%s?useSSL=false&useUnicode=true\r\n"
                    "leaf.jdbc.username=leaf\r\nleaf.jdbc.password=%s\r\n"
                    "leaf.snowflake.enable=true\r\nleaf.snowflake.zk.address=127.0.0.1\r\n"
                    "leaf.snowflake.port=2181\r\n",
                    db->server->port, db->name, db->server->password));

    /* ZooKeeper needs Java, so this prints what its client does. */
    chmod(temp_file("zkCli.sh",
                    "#!/bin/sh\n"
                    "[ \"$*\" = '-server zk:2181 ls /snowflake/shop/forever' ] || exit\n"
                    "echo 'Connecting to zk:2181'\n"
                    "echo 'WatchedEvent state:SyncConnected type:None path:null'\n"
                    "echo '[10.0.0.1:2181-0000000017, 10.0.0.9:2181-0000000003]'\n"),
          0700);
    set(guide, "zookeeper", "zk:2181");
    set(guide, "name", "shop");
}

static void serve_as_java_leaf(struct db *db, const char *tag, struct history *history)
{
    int64_t first = db_reserve_like_java_leaf(db, tag);
    history_add(history, first, first + LEAF_STEP - 1);
}

TEST(leaf_is_replaced_server_by_server_and_brought_back)
{
    struct guide *guide = open_guide("From Meituan Leaf");
    struct db *db = guide->ids;
    set_up_leaf(guide);
    struct history *users = history_new(), *dotted = history_new();
    serve_as_java_leaf(db, "users", users);
    serve_as_java_leaf(db, "orders", dotted);

    ck_assert_str_eq(run_block(guide, 0), "0000000017\n");
    assert_contains(run_block(guide, 1), "orders.eu");
    struct leafd *node = serve_block(guide, 2);
    ck_assert_int_ge(snowflake_worker(leafd_id(node, "/api/snowflake/get/x")), 512);

    struct load *load =
        load_start(.nodes = NODES(node), .path = "/api/segment/get/users", .clients = 4);
    for (int i = 0; i < 10; i++) {
        load_wait_served(load, LEAF_STEP);
        serve_as_java_leaf(db, "users", users);
        serve_as_java_leaf(db, "orders", dotted);
    }
    struct history *served = load_stop(load);
    assert_all_served(served);
    history_add_all(users, served);

    run_block(guide, 3);
    history_take(dotted, node, "/api/segment/get/orders.eu?count=200");

    leafd_stop(node);
    run_block(guide, 4);
    serve_as_java_leaf(db, "users", users);
    serve_as_java_leaf(db, "orders", dotted);
    assert_unique(users);
    assert_unique(dotted);
}

/* ---- Tinyid ---------------------------------------------------------------------------------- */

#define ODD_TAG "@订单 50%'s"

enum {
    TINYID_STEP = 100
};

static struct db *new_tinyid(int64_t max_id, int delta)
{
    struct db *db = db_new(DB_MYSQL);
    db_run(db,
           "CREATE TABLE tiny_id_info (id bigint unsigned AUTO_INCREMENT PRIMARY KEY,"
           " biz_type varchar(63) NOT NULL UNIQUE, max_id bigint NOT NULL, step int,"
           " delta int NOT NULL, remainder int NOT NULL DEFAULT 0) CHARSET = utf8;"
           "CREATE TABLE tiny_id_token (token varchar(255) NOT NULL,"
           " biz_type varchar(63) NOT NULL) CHARSET = utf8;"
           "INSERT INTO tiny_id_info (biz_type, max_id, step, delta) VALUES"
           " ('orders', %" PRId64 ", %d, %d), (%s, 7, NULL, 1), ('*', 9223372036854775807, 1, 1);"
           "INSERT INTO tiny_id_token VALUES ('first', 'orders'), ('second', %s), ('second', '*'),"
           " ('anonymous', 'orders'), ('third one', 'orders'), ('', 'orders')",
           max_id, TINYID_STEP, delta, db_quote(ODD_TAG), db_quote(ODD_TAG));
    return db;
}

static void serve_as_tinyid(struct db *db, struct history *history)
{
    int64_t max_id = db_number(db, "UPDATE tiny_id_info SET max_id = max_id + step"
                                   " WHERE biz_type = 'orders';"
                                   "SELECT max_id FROM tiny_id_info WHERE biz_type = 'orders'");
    history_add(history, max_id - TINYID_STEP + 1, max_id);
}

TEST(tinyid_is_imported_from_two_databases_and_brought_back)
{
    struct guide *guide = open_guide("From Tinyid");
    struct db *databases[] = {new_tinyid(5000, 1), new_tinyid(300, 2)};
    struct history *history = history_new();
    serve_as_tinyid(databases[0], history);
    serve_as_tinyid(databases[1], history);

    run_block(guide, 0);
    set(guide, "tinyid", mysql_options(databases[1]));
    struct outcome refused = try_block(guide, 1);
    ck_assert_int_ne(refused.status, 0);
    assert_contains(refused.log, "SET @ignore_delta = 1");
    ck_assert_int_eq(db_number(guide->ids, "SELECT COUNT(*) FROM leaf_alloc"), 0);

    /* The lower counter comes both before and after the higher. */
    for (int i = 1; i <= 3; i++) {
        set(guide, "tinyid", mysql_options(databases[i % 2]));
        set(guide, "ignore_delta", i % 2 ? "1" : "");
        run_block(guide, 1);
        run_block(guide, 2);
    }

    struct leafd *node = serve_block(guide, 3);
    ck_assert_int_eq(tinyid_take_segment(history, node, "first", "orders"), 5101);
    ck_assert_str_eq(tinyid_post(node, "nextIdSimple", "second", url_escape(ODD_TAG)), "8");
    assert_contains(tinyid_post(node, "nextId", "second", "*"), "too few IDs left");
    for (const char *const *token = ARGS("second", "third", ""); *token; token++) {
        assert_contains(tinyid_post(node, "nextId", *token, "orders"), "\"code\":5");
    }

    leafd_stop(node);
    for (int i = 0; i < 2; i++) {
        set(guide, "tinyid", mysql_options(databases[i]));
        run_block(guide, 4);
        ck_assert_int_ge(db_number(databases[i],
                                   "SELECT max_id FROM tiny_id_info WHERE biz_type = %s",
                                   db_quote(ODD_TAG)),
                         8);
    }
    serve_as_tinyid(databases[1], history);
    assert_unique(history);
}

/* ---- Redis and auto-increment ---------------------------------------------------------------- */

static const char *redis_cli(const char *options, const char *command)
{
    return process_run(ARGS("sh", "-c", textf("redis-cli %s %s", options, command))).output;
}

TEST(a_redis_counter_is_carried_over_and_back)
{
    struct guide *guide = open_guide("From Redis");
    const char *socket = temp_path("redis.sock");
    struct process *server =
        process_start(NULL, ARGS("redis-server", "--port", "0", "--unixsocket", socket, "--save",
                                 "", "--dir", temp_folder()));
    const char *redis = textf("-s %s", socket);
    WAIT_UNTIL(strcmp(redis_cli(redis, "PING"), "PONG\n") == 0);
    set(guide, "redis", redis);
    set(guide, "redis_address", "127.0.0.1:0");
    set(guide, "key", "ids:orders");

    /* A key that is not there must not start from 1. */
    ck_assert_int_ne(try_block(guide, 0).status, 0);
    ck_assert_str_eq(redis_cli(redis, "INCRBY ids:orders 9007199254740993"), "9007199254740993\n");
    run_block(guide, 0);
    struct leafd *node = serve_block(guide, 1);
    const char *leafd = textf("-p %d", leafd_port(node, "redis://"));
    ck_assert_str_eq(redis_cli(leafd, "INCR ids:orders"), "9007199254740994\n");

    set(guide, "leafd", leafd);
    run_block(guide, 2);
    leafd_stop(node);
    ck_assert_int_ne(try_block(guide, 2).status, 0);
    ck_assert_str_eq(redis_cli(redis, "INCR ids:orders"), "9007199254740995\n");
    process_kill(server);
}

TEST(an_auto_increment_counter_is_carried_over_and_back)
{
    struct guide *guide = open_guide("From an auto-increment table");
    struct db *app = db_new(DB_MYSQL);
    db_run(app, "CREATE TABLE tickets (id bigint AUTO_INCREMENT PRIMARY KEY)");
    set(guide, "app", mysql_options(app));
    set(guide, "table", "tickets");
    db_run(app, "INSERT INTO tickets VALUES (40), (41); DELETE FROM tickets WHERE id = 41");

    run_block(guide, 0);
    struct leafd *node = serve_block(guide, 1);
    ck_assert_int_eq(leafd_id(node, "/api/sequence/get/tickets"), 42);
    int64_t last = leafd_id(node, "/api/segment/get/tickets");

    set(guide, "url", node->url);
    run_block(guide, 2);
    int64_t buffered = leafd_id(node, "/api/segment/get/tickets");
    ck_assert_int_gt(buffered, last);
    leafd_stop(node);
    ck_assert_int_gt(db_number(app, "INSERT INTO tickets VALUES (); SELECT LAST_INSERT_ID()"),
                     buffered);
}
