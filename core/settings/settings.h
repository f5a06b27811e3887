/* The settings as the rest of the library sees them. */
#ifndef LEAF_SETTINGS_H
#define LEAF_SETTINGS_H

#include "ids/layout.h"
#include "leaf.h"

#include <limits.h>

enum ssl_mode {
    SSL_DISABLED,
    SSL_PREFERRED, /* the default */
    SSL_REQUIRED,
    SSL_VERIFY_CA,
    SSL_VERIFY_IDENTITY,
};

enum {
    DB_SERVERS_MAX = 8
};

struct db_server_address {
    char host[256];
    unsigned port;
};

#define SCHEME_MYSQL "mysql"
#define SCHEME_POSTGRES "postgres"

/* Text that is not set is empty. */
struct db_address {
    bool named;    /* the user set leaf.db.url, be it to "embedded" */
    bool embedded; /* if so, the rest is unused */
    char scheme[16];
    struct db_server_address servers[DB_SERVERS_MAX]; /* among which one is the writer */
    size_t server_count;
    char database[256], user[256], password[1024];
    char libpq_options[PATH_MAX]; /* PostgreSQL's; the rest are MySQL's */
    enum ssl_mode ssl_mode;
    char ssl_ca[PATH_MAX], ssl_cert[PATH_MAX], ssl_key[PATH_MAX];
};

/* What a node and a store need: checked as a whole, and a plain value that owns no memory. */
struct config {
    struct db_address db;
    char data_dir[PATH_MAX];
    int64_t timeout_ms;
    int64_t parked_max;
    struct {
        bool enabled;
        int64_t reserve_for_ms;
        int64_t step_max; /* INT64_MAX for none */
    } segment;
    struct {
        bool enabled;
        struct layout layout;
        int64_t datacenter;
        int64_t pinned_worker; /* -1 for a leased one */
        int64_t borrow_ms, reserve_max_ms;
    } snowflake;
};

/* Works out the defaults that depend on other settings, reads the password file, and refuses
 * settings that contradict each other. NULL settings are the defaults under the environment. */
LEAF_CHECKED leaf_status settings_resolve(const leaf_settings *settings, struct config *config,
                                          leaf_error *error);

/* The snowflake layout alone. It reads no file, so an I/O thread may call it. */
LEAF_CHECKED leaf_status settings_layout(const leaf_settings *settings, struct layout *layout,
                                         leaf_error *error);

#endif
