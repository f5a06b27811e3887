#include "tests/support/dump.h"

#include "tests/support/leafctl.h"

#include <stdio.h>

const char *dump_postgres_tool(const char *name)
{
    const char *folder = getenv("TEST_POSTGRES_BIN");
    return folder ? textf("%s/%s", folder, name) : name;
}

const char *dump_postgres_url(const struct db *db)
{
    const bool pooled = db->server->url_port != db->server->port;
    return textf("postgres://leaf:%s@127.0.0.1:%d/%s", db->server->password,
                 db->proxy && !pooled ? proxy_port(db->proxy) : db->server->port, db->name);
}

const char *dump_take(struct db *db)
{
    const char *path = textf("%s/dump", temp_folder());
    if (db->kind == DB_EMBEDDED) {
        db_run(db, "VACUUM INTO '%s'", path);
        return path;
    }
    if (db->kind == DB_POSTGRES) {
        assert_succeeded(process_run(
            ARGS(dump_postgres_tool("pg_dump"), "--clean", "--if-exists", "--no-sync", "--file",
                 path, dump_postgres_url(&(struct db){.name = db->name, .server = db->server}))));
        return path;
    }
    assert_succeeded(process_run(
        ARGS("mariadb-dump", "--no-defaults", "--host=127.0.0.1", "--user=leaf",
             textf("--port=%d", db->server->port), textf("--password=%s", db->server->password),
             "--single-transaction", textf("--result-file=%s", path), db->name)));
    return path;
}

void dump_outwait_tables(struct db *db)
{
    WAIT_UNTIL(db->kind != DB_MYSQL ||
               db_number(db, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = "
                             "DATABASE() AND create_time >= "
                             "FROM_UNIXTIME(FLOOR(UNIX_TIMESTAMP(NOW(3)) - 0.1))") == 0);
}

void dump_restore(struct db *db, const char *dump)
{
    if (db->kind == DB_EMBEDDED) {
        const char *file = textf("%s/" DB_EMBEDDED_FILE, db->data_dir);
        remove(textf("%s-wal", file));
        remove(textf("%s-shm", file));
        assert_succeeded(process_run(ARGS("cp", "--remove-destination", dump, file)));
        db->connection = NULL;
        db->has_tables = true;
        return;
    }
    db->has_tables = true;
    if (db->kind == DB_POSTGRES) {
        assert_succeeded(
            process_run(ARGS(dump_postgres_tool("psql"), "--no-psqlrc", "--set", "ON_ERROR_STOP=1",
                             "--file", dump, dump_postgres_url(db))));
        return;
    }
    dump_outwait_tables(db);
    const int port = db->proxy ? proxy_port(db->proxy) : db->server->port;
    assert_succeeded(process_run(ARGS("sh", "-c", "scripts/throwaway-db sql \"$@\" <\"$0\"", dump,
                                      db->server->folder, textf("--port=%d", port),
                                      textf("--database=%s", db->name))));
}

void dump_age(struct db *db, int64_t age_ms)
{
    db_run(db, "UPDATE leaf_node SET seen_ms = seen_ms - %" PRId64, age_ms);
}
