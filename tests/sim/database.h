/* A small database: rows, row locks and transactions, on a primary and a stale replica. */
#ifndef SIM_DATABASE_H
#define SIM_DATABASE_H

#include "store/marks.h"
#include "tests/sim/world.h"

/* Every row that could exist has a key. */
enum {
    FIRST_TAG_KEY = 0,
    FIRST_MARK_KEY = FIRST_TAG_KEY + TAGS_MAX,
    FIRST_WORKER_KEY = FIRST_MARK_KEY + TAGS_MAX * WIDTHS, /* the top worker comes first */
    LAYOUT_KEY = FIRST_WORKER_KEY + LEASES_MAX,
    SECRET_KEY,
    EDIT_KEY,
    FILE_KEY, /* locked in place of SQLite's whole file */
    KEY_COUNT,
};

int tag_key(int tag);
int mark_key(int tag, int64_t digits);
int worker_key(int64_t worker);

struct row {
    bool exists;
    union {
        struct mark mark;
        struct {
            int64_t max_id, step;
        };
        struct {
            int64_t token, from_ms, until_ms;
        };
        const char *text; /* from database_keep_text */
    };
};

struct database {
    struct row rows[KEY_COUNT]; /* as committed */
    struct session *lockers[KEY_COUNT];
    int restarts;
    bool read_only;
};

extern struct database primary, replica;

/* Empties both. */
void database_init(void);

/* Ends every session, and rolls back what they had not committed. */
void database_restart(struct database *database);

/* Returns a copy that lasts for the run. */
const char *database_keep_text(const char *text);

enum {
    LOCKS_MAX = 16
};

struct session {
    struct database *database;
    struct process *process;
    int restarts;
    bool ended;
    bool open; /* the two variables */
    int64_t held;
    int64_t idle_until_us; /* when the server gives up on it; NEVER while it runs a statement */
    int lock_count;
    struct {
        int key;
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

/* Whether it would have to wait. */
bool session_would_wait(const struct session *session, int key);

/* Does nothing for a session that is not alive. */
void session_commit(struct session *session);

#endif
