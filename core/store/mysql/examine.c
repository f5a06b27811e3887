#include "store/mysql/examine.h"

#include "base/error.h"
#include "core/store/mysql/statements.sql.h"
#include "store/mysql/session.h"
#include "store/mysql/sql.h"
#include "store/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum right {
    INSERT = 1,
    UPDATE = 2,
    DELETE = 4,
};

static const struct table_rights {
    const char *table, *column; /* any that may be set to itself */
    unsigned rights;
    /* What is lost without each, if a node can do without it. */
    const char *loss_of_insert, *loss_of_update;
} wanted[] = {
    {"leaf_alloc", "max_id", INSERT | UPDATE, .loss_of_insert = "add them"},
    {"leaf_mark", "high_water", .rights = INSERT | UPDATE},
    {"leaf_worker", "token", .rights = INSERT | UPDATE},
    {"leaf_meta", "value", .rights = INSERT | UPDATE},
    {"leaf_node", "serial", .rights = INSERT | UPDATE | DELETE},
    {"leaf_rate", "per_second", .rights = INSERT | UPDATE | DELETE},
    {"leaf_rule", "max", INSERT | UPDATE, "give them rules", "change their rules"},
    {"leaf_fixed", "skipped", .rights = INSERT | UPDATE},
    {"leaf_counter", "next_id", .rights = INSERT | UPDATE},
    {"leaf_receipt", "made_ms", .rights = INSERT | UPDATE | DELETE},
    {"leaf_store", "epoch", .rights = UPDATE},
};

static leaf_status try_right(struct connection *connection, const struct table_rights *of,
                             enum right right, const struct findings *findings, leaf_error *error)
{
    char sql[256];
    const char *privilege, *loss = NULL;
    if (right == INSERT) {
        snprintf(sql, sizeof sql, SQL_TEXT_TRY_INSERT, of->table, of->table);
        privilege = "INSERT";
        loss = of->loss_of_insert;
    } else if (right == UPDATE) {
        snprintf(sql, sizeof sql, SQL_TEXT_TRY_UPDATE, of->table, of->column, of->column);
        privilege = "UPDATE";
        loss = of->loss_of_update;
    } else {
        snprintf(sql, sizeof sql, SQL_TEXT_TRY_DELETE, of->table);
        privilege = "DELETE";
    }
    TRY(connection_refresh(connection, error));
    const leaf_status status = mysql_session_script(connection, sql, error);
    if (connection->fault != STORE_NO_TABLE) {
        return status;
    }
    findings_add_missing_right(findings, privilege, of->table, loss);
    return LEAF_OK;
}

static leaf_status examine_privileges(struct connection *connection,
                                      const struct findings *findings, leaf_error *error)
{
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        for (unsigned right = INSERT; right <= DELETE; right <<= 1) {
            if (wanted[i].rights & right) {
                TRY(try_right(connection, &wanted[i], right, findings, error));
            }
        }
    }
    return LEAF_OK;
}

struct tables {
    bool *has_leaf_alloc;
    char *other;
};

static void note_table(void *context, const struct value *row)
{
    const struct tables *tables = context;
    if (strcmp(row[0].text, "leaf_alloc") == 0) {
        *tables->has_leaf_alloc = true;
        return;
    }
    char *end = stpcpy(tables->other, "`");
    for (const char *at = row[0].text; *at != '\0' && end < tables->other + TABLE_NAME_SIZE - 3;
         at++) {
        end = *at == '`' ? stpcpy(end, "``") : mempcpy(end, at, 1);
    }
    stpcpy(end, "`");
}

leaf_status mysql_find_tags(struct connection *connection, bool *has_leaf_alloc,
                            char other[TABLE_NAME_SIZE], leaf_error *error)
{
    *has_leaf_alloc = false;
    other[0] = '\0';
    struct tables tables = {has_leaf_alloc, other};
    struct step list = {SQL_LIST_TABLES_OF_TAGS, .on_row = note_table, &tables};
    return connection_read(connection, list, error);
}

static void report_engine(void *findings, const struct value *row)
{
    findings_add(findings, LEAF_LOG_ERROR,
                 "%s uses %s, which may lose commits; run: ALTER TABLE %s ENGINE = InnoDB",
                 row[0].text, row[1].text, row[0].text);
}

struct columns {
    const struct findings *findings;
    char other[TABLE_NAME_SIZE];
};

static void report_columns(void *context, const struct value *row)
{
    const struct columns *columns = context;
    const struct findings *findings = columns->findings;
    if (row[2].number == 0 && columns->other[0] != '\0') {
        findings_add_other_table(findings, columns->other);
    }
    if (row[0].number == 0) {
        findings_add_keyless_tags(findings);
    }
    if (row[1].number == 0) {
        findings_add(findings, LEAF_LOG_WARN,
                     "max_id cannot hold every ID; run: ALTER TABLE leaf_alloc MODIFY max_id "
                     "bigint NOT NULL DEFAULT 1");
    }
}

static leaf_status examine_tables(struct connection *connection, const struct findings *findings,
                                  leaf_error *error)
{
    struct columns columns = {.findings = findings};
    bool has_leaf_alloc;
    TRY(mysql_find_tags(connection, &has_leaf_alloc, columns.other, error));
    struct step steps[] = {
        {.statement = SQL_BEGIN_READING},
        {SQL_LIST_OTHER_ENGINES, .on_row = report_engine, (void *)findings},
        {SQL_DESCRIBE_COLUMNS, .on_row = report_columns, &columns},
        {.statement = SQL_COMMIT},
    };
    return RUN(connection, steps, error);
}

/* Empty for a variable that the server does not have. */
static const char *variable(const struct rows *variables, const char *name)
{
    const char *value = rows_value(variables, name);
    return value != NULL ? value : "";
}

static bool is(const struct rows *variables, const char *name, const char *value)
{
    return strcmp(variable(variables, name), value) == 0;
}

static leaf_status judge_variables(struct connection *connection, const struct findings *findings,
                                   void (*judge)(const struct findings *, const struct rows *),
                                   leaf_error *error)
{
    struct rows variables = {0};
    leaf_status status = rows_read(&variables, connection, SQL_SHOW_VARIABLES, error);
    if (status == LEAF_OK) {
        judge(findings, &variables);
    }
    rows_clear(&variables);
    return status;
}

static void judge_durability(const struct findings *findings, const struct rows *variables)
{
    const char *flush = "innodb_flush_log_at_trx_commit";
    if (is(variables, flush, "0") || is(variables, flush, "2")) {
        findings_add(findings, LEAF_LOG_ERROR,
                     "%s is %s, so a crash can lose reservations; set it to 1", flush,
                     variable(variables, flush));
    }
    if (is(variables, "log_bin", "ON") && !is(variables, "sync_binlog", "1")) {
        findings_add(findings, LEAF_LOG_WARN,
                     "sync_binlog is %s, so a crash can lose reservations from the binary log; set "
                     "it to 1",
                     variable(variables, "sync_binlog"));
    }
}

static leaf_status examine_durability(struct connection *connection,
                                      const struct findings *findings, leaf_error *error)
{
    return judge_variables(connection, findings, judge_durability, error);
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

static void judge_semi_sync(const struct findings *findings, const struct rows *variables,
                            const struct semi_sync *names)
{
    const double day_ms = 24 * 60 * 60 * 1000;
    if (strtod(variable(variables, names->timeout), NULL) < day_ms ||
        is(variables, names->wait_alone, "OFF")) {
        findings_add(findings, LEAF_LOG_WARN,
                     "replication turns asynchronous when no replica answers; set %s to its "
                     "maximum and %s to ON",
                     names->timeout, names->wait_alone);
    }
    if (is(variables, names->wait_point, "AFTER_COMMIT")) {
        findings_add(findings, LEAF_LOG_WARN,
                     "a commit can be seen before a replica has it; set %s to AFTER_SYNC",
                     names->wait_point);
    }
}

static void judge_replication(const struct findings *findings, const struct rows *variables)
{
    bool waits_for_replicas = !is(variables, "group_replication_group_name", "");
    for (size_t i = 0; i < sizeof semi_syncs / sizeof *semi_syncs; i++) {
        if (is(variables, semi_syncs[i].enabled, "ON")) {
            waits_for_replicas = true;
            judge_semi_sync(findings, variables, &semi_syncs[i]);
        }
    }
    if (is(variables, "wsrep_on", "ON")) {
        findings_add(findings, LEAF_LOG_WARN,
                     "Galera can lose commits when nodes crash or are cut off; prefer Group "
                     "Replication or semi-synchronous replication");
    } else if (is(variables, "log_bin", "ON") && !waits_for_replicas) {
        findings_add(findings, LEAF_LOG_WARN,
                     "if this server has replicas, they are asynchronous, and promoting one can "
                     "lose reservations; use Group Replication or semi-synchronous replication");
    }
}

static leaf_status examine_replication(struct connection *connection,
                                       const struct findings *findings, leaf_error *error)
{
    return judge_variables(connection, findings, judge_replication, error);
}

static void judge_log_format(const struct findings *findings, const struct rows *variables)
{
    if (is(variables, "log_bin", "ON") && is(variables, "binlog_format", "STATEMENT")) {
        findings_add(
            findings, LEAF_LOG_WARN,
            "binlog_format is STATEMENT, so the server logs a warning for each reservation; "
            "set it to ROW or MIXED");
    }
}

static leaf_status examine_log_format(struct connection *connection,
                                      const struct findings *findings, leaf_error *error)
{
    return judge_variables(connection, findings, judge_log_format, error);
}

const struct examination mysql_examinations[] = {
    {"privileges", "may do all that a node needs", RISK_NONE, examine_privileges},
    {"tables", "InnoDB, with a unique tag and a 64-bit max_id", RISK_NONE, examine_tables},
    {"durability", "every commit is flushed to disk", RISK_UNFLUSHED, examine_durability},
    {"replication", "no setting shows that a failover would lose commits", RISK_ASYNCHRONOUS,
     examine_replication},
    {"binary log", "its format suits reservations", RISK_NONE, examine_log_format},
    {.subject = NULL},
};
