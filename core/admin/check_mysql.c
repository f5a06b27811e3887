/* What a MySQL server must allow and keep, for no ID to repeat. */
#include "admin/check.h"
#include "admin/rows.h"
#include "base/error.h"
#include "store/statements.h"

#include <stdlib.h>
#include <string.h>

/* These match no row, so they test the right and change nothing. */
#define INSERT_INTO(table) \
    "INSERT ON " table, .statement.sql = "INSERT INTO " table " SELECT * FROM " table " WHERE 0"
#define UPDATE_OF(table, column) \
    "UPDATE ON " table, .statement.sql = "UPDATE " table " SET " column " = " column " WHERE 0"

static const struct probe {
    const char *privilege;
    struct statement statement;
    bool only_to_add_tags;
} probes[] = {
    {INSERT_INTO("leaf_alloc"), .only_to_add_tags = true},
    {UPDATE_OF("leaf_alloc", "max_id")},
    {INSERT_INTO("leaf_mark")},
    {UPDATE_OF("leaf_mark", "high_water")},
    {INSERT_INTO("leaf_worker")},
    {UPDATE_OF("leaf_worker", "token")},
    {INSERT_INTO("leaf_meta")},
    {UPDATE_OF("leaf_meta", "value")}, /* MySQL asks for it to lock a row, as a lease does */
};

leaf_status check_privileges(struct check *check, leaf_error *error)
{
    /* A commit, even of nothing, would be logged and would wait for a replica. */
    static const struct statement sql_rollback = {.sql = "ROLLBACK"};
    struct connection *connection = &check->store->connection;
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
        struct step steps[] = {{.statement = &sql_begin},
                               {.statement = &probes[i].statement},
                               {.statement = &sql_rollback}};
        leaf_status status = RUN(connection, steps, error);
        if (connection->fault != STORE_NO_TABLE) {
            TRY(status);
        } else if (probes[i].only_to_add_tags) {
            check_report(check, LEAF_LOG_WARN,
                         "without %s, this account can serve tags but not add them",
                         probes[i].privilege);
        } else {
            check_report(check, LEAF_LOG_ERROR, "this account needs: GRANT %s",
                         probes[i].privilege);
        }
    }
    return LEAF_OK;
}

#define IN_LEAF_ALLOC "WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc'"

static const struct statement sql_other_engines = {
    "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = DATABASE() AND "
    "table_name IN ('leaf_alloc', 'leaf_mark', 'leaf_worker', 'leaf_meta') AND engine <> 'InnoDB'",
    .columns = "tt"};

static const struct statement sql_tag_columns = {
    "SELECT EXISTS (SELECT 1 FROM information_schema.statistics " IN_LEAF_ALLOC
    " AND non_unique = 0 GROUP BY index_name HAVING SUM(column_name <> 'biz_tag') = 0), "
    "EXISTS (SELECT 1 FROM information_schema.columns " IN_LEAF_ALLOC
    " AND column_name = 'max_id' AND data_type = 'bigint')",
    .columns = "nn"};

static void report_engine(void *check, const struct value *row)
{
    check_report(check, LEAF_LOG_ERROR,
                 "%s uses %s, which may lose commits; run: ALTER TABLE %s ENGINE = InnoDB",
                 row[0].text, row[1].text, row[0].text);
}

static void report_columns(void *check, const struct value *row)
{
    if (row[0].number == 0) {
        check_report(check, LEAF_LOG_ERROR,
                     "leaf_alloc can hold a tag twice; run: ALTER TABLE leaf_alloc ADD UNIQUE "
                     "(biz_tag)");
    }
    if (row[1].number == 0) {
        check_report(check, LEAF_LOG_WARN,
                     "max_id cannot hold every ID; run: ALTER TABLE leaf_alloc MODIFY max_id "
                     "bigint NOT NULL DEFAULT 1");
    }
}

leaf_status check_tables(struct check *check, leaf_error *error)
{
    struct step steps[] = {
        {&sql_other_engines, .on_row = report_engine, check},
        {&sql_tag_columns, .on_row = report_columns, check},
    };
    return RUN(&check->store->connection, steps, error);
}

/* SHOW, since MySQL and MariaDB each lack some of these, and some come with a plugin. */
static const struct statement sql_variables = {
    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('innodb_flush_log_at_trx_commit', 'log_bin', "
    "'sync_binlog', 'wsrep_on') OR Variable_name LIKE 'rpl_semi_sync%' "
    "OR Variable_name LIKE 'group_replication%'",
    .columns = "tt"};

/* Empty for a variable that the server does not have. */
static const char *variable(const struct rows *variables, const char *name)
{
    for (size_t i = 0; i < variables->count; i++) {
        const struct value *row = rows_at(variables, i);
        if (strcmp(row[0].text, name) == 0 && row[1].text != NULL) {
            return row[1].text;
        }
    }
    return "";
}

static bool is(const struct rows *variables, const char *name, const char *value)
{
    return strcmp(variable(variables, name), value) == 0;
}

static leaf_status judge_variables(struct check *check,
                                   void (*judge)(struct check *, const struct rows *),
                                   leaf_error *error)
{
    struct rows variables = {0};
    leaf_status status = rows_read(&variables, &check->store->connection, &sql_variables, error);
    if (status == LEAF_OK) {
        judge(check, &variables);
    }
    rows_clear(&variables);
    return status;
}

static void judge_durability(struct check *check, const struct rows *variables)
{
    const char *flush = "innodb_flush_log_at_trx_commit";
    if (is(variables, flush, "0") || is(variables, flush, "2")) {
        check_report(check, LEAF_LOG_ERROR,
                     "%s is %s, so a crash can lose reservations; set it to 1", flush,
                     variable(variables, flush));
    }
    if (is(variables, "log_bin", "ON") && !is(variables, "sync_binlog", "1")) {
        check_report(check, LEAF_LOG_WARN,
                     "sync_binlog is %s, so a crash can lose reservations from the binary log; set "
                     "it to 1",
                     variable(variables, "sync_binlog"));
    }
}

leaf_status check_durability(struct check *check, leaf_error *error)
{
    return judge_variables(check, judge_durability, error);
}

/* The plugin's variables go by two sets of names. */
static const struct semi_sync {
    const char *enabled, *timeout, *wait_point, *wait_alone;
} semi_syncs[] = {
    {"rpl_semi_sync_master_enabled", "rpl_semi_sync_master_timeout",
     "rpl_semi_sync_master_wait_point", "rpl_semi_sync_master_wait_no_slave"},
    {"rpl_semi_sync_source_enabled", "rpl_semi_sync_source_timeout",
     "rpl_semi_sync_source_wait_point", "rpl_semi_sync_source_wait_no_replica"},
};

static void judge_semi_sync(struct check *check, const struct rows *variables,
                            const struct semi_sync *names)
{
    const double day_ms = 24 * 60 * 60 * 1000;
    if (strtod(variable(variables, names->timeout), NULL) < day_ms ||
        is(variables, names->wait_alone, "OFF")) {
        check_report(check, LEAF_LOG_WARN,
                     "replication turns asynchronous when no replica answers; set %s to its "
                     "maximum and %s to ON",
                     names->timeout, names->wait_alone);
    }
    if (is(variables, names->wait_point, "AFTER_COMMIT")) {
        check_report(check, LEAF_LOG_WARN,
                     "a commit can be seen before a replica has it; set %s to AFTER_SYNC",
                     names->wait_point);
    }
}

static void judge_replication(struct check *check, const struct rows *variables)
{
    bool waits_for_replicas = !is(variables, "group_replication_group_name", "");
    for (size_t i = 0; i < sizeof semi_syncs / sizeof *semi_syncs; i++) {
        if (is(variables, semi_syncs[i].enabled, "ON")) {
            waits_for_replicas = true;
            judge_semi_sync(check, variables, &semi_syncs[i]);
        }
    }
    if (is(variables, "wsrep_on", "ON")) {
        check_report(check, LEAF_LOG_WARN,
                     "Galera can lose commits when nodes crash or are cut off; prefer Group "
                     "Replication or semi-synchronous replication");
    } else if (is(variables, "log_bin", "ON") && !waits_for_replicas) {
        check_report(check, LEAF_LOG_WARN,
                     "if this server has replicas, they are asynchronous, and promoting one can "
                     "lose reservations; use Group Replication or semi-synchronous replication");
    }
}

leaf_status check_replication(struct check *check, leaf_error *error)
{
    return judge_variables(check, judge_replication, error);
}
