/* leaf_store_check: one subject after another, each with its findings or a word that all
 * is well. */
#include "admin/check_tags.h"
#include "base/error.h"
#include "folder/home.h"
#include "store/workers.h"

#include <stdio.h>

enum {
    SHOWN_PER_SUBJECT = 20
};

struct check {
    void (*each)(void *context, const leaf_finding *finding);
    void *context;
    const char *subject;
    size_t problems; /* of this subject */
    leaf_error error;
};

static void tell(const struct check *check, leaf_log_level level, const char *message)
{
    check->each(check->context, &(leaf_finding){level, check->subject, message});
}

static void report(void *context, leaf_log_level level, const char *message)
{
    struct check *check = context;
    if (++check->problems <= SHOWN_PER_SUBJECT || level == LEAF_LOG_ERROR) {
        tell(check, level, message);
    }
}

static void begin(struct check *check, const char *subject)
{
    check->subject = subject;
    check->problems = 0;
}

/* Returns whether the subject could be looked at. */
static bool conclude(struct check *check, leaf_status status, const char *all_well)
{
    if (status != LEAF_OK) {
        tell(check, LEAF_LOG_ERROR, check->error.message);
    } else if (check->problems == 0) {
        tell(check, LEAF_LOG_INFO, all_well);
    } else if (check->problems > SHOWN_PER_SUBJECT) {
        char more[64];
        snprintf(more, sizeof more, "and %zu more", check->problems - SHOWN_PER_SUBJECT);
        tell(check, LEAF_LOG_WARN, more);
    }
    return status == LEAF_OK;
}

/* The claim may be this folder's, whose node is running, so it is no error. */
static leaf_status check_pin(struct check *check, leaf_store *store, leaf_error *error)
{
    const struct config *config = &store->config;
    struct worker_row row = {.exists = false};
    if (config->snowflake.pinned_worker >= 0) {
        TRY(ledger_read_worker(&store->connection, config->snowflake.datacenter,
                               config->snowflake.pinned_worker, &row, error));
    }
    if (row.span.token != 0) {
        report(
            check, LEAF_LOG_WARN,
            "leaf.snowflake.worker is claimed, and only the data folder that holds the claim can "
            "start with it; see leafctl worker list");
    }
    return LEAF_OK;
}

static leaf_status check_layout(struct check *check, leaf_store *store, leaf_error *error)
{
    const struct layout *layout = &store->config.snowflake.layout;
    leaf_log_level level = layout_review(layout, clock_wall_us() / MILLISECOND_US, error);
    if (level != LEAF_LOG_INFO) {
        report(check, level, error->message);
    }
    struct meta meta;
    TRY(check_pin(check, store, error));
    TRY(ledger_read_meta(&store->connection, &meta, error));
    char text[LAYOUT_TEXT_SIZE];
    layout_text(layout, text);
    return meta.layout[0] == '\0' ? LEAF_OK : layout_check(text, meta.layout, "the store", error);
}

static leaf_status check_folder(leaf_store *store, leaf_error *error)
{
    struct home home = {.config = &store->config};
    struct meta meta;
    TRY(memory_recall_home(&home, error));
    TRY(ledger_read_meta(&store->connection, &meta, error));
    return home_check(&home, meta.identity, error);
}

static leaf_status check_standing(struct check *check, leaf_store *store, leaf_error *error)
{
    leaf_store_view view;
    TRY(leaf_store_show(store, &view, error));
    if (view.in_doubt) {
        report(check, LEAF_LOG_ERROR,
               "the store may be a restored backup, and counters answer 503; run leafctl store "
               "resume");
    }
    return LEAF_OK;
}

static void check_store(struct check *check, leaf_store *store)
{
    const struct findings findings = {report, check};
    leaf_error *error = &check->error;
    begin(check, "data folder");
    conclude(check, check_folder(store, error), "can be written, and belongs to no other store");
    begin(check, "standing");
    conclude(check, check_standing(check, store, error), "no counter is in doubt");

    const struct examination *examination = store->connection.driver->examinations;
    for (; examination->subject != NULL; examination++) {
        begin(check, examination->subject);
        conclude(check, examination->run(&store->connection, &findings, error),
                 examination->all_well);
    }
    if (store->config.snowflake.enabled) {
        begin(check, "snowflake");
        conclude(check, check_layout(check, store, error),
                 "the layout agrees with the store, and lasts a year or more");
    }
    begin(check, "tags");
    conclude(check, check_tags(store, &findings, error), "all can be served");
}

/* An embedded store that nobody has chosen must not be made, since a node would then start
 * on it. */
static leaf_status open_chosen(const leaf_settings *settings, leaf_store **store, leaf_error *error)
{
    if (!leaf_settings_name_a_store(settings)) {
        TRY(leaf_store_open_existing(settings, store, error));
        leaf_store_close(*store);
    }
    return leaf_store_open(settings, store, error);
}

void leaf_store_check(const leaf_settings *settings,
                      void (*each)(void *context, const leaf_finding *finding), void *context)
{
    struct check check = {.each = each, .context = context, .subject = "settings"};
    struct config config;
    if (!conclude(&check, settings_resolve(settings, &config, &check.error), "are consistent")) {
        return;
    }
    leaf_store *store;
    begin(&check, "connection");
    if (conclude(&check, open_chosen(settings, &store, &check.error),
                 "the store has its tables, and takes reservations")) {
        check_store(&check, store);
        leaf_store_close(store);
    }
}
