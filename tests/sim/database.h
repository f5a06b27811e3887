/* A small database: rows, row locks and transactions, on a primary, a stale replica, a stranger,
 * and the offshoot that is split from the primary. */
#ifndef SIM_DATABASE_H
#define SIM_DATABASE_H

#include "store/marks.h"
#include "store/standing.h"
#include "tests/sim/world.h"

/* Every row that could exist has a key. */
enum {
    FIRST_TAG_KEY = 0,
    FIRST_MARK_KEY = FIRST_TAG_KEY + TAGS_MAX,
    FIRST_COUNTER_KEY = FIRST_MARK_KEY + TAGS_MAX * WIDTHS,
    FIRST_WORKER_KEY = FIRST_COUNTER_KEY + COUNTERS_MAX, /* the top worker comes first */
    FIRST_PIN_KEY = FIRST_WORKER_KEY + LEASES_MAX,
    LAYOUT_KEY = FIRST_PIN_KEY + HOSTS_MAX,
    SECRET_KEY,
    IDENTITY_KEY,
    LANES_KEY,
    ORIGIN_KEY,
    BEHIND_KEY,
    EDIT_KEY,
    FIRST_OWNER_KEY,
    FIRST_RULE_KEY = FIRST_OWNER_KEY + LANE_COUNT,
    FIRST_FIXED_KEY = FIRST_RULE_KEY + TAGS_MAX,
    FIRST_RECEIPT_KEY = FIRST_FIXED_KEY + TAGS_MAX,
    STORE_KEY = FIRST_RECEIPT_KEY + SALES_MAX,
    FILE_KEY, /* locked in place of SQLite's whole file */
    FIRST_NODE_KEY,
    KEY_COUNT = FIRST_NODE_KEY + NODES_MAX,
};

int tag_key(int tag);
int mark_key(int tag, int64_t digits);
int worker_key(int64_t worker);
int64_t worker_of_key(int key);

struct database;

/* A row of leaf_counter gets its key when it is first named. One that ignores lanes has another in
 * the offshoot, as its numbers are apart. */
struct counter_name {
    int tag, period;
    const char *key;
    bool apart;
};
int counter_key(const struct database *database, int tag, int64_t period, const char *key);
int counter_keys_end(void);
const struct counter_name *counter_of_key(int key);

/* A node gets its key when it is first named. */
int node_key(int64_t node);
int node_keys_end(void);

/* The widths that callers ask for, and so the only ones with a rate. */
enum {
    RATED_WIDTHS = 3
};
extern const int rated_widths[RATED_WIDTHS];

struct row {
    bool exists;
    union {
        struct {
            struct mark mark; /* or for a row of leaf_counter, next_id as the high_water */
            int64_t taken;
        };
        leaf_rule rule;
        struct {
            const char *mode, *shape;
            int64_t keyed, skipped, skipped_through;
        } fixed;
        struct {
            int64_t asked, day, first_id, made_ms;
        } receipt;
        struct {
            int64_t max_id, step;
        };
        struct {
            int64_t token, from_ms, until_ms;
        };
        struct {
            const char *site;
            int64_t revision, epoch, open_epoch, phase, evidence, silent_since_ms, starts,
                starts_known, opaque_skipped, resumed_starts;
        } store;
        struct {
            int64_t id, serial, starts, epoch, seen_ms, stopped;
            int32_t rates[TAGS_MAX][RATED_WIDTHS]; /* its rows of leaf_rate */
        } node;
        const char *text; /* from database_keep_text */
    };
};

struct database {
    struct row rows[KEY_COUNT]; /* as committed */
    struct session *lockers[KEY_COUNT];
    struct session *sharers; /* of the lock on the lanes */
    int64_t commits;         /* that led to these rows */
    int64_t tables;          /* their age */
    int run;                 /* of its server */
    const char *site;        /* which follows from those two */
    int hang_ups;
    bool read_only;
};

extern struct database primary, replica, stranger, offshoot;

/* The offshoot is always on InnoDB. */
bool database_is_embedded(const struct database *database);
bool database_is_myisam(const struct database *database);

/* 0 while it awaits a split. */
lane_set database_lanes(const struct database *database);

/* The settings that lead to the primary or the offshoot, and the way back. */
struct config *database_config(const struct database *database);
struct database *database_of_config(const struct config *config);

/* Gives each the tables of a new store. Only the replica has the primary's identity. */
void database_init(void);

/* Ends every session, and rolls back what they had not committed. A restart does so too. */
void database_hang_up(struct database *database);
void database_restart(struct database *database);

/* As a restored dump does, or OPTIMIZE TABLE. */
void database_remake_tables(struct database *database);

void database_copy(struct database *to, const struct database *from);

/* Returns a copy that lasts for the run, or NULL for NULL. */
const char *database_keep_text(const char *text);

enum {
    LOCKS_MAX = 128
};

struct session {
    struct database *database;
    struct process *process;
    int hang_ups;
    bool ended;
    bool shares_lanes;
    lane_set lanes; /* as they were when it last did */
    struct session *next_sharer;
    bool open;           /* the three variables */
    int64_t held, epoch; /* the second as it last named it */
    const char *site;
    bool has_signed;       /* the transaction under way */
    int64_t signed_commit; /* the number of the last that was, until the client is told */
    int64_t idle_until_us; /* when the server gives up on it; NEVER while it runs a statement */
    int lock_count;
    struct lock {
        int key;
        leaf_range granted; /* by a reservation, of a counter or in a receipt */
        int counter;        /* the key of that receipt's */
        struct row row;
    } locks[LOCKS_MAX];
};

struct session *session_open(struct database *database);
/* Rolls back and frees. */
void session_close(struct session *session);
bool session_is_alive(const struct session *session);

/* The row as the session sees it without a lock. */
const struct row *session_read(const struct session *session, int key);

/* Waits up to a second for a row's lock. Returns the row to write to, or else NULL. */
struct row *session_lock(struct session *session, int key);

/* Waits likewise to share the lock on the lanes, and returns whether it does. */
bool session_share_lanes(struct session *session);

/* Notes in a row that is locked what a reservation has taken, and from which counter. */
void session_grant(struct session *session, int key, int counter, leaf_range range);

/* Whether it would have to wait. */
bool session_would_wait(const struct session *session, int key);

/* Does nothing for a session that is not alive. */
void session_commit(struct session *session);

#endif
