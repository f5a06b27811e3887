#include "admin/check.h"

#include "admin/rows.h"
#include "base/error.h"
#include "store/statements.h"
#include "system/clock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_PER_SUBJECT = 20,
    DAY_MS = 24 * 60 * 60 * 1000,
};

static void tell(const struct check *check, leaf_log_level level, const char *message)
{
    check->each(check->context, &(leaf_finding){level, check->subject, message});
}

void check_report(struct check *check, leaf_log_level level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (++check->problems <= SHOWN_PER_SUBJECT || level == LEAF_LOG_ERROR) {
        tell(check, level, message);
    }
}

static leaf_status check_data_folder(struct check *check, leaf_error *error)
{
    struct connection memory = {.driver = &memory_driver, .config = &check->store->config};
    struct step probe = {&sql_recall_key, .arguments = ARGUMENTS(TEXT(""))};
    leaf_status status = connection_run(&memory, &probe, 1, error);
    connection_close(&memory);
    return status;
}

static leaf_status check_file(struct check *check, leaf_error *error)
{
    static const struct statement sql_verify = {"PRAGMA quick_check(1)", .columns = "t"};
    struct rows verdict = {0};
    leaf_status status = rows_read(&verdict, &check->store->connection, &sql_verify, error);
    if (verdict.count > 0 && strcmp(rows_at(&verdict, 0)->text, "ok") != 0) {
        check_report(check, LEAF_LOG_ERROR,
                     "leaf.db is damaged (%s); restore it, then run leafctl tag skip",
                     rows_at(&verdict, 0)->text);
    }
    rows_clear(&verdict);
    return status;
}

static leaf_status check_layout(struct check *check, leaf_error *error)
{
    const struct layout *layout = &check->store->config.snowflake.layout;
    int64_t now_ms = clock_wall_us() / MILLISECOND_US;
    int64_t left_ms = layout_tick_start_ms(layout, layout_end_tick(layout)) - now_ms;
    if (now_ms < layout->epoch_ms) {
        check_report(check, LEAF_LOG_ERROR, "leaf.snowflake.epoch is later than this host's clock");
    } else if (left_ms <= 0) {
        check_report(check, LEAF_LOG_ERROR,
                     "the time bits of leaf.snowflake.bits have run out since "
                     "leaf.snowflake.epoch");
    } else if (left_ms / DAY_MS < 365) {
        check_report(check, LEAF_LOG_WARN,
                     "the time bits of leaf.snowflake.bits run out in %" PRId64 " days",
                     left_ms / DAY_MS);
    }
    struct meta meta;
    TRY(ledger_read_meta(&check->store->connection, &meta, error));
    char text[LAYOUT_TEXT_SIZE];
    layout_text(layout, text);
    return meta.layout[0] == '\0' ? LEAF_OK : layout_check(text, meta.layout, "the store", error);
}

static void examine(struct check *check, const char *subject, check_fn *look, const char *all_well)
{
    check->subject = subject;
    check->problems = 0;
    leaf_error error;
    if (look(check, &error) != LEAF_OK) {
        tell(check, LEAF_LOG_ERROR, error.message);
    } else if (check->problems == 0) {
        tell(check, LEAF_LOG_INFO, all_well);
    } else if (check->problems > SHOWN_PER_SUBJECT) {
        char more[64];
        snprintf(more, sizeof more, "and %zu more", check->problems - SHOWN_PER_SUBJECT);
        tell(check, LEAF_LOG_WARN, more);
    }
}

static void examine_store(struct check *check)
{
    const struct config *config = &check->store->config;
    examine(check, "data folder", check_data_folder, "can be written");
    if (config->db.embedded) {
        examine(check, "file", check_file, "leaf.db is intact");
    } else {
        examine(check, "privileges", check_privileges, "may select, insert and update");
        examine(check, "tables", check_tables, "InnoDB, with a unique tag and a 64-bit max_id");
        examine(check, "durability", check_durability, "every commit is flushed to disk");
        examine(check, "replication", check_replication,
                "no setting shows that a failover would lose commits");
    }
    if (config->snowflake.enabled) {
        examine(check, "snowflake", check_layout,
                "the layout agrees with the store, and lasts a year or more");
    }
    examine(check, "tags", check_tags, "all can be served");
}

void leaf_store_check(const leaf_settings *settings,
                      void (*each)(void *context, const leaf_finding *finding), void *context)
{
    struct check check = {.each = each, .context = context, .subject = "settings"};
    struct config config;
    leaf_error error;
    if (settings_resolve(settings, &config, &error) != LEAF_OK) {
        tell(&check, LEAF_LOG_ERROR, error.message);
        return;
    }
    tell(&check, LEAF_LOG_INFO, "are consistent");

    check.subject = "connection";
    if (leaf_store_open(settings, &check.store, &error) != LEAF_OK) {
        tell(&check, LEAF_LOG_ERROR, error.message);
        return;
    }
    tell(&check, LEAF_LOG_INFO, "the store has its tables, and takes reservations");
    examine_store(&check);
    leaf_store_close(check.store);
}
