#include "store/postgres/examine.h"

#include "base/error.h"
#include "store/postgres/sql.h"

#include <string.h>

static leaf_status judge(struct connection *connection, int statement,
                         void (*report)(void *findings, const struct value *row),
                         const struct findings *findings, leaf_error *error)
{
    return connection_read(connection, (struct step){statement, .on_row = report, (void *)findings},
                           error);
}

static void report_right(void *findings, const struct value *row)
{
    const char *privilege = row[0].text, *table = row[1].text;
    const bool adds = strcmp(privilege, "INSERT") == 0 && strcmp(table, "leaf_alloc") == 0;
    findings_add_missing_right(findings, privilege, table, adds ? "add them" : NULL);
}

static leaf_status examine_privileges(struct connection *connection,
                                      const struct findings *findings, leaf_error *error)
{
    return judge(connection, SQL_LIST_MISSING_RIGHTS, report_right, findings, error);
}

static void report_unlogged(void *findings, const struct value *row)
{
    findings_add(findings, LEAF_LOG_ERROR,
                 "%s is unlogged, so a crash or a failover empties it; run: ALTER TABLE %s SET "
                 "LOGGED",
                 row[0].text, row[0].text);
}

static void report_columns(void *findings, const struct value *row)
{
    if (row[0].number == 0) {
        findings_add_keyless_tags(findings);
    }
    if (row[1].number == 0) {
        findings_add(findings, LEAF_LOG_WARN,
                     "max_id cannot hold every ID; run: ALTER TABLE leaf_alloc ALTER max_id TYPE "
                     "bigint");
    }
    if (row[2].number != 0) {
        findings_add(findings, LEAF_LOG_ERROR,
                     "biz_tag is padded with blanks, so no tag is found; run: ALTER TABLE "
                     "leaf_alloc ALTER biz_tag TYPE varchar(128)");
    }
    if (row[3].text != NULL) {
        findings_add(findings, LEAF_LOG_WARN,
                     "leaf_alloc.%s needs a value and has no default, so leafctl cannot add tags; "
                     "give it one",
                     row[3].text);
    }
}

static void report_other_table(void *findings, const struct value *row)
{
    findings_add_other_table(findings, row[0].text);
}

static leaf_status examine_tables(struct connection *connection, const struct findings *findings,
                                  leaf_error *error)
{
    TRY(judge(connection, SQL_LIST_UNLOGGED_TABLES, report_unlogged, findings, error));
    TRY(judge(connection, SQL_DESCRIBE_COLUMNS, report_columns, findings, error));
    return judge(connection, SQL_LIST_LIKELIER_TABLES, report_other_table, findings, error);
}

static void report_durability(void *findings, const struct value *row)
{
    if (row[0].number == 0) {
        findings_add(findings, LEAF_LOG_ERROR,
                     "fsync is off, so a power cut can lose reservations; turn it on");
    }
    if (row[1].number == 0) {
        findings_add(findings, LEAF_LOG_WARN,
                     "full_page_writes is off, so a power cut can damage the tables unless the "
                     "disk writes whole pages; turn it on");
    }
}

static leaf_status examine_durability(struct connection *connection,
                                      const struct findings *findings, leaf_error *error)
{
    return judge(connection, SQL_DESCRIBE_SAFETY, report_durability, findings, error);
}

static void report_replication(void *findings, const struct value *row)
{
    if (row[2].number == 0 && row[3].number != 0) {
        findings_add(findings, LEAF_LOG_WARN,
                     "this server's standbys are asynchronous, and promoting one can lose "
                     "reservations; set synchronous_standby_names, or synchronous_mode_strict in "
                     "Patroni");
    }
}

static leaf_status examine_replication(struct connection *connection,
                                       const struct findings *findings, leaf_error *error)
{
    return judge(connection, SQL_DESCRIBE_SAFETY, report_replication, findings, error);
}

const struct examination postgres_examinations[] = {
    {"privileges", "may do all that a node needs", RISK_NONE, examine_privileges},
    {"tables", "logged, with a unique tag and a 64-bit max_id", RISK_NONE, examine_tables},
    {"durability", "every commit is flushed to disk", RISK_UNFLUSHED, examine_durability},
    {"replication", "no setting shows that a failover would lose commits", RISK_ASYNCHRONOUS,
     examine_replication},
    {.subject = NULL},
};
