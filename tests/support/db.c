#include "tests/support/db.h"

#include "tests/support/wire.h"

#include <mysql.h>
#include <sqlite3.h>
#include <unistd.h>

static struct db_server *shared_server(void)
{
    struct db_server *server = test_alloc(sizeof *server);
    server->folder = getenv("TEST_DB");
    ck_assert_msg(server->folder, "no database: run this under `scripts/throwaway-db run`");
    server->port = (int)strtol(file_text(textf("%s/port", server->folder)), NULL, 10);
    server->password = strtok(file_text(textf("%s/password", server->folder)), "\n");
    return server;
}

static void serve(struct db_server *server, const char *const *options)
{
    const char *const *command =
        args_join(ARGS("scripts/throwaway-db", "serve", "--fast", "--dir", server->folder, "--port",
                       textf("%d", server->port), "--password", server->password, "--"),
                  options);
    server->process = process_start(NULL, command);
    process_wait_log(server->process, "ready for connections");
}

struct db_server *db_server_start(const char *const *options)
{
    struct db_server *server = test_alloc(sizeof *server);
    server->folder = temp_folder();
    server->port = wire_reserve_port();
    /* One password for all, so that a proxy can move a client from one server to another. */
    server->password = shared_server()->password;
    serve(server, options);
    return server;
}

void db_server_restart(struct db_server *server, const char *const *options)
{
    process_kill(server->process);
    serve(server, options);
}

static void close_mysql(void *connection)
{
    mysql_close(connection);
}

static void close_sqlite(void *connection)
{
    sqlite3_close(connection);
}

static MYSQL *connect_mysql(const struct db_server *server, const char *name)
{
    MYSQL *mysql = mysql_init(NULL);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
#ifndef MARIADB_PACKAGE_VERSION_ID
    mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
#endif
    mysql_options(mysql, MYSQL_INIT_COMMAND,
                  "SET autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES'");
    if (!mysql_real_connect(mysql, "127.0.0.1", "leaf", server->password, name,
                            (unsigned)server->port, NULL, CLIENT_MULTI_STATEMENTS)) {
        ck_abort_msg("cannot connect to the database: %s", mysql_error(mysql));
    }
    test_defer(close_mysql, mysql);
    return mysql;
}

static const char *run_on_mysql(struct db *db, const char *sql)
{
    if (!db->connection) {
        db->connection = connect_mysql(db->server, db->name);
    }
    const char *value = NULL;
    int status = mysql_query(db->connection, sql);
    for (; status == 0; status = mysql_next_result(db->connection)) {
        MYSQL_RES *result = mysql_store_result(db->connection);
        MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
        value = !value && row && row[0] ? textf("%s", row[0]) : value;
        mysql_free_result(result);
    }
    ck_assert_msg(mysql_errno(db->connection) == 0, "%s: %.500s", mysql_error(db->connection), sql);
    return value;
}

static int keep_first_value(void *value, int count, char **row, char **names)
{
    (void)count, (void)names;
    const char **first = value;
    *first = !*first && row[0] ? textf("%s", row[0]) : *first;
    return 0;
}

static const char *run_on_sqlite(struct db *db, const char *sql)
{
    if (!db->connection) {
        db_create_tables(db);
        sqlite3 *sqlite = NULL;
        const char *path = textf("%s/%s", db->data_dir, DB_EMBEDDED_FILE);
        ck_assert_int_eq(sqlite3_open_v2(path, &sqlite, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
        sqlite3_busy_timeout(sqlite, PATIENCE_MS);
        test_defer(close_sqlite, sqlite);
        db->connection = sqlite;
    }
    const char *value = NULL;
    int status = sqlite3_exec(db->connection, sql, keep_first_value, &value, NULL);
    ck_assert_msg(status == SQLITE_OK, "%s: %.500s", sqlite3_errmsg(db->connection), sql);
    return value;
}

__attribute__((format(printf, 2, 0))) static const char *run(struct db *db, const char *format,
                                                             va_list arguments)
{
    const char *sql = vtextf(format, arguments);
    return db->kind == DB_MYSQL ? run_on_mysql(db, sql) : run_on_sqlite(db, sql);
}

void db_run(struct db *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    run(db, format, arguments);
    va_end(arguments);
}

const char *db_text(struct db *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *value = run(db, format, arguments);
    va_end(arguments);
    return value;
}

int64_t db_number(struct db *db, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *value = run(db, format, arguments);
    va_end(arguments);
    ck_assert_msg(value, "no value from: %s", format);
    return strtoll(value, NULL, 10);
}

const char *db_quote(const char *text)
{
    char *literal = sqlite3_mprintf("%Q", text);
    const char *kept = textf("%s", literal);
    sqlite3_free(literal);
    return kept;
}

static const char *url_at(const struct db *db, int port)
{
    return textf("mysql://leaf:%s@127.0.0.1:%d/%s?ssl-mode=disabled", db->server->password, port,
                 db->name);
}

struct db *db_new_on(struct db_server *server, const char *name)
{
    struct db *db = test_alloc(sizeof *db);
    *db = (struct db){.kind = DB_MYSQL, .server = server};
    db_run(db, "CREATE DATABASE IF NOT EXISTS %s CHARACTER SET utf8mb4; USE %s", name, name);
    db->name = name;
    db->url = url_at(db, server->port);
    return db;
}

struct db *db_new(int kind)
{
    if (kind == DB_MYSQL) {
        return db_new_on(shared_server(), textf("test_%d_%" PRId64, getpid(), steady_us()));
    }
    struct db *db = test_alloc(sizeof *db);
    *db = (struct db){.kind = DB_EMBEDDED, .url = "embedded", .data_dir = temp_folder()};
    return db;
}

struct db *db_second_session(const struct db *db)
{
    struct db *second = test_alloc(sizeof *second);
    *second = *db;
    second->connection = NULL;
    return second;
}

static void stop_proxy(void *proxy)
{
    proxy_stop(proxy);
}

struct db *db_behind_proxy(const struct db *db)
{
    struct db *proxied = db_second_session(db);
    proxied->proxy = proxy_start(0, db->server->port);
    ck_assert_ptr_nonnull(proxied->proxy);
    test_defer(stop_proxy, proxied->proxy);
    proxied->url = url_at(db, proxy_port(proxied->proxy));
    return proxied;
}

void db_create_tables(struct db *db)
{
    if (db->has_tables) {
        return;
    }
    if (db->kind == DB_MYSQL) {
        run_on_mysql(db, file_text("sql/mysql.sql"));
    } else {
        struct outcome created = process_run(ARGS(build_path("leafctl"), "--db-url", "embedded",
                                                  "--data-dir", db->data_dir, "tag", "list"));
        ck_assert_int_eq(created.status, 0);
    }
    db->has_tables = true;
}

void db_add_tag(struct db *db, const char *tag, int64_t max_id, int step)
{
    db_create_tables(db);
    db_run(db, "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES (%s, %" PRId64 ", %d)",
           db_quote(tag), max_id, step);
}

int64_t db_max_id(struct db *db, const char *tag)
{
    return db_number(db, "SELECT max_id FROM leaf_alloc WHERE biz_tag = %s", db_quote(tag));
}

static bool is_mariadb(struct db *db)
{
    return strstr(db_text(db, "SELECT VERSION()"), "MariaDB") != NULL;
}

const char *db_install_semi_sync(struct db *db)
{
    if (is_mariadb(db)) {
        return "rpl_semi_sync_master";
    }
    const char *role = db_number(db, "SELECT VERSION()") < 8 ? "master" : "source";
    db_run(db, "INSTALL PLUGIN rpl_semi_sync_%s SONAME 'semisync_%s.so'", role, role);
    return textf("rpl_semi_sync_%s", role);
}

int64_t db_status(struct db *db, const char *pattern)
{
    return db_number(db,
                     "SELECT SUM(variable_value) FROM %s_schema.global_status"
                     " WHERE variable_name LIKE '%s'",
                     is_mariadb(db) ? "information" : "performance", pattern);
}

static char *table_names(struct db *db)
{
    return textf("%s",
                 db_text(db, "%s",
                         db->kind == DB_MYSQL
                             ? "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables"
                               " WHERE table_schema = DATABASE()"
                             : "SELECT GROUP_CONCAT(name) FROM sqlite_master"
                               " WHERE type = 'table'"));
}

void db_back_up(struct db *db)
{
    for (char *names = table_names(db), *table; (table = strsep(&names, ","));) {
        db_run(db, "CREATE TEMPORARY TABLE saved_%s AS SELECT * FROM %s", table, table);
    }
}

void db_restore(struct db *db)
{
    char *names = table_names(db);
    db_run(db, "%s", db->kind == DB_MYSQL ? "BEGIN" : "BEGIN IMMEDIATE");
    for (char *table; (table = strsep(&names, ","));) {
        if (strncmp(table, "saved_", strlen("saved_")) != 0) {
            db_run(db, "DELETE FROM %s; INSERT INTO %s SELECT * FROM saved_%s", table, table,
                   table);
        }
    }
    db_run(db, "COMMIT");
}

int64_t db_reserve_like_java_leaf(struct db *db, const char *tag)
{
    return db_number(db,
                     "BEGIN; UPDATE leaf_alloc SET max_id = max_id + step WHERE biz_tag = %s;"
                     "SELECT max_id - step FROM leaf_alloc WHERE biz_tag = %s; COMMIT",
                     db_quote(tag), db_quote(tag));
}
