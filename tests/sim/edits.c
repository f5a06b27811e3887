#include "tests/sim/edits.h"

#include "admin/store.h"
#include "base/number.h"
#include "tests/sim/answers.h"
#include "tests/sim/database.h"
#include "tests/sim/dice.h"
#include "tests/sim/fiber.h"
#include "tests/sim/report.h"
#include "tests/sim/spaces.h"
#include "tests/sim/splits.h"

static struct row new_tag_row(void)
{
    struct row row = {.exists = true};
    row.step = PICK(1, 3, 10, 100);
    row.max_id = world.company == ALONE ? PICK(1, 1, 500, -7) : 1;
    row.max_id += splits_head_start();
    return row;
}

void edits_add_tags(void)
{
    for (int tag = 0; tag < world.tags; tag++) {
        primary.rows[tag_key(tag)] = new_tag_row();
        if (one_in(8)) {
            struct mark nearly_spent = {.high_water =
                                            counter_limit(LEAF_DIGITS_MIN) - dice_below(40)};
            primary.rows[mark_key(tag, LEAF_DIGITS_MIN)] = (struct row){true, .mark = nearly_spent};
        } else if (world.given_lanes != 0) {
            primary.rows[mark_key(tag, LEAF_DIGITS_MIN)] =
                (struct row){true, .mark.high_water = 1 + splits_head_start()};
        }
    }
}

enum edit {
    HOLD_LOCK,
    RAISE,
    CHANGE_STEP,
    /* Java Leaf survives none from here on. */
    LOWER,
    BREAK_STEP,
    RAISE_FAR,
    /* A node stops watching a deleted tag, so these are kept apart from lost commits. */
    DELETE,
    REINSERT,
    EDIT_COUNT,
};

static void apply(enum edit edit, struct row *row)
{
    const int64_t max_id = larger(row->max_id, 1);
    switch (edit) {
    case RAISE:
        row->max_id = capped_sum(max_id, dice_below(1000));
        break;
    case CHANGE_STEP:
        row->step = PICK(1, 7, 1000);
        break;
    case LOWER:
        row->max_id = PICK(1, 0, INT64_MIN, max_id - 1, max_id - row->step % max_id, max_id / 2);
        break;
    case BREAK_STEP:
        row->step = PICK(0, -5);
        break;
    case RAISE_FAR:
        row->max_id = PICK(INT64_MAX, power_of_ten(LEAF_DIGITS_MIN - 1), 100000) - dice_below(200);
        break;
    case DELETE:
        row->exists = false;
        break;
    case REINSERT:
        *row = new_tag_row();
        break;
    default:
        break;
    }
}

struct row *edit_begin(struct session *session, int key)
{
    if (world.config.db.embedded && session_lock(session, FILE_KEY) == NULL) {
        return NULL;
    }
    return session_lock(session, key);
}

void edit_by_sql(void)
{
    static const enum edit ends[] = {
        [ALONE] = EDIT_COUNT, [JAVA_LEAF] = LOWER, [FORGETFUL] = DELETE};

    const int tag = (int)dice_below(world.tags);
    struct session *session = session_open(&primary);
    struct row *row = edit_begin(session, tag_key(tag));
    if (row != NULL) {
        enum edit edit = row->exists ? (enum edit)dice_below(ends[world.company])
                                     : (enum edit)PICK(REINSERT, REINSERT, DELETE);
        apply(edit, row);
        trace("%s %s: max_id %" PRId64 ", step %" PRId64,
              edit == HOLD_LOCK ? "locks"
              : edit == DELETE  ? "deletes"
                                : "writes",
              tag_names[tag], row->max_id, row->step);
        fiber_sleep(dice_below(edit == HOLD_LOCK ? 3 * SECOND_US : world.latency_us));
        session_commit(session);
    }
    session_close(session);
}

static void end_command(leaf_store *store, const char *command, leaf_status status,
                        const leaf_error *error)
{
    trace("%s: %s", command, status == LEAF_OK ? "done" : error->message);
    connection_close(&store->connection);
}

void edit_to_skip(int tag, int64_t count)
{
    leaf_store store = {.connection = connection_to_store(&world.config)};
    int64_t next;
    leaf_error error;
    end_command(&store, "tag skip",
                leaf_store_skip_tag(&store, tag_names[tag], count, &next, &error), &error);
}

void edit_to_advance(int tag, int64_t id)
{
    leaf_store store = {.connection = connection_to_store(&world.config)};
    int64_t next;
    leaf_error error;
    end_command(&store, "tag advance",
                leaf_store_advance_tag(&store, tag_names[tag], id, &next, &error), &error);
}

static void reset(int tag, int64_t id)
{
    leaf_store store = {.connection = connection_to_store(&world.config)};
    int64_t next;
    leaf_error error;
    answers_begin_reset(tag);
    end_command(&store, "tag reset",
                leaf_store_reset_tag(&store, tag_names[tag], id, &next, &error), &error);
}

void edit_by_leafctl(void)
{
    const int tag = (int)dice_below(world.tags);
    const int64_t now = larger(primary.rows[tag_key(tag)].max_id, 1), number = 1 + dice_below(300);
    if (world.company == ALONE && !world.myisam && world.given_lanes == 0 && one_in(8)) {
        reset(tag, number);
    } else if (one_in(4)) {
        /* This ends a doubt, so the operator answers for its being far enough. */
        edit_to_skip(tag, world.company == FORGETFUL ? LEAF_COUNT_MAX : number);
    } else {
        edit_to_advance(tag, PICK(number, now, capped_sum(now, number)));
    }
}

void edit_to_resume(const struct database *database, bool confirmed)
{
    leaf_store store = {.connection = connection_to_store(database_config(database))};
    const leaf_resume resume = {.skip = -1, .confirmed = confirmed};
    leaf_error error;
    end_command(&store, "store resume", leaf_store_resume(&store, &resume, &error), &error);
}

void edit_to_release(const struct database *database, int worker)
{
    leaf_store store = {world.config, connection_to_store(database_config(database))};
    leaf_error error;
    end_command(&store, "worker release", leaf_store_release_worker(&store, worker, &error),
                &error);
}

/* It adds a step to max_id, reads the row back, and uses the step below the new max_id. */
void edit_as_java_leaf(void)
{
    const int tag = (int)dice_below(world.tags);
    struct session *session = session_open(&primary);
    struct row *row = edit_begin(session, tag_key(tag));
    if (row != NULL) {
        row->max_id += row->step;
        leaf_range run = {row->max_id - row->step, row->max_id};
        fiber_sleep(dice_below(2 * world.latency_us));
        if (session_is_alive(session)) {
            session_commit(session);
            trace("takes %s %" PRId64 " to %" PRId64, tag_names[tag], run.first, run.end - 1);
            space_add(space_of_row(mark_key(tag, 0)), run);
        }
    }
    session_close(session);
}
