#include "tests/support/released.h"

const char *run_old_leafctl(const struct db *db, const char *const *args)
{
    const char *const *command = ARGS("build/released/leafctl", "--db-url", db->url, "--data-dir",
                                      db->data_dir ? db->data_dir : temp_path("operator"));
    return assert_succeeded(process_run(args_join(command, args)));
}

struct db *old_tables(struct db *db)
{
    old_leafctl(db, "tag", "list");
    db->has_tables = true;
    return db;
}

struct db *old_store(int kind)
{
    struct db *db = old_tables(db_new(kind));
    old_leafctl(db, "tag", "add", "orders", "--step=100");
    return db;
}
