/* libleaf: unique IDs from ranges that were durably reserved before their first use.
 *
 * A function that can fail returns a leaf_status and, unless that is LEAF_OK or LEAF_PENDING,
 * describes the failure in `error`, which must not be NULL. Everything on a node or a handle may be
 * called from any thread. The library never prints and never exits. */
#ifndef LEAF_H
#define LEAF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LEAF_VERSION "1.1.0"
#define LEAF_CHECKED __attribute__((warn_unused_result))

enum {
    LEAF_TAG_CHARACTERS_MAX = 128,
    LEAF_TAG_BYTES_MAX = 4 * LEAF_TAG_CHARACTERS_MAX,
    LEAF_COUNT_MAX = 1000000,
    LEAF_DIGITS_MIN = 8,
    LEAF_DIGITS_DEFAULT = 15,
    LEAF_DIGITS_MAX = 18,
    LEAF_COUNTERS_PER_TAG = 1 + LEAF_DIGITS_MAX - LEAF_DIGITS_MIN + 1,
    LEAF_PATTERN_BYTES_MAX = 128,
    LEAF_IDEMPOTENCY_KEY_BYTES_MAX = 255,
    LEAF_TEXT_SIZE = LEAF_PATTERN_BYTES_MAX + LEAF_TAG_BYTES_MAX + 32, /* any ID, terminated */
};

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum leaf_status {
    LEAF_OK,
    LEAF_PENDING, /* from leaf_take alone: the answer goes to the callback */
    LEAF_BAD_REQUEST,
    LEAF_UNKNOWN_TAG,
    LEAF_DISABLED,
    LEAF_EXHAUSTED,
    LEAF_UNAVAILABLE, /* worth trying again, here or on another node */
    LEAF_OVERLOADED,  /* likewise */
    LEAF_MISCONFIGURED,
    LEAF_TAG_EXISTS,
    LEAF_FORKED,     /* the node belongs to the parent of this process */
    LEAF_WRONG_MODE, /* the tag's rule does not let it be asked in this way */
    LEAF_MISMATCH,   /* the idempotency key was first used with other parameters */
} leaf_status;

/* A failed request for IDs never carries credentials or SQL, so it can be shown to the caller. */
typedef struct leaf_error {
    leaf_status status;
    char message[1024];
} leaf_error;

/* The version of the library that is loaded. */
const char *leaf_version(void);

/* Accepts 1 to 128 characters of UTF-8, none of them a control character. */
LEAF_CHECKED leaf_status leaf_tag_check(const char *tag, size_t length, leaf_error *error);

/* ---- Settings -------------------------------------------------------------------------------- */

typedef enum leaf_log_level {
    LEAF_LOG_DEBUG,
    LEAF_LOG_INFO,
    LEAF_LOG_WARN,
    LEAF_LOG_ERROR,
} leaf_log_level;

/* `message` may hold users' text and the database's, unescaped. */
typedef void leaf_log_fn(void *context, leaf_log_level level, const char *message);

typedef struct leaf_settings leaf_settings;

/* Returns the defaults. Warnings about what is read later go to `log`, which may be NULL. */
leaf_settings *leaf_settings_new(leaf_log_fn *log, void *context);
void leaf_settings_free(leaf_settings *settings);

/* Sets one setting by its name in a file, such as "leaf.db.url". An empty value changes nothing,
 * but an empty URL with no other makes the settings unusable. */
LEAF_CHECKED leaf_status leaf_settings_set(leaf_settings *settings, const char *name,
                                           const char *value, leaf_error *error);

/* Reads a file, then the environment, then flags, each overriding the one before.
 *
 * The file is named by --config, or else by LEAF_CONFIG. The flags that name settings, up to a
 * "--", are removed from `argv`, which keeps argv[0] and everything else in order. With `argc` NULL
 * there are no flags. An error names every problem that was found. */
LEAF_CHECKED leaf_status leaf_settings_load(leaf_settings *settings, int *argc, char **argv,
                                            leaf_error *error);
LEAF_CHECKED leaf_status leaf_settings_read_file(leaf_settings *settings, const char *path,
                                                 leaf_error *error);

/* Fills `error` for a flag that the program does not know either, with the nearest that names a
 * setting and without its value, which may be a secret. Returns LEAF_MISCONFIGURED. */
leaf_status leaf_settings_refuse_flag(const char *argument, leaf_error *error);

/* The value in force, by a name that must exist. Without one, text is NULL and a number is -1.
 * Durations are in milliseconds, booleans are 0 or 1, and a choice is its index (a leaf_log_level
 * for the level). */
const char *leaf_settings_text(const leaf_settings *settings, const char *name);
int64_t leaf_settings_number(const leaf_settings *settings, const char *name);

/* Whether the user named a store, be it "embedded", rather than leaving the default. */
bool leaf_settings_name_a_store(const leaf_settings *settings);

/* Writes which store the settings name, for a person to read. It holds no password. */
void leaf_settings_describe_store(const leaf_settings *settings, char *text, size_t size);

/* Returns help on every setting's flag, which the caller frees. */
char *leaf_settings_help(void);

/* ---- Nodes ----------------------------------------------------------------------------------- */

/* A node issues IDs: it holds the buffers and the threads that refill them. */
typedef struct leaf_node leaf_node;

/* Both callbacks run on the node's threads, may be NULL, and must neither block nor use
 * the node. */
typedef struct leaf_options {
    leaf_log_fn *log;
    void (*state_changed)(void *context); /* leaf_state has a new answer */
    void *context;
    bool lease_at_once; /* take a snowflake worker now rather than at its first use */
} leaf_options;

/* Opens a node on a copy of `settings`. NULL settings are the defaults under the environment.
 *
 * It makes an embedded store only if leaf.db.url is "embedded", and refuses a data folder that
 * belongs to another store. A database that refuses the node is an error too. One that cannot be
 * reached is not: the node keeps trying, and leaf_state tells how that goes. `options` may
 * be NULL. */
LEAF_CHECKED leaf_status leaf_open(const leaf_settings *settings, const leaf_options *options,
                                   leaf_node **node, leaf_error *error);

/* LEAF_UNAVAILABLE until the node has first reached its store, then LEAF_OK through any outage.
 * LEAF_MISCONFIGURED, for good, if the store refused it instead. */
LEAF_CHECKED leaf_status leaf_state(leaf_node *node, leaf_error *error);

/* Fails the requests that are parked, gives back unused snowflake time and frees the node. No other
 * call on it or its handles may be running. In a forked child it does nothing. */
void leaf_close(leaf_node *node);

/* ---- Taking IDs ------------------------------------------------------------------------------ */

typedef enum leaf_mode {
    LEAF_SEGMENT,   /* from the tag's buffer; rising on this node */
    LEAF_RANGE,     /* 1 to `count` adjacent segment IDs; a count of 0 means the tag's step */
    LEAF_SEQUENCE,  /* adjacent, committed before the answer; rising across all nodes */
    LEAF_HIGHEST,   /* takes nothing: the tag's highest reserved ID as of now, or 0 */
    LEAF_OPAQUE,    /* a fixed number of digits that show neither order nor volume */
    LEAF_SNOWFLAKE, /* time, worker and sequence; rising on this node */
    LEAF_UUID7,     /* rising on this node */
    LEAF_UUID4,
    LEAF_MODE_COUNT,
} leaf_mode;

/* The IDs from `first` up to but not including `end`. */
typedef struct leaf_range {
    int64_t first, end;
} leaf_range;

typedef struct leaf_uuid {
    uint8_t bytes[16];
} leaf_uuid;

/* One kind of numeric ID, ready to be taken. */
typedef struct leaf_handle leaf_handle;

/* `tag` is NULL for snowflake. `digits` is for opaque alone, where 0 means the default. An unknown
 * tag is reported when IDs are taken. */
LEAF_CHECKED leaf_status leaf_handle_open(leaf_node *node, leaf_mode mode, const char *tag,
                                          int digits, leaf_handle **handle, leaf_error *error);
void leaf_handle_close(leaf_handle *handle);

/* These block for leaf.timeout at most. A fill gives all `count` IDs, up to LEAF_COUNT_MAX, or
 * none. A range is 1 to `count` adjacent IDs from a segment handle. */
LEAF_CHECKED leaf_status leaf_next(leaf_handle *handle, int64_t *id, leaf_error *error);
LEAF_CHECKED leaf_status leaf_fill(leaf_handle *handle, int64_t *ids, size_t count,
                                   leaf_error *error);
LEAF_CHECKED leaf_status leaf_next_range(leaf_handle *handle, int64_t count, leaf_range *range,
                                         leaf_error *error);

/* `mode` is LEAF_UUID7 or LEAF_UUID4. It never waits and needs no store. */
LEAF_CHECKED leaf_status leaf_fill_uuids(leaf_node *node, leaf_mode mode, leaf_uuid *uuids,
                                         size_t count, leaf_error *error);

/* Writes 36 characters, or 32 without dashes, and no terminator. Returns how many. */
size_t leaf_uuid_text(const leaf_uuid *uuid, bool dashes, char *text);

/* One thread's private block of a segment handle's IDs. It gives up the order between threads, and
 * finishes its block even if the tag is deleted or advanced. It needs no closing. */
typedef struct leaf_cursor {
    int64_t next, end, block;
    leaf_handle *handle;
    const unsigned *forks;
    unsigned forks_at_open;
} leaf_cursor;

leaf_cursor leaf_cursor_open(leaf_handle *handle);
LEAF_CHECKED leaf_status leaf_cursor_refill(leaf_cursor *cursor, leaf_error *error);

LEAF_CHECKED static inline leaf_status leaf_cursor_next(leaf_cursor *cursor, int64_t *id,
                                                        leaf_error *error)
{
    if (__builtin_expect(cursor->next == cursor->end || *cursor->forks != cursor->forks_at_open,
                         0)) {
        leaf_status status = leaf_cursor_refill(cursor, error);
        if (status != LEAF_OK) {
            return status;
        }
    }
    *id = cursor->next++;
    return LEAF_OK;
}

/* ---- Taking IDs without blocking, for event loops -------------------------------------------- */

/* IDs that belong to the caller and are spelled out as they are read, so a million take no more
 * room than one. It is a plain value: it may be copied, and may outlive the node. */
typedef struct leaf_ids {
    leaf_mode mode;
    int digits;    /* of each ID, in opaque mode */
    int64_t count; /* not yet read */
    /* The rest is private. */
    leaf_range runs[3];
    union {
        uint8_t key[16];
        struct {
            int64_t node_part;
            int sequence_bits, time_shift;
        } stamp;
    } with;
} leaf_ids;

/* Each reads up to `most` IDs. A run is as many of the next ones as are adjacent, and is empty only
 * when none is left. UUID modes are read with the last function, all others with the first two. */
leaf_range leaf_ids_read_run(leaf_ids *ids, int64_t most);
size_t leaf_ids_read(leaf_ids *ids, int64_t *numbers, size_t most);
size_t leaf_ids_read_uuids(leaf_ids *ids, leaf_uuid *uuids, size_t most);

/* Exactly one of `ids` and `error` is NULL, and the other is valid during the call alone. */
typedef void leaf_done_fn(void *context, const leaf_ids *ids, const leaf_error *error);

typedef struct leaf_request {
    leaf_mode mode;
    int digits;      /* opaque alone; 0 means the default */
    const char *tag; /* needs no terminator, and is copied if the request parks */
    size_t tag_length;
    int64_t count; /* 1 to LEAF_COUNT_MAX */
    leaf_done_fn *done;
    void *context;
} leaf_request;

/* Takes IDs without waiting for a store, a disk or a clock. A refused request spends no ID.
 *
 * On LEAF_PENDING the request is parked, and `done` is called exactly once, within leaf.timeout, on
 * one of the node's threads, perhaps before this returns. It must not block. Parked sequence
 * requests for one tag get their IDs in the order of their arrival. */
LEAF_CHECKED leaf_status leaf_take(leaf_node *node, const leaf_request *request, leaf_ids *ids,
                                   leaf_error *error);

/* ---- Tags with rules ------------------------------------------------------------------------- */

/* A row of leaf_rule. What is left out is NULL or 0. */
typedef struct leaf_rule {
    const char *mode; /* "segment", "sequence" or "opaque" */
    int digits;
    int64_t max; /* the last ID */
    const char *pattern, *zone;
    const char *restart; /* "day", "month" or "year" */
    bool keyed;
} leaf_rule;

/* How the numbers of one answer are spelled: a pattern, with all but the number filled in. */
typedef struct leaf_form {
    bool patterned; /* if not, they are plain numbers, and the rest says so too */
    bool base32;
    bool luhn;              /* a check digit comes last of all */
    uint8_t width;          /* the number's least */
    uint16_t before, after; /* the bytes of `text` on each side of the number */
    char text[2 * LEAF_PATTERN_BYTES_MAX + LEAF_TAG_BYTES_MAX]; /* with room to escape it */
} leaf_form;

/* Writes one ID with no terminator, and returns its length. */
size_t leaf_form_spell(const leaf_form *form, int64_t number, char text[LEAF_TEXT_SIZE]);

/* Reads a date such as 2026-12-31 as the number 20261231. */
LEAF_CHECKED leaf_status leaf_date_read(const char *text, size_t length, int *date,
                                        leaf_error *error);

/* What a request for a tag may add. Text needs no terminator, and is NULL if it is left out. */
typedef struct leaf_details {
    const char *key; /* for a keyed tag; it follows the rules for a tag's name */
    size_t key_length;
    /* In sequence mode, a repeat within 24 hours gets the same IDs, and takes nothing. */
    const char *idempotency_key;
    size_t idempotency_key_length;
    int date; /* to number for another day than today; 0 for none */

    /* If this is set, the tag's rule chooses the mode and digits, and this is filled in by the
     * time of the answer, until which it must last. Without it the IDs are bare numbers. */
    leaf_form *form;

    /* The request's tag may be a keyed tag that ends in punctuation, followed by the key. */
    bool may_hold_key;
    /* These two may be NULL, and must last until the answer. */
    size_t *meant_length; /* gets the length of the tag that was meant */
    const bool *may_name; /* by that length, up to LEAF_TAG_BYTES_MAX; false is LEAF_UNKNOWN_TAG */

    /* With LEAF_HIGHEST and a key, the answer has a count of 0 for a counter not yet used. This
     * then starts it after `start_after`. */
    bool starts;
    int64_t start_after;
} leaf_details;

/* leaf_take, with details, which may be NULL. The second blocks instead of parking. */
LEAF_CHECKED leaf_status leaf_take_with(leaf_node *node, const leaf_request *request,
                                        const leaf_details *details, leaf_ids *ids,
                                        leaf_error *error);
LEAF_CHECKED leaf_status leaf_await(leaf_node *node, const leaf_request *request,
                                    const leaf_details *details, leaf_ids *ids, leaf_error *error);

/* One ID of any tag, as its rule spells it. The two keys may be NULL. It blocks. */
LEAF_CHECKED leaf_status leaf_next_text(leaf_node *node, const char *tag, const char *key,
                                        const char *idempotency_key, char text[LEAF_TEXT_SIZE],
                                        leaf_error *error);

/* Ends the node's belief that a tag has no row, for a caller who has just added it. */
void leaf_expect_tag(leaf_node *node, const char *tag);

/* ---- Snowflake IDs taken apart --------------------------------------------------------------- */

typedef struct leaf_snowflake {
    int64_t unix_ms, datacenter, worker, sequence;
} leaf_snowflake;

/* Refuses a number that the layout in `settings` cannot have made. */
LEAF_CHECKED leaf_status leaf_snowflake_decode(const leaf_settings *settings, int64_t id,
                                               leaf_snowflake *parts, leaf_error *error);

/* ---- Lanes ----------------------------------------------------------------------------------- */

/* A store issues only from the lanes that it owns. A set of them has a bit for each. */
enum {
    LEAF_LANES = 10,
    LEAF_ALL_LANES = (1 << LEAF_LANES) - 1,
    LEAF_LANES_SIZE = 2 * LEAF_LANES,
    LEAF_OWNER_SIZE = 256,
};

/* The lane of a counter's value or an opaque ID's position, and that of a snowflake worker. */
int leaf_lane_of_value(int64_t value);
int leaf_lane_of_worker(int64_t worker);

/* Writes a list such as "0-4,7", and returns `text`. */
const char *leaf_lanes_text(unsigned lanes, char text[LEAF_LANES_SIZE]);

/* How many of a counter's positions, from `first` to before `end`, are in the lanes. */
int64_t leaf_lanes_count(unsigned lanes, int64_t first, int64_t end);

/* ---- What a node is doing -------------------------------------------------------------------- */

enum {
    LEAF_LATENCY_BUCKETS = 12
};

typedef struct leaf_node_stats {
    const char *store_problem; /* NULL while the store answers; static text with no credentials */
    int64_t store_latency_us;  /* of its last answer */
    int64_t store_failures, lookups, audits, reservations, repairs;
    int64_t reservation_total_us;
    struct {
        int64_t up_to_us, count; /* cumulative; `reservations` counts the slower ones too */
    } reservation_latency[LEAF_LATENCY_BUCKETS];
    int64_t parked, parked_total;
    int64_t clock_ms; /* the ID clock, in Unix time */
    int64_t skew_ms;  /* how far it is ahead of the wall clock */
    struct {
        bool enabled, pinned;
        int64_t datacenter, worker; /* the worker is -1 while the node has none */
        int64_t span_end_ms, layout_end_ms;
    } snowflake;
} leaf_node_stats;

void leaf_stats(leaf_node *node, leaf_node_stats *stats);

typedef struct leaf_store_view {
    char identity[33]; /* empty until it is known */
    bool held;         /* reservations wait while the nodes put back what they remember */
    bool in_doubt;     /* it may be a restored backup, and counters await leaf_store_resume */
    /* How the database could lose commits, with a line of text for each setting. Only a
     * node looks. */
    bool unflushed, asynchronous;
    char risks[1024];
    unsigned lanes; /* that it owns; 0 until they are known */
    /* For each other lane, the identity and the address of the store that had it when this one last
     * took part in a split. Empty if that is not known. */
    char lane_owners[LEAF_LANES][LEAF_OWNER_SIZE];
} leaf_store_view;

void leaf_view_store(leaf_node *node, leaf_store_view *view);

/* Says where the node can be reached, for the store's list of nodes. */
void leaf_set_listeners(leaf_node *node, const char *listeners);

/* A tag has one counter for its segment and sequence IDs, and one for each opaque width in use. */
typedef struct leaf_counter_stats {
    const char *tag;
    int digits; /* 0 for segment and sequence */
    int64_t step, issued;
    int64_t current_size, current_left, spare_left;
    double buffered_per_second; /* taken from the buffer lately; it falls slowly after a peak */
    double sequence_per_second;
    int64_t high_water; /* the first position not yet reserved */
    int64_t limit;      /* and the first that cannot be */
} leaf_counter_stats;

/* Calls `each` for some more of the tags that this node serves, with the counters of one, and
 * returns false at the end. `position` starts at 0. `each` must neither block nor use the node, and
 * the tag's name is valid during the call alone. */
typedef void leaf_counters_fn(void *context, const leaf_counter_stats *counters, size_t count);
bool leaf_counter_stats_visit(leaf_node *node, size_t *position, leaf_counters_fn *each,
                              void *context);

/* The same as copies: up to `most`, which must be LEAF_COUNTERS_PER_TAG or more. It returns how
 * many, and 0 at the end. The names are valid until the node closes, so these tags are never let
 * go. */
size_t leaf_counter_stats_read(leaf_node *node, size_t *position, leaf_counter_stats *counters,
                               size_t most);

/* ---- Administration -------------------------------------------------------------------------- */

/* A direct, blocking connection to the store, for one thread at a time. */
typedef struct leaf_store leaf_store;

/* Creates whatever tables are missing, but no embedded store in a folder that belongs to a
 * database. */
LEAF_CHECKED leaf_status leaf_store_open(const leaf_settings *settings, leaf_store **store,
                                         leaf_error *error);

/* Creates nothing: a store that is missing, or lacks its tables, is an error. */
LEAF_CHECKED leaf_status leaf_store_open_existing(const leaf_settings *settings, leaf_store **store,
                                                  leaf_error *error);
void leaf_store_close(leaf_store *store);

typedef struct leaf_tag {
    const char *name, *description; /* the description may be NULL */
    int64_t max_id, step, high_water;
} leaf_tag;

/* Calls `each` for every row of leaf_alloc. The row is valid during the call alone. Here and
 * below, `each` must neither use a store or a node, nor fork. */
LEAF_CHECKED leaf_status leaf_store_list_tags(leaf_store *store,
                                              void (*each)(void *context, const leaf_tag *tag),
                                              void *context, leaf_error *error);

/* One counter of a tag. Its text is valid during the call that it is given to. */
typedef struct leaf_counter {
    const leaf_tag *tag;
    const leaf_rule *rule; /* as the store has it; all zero for a tag with none */
    const char *problem;   /* why the tag is stopped, with the way out; NULL if it is not */
    int digits;            /* an opaque width, or 0 */
    /* The first position that no node has reserved, and the first that none can. The plain counter
     * of a keyed or restarting tag stands for all of its own: if there is a last ID, `next` is that
     * of the fullest in the current period (among its first 200,000 keys), and else the start. */
    int64_t next, limit;
    unsigned lanes; /* those that it issues from */

    /* With the plain counter of a tag that is shown or has a rule, unless it is stopped or used
     * up. An opaque number in it is made up. */
    const char *example;
    const char *key; /* only for a row of leaf_counter; empty if the tag is not keyed */
    int period;      /* its first day, such as 20270101, or 0 */
} leaf_counter;

typedef void leaf_counter_fn(void *context, const leaf_counter *counter);

/* Calls `each` for every tag's plain counter, and then for each opaque width that it has used. */
LEAF_CHECKED leaf_status leaf_store_list_counters(leaf_store *store, leaf_counter_fn *each,
                                                  void *context, leaf_error *error);

/* Picks among the counters of a keyed or restarting tag. */
typedef struct leaf_counter_name {
    const char *tag;
    const char *key; /* or NULL */
    int date;        /* or 0 for today */
} leaf_counter_name;

enum {
    LEAF_COUNTERS_SHOWN = 20
};

/* The same for one tag, and then for its keyed or restarting counters: the one that `name` picks,
 * used or not, or else the first LEAF_COUNTERS_SHOWN of the period. It takes no ID. */
LEAF_CHECKED leaf_status leaf_store_show_tag(leaf_store *store, const leaf_counter_name *name,
                                             leaf_counter_fn *each, void *context,
                                             leaf_error *error);

/* Inserts all the rows or none, ignoring `high_water`. One that exists is LEAF_TAG_EXISTS, or with
 * `if_missing` is left as it is and not counted in `added`. */
LEAF_CHECKED leaf_status leaf_store_add_tags(leaf_store *store, const leaf_tag *tags, size_t count,
                                             bool if_missing, size_t *added, leaf_error *error);

typedef enum leaf_existing {
    LEAF_EXISTING_FAILS,         /* with LEAF_TAG_EXISTS */
    LEAF_EXISTING_MUST_BE_ALIKE, /* one that is not fails so, and the error says how it differs */
    LEAF_EXISTING_IS_LEFT,
} leaf_existing;

typedef struct leaf_addition {
    leaf_rule rule;
    leaf_existing existing;
    bool confirmed;       /* as for leaf_store_fence, which a store's first rule needs */
    size_t added, unlike; /* results; the second counts those left that are not alike */
} leaf_addition;

/* leaf_store_add_tags, with one rule for them all. A `max_id` or `step` of 0 is the default, and
 * like a NULL description is alike to any. A bad rule is LEAF_BAD_REQUEST. A name whose past or
 * whose Redis keys forbid the rule is LEAF_TAG_EXISTS. */
LEAF_CHECKED leaf_status leaf_store_add_tags_with(leaf_store *store, const leaf_tag *tags,
                                                  size_t count, leaf_addition *addition,
                                                  leaf_error *error);

/* What is NULL or 0 stays as it is. */
typedef struct leaf_tag_change {
    int64_t step;
    const char *description;
    int64_t max;      /* -1 for none */
    const char *mode; /* for a tag that has none */
    int digits;
    bool confirmed; /* as for leaf_store_fence, and that `max` may be below what is reserved */
} leaf_tag_change;

LEAF_CHECKED leaf_status leaf_store_set_tag(leaf_store *store, const char *tag,
                                            const leaf_tag_change *change, leaf_error *error);

/* Shuts release 1.0.0, which knows no rules, out of a store that it made. Unless `confirmed`, it is
 * LEAF_MISCONFIGURED while such a node is seen at work. */
LEAF_CHECKED leaf_status leaf_store_fence(leaf_store *store, bool confirmed, leaf_error *error);

/* leaf_store_advance_tag, for a keyed or restarting counter too. Unless `confirmed`, an `id` past
 * the tag's last is LEAF_EXHAUSTED. */
LEAF_CHECKED leaf_status leaf_store_advance_counter(leaf_store *store,
                                                    const leaf_counter_name *name, int64_t id,
                                                    bool confirmed, int64_t *next,
                                                    leaf_error *error);

/* These move a tag's counter, and give the first ID of the next reservation in `next`.
 *
 * Advancing raises it to at least `id`, and makes nodes drop the IDs below that which they hold.
 * Skipping moves it `count` further, and the counter of every opaque width too, and ends any doubt
 * about them. If that would use up a width that the tag has used, it is LEAF_EXHAUSTED unless
 * confirmed, as it is past the last ID. For a keyed or restarting tag it moves every counter, and
 * gives 0. Resetting sets it to `id` even if that is lower, so IDs can repeat. Opaque ones do not,
 * and a keyed or restarting tag refuses. */
LEAF_CHECKED leaf_status leaf_store_advance_tag(leaf_store *store, const char *tag, int64_t id,
                                                int64_t *next, leaf_error *error);
LEAF_CHECKED leaf_status leaf_store_skip_tag(leaf_store *store, const char *tag, int64_t count,
                                             int64_t *next, leaf_error *error);
LEAF_CHECKED leaf_status leaf_store_skip_tag_confirmed(leaf_store *store, const char *tag,
                                                       int64_t count, int64_t *next,
                                                       leaf_error *error);
LEAF_CHECKED leaf_status leaf_store_reset_tag(leaf_store *store, const char *tag, int64_t id,
                                              int64_t *next, leaf_error *error);

typedef struct leaf_worker {
    int64_t datacenter, worker;
    int64_t reserved_from_ms, reserved_until_ms;
    bool held; /* it is pinned and claimed, or its span has not passed by this host's clock */
    const char *holder;
} leaf_worker;

/* Calls `each` for every snowflake worker that has ever been leased or claimed. */
LEAF_CHECKED leaf_status leaf_store_list_workers(leaf_store *store,
                                                 void (*each)(void *context,
                                                              const leaf_worker *worker),
                                                 void *context, leaf_error *error);

/* Frees a pinned worker of the settings' datacenter from a node that is gone for good. */
LEAF_CHECKED leaf_status leaf_store_release_worker(leaf_store *store, int64_t worker,
                                                   leaf_error *error);

typedef enum leaf_member_state {
    LEAF_MEMBER_RUNNING,
    LEAF_MEMBER_SILENT, /* for 15 s or more, without having stopped */
    LEAF_MEMBER_STOPPED,
} leaf_member_state;

typedef struct leaf_member {
    int64_t id;
    const char *host, *listeners, *version;
    int64_t datacenter, worker; /* the worker is -1 for none */
    int64_t seen_ms;            /* Unix time, by the database's clock */
    leaf_member_state state;
} leaf_member;

/* Calls `each` for every node that has used the store within about a day. */
LEAF_CHECKED leaf_status leaf_store_list_nodes(leaf_store *store,
                                               void (*each)(void *context,
                                                            const leaf_member *member),
                                               void *context, leaf_error *error);

LEAF_CHECKED leaf_status leaf_store_show(leaf_store *store, leaf_store_view *view,
                                         leaf_error *error);

/* Gives the settings' data folder to the store that they name. With `keep_floors`, the store's
 * counters are raised to those that the folder remembers, and it gets the folder's
 * opaque key. */
LEAF_CHECKED leaf_status leaf_store_adopt(const leaf_settings *settings, bool keep_floors,
                                          leaf_error *error);

/* Gives a copy of a store an identity of its own, with no nodes and no claims. */
LEAF_CHECKED leaf_status leaf_store_fork(leaf_store *store, leaf_error *error);

typedef struct leaf_skipped {
    const char *tag;
    int digits;
    int64_t by, next;
    bool in_doubt; /* still, and it has not moved, as that would use it up */
    bool keyed;    /* or restarting: each of its counters moves, so ignore `next` */
} leaf_skipped;

typedef void leaf_skipped_fn(void *context, const leaf_skipped *counter);

typedef struct leaf_resume {
    int64_t skip;          /* for each counter; -1 for ten times what it is likely to have issued */
    bool confirmed;        /* a counter may be used up */
    leaf_skipped_fn *each; /* may be NULL */
    void *context;
} leaf_resume;

/* Lets a store that may be a restored backup go on. One that is in no doubt needs a `skip`
 * above 0. */
LEAF_CHECKED leaf_status leaf_store_resume(leaf_store *store, const leaf_resume *resume,
                                           leaf_error *error);

typedef struct leaf_opaque {
    int digits;
    int64_t position; /* in the counter of the tag and width, from 1 */
    bool reserved;    /* if not, the number was never issued for this tag */
} leaf_opaque;

LEAF_CHECKED leaf_status leaf_store_decode_opaque(leaf_store *store, const char *tag, int64_t id,
                                                  leaf_opaque *parts, leaf_error *error);

typedef struct leaf_finding {
    leaf_log_level level; /* LEAF_LOG_INFO for what is in order */
    const char *subject, *message;
} leaf_finding;

/* Tests the settings and the store that they name, and reports to `each` as far as it gets. It
 * creates whatever tables are missing, and changes nothing else. */
void leaf_store_check(const leaf_settings *settings,
                      void (*each)(void *context, const leaf_finding *finding), void *context);

typedef struct leaf_moved {
    size_t tags, marks, workers;
} leaf_moved;

/* Seals the embedded store in leaf.data_dir and carries it to the database in leaf.db.url, lowering
 * nothing there. A target that cannot take it is refused before the seal. After any failure it can
 * be run again, for the same target. */
LEAF_CHECKED leaf_status leaf_store_move(const leaf_settings *settings, leaf_moved *moved,
                                         leaf_error *error);

/* The same from the database in leaf.db.url to the one at `url`. A URL with no login has the
 * source's. `confirmed` is as for leaf_store_split. */
LEAF_CHECKED leaf_status leaf_store_move_database(const leaf_settings *settings, const char *url,
                                                  bool confirmed, leaf_moved *moved,
                                                  leaf_error *error);

/* Hands `lanes`, a list such as "5-9", to the new, empty database at `url`, with all that it needs
 * never to repeat an ID of this store. A URL with no login has this store's. The caller has
 * `confirmed` that no Java Leaf or pinned node of release 1.0.0 uses the store. What would be
 * unsafe is refused before anything changes. After any failure, or the restore of an older backup,
 * it can be run again. */
LEAF_CHECKED leaf_status leaf_store_split(leaf_store *store, const char *url, const char *lanes,
                                          bool confirmed, leaf_moved *moved, leaf_error *error);

#ifdef __cplusplus
}
#endif

#endif
