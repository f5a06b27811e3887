#include "tests/sim/database.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/fiber.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"

#include <stdlib.h>
#include <string.h>

#define LOCK_WAIT_US SECOND_US
#define OFFSHOOT_NAME "offshoot"
#define NO_KEY (-1)
#define POLL_MAX_US (50 * MILLISECOND_US)

struct database primary, replica, stranger, offshoot;
const int rated_widths[RATED_WIDTHS] = {0, LEAF_DIGITS_MIN, LEAF_DIGITS_MAX};

static int64_t nodes[NODES_MAX];
static struct counter_name counters[COUNTERS_MAX];
static int node_count, counter_count, runs;
static struct config offshoot_config;

static char texts[256][META_SIZE];
static size_t text_count;

int tag_key(int tag)
{
    return FIRST_TAG_KEY + tag;
}

int mark_key(int tag, int64_t digits)
{
    return FIRST_MARK_KEY + tag * WIDTHS + (int)digits;
}

int worker_key(int64_t worker)
{
    if (worker >= 0 && worker < HOSTS_MAX) {
        return FIRST_PIN_KEY + (int)worker;
    }
    expect(worker >= world.config.snowflake.layout.lease_from && worker <= world_top_worker(),
           "worker %" PRId64 " is not one to be leased", worker);
    return FIRST_WORKER_KEY + (int)(world_top_worker() - worker);
}

int64_t worker_of_key(int key)
{
    return key >= FIRST_PIN_KEY ? key - FIRST_PIN_KEY
                                : world_top_worker() - (key - FIRST_WORKER_KEY);
}

int counter_key(const struct database *database, int tag, int64_t period, const char *key)
{
    const bool apart = database == &offshoot && world.numberings[tag]->shows_lane;
    int i = 0;
    while (i < counter_count && (counters[i].tag != tag || counters[i].period != period ||
                                 counters[i].apart != apart || strcmp(counters[i].key, key) != 0)) {
        i++;
    }
    expect(i < COUNTERS_MAX, "there are too many counters");
    if (i == counter_count) {
        counters[counter_count++] =
            (struct counter_name){tag, (int)period, database_keep_text(key), apart};
    }
    return FIRST_COUNTER_KEY + i;
}

int counter_keys_end(void)
{
    return FIRST_COUNTER_KEY + counter_count;
}

const struct counter_name *counter_of_key(int key)
{
    return &counters[key - FIRST_COUNTER_KEY];
}

int node_key(int64_t node)
{
    int i = 0;
    while (i < node_count && nodes[i] != node) {
        i++;
    }
    expect(i < NODES_MAX, "there are too many nodes");
    node_count += i == node_count;
    nodes[i] = node;
    return FIRST_NODE_KEY + i;
}

int node_keys_end(void)
{
    return FIRST_NODE_KEY + node_count;
}

bool database_is_embedded(const struct database *database)
{
    return world.config.db.embedded && database != &offshoot;
}

bool database_is_myisam(const struct database *database)
{
    return world.myisam && database != &offshoot;
}

lane_set database_lanes(const struct database *database)
{
    const struct row *row = &database->rows[LANES_KEY];
    return row->exists ? lanes_read(row->text) : database == &offshoot ? 0 : ALL_LANES;
}

struct config *database_config(const struct database *database)
{
    if (database != &offshoot) {
        return &world.config;
    }
    offshoot_config = world.config;
    offshoot_config.db.embedded = false;
    memcpy(offshoot_config.db.database, OFFSHOOT_NAME, sizeof OFFSHOOT_NAME);
    return &offshoot_config;
}

struct database *database_of_config(const struct config *config)
{
    return strcmp(config->db.database, OFFSHOOT_NAME) == 0 ? &offshoot : &primary;
}

static void name_site(struct database *database)
{
    char site[META_SIZE];
    snprintf(site, sizeof site, "%" PRId64 " %d", database->tables, database->run);
    database->site = database_keep_text(site);
}

static void create(struct database *database, const char *identity)
{
    *database = (struct database){.tables = 1};
    database->rows[IDENTITY_KEY] = (struct row){true, .text = identity};
    database->rows[STORE_KEY] = (struct row){true, .store.site = ""};
    database_restart(database);
}

void database_init(void)
{
    text_count = 0;
    node_count = counter_count = runs = 0;
    create(&primary, "0123456789abcdef0123456789abcdef");
    create(&replica, primary.rows[IDENTITY_KEY].text);
    create(&stranger, "fedcba9876543210fedcba9876543210");
    create(&offshoot, "00112233445566778899aabbccddeeff");
    replica.read_only = true;
}

void database_hang_up(struct database *database)
{
    database->hang_ups++;
    memset(database->lockers, 0, sizeof database->lockers);
}

void database_restart(struct database *database)
{
    database_hang_up(database);
    database->run = ++runs;
    name_site(database);
}

void database_remake_tables(struct database *database)
{
    database->tables++;
    name_site(database);
}

void database_copy(struct database *to, const struct database *from)
{
    database_hang_up(to);
    memcpy(to->rows, from->rows, sizeof to->rows);
    to->commits = from->commits;
}

const char *database_keep_text(const char *text)
{
    if (text == NULL) {
        return NULL;
    }
    for (size_t i = text_count; i > 0; i--) {
        if (strcmp(texts[i - 1], text) == 0) {
            return texts[i - 1];
        }
    }
    expect(text_count < sizeof texts / sizeof texts[0], "too many texts are written");
    snprintf(texts[text_count], META_SIZE, "%s", text);
    return texts[text_count++];
}

struct session *session_open(struct database *database)
{
    struct session *session = allocated(malloc(sizeof *session));
    memset(session, 0, offsetof(struct session, locks));
    session->database = database;
    session->process = fiber_self()->process;
    session->hang_ups = database->hang_ups;
    session->idle_until_us = NEVER;
    return session;
}

static void unlock_all(struct session *session)
{
    for (struct session **link = &session->database->sharers; session->shares_lanes;
         link = &(*link)->next_sharer) {
        if (*link == session) {
            *link = session->next_sharer;
            session->shares_lanes = false;
            break;
        }
    }
    while (session->lock_count > 0) {
        struct session **locker =
            &session->database->lockers[session->locks[--session->lock_count].key];
        if (*locker == session) {
            *locker = NULL;
        }
    }
}

void session_close(struct session *session)
{
    unlock_all(session);
    free(session);
}

bool session_is_alive(const struct session *session)
{
    return !session->ended && session->hang_ups == session->database->hang_ups &&
           now_us() < session->idle_until_us;
}

static int find_lock(const struct session *session, int key)
{
    int lock = session->lock_count - 1;
    while (lock >= 0 && session->locks[lock].key != key) {
        lock--;
    }
    return lock;
}

const struct row *session_read(const struct session *session, int key)
{
    int lock = find_lock(session, key);
    return lock >= 0 ? &session->locks[lock].row : &session->database->rows[key];
}

static struct session *other_sharer(const struct session *session)
{
    struct session *sharer = session->database->sharers;
    return sharer == session ? sharer->next_sharer : sharer;
}

/* With no key, it waits for those who share the lanes. */
static bool await_lock(const struct session *session, int key)
{
    const int64_t since_us = now_us();
    for (struct session *locker; (locker = key != NO_KEY ? session->database->lockers[key]
                                                         : other_sharer(session)) != NULL;) {
        int64_t waited_us = now_us() - since_us;
        if (!session_is_alive(locker)) {
            locker->ended = true;
            unlock_all(locker);
        } else if (waited_us >= LOCK_WAIT_US) {
            return false;
        } else {
            fiber_sleep(smaller(world.latency_us + waited_us, POLL_MAX_US));
        }
    }
    return session_is_alive(session);
}

struct row *session_lock(struct session *session, int key)
{
    struct database *database = session->database;
    if (database_is_myisam(database) && key < FIRST_MARK_KEY) {
        return &database->rows[key];
    }
    int lock = find_lock(session, key);
    if (lock < 0) {
        if (!await_lock(session, key)) {
            return NULL;
        }
        lock = session->lock_count++;
        expect(lock < LOCKS_MAX, "a transaction locks too many rows");
        database->lockers[key] = session;
        session->locks[lock] = (struct lock){key, .row = database->rows[key]};
    }
    return key != LANES_KEY || await_lock(session, NO_KEY) ? &session->locks[lock].row : NULL;
}

bool session_share_lanes(struct session *session)
{
    if (!await_lock(session, LANES_KEY)) {
        return false;
    }
    session->shares_lanes = true;
    session->lanes = database_lanes(session->database);
    session->next_sharer = session->database->sharers;
    session->database->sharers = session;
    return true;
}

void session_grant(struct session *session, int key, int counter, leaf_range range)
{
    struct lock *lock = &session->locks[find_lock(session, key)];
    lock->counter = counter;
    lock->granted = range;
}

bool session_would_wait(const struct session *session, int key)
{
    const struct session *locker = session->database->lockers[key];
    return locker != NULL && locker != session && session_is_alive(locker);
}

void session_commit(struct session *session)
{
    struct database *database = session->database;
    if (session->lock_count > 0 && session_is_alive(session)) {
        expect(database != &stranger, "a node writes to another store");
        database->commits++;
        session->signed_commit = session->has_signed ? database->commits : 0;
        for (struct lock *lock = session->locks; lock < session->locks + session->lock_count;
             lock++) {
            if (database != &replica) {
                losses_note_commit(session, lock);
            }
            database->rows[lock->key] = lock->row;
        }
    }
    session->has_signed = false;
    unlock_all(session);
}
