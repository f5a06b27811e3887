#include "table.h"

#include "values.h"

#define SECOND INT64_C(1000)
#define HOUR (3600 * SECOND)

/* clang-format off */
const struct setting setting_table[SETTING_COUNT] = {
    [SET_LISTEN] = {"leaf.listen", "ADDRESSES", read_addresses, "127.0.0.1:8080",
        .help = "where to serve HTTP: a comma list of host:port, [v6]:port and unix:PATH"},
    [SET_THREADS] = {"leaf.threads", "N", read_number, .min = 1, .max = 256,
        .help = "I/O threads; by default one for each usable CPU, up to 16"},
    [SET_NAME] = {"leaf.name", "TEXT", read_text, "leaf", .max = 255,
        .help = "a label for the cluster, which has no bearing on IDs"},
    [SET_DATA_DIR] = {"leaf.data_dir", "PATH", read_path,
        .help = "holds the embedded store and the node's memory; by default ~/.local/state/leafd"},
    [SET_DB_URL] = {"leaf.db.url", "URL", read_store, "embedded",
        .aliases = {"leaf.jdbc.url", "leaf.segment.url"}, .secret = true,
        .help = "the store: embedded, or (mysql|postgres)://user:password@host:port/database"},
    [SET_DB_USER] = {"leaf.db.user", "TEXT", read_text, .max = 255,
        .aliases = {"leaf.jdbc.username", "leaf.segment.username"},
        .help = "the database account, in place of the URL's"},
    [SET_DB_PASSWORD] = {"leaf.db.password", "TEXT", read_text, .max = 1023,
        .aliases = {"leaf.jdbc.password", "leaf.segment.password"}, .secret = true,
        .help = "its password, in place of the URL's"},
    [SET_DB_PASSWORD_FILE] = {"leaf.db.password_file", "PATH", read_path,
        .help = "a file that holds the password"},
    [SET_TIMEOUT] = {"leaf.timeout", "DURATION", read_duration, "3s", .min = 1, .max = HOUR,
        .help = "how long a request may wait before it gets an error"},
    [SET_DRAIN] = {"leaf.drain", "DURATION", read_duration, "0s", .max = HOUR,
        .help = "how long to go on serving after SIGTERM, with /readyz at 503"},

    [SET_SEGMENT_ENABLE] = {"leaf.segment.enable", "false|true", read_choice, "true",
        .help = "whether to issue IDs by tag"},
    [SET_RESERVE_FOR] = {"leaf.segment.reserve_for", "DURATION", read_duration, "10m",
        .min = 1, .max = 7 * 24 * HOUR,
        .help = "a reservation is as large as the demand over this long"},
    [SET_STEP_MAX] = {"leaf.segment.step_max", "N", read_number, "none",
        .min = 1, .max = INT64_MAX, .none = "none",
        .help = "the largest reservation, to spare a 32-bit ID column"},

    [SET_SNOWFLAKE_ENABLE] = {"leaf.snowflake.enable", "false|true", read_choice, "true",
        .help = "whether to issue snowflake IDs"},
    [SET_BITS] = {"leaf.snowflake.bits", "T,D,W,S", read_bits, "41,0,10,12",
        .help = "bits for time, datacenter, worker and sequence"},
    [SET_EPOCH] = {"leaf.snowflake.epoch", "TIME", read_instant, "1288834974657",
        .aliases = {"leaf.snowflake.twepoch"},
        .help = "when time starts: Unix milliseconds or an ISO 8601 date"},
    [SET_TICK] = {"leaf.snowflake.tick", "DURATION", read_duration, "1ms",
        .min = 1, .max = 60 * SECOND,
        .help = "the unit of the time bits"},
    [SET_DATACENTER] = {"leaf.snowflake.datacenter", "N", read_number, "0", .max = INT64_MAX,
        .help = "this node's datacenter number"},
    [SET_WORKER] = {"leaf.snowflake.worker", "N", read_number, "none",
        .max = INT64_MAX, .none = "none",
        .help = "pins this node's worker number, instead of leasing one from the store"},
    [SET_LEASE_FROM] = {"leaf.snowflake.lease_from", "N", read_number, .max = INT64_MAX,
        .help = "the lowest worker that is leased, with pins below it; by default half way"},
    [SET_BORROW] = {"leaf.snowflake.borrow", "DURATION", read_duration, "1s", .max = 24 * HOUR,
        .help = "how far ahead of the clock a burst may be stamped"},
    [SET_RESERVE_MAX] = {"leaf.snowflake.reserve_max", "DURATION", read_duration, "1h",
        .min = SECOND, .max = 30 * 24 * HOUR,
        .help = "the longest database outage that a leased worker outlasts"},

    [SET_REDIS_LISTEN] = {"leaf.redis.listen", "ADDRESSES", read_addresses, "off", .none = "off",
        .help = "where to serve the Redis protocol"},
    [SET_AUTH_FILE] = {"leaf.auth.file", "PATH", read_path,
        .help = "tokens and what each may use; with it, callers need a token"},
    [SET_TLS_CERT] = {"leaf.tls.cert", "PATH", read_path,
        .help = "a PEM certificate chain, which turns HTTP into HTTPS"},
    [SET_TLS_KEY] = {"leaf.tls.key", "PATH", read_path,
        .help = "its PEM private key"},

    [SET_LIMIT_CONNECTIONS] = {"leaf.limit.connections", "N", read_number, "20000",
        .min = 1, .max = 1000000,
        .help = "how many connections may be open"},
    [SET_LIMIT_PARKED] = {"leaf.limit.parked", "N", read_number, "65536",
        .min = 1, .max = 10000000,
        .help = "how many requests may be waiting for IDs"},
    /* Pools and balancers keep a connection for up to ten minutes. If the server closed it first, a
     * request could be sent just as it did. */
    [SET_LIMIT_IDLE] = {"leaf.limit.idle", "DURATION", read_duration, "11m",
        .min = SECOND, .max = 7 * 24 * HOUR,
        .help = "how long a silent connection stays open"},

    [SET_LOG_LEVEL] = {"leaf.log.level", "debug|info|warn|error", read_choice, "info",
        .help = "the least that is logged"},
    [SET_LOG_FORMAT] = {"leaf.log.format", "text|json", read_choice, "text",
        .help = "the form of log lines, which go to stderr"},
};
/* clang-format on */
