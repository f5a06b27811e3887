/* Every setting, and the values that a leaf_settings holds for them. */
#ifndef LEAF_SETTINGS_TABLE_H
#define LEAF_SETTINGS_TABLE_H

#include "leaf.h"

enum setting_id {
    SET_LISTEN,
    SET_THREADS,
    SET_NAME,
    SET_DATA_DIR,
    SET_DB_URL,
    SET_DB_USER,
    SET_DB_PASSWORD,
    SET_DB_PASSWORD_FILE,
    SET_TIMEOUT,
    SET_DRAIN,
    SET_SEGMENT_ENABLE,
    SET_RESERVE_FOR,
    SET_STEP_MAX,
    SET_SNOWFLAKE_ENABLE,
    SET_BITS,
    SET_EPOCH,
    SET_TICK,
    SET_DATACENTER,
    SET_WORKER,
    SET_LEASE_FROM,
    SET_BORROW,
    SET_RESERVE_MAX,
    SET_REDIS_LISTEN,
    SET_AUTH_FILE,
    SET_TLS_CERT,
    SET_TLS_KEY,
    SET_LIMIT_CONNECTIONS,
    SET_LIMIT_PARKED,
    SET_LIMIT_IDLE,
    SET_LOG_LEVEL,
    SET_LOG_FORMAT,
    SETTING_COUNT,
};

struct setting;

/* Checks text that is not empty, and gives its number if it has one. The error says what was
 * expected; it names neither the setting nor the text. */
typedef leaf_status value_reader(const struct setting *setting, const char *text, int64_t *number,
                                 leaf_error *error);

struct setting {
    const char *name;
    const char *argument; /* what help calls the value; for a choice, the choices between bars */
    value_reader *read;
    const char *fallback; /* NULL when there is no default, or it is worked out */
    const char *help;
    int64_t min, max;
    const char *none;       /* the word that takes the value away */
    const char *aliases[2]; /* its names in Java Leaf, and in its Spring Boot starter */
    bool secret;
};

extern const struct setting setting_table[SETTING_COUNT];

/* Without a value, the text is NULL and the number is -1. */
struct setting_value {
    char *text;
    int64_t number;
    bool given;
    bool left_empty; /* by some source, whether or not another gave it */
};

/* What Java Leaf's own keys have said. */
struct java_leaf {
    char address[256], port[8];
    char worker_source[64]; /* the key that says where Java Leaf got its workers */
};

struct leaf_settings {
    struct setting_value values[SETTING_COUNT];
    struct java_leaf java;
    char database_expected[128]; /* why, or empty */
    leaf_log_fn *log;
    void *context;
};

/* Gives a setting the value in `text`, unless that is empty. An error calls it `spelling`. */
LEAF_CHECKED leaf_status setting_assign(leaf_settings *settings, enum setting_id id,
                                        const char *spelling, const char *text, leaf_error *error);

/* Replaces a default, and leaves alone a value that the user gave. */
void setting_default(leaf_settings *settings, enum setting_id id, const char *text, int64_t number);

/* Makes it an error to name no store, because `name` `is` what shows that one was meant. */
void settings_expect_database(leaf_settings *settings, const char *name, const char *is);

/* What shows that a database was meant, for a person to read, or NULL. */
const char *settings_sign_of_database(const leaf_settings *settings);

__attribute__((format(printf, 2, 3))) void settings_warn(const leaf_settings *settings,
                                                         const char *format, ...);

#endif
