/* The thin layer between the ledger and a database: it runs statements and knows no rule. */
#ifndef LEAF_DRIVER_H
#define LEAF_DRIVER_H

#include "settings/settings.h"
#include "store/findings.h"
#include "store/statements.h"
#include "system/clock.h"

enum value_kind {
    VALUE_NULL,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_TAG,  /* text to be compared with leaf_alloc.biz_tag, whatever its character set */
    VALUE_LIST, /* `length` values, one or more, for `IN (?1)` or as a table's column */
};

/* Text in a row is terminated, and valid until the row's callback returns. A NULL reads as 0. */
struct value {
    enum value_kind kind;
    int64_t number;
    const char *text;
    const struct value *list;
    size_t length;
};

/* These spell a step's arguments: ARGUMENTS(TAG(name), NUMBER(7)). */
#define NUMBER(n) ((struct value){.kind = VALUE_NUMBER, .number = (n)})
#define TEXT(s) value_of_text(VALUE_TEXT, s)
#define TAG(s) value_of_text(VALUE_TAG, s)
#define LIST(values, n) ((struct value){.kind = VALUE_LIST, .list = (values), .length = (n)})
#define ARGUMENTS(...) ((const struct value[]){__VA_ARGS__})

/* NULL text gives SQL's NULL. */
static inline struct value value_of_text(enum value_kind kind, const char *text)
{
    if (text == NULL) {
        return (struct value){.kind = VALUE_NULL};
    }
    return (struct value){.kind = kind, .text = text, .length = __builtin_strlen(text)};
}

enum {
    COLUMNS_MAX = 20,
    SERVER_SIZE = 320,
};

struct step {
    int statement; /* its place in the table of the connection's driver */
    const struct value *arguments;
    void (*on_row)(void *context, const struct value *row); /* must not use any connection */
    void *context;
    int64_t matched; /* set by the driver: the rows that a write found, changed or not */
};

/* An `on_row` that sets a bool. */
void note_any_row(void *any, const struct value *row);

/* Why the last call on a connection failed. */
enum store_fault {
    STORE_FINE,
    STORE_DOWN,      /* no answer, or none that can be trusted */
    STORE_READ_ONLY, /* the writer is elsewhere */
    STORE_MOVED,     /* `leafctl move` has sealed it */
    STORE_CHANGED,   /* it may have gone back in time, so the nodes must compare notes */
    STORE_FOREIGN,   /* another store is at the address */
    STORE_REFUSED,   /* the login, the database's name, TLS, or a damaged file */
    STORE_NO_TABLE,  /* or no right to use it */
    STORE_BUSY,      /* another transaction holds the row, or got there first */
    STORE_REJECTED,  /* the database objects to this one statement */
};

/* Well inside a MySQL session's wait_timeout, after which the server hangs up. */
#define CONNECTION_IDLE_MAX_US (1500 * MILLISECOND_US)

/* What lets a node use a store. Its transactions take effect only on the site and in the epoch that
 * it has checked. All zero for an operator, and for a node that is still finding out. */
struct pass {
    int64_t epoch;
    int64_t node;        /* signs each write; 0 before it has checked in */
    int64_t serial;      /* of its last commit */
    int64_t next_serial; /* higher than any that it has sent */
    bool reads_sealed;   /* for the move that has sealed it */
    bool keeps_session;  /* a new one may reach another store than was just identified */
    uint16_t lanes;      /* it writes only while the store owns just these; 0 for whichever */
};

/* The columns that have another name in format 1. */
enum old_column {
    OLD_COLUMN_OF_WORKERS = 1,
    OLD_COLUMN_OF_MARKS = 2,
};

/* It connects at its first use, and again after a failure. For one thread at a time. */
struct connection {
    const struct driver *driver;
    const struct config *config;
    enum store_fault fault;
    int64_t used_us; /* when its last call ended */
    struct pass pass;
    char server[SERVER_SIZE]; /* the driver's name for this run of the server, or for this file */
    int64_t site_found_us;    /* in this session; 0 for not yet */
    unsigned old_columns;     /* those that the store had when the driver last looked */
    void *session;            /* the driver's; NULL while there is none */
};

struct examination {
    const char *subject, *all_well;
    enum risk {
        RISK_NONE,
        RISK_UNFLUSHED,
        RISK_ASYNCHRONOUS,
    } risk; /* that any finding shows; nodes look for these too */
    leaf_status (*run)(struct connection *connection, const struct findings *findings,
                       leaf_error *error);
};

struct driver {
    const struct statement *statements;
    size_t list_max;     /* the most tags that may share a reservation's statements */
    int64_t idle_max_us; /* if a session is worth keeping beyond CONNECTION_IDLE_MAX_US */
    /* Each fails through connection_fail. `create` makes the tables that are missing, and gives
     * a new store `identity`, or a random one for NULL. */
    leaf_status (*connect)(struct connection *connection, leaf_error *error);
    leaf_status (*create)(struct connection *connection, const char *identity, leaf_error *error);
    leaf_status (*run)(struct connection *connection, struct step *steps, size_t count,
                       leaf_error *error);
    void (*disconnect)(struct connection *connection);
    /* Says why SQL_OPEN found the store closed. */
    leaf_status (*fail_as_closed)(struct connection *connection, leaf_error *error);
    /* Fails if a table has only just been made. NULL where a restore comes at a stroke. */
    leaf_status (*check_tables_at_rest)(struct connection *connection, leaf_error *error);
    /* The first sets `old_columns`. Both are NULL in a driver that knows no format 1. */
    leaf_status (*find_old_columns)(struct connection *connection, leaf_error *error);
    leaf_status (*rename_old_column)(struct connection *connection, enum old_column column,
                                     leaf_error *error);
    const char *way_to_rename; /* for an account that may not */
    bool may_be_remade;        /* tables that vanish under a running node are created again */
    const char *way_to_tables; /* when they are missing or forbidden */
    const struct examination *examinations; /* up to one with no subject */
};

extern const struct driver mysql_driver, postgres_driver;
extern const struct driver embedded_driver; /* leaf.db in the data folder */

/* Every thread that may have used a connection calls this before it ends. */
void drivers_leave_thread(void);

/* A connection to the store that `config` names, which must outlive it. */
struct connection connection_to_store(const struct config *config);

/* How long a driver waits for its server, in whole seconds: longer than a lock wait, and short
 * enough to try again before a waiting request expires. */
int64_t connection_patience_us(const struct connection *connection);
int64_t connection_idle_max_us(const struct connection *connection);

/* Connects, unless it has a session that the server will not have dropped as idle. */
LEAF_CHECKED leaf_status connection_refresh(struct connection *connection, leaf_error *error);

/* Runs steps in order, in one round trip, and stops at the first that fails. Any failure closes the
 * session, which rolls back an open transaction; whether a COMMIT took effect is then unknown. A
 * transaction begins and ends on one thread, which uses no other SQLite connection meanwhile. */
LEAF_CHECKED leaf_status connection_run(struct connection *connection, struct step *steps,
                                        size_t count, leaf_error *error);
#define RUN(connection, steps, error) \
    connection_run(connection, steps, sizeof(steps) / sizeof((steps)[0]), error)

/* Runs a driver's own query as a transaction, since a proxy sends one outside any elsewhere. */
LEAF_CHECKED leaf_status connection_read(struct connection *connection, struct step query,
                                         leaf_error *error);

/* Closes the session as a failure does, and fills `error`: LEAF_MISCONFIGURED for what needs an
 * operator (moved, foreign, refused, no table), else LEAF_UNAVAILABLE. */
__attribute__((format(printf, 4, 5))) leaf_status connection_fail(struct connection *connection,
                                                                  enum store_fault fault,
                                                                  leaf_error *error,
                                                                  const char *format, ...);

void connection_close(struct connection *connection);

#endif
