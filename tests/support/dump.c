#include "tests/support/dump.h"

#include "tests/support/leafctl.h"

#include <stdio.h>

const char *dump_take(struct db *db)
{
    const char *path = textf("%s/dump", temp_folder());
    if (db->kind == DB_EMBEDDED) {
        db_run(db, "VACUUM INTO '%s'", path);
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
    WAIT_UNTIL(db_number(db, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = "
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
    dump_outwait_tables(db);
    const int port = db->proxy ? proxy_port(db->proxy) : db->server->port;
    assert_succeeded(process_run(ARGS("sh", "-c", "scripts/throwaway-db sql \"$@\" <\"$0\"", dump,
                                      db->server->folder, textf("--port=%d", port),
                                      textf("--database=%s", db->name))));
    db->has_tables = true;
}

void dump_age(struct db *db, int64_t age_ms)
{
    db_run(db, "UPDATE leaf_node SET seen_ms = seen_ms - %" PRId64, age_ms);
}
