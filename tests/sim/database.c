#include "tests/sim/database.h"

#include "base/error.h"
#include "base/number.h"
#include "tests/sim/fiber.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"

#include <stdlib.h>
#include <string.h>

#define LOCK_WAIT_US SECOND_US
#define POLL_MAX_US (50 * MILLISECOND_US)

struct database primary, replica;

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
    expect(worker >= world.config.snowflake.layout.lease_from && worker <= world_top_worker(),
           "worker %" PRId64 " is not one to be leased", worker);
    return FIRST_WORKER_KEY + (int)(world_top_worker() - worker);
}

void database_init(void)
{
    primary = (struct database){0};
    replica = (struct database){.read_only = true};
    text_count = 0;
}

void database_restart(struct database *database)
{
    database->restarts++;
    memset(database->lockers, 0, sizeof database->lockers);
}

const char *database_keep_text(const char *text)
{
    expect(text_count < sizeof texts / sizeof texts[0], "leaf_meta is written too often");
    snprintf(texts[text_count], META_SIZE, "%s", text);
    return texts[text_count++];
}

struct session *session_open(struct database *database)
{
    struct session *session = allocated(malloc(sizeof *session));
    *session = (struct session){.database = database,
                                .process = fiber_self()->process,
                                .restarts = database->restarts,
                                .idle_until_us = NEVER};
    return session;
}

static void unlock_all(struct session *session)
{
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
    return !session->ended && session->restarts == session->database->restarts &&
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

static bool await_lock(const struct session *session, int key)
{
    const int64_t since_us = now_us();
    for (struct session *locker; (locker = session->database->lockers[key]) != NULL;) {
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
    if (world.myisam && key < FIRST_MARK_KEY) {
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
        session->locks[lock].key = key;
        session->locks[lock].row = database->rows[key];
    }
    return &session->locks[lock].row;
}

bool session_would_wait(const struct session *session, int key)
{
    const struct session *locker = session->database->lockers[key];
    return locker != NULL && locker != session && session_is_alive(locker);
}

void session_commit(struct session *session)
{
    for (int lock = 0; lock < session->lock_count && session_is_alive(session); lock++) {
        int key = session->locks[lock].key;
        if (session->database == &primary) {
            losses_note_commit(session->process, key, &session->locks[lock].row);
        }
        session->database->rows[key] = session->locks[lock].row;
    }
    unlock_all(session);
}
