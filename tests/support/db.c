#include "tests/support/db.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <unistd.h>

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

static void close_postgres(void *connection)
{
    PQfinish(connection);
}

static const char *run_on_postgres(struct db *db, const char *sql)
{
    if (!db->connection) {
        db->connection = PQconnectdb(
            textf("host=127.0.0.1 port=%d user=leaf password=%s dbname=%s sslmode=disable "
                  "client_encoding=UTF8 options=-cclient_min_messages=error",
                  db->server->port, db->server->password, db->name ? db->name : "postgres"));
        test_defer(close_postgres, db->connection);
    }
    const char *value = NULL;
    ck_assert_msg(PQsendQuery(db->connection, sql), "%s", PQerrorMessage(db->connection));
    for (PGresult *result; (result = PQgetResult(db->connection)); PQclear(result)) {
        ck_assert_msg(PQresultStatus(result) != PGRES_FATAL_ERROR, "%s: %.500s",
                      PQresultErrorMessage(result), sql);
        if (!value && PQntuples(result) > 0 && !PQgetisnull(result, 0, 0)) {
            value = textf("%s", PQgetvalue(result, 0, 0));
        }
    }
    return value;
}

static int keep_first_value(void *value, int count, char **row, char **names)
{
    (void)count, (void)names;
    const char **first = value;
    *first = !*first && row[0] ? textf("%s", row[0]) : *first;
    return 0;
}

static void create_embedded(struct db *db)
{
    if (!db->has_tables) {
        struct outcome created = process_run(ARGS(build_path("leafctl"), "--db-url", "embedded",
                                                  "--data-dir", db->data_dir, "tag", "list"));
        ck_assert_int_eq(created.status, 0);
        db->has_tables = true;
    }
}

static const char *run_on_sqlite(struct db *db, const char *sql)
{
    if (!db->connection) {
        create_embedded(db);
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
    return db->kind == DB_MYSQL      ? run_on_mysql(db, sql)
           : db->kind == DB_POSTGRES ? run_on_postgres(db, sql)
                                     : run_on_sqlite(db, sql);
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
    return strcmp(value, "t") == 0 ? 1 : strtoll(value, NULL, 10); /* PostgreSQL's true */
}

const char *db_quote(const char *text)
{
    char *literal = sqlite3_mprintf("%Q", text);
    const char *kept = textf("%s", literal);
    sqlite3_free(literal);
    return kept;
}

const char *db_tag_as_sent(const struct db *db, const char *tag)
{
    const char *hex = "";
    for (const char *at = tag; *at != '\0'; at++) {
        hex = textf("%s%02X", hex, (unsigned char)*at);
    }
    return db_quote(db->kind == DB_MYSQL ? hex : tag);
}

static const char *url_at(const struct db *db, int port)
{
    const bool mysql = db->kind == DB_MYSQL;
    return textf("%s://leaf:%s@127.0.0.1:%d/%s?%s", mysql ? "mysql" : "postgres",
                 db->server->password, port, db->name,
                 mysql ? "ssl-mode=disabled" : "sslmode=disable");
}

/* Each takes megabytes of a server that outlives the test. */
static void drop_database(void *context)
{
    const struct db *db = context;
    struct db *admin = test_alloc(sizeof *admin);
    *admin = (struct db){.kind = DB_POSTGRES, .server = db->server};
    db_run(admin, "DROP DATABASE IF EXISTS %s (FORCE)", db->name);
}

struct db *db_new_on(struct db_server *server, const char *name)
{
    struct db *db = test_alloc(sizeof *db);
    *db = (struct db){.kind = server->kind, .server = server};
    if (db->kind == DB_MYSQL) {
        db_run(db, "CREATE DATABASE IF NOT EXISTS %s CHARACTER SET utf8mb4; USE %s", name, name);
    } else if (!db_text(db, "SELECT 1 FROM pg_database WHERE datname = '%s'", name)) {
        db_run(db, "CREATE DATABASE %s", name);
    }
    if (db->kind == DB_POSTGRES && !server->process) {
        test_defer(drop_database, db);
    }
    db->connection = db->kind == DB_MYSQL ? db->connection : NULL;
    db->name = name;
    db->url = url_at(db, server->url_port);
    return db;
}

struct db *db_new(int kind)
{
    if (kind != DB_EMBEDDED) {
        struct db_server *server = db_server_shared(kind);
        if (kind == DB_POSTGRES && getenv("TEST_POSTGRES_POOLED")) {
            db_server_pool(server);
        }
        return db_new_on(server, textf("test_%d_%" PRId64, getpid(), steady_us()));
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
    proxied->proxy = proxy_start(0, db->server->url_port);
    ck_assert_ptr_nonnull(proxied->proxy);
    test_defer(stop_proxy, proxied->proxy);
    proxied->url = url_at(db, proxy_port(proxied->proxy));
    return proxied;
}

void db_make_anew(struct db *db)
{
    if (db->kind == DB_MYSQL) {
        db_run(db, "DROP DATABASE %s; CREATE DATABASE %s; USE %s", db->name, db->name, db->name);
    } else {
        drop_database(db);
        db_new_on(db->server, db->name);
        db->connection = NULL;
    }
    db->has_tables = false;
}

void db_set_on_postgres(struct db *db, const char *name, const char *value)
{
    db_run(db, "ALTER SYSTEM SET %s = '%s'", name, value);
    db_run(db, "SELECT pg_reload_conf()");
    WAIT_UNTIL(strcmp(db_text(db, "SHOW %s", name), value) == 0);
    /* Its sessions are told in turn, before it accepts another. */
    db_run(db_second_session(db), "SELECT 1");
}

void db_make_read_only(struct db *db)
{
    if (db->kind == DB_MYSQL) {
        db_run(db, "SET GLOBAL read_only = 1");
    } else {
        db_set_on_postgres(db, "default_transaction_read_only", "on");
    }
}

void db_create_tables(struct db *db)
{
    if (db->kind == DB_EMBEDDED) {
        create_embedded(db);
    } else if (!db->has_tables) {
        db_run(db, "%s", file_text(db->kind == DB_MYSQL ? "sql/mysql.sql" : "sql/postgres.sql"));
        db->has_tables = true;
    }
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

const char *db_meta(struct db *db, const char *name)
{
    return db_text(db, "SELECT value FROM leaf_meta WHERE name = '%s'", name);
}

struct db *db_with_orders(int kind)
{
    struct db *db = db_new(kind);
    db_add_tag(db, "orders", 1, 100);
    return db;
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

char *db_table_names(struct db *db)
{
    static const char *const queries[] = {
        [DB_MYSQL] = "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables"
                     " WHERE table_schema = DATABASE()",
        [DB_POSTGRES] = "SELECT string_agg(tablename, ',') FROM pg_tables"
                        " WHERE schemaname = 'public'",
        [DB_EMBEDDED] = "SELECT GROUP_CONCAT(name) FROM sqlite_master WHERE type = 'table'",
    };
    return (char *)db_text(db, "%s", queries[db->kind]);
}

void db_back_up(struct db *db)
{
    for (char *names = db_table_names(db), *table; (table = strsep(&names, ","));) {
        db_run(db, "CREATE TEMPORARY TABLE saved_%s AS SELECT * FROM %s", table, table);
    }
}

void db_restore(struct db *db)
{
    char *names = db_table_names(db);
    db_run(db, "%s", db->kind == DB_EMBEDDED ? "BEGIN IMMEDIATE" : "BEGIN");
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
