#include "tests/sim/losses.h"

#include "base/number.h"
#include "tests/sim/host.h"
#include "tests/sim/report.h"
#include "tests/sim/spaces.h"

#include <string.h>

/* A repair leaves ten, but a node lets a large stride fade a little as the floor rises. */
enum {
    COVERED_STRIDES = 9
};

static struct history {
    int64_t highest[KEY_COUNT];
    struct row forgotten[KEY_COUNT]; /* a worker's span, until the store holds it again */
    const char *secret;
    bool secret_replaced;
} history;

void losses_init(void)
{
    history = (struct history){0};
}

void losses_promote_replica(void)
{
    report.totals.losses++;
    for (int key = FIRST_WORKER_KEY; key < FIRST_WORKER_KEY + LEASES_MAX; key++) {
        if (!history.forgotten[key].exists) {
            history.forgotten[key] = primary.rows[key];
        }
    }
    memcpy(primary.rows, replica.rows, sizeof primary.rows);
    database_restart(&primary);
}

int64_t losses_highest_committed(int key)
{
    return history.highest[key];
}

const char *losses_only_secret(void)
{
    return history.secret_replaced ? NULL : history.secret;
}

static bool is_forgotten(int key)
{
    return world.company == FORGETFUL && primary.rows[key].mark.high_water < history.highest[key];
}

static void note_mark(const struct process *process, int key, const struct mark *mark)
{
    const int tag = (key - FIRST_MARK_KEY) / WIDTHS, digits = (key - FIRST_MARK_KEY) % WIDTHS;
    trace("commits %s/%d up to %" PRId64, tag_names[tag], digits, mark->high_water);
    if (process != NULL && is_forgotten(key)) {
        const struct mark *shown = &process->witness.marks[tag][digits];
        int64_t reach =
            capped_sum(shown->high_water, capped_product(shown->stride, COVERED_STRIDES));
        if (shown->high_water > primary.rows[key].mark.high_water &&
            reach >= history.highest[key]) {
            report.totals.covered_repairs++;
        } else {
            space_waive(space_of_row(key), "the repair cannot reach that far");
        }
    }
    history.highest[key] = larger(history.highest[key], mark->high_water);
}

static void note_span(int key, const struct row *row)
{
    const struct row *before = &primary.rows[key];
    if (before->exists && row->token == before->token && row->until_ms == before->until_ms) {
        return;
    }
    trace("commits worker %" PRId64 " from %" PRId64 " until %" PRId64 " ms",
          world_top_worker() - (key - FIRST_WORKER_KEY), row->from_ms - START_MS,
          row->until_ms - START_MS);
    struct row *forgotten = &history.forgotten[key];
    if (forgotten->exists && row->token != forgotten->token && row->from_ms < forgotten->until_ms) {
        space_waive(space_of_row(key), "forgotten time is leased again");
    }
    forgotten->exists = false;
    history.highest[key] = larger(history.highest[key], row->until_ms);
}

static void note_secret(const struct process *process, const char *secret)
{
    if (history.secret == NULL) {
        history.secret = secret;
    } else if (strcmp(secret, history.secret) != 0 && !history.secret_replaced) {
        expect(!process->witness.has_secret, "a node that had the opaque key has made another");
        trace("commits a second opaque key");
        history.secret_replaced = true;
    }
}

void losses_note_commit(struct process *process, int key, const struct row *row)
{
    if (!row->exists || key < FIRST_MARK_KEY) {
        return;
    }
    if (key < FIRST_WORKER_KEY) {
        note_mark(process, key, &row->mark);
    } else if (key < LAYOUT_KEY) {
        note_span(key, row);
    } else if (key == SECRET_KEY) {
        note_secret(process, row->text);
    }
}

static void show(struct witness *witness, int tag, int64_t digits, int64_t high_water,
                 int64_t stride)
{
    if (high_water > witness->marks[tag][digits].high_water) {
        witness->marks[tag][digits] = (struct mark){.high_water = high_water, .stride = stride};
    }
}

void losses_note_reply(struct process *process, const struct reply *reply)
{
    if (process == NULL || world.company != FORGETFUL) {
        return;
    }
    struct witness *witness = &process->witness;
    for (const struct reply_row *row = reply->rows; row < reply->rows + reply->count; row++) {
        if (row->step->statement != SQL_READ_TAGS) {
            continue;
        }
        const struct value *read = row->values, *terms = row->step->arguments;
        const int tag = world_tag_named(read[0].text);
        const int64_t digits = read[3].number;
        const bool reserved = row->step[-1].statement == SQL_RAISE_MARKS &&
                              digits == terms[TERM_DIGITS].number &&
                              read[8].number == terms[TERM_TAG_COUNT].number;
        witness->has_reserved[tag][digits] |= reserved;
        witness->has_secret |= reserved && digits != 0;
        /* An audit watches the counters that the node has reserved from. */
        if (reserved ||
            (witness->has_reserved[tag][digits] && strcmp(fiber_self()->name, "leaf-audit") == 0)) {
            show(witness, tag, digits, read[4].number, read[5].number);
        }
    }
}

void losses_note_start(struct process *process)
{
    const struct folder *folder = process->host->folder;
    memcpy(process->witness.marks, folder->floors, sizeof folder->floors);
    process->witness.has_secret = folder->secret[0] != '\0';
}

void losses_note_recall(struct process *process, int tag, int digits, struct mark floor)
{
    show(&process->witness, tag, digits, floor.high_water, floor.stride);
}

void losses_note_failed_recall(struct process *process)
{
    memset(process->witness.marks, 0, sizeof process->witness.marks);
}
