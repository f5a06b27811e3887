/* Settings taken as a whole: what follows from them, and which contradict each other. */
#include "base/error.h"
#include "java_leaf.h"
#include "text_file.h"
#include "url.h"
#include "values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

leaf_status settings_layout(const leaf_settings *settings, struct layout *layout, leaf_error *error)
{
    const struct setting_value *values = settings->values;
    unpack_bits(values[SET_BITS].number, layout);
    layout->epoch_ms = values[SET_EPOCH].number;
    layout->tick_ms = values[SET_TICK].number;
    if ((INT64_MAX - layout->epoch_ms) / layout->tick_ms < INT64_C(1) << layout->time_bits) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%d time bits of %s each reach further than 64 bits of milliseconds can tell; "
                    "give time fewer of leaf.snowflake.bits",
                    layout->time_bits, values[SET_TICK].text);
    }
    int64_t workers = INT64_C(1) << layout->worker_bits;
    layout->lease_from = values[SET_LEASE_FROM].given ? values[SET_LEASE_FROM].number : workers / 2;
    if (layout->lease_from > workers) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf.snowflake.lease_from is %" PRId64
                    ", but %d worker bits make only %" PRId64 " workers",
                    layout->lease_from, layout->worker_bits, workers);
    }
    return LEAF_OK;
}

static leaf_status check_fit(enum setting_id id, int64_t number, int bits, leaf_error *error)
{
    int64_t largest = (INT64_C(1) << bits) - 1;
    if (number > largest) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s is %" PRId64 ", but its %d bits in leaf.snowflake.bits hold at most "
                    "%" PRId64,
                    setting_table[id].name, number, bits, largest);
    }
    return LEAF_OK;
}

static leaf_status check_worker(const struct config *config, leaf_error *error)
{
    const struct layout *layout = &config->snowflake.layout;
    int64_t pinned = config->snowflake.pinned_worker;
    TRY(check_fit(SET_DATACENTER, config->snowflake.datacenter, layout->datacenter_bits, error));
    TRY(check_fit(SET_WORKER, pinned, layout->worker_bits, error));
    if (pinned >= layout->lease_from) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf.snowflake.worker is %" PRId64 ", which another node could lease; pin one "
                    "below leaf.snowflake.lease_from (%" PRId64 "), or raise that on every node",
                    pinned, layout->lease_from);
    }
    if (config->snowflake.enabled && pinned < 0 && layout->lease_from >> layout->worker_bits != 0) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf.snowflake.lease_from leaves no worker to lease; lower it, or pin one "
                    "with leaf.snowflake.worker");
    }
    return LEAF_OK;
}

/* Where something was meant and is missing, the default would be another store, with the
 * same IDs. */
static leaf_status check_nothing_is_missing(const leaf_settings *settings, leaf_error *error)
{
    const struct setting_value *values = settings->values;
    const char *sign = settings_sign_of_database(settings);
    if (!values[SET_DB_URL].given && sign != NULL) {
        return fail(error, LEAF_MISCONFIGURED,
                    "%s, and nothing names the store; set leaf.db.url to the database's URL, or to "
                    "\"embedded\" if this is the only host",
                    sign);
    }
    bool embedded = strcmp(values[SET_DB_URL].text, "embedded") == 0;
    if (embedded && values[SET_DATA_DIR].left_empty && !values[SET_DATA_DIR].given) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf.data_dir is set but empty; name the embedded store's folder, or leave "
                    "the setting out for the default");
    }
    return LEAF_OK;
}

static leaf_status resolve_store(const struct setting_value *values, struct db_address *db,
                                 leaf_error *error)
{
    TRY(url_parse(values[SET_DB_URL].text, db, error));
    db->named = values[SET_DB_URL].given;
    if (values[SET_DB_USER].given) {
        snprintf(db->user, sizeof db->user, "%s", values[SET_DB_USER].text);
    }
    if (values[SET_DB_PASSWORD].given) {
        snprintf(db->password, sizeof db->password, "%s", values[SET_DB_PASSWORD].text);
    }
    if (values[SET_DB_PASSWORD_FILE].given && !db->embedded) {
        return text_file_read_line("leaf.db.password_file", values[SET_DB_PASSWORD_FILE].text,
                                   db->password, sizeof db->password, error);
    }
    return LEAF_OK;
}

/* Made absolute, so that a program that changes directory does not find a second, empty store. */
static bool absolute_data_dir(const leaf_settings *settings, char path[PATH_MAX])
{
    const char *given = settings->values[SET_DATA_DIR].text;
    char base[PATH_MAX] = "";
    if (given == NULL || (given[0] != '/' && getcwd(base, sizeof base) == NULL)) {
        return false;
    }
    return snprintf(path, PATH_MAX, "%s%s%s", base, given[0] == '/' ? "" : "/", given) < PATH_MAX;
}

static leaf_status resolve(const leaf_settings *settings, struct config *config, leaf_error *error)
{
    const struct setting_value *values = settings->values;
    *config = (struct config){
        .timeout_ms = values[SET_TIMEOUT].number,
        .parked_max = values[SET_LIMIT_PARKED].number,
        .segment.enabled = values[SET_SEGMENT_ENABLE].number != 0,
        .segment.reserve_for_ms = values[SET_RESERVE_FOR].number,
        .segment.step_max = values[SET_STEP_MAX].text ? values[SET_STEP_MAX].number : INT64_MAX,
        .snowflake.enabled = values[SET_SNOWFLAKE_ENABLE].number != 0,
        .snowflake.datacenter = values[SET_DATACENTER].number,
        .snowflake.pinned_worker = values[SET_WORKER].number,
        .snowflake.borrow_ms = values[SET_BORROW].number,
        .snowflake.reserve_max_ms = values[SET_RESERVE_MAX].number,
    };
    if (!config->segment.enabled && !config->snowflake.enabled) {
        return fail(error, LEAF_MISCONFIGURED,
                    "leaf.segment.enable and leaf.snowflake.enable are both false; turn one on");
    }
    if (values[SET_TLS_CERT].given != values[SET_TLS_KEY].given) {
        return fail(error, LEAF_MISCONFIGURED, "HTTPS needs both leaf.tls.cert and leaf.tls.key");
    }
    if (!absolute_data_dir(settings, config->data_dir)) {
        return fail(error, LEAF_MISCONFIGURED,
                    "cannot tell where the data folder is; set leaf.data_dir to an absolute path");
    }
    TRY(check_nothing_is_missing(settings, error));
    TRY(java_leaf_check(settings, error));
    TRY(settings_layout(settings, &config->snowflake.layout, error));
    TRY(check_worker(config, error));
    return resolve_store(values, &config->db, error);
}

leaf_status settings_resolve(const leaf_settings *settings, struct config *config,
                             leaf_error *error)
{
    if (settings != NULL) {
        return resolve(settings, config, error);
    }
    leaf_settings *defaults = leaf_settings_new(NULL, NULL);
    leaf_status status = leaf_settings_load(defaults, NULL, NULL, error);
    if (status == LEAF_OK) {
        status = resolve(defaults, config, error);
    }
    leaf_settings_free(defaults);
    return status;
}

void leaf_settings_describe_store(const leaf_settings *settings, char *text, size_t size)
{
    struct db_address db;
    leaf_error unused; /* the URL was checked when it was set */
    if (url_parse(settings->values[SET_DB_URL].text, &db, &unused) != LEAF_OK || db.embedded) {
        char folder[PATH_MAX];
        snprintf(text, size, "embedded in %s",
                 absolute_data_dir(settings, folder) ? folder : "an unknown folder");
        return;
    }
    url_describe(&db, text, size);
}
