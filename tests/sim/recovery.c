#include "tests/sim/recovery.h"

#include "base/number.h"
#include "tests/sim/answers.h"
#include "tests/sim/edits.h"
#include "tests/sim/faults.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/sales.h"
#include "tests/sim/splits.h"

/* The time within which a deleted or advanced tag is promised to take effect. */
#define NOTICE_US (5 * SECOND_US)
/* A new span may start at the next tick, which is up to two seconds off while a clock is slowed. */
#define SNOWFLAKE_PATIENCE_US (3 * SECOND_US)

/* A hold, a settler that dies, and the nodes' polling. */
#define OPENING_US (20 * SECOND_US)
#define POLL_US (200 * MILLISECOND_US)

static bool may_be_renamed(const struct row *rows, int tag, int digits)
{
    const int other = 1 - tag;
    return !rows[tag_key(other)].exists && rows[mark_key(other, digits)].exists &&
           !rows[mark_key(tag, digits)].exists;
}

static bool is_spent(const struct database *database, int tag, int digits)
{
    const struct row *rows = database->rows;
    const int64_t next_plain =
        larger(rows[tag_key(tag)].max_id, rows[mark_key(tag, 0)].mark.high_water);
    if (digits == 0) {
        return !rules_leave_room(database, tag, database_lanes(database), next_plain, 1);
    }
    const int64_t smallest = power_of_ten(digits - 1);
    return next_plain > smallest ||
           lanes_stretch(database_lanes(database),
                         larger(rows[mark_key(tag, digits)].mark.high_water, 1), 1)
                   .first > 9 * smallest;
}

static void check_tag(const struct host *host, leaf_mode mode, int tag, int digits)
{
    const struct row *rows = host->database->rows;
    /* Another node may start the width meanwhile. */
    const bool seemed_renamed = mode == LEAF_OPAQUE && may_be_renamed(rows, tag, digits);
    const struct request *request =
        request_and_wait(host, (struct request){mode, tag, digits, .count = 1});
    const leaf_status status = request->status, refusal = rules_refusal(host->database, tag, mode);
    if (!rows[tag_key(tag)].exists) {
        expect(status == LEAF_UNKNOWN_TAG, "#%d does not find its tag deleted", request->number);
    } else if (refusal != LEAF_OK) {
        expect(status == refusal, "#%d does not keep to its tag's rule", request->number);
    } else if (status == LEAF_OK && mode == LEAF_OPAQUE) {
        expect(rows[SECRET_KEY].exists, "the opaque key has not been put back");
        answers_expect_key(request, rows[SECRET_KEY].text);
    } else if (status == LEAF_OK) {
        expect(request->first_id >= rows[mark_key(tag, 0)].mark.drop_below,
               "#%d is below where its tag was advanced to", request->number);
        expect(request->first_id <= rules_max(host->database, tag), "#%d is past its tag's max",
               request->number);
    } else if (status == LEAF_UNAVAILABLE && world.myisam && world.config.timeout_ms < SECOND_MS) {
        /* Unlike the real driver, these nodes race for the table, and a loser may rest that long.
         */
    } else {
        bool two_keys = mode == LEAF_OPAQUE && world.company == FORGETFUL &&
                        rows[SECRET_KEY].exists && losses_only_secret() == NULL;
        expect(status == LEAF_EXHAUSTED ? is_spent(host->database, tag, digits)
                                        : two_keys || seemed_renamed,
               "#%d is refused although the faults have stopped", request->number);
    }
}

static bool may_lack_snowflakes(const struct host *host)
{
    const struct layout *layout = &world.config.snowflake.layout;
    const int64_t clock_ms = process_clock_ms(host->process);
    const int64_t tick = (clock_ms - layout->epoch_ms) / layout->tick_ms;
    const int64_t borrowed = world.config.snowflake.borrow_ms / layout->tick_ms;
    if (tick < 1 || tick + borrowed + 2 >= INT64_C(1) << layout->time_bits) {
        return true;
    }
    if (host->pin >= 0) {
        return false;
    }
    /* To a clock that is ahead, a worker in use may look free just before each extension. */
    const int64_t free_by_ms = clock_ms - layout->tick_ms - SECOND_MS;
    for (int64_t worker = layout->lease_from; worker <= world_top_worker(); worker++) {
        if (lanes_have(database_lanes(host->database), leaf_lane_of_worker(worker)) &&
            host->database->rows[worker_key(worker)].until_ms <= free_by_ms) {
            return false;
        }
    }
    return true;
}

static void check_snowflake(const struct host *host)
{
    const int64_t deadline_us = now_us() + SNOWFLAKE_PATIENCE_US;
    for (;;) {
        const bool excused = may_lack_snowflakes(host);
        const struct request *request =
            request_and_wait(host, (struct request){LEAF_SNOWFLAKE, .count = 1});
        if (request->status == LEAF_OK || excused || may_lack_snowflakes(host)) {
            return;
        }
        expect(now_us() < deadline_us, "#%d is refused although a worker is free", request->number);
        fiber_sleep(50 * MILLISECOND_US);
    }
}

/* With no request to prompt it, a node has saved and put back what it was shown. */
static void check_memory(const struct host *host)
{
    const struct witness *witness = &host->process->witness;
    expect(!witness->has_secret || host->folder->secret[0] != '\0',
           "%s has not saved the opaque key", host->process->name);
    expect(!witness->owes_report, "%s has not logged the loss of its commit", host->process->name);
    expect(!witness->knows_split || host->folder->foreign_lanes != 0, "%s has not saved the lanes",
           host->process->name);
    for (int tag = 0; tag < TAGS_MAX; tag++) {
        for (int digits = 0; digits < WIDTHS; digits++) {
            const int64_t shown = witness->marks[tag][digits];
            expect(host->folder->floors[tag][digits].high_water >= shown,
                   "%s has not saved the floor of %s/%d", host->process->name, tag_names[tag],
                   digits);
            expect(primary.rows[mark_key(tag, digits)].mark.high_water >= shown,
                   "%s has not repaired %s/%d", host->process->name, tag_names[tag], digits);
        }
    }
}

static int checking;

static void check_host(void *argument)
{
    const struct host *host = argument;
    for (int tag = 0; tag < world.tags; tag++) {
        check_tag(host, LEAF_SEGMENT, tag, 0);
        check_tag(host, LEAF_SEQUENCE, tag, 0);
        check_tag(host, LEAF_OPAQUE, tag, LEAF_DIGITS_MIN);
    }
    check_snowflake(host);
    checking--;
}

/* Does what the nodes ask of an operator, and returns whether there is nothing to wait for. */
static bool attend_store(const struct database *database)
{
    const struct row *rows = database->rows, *row = &rows[STORE_KEY];
    bool doubted = row->store.phase == PHASE_DOUBTED;
    for (int key = FIRST_MARK_KEY; key < FIRST_COUNTER_KEY; key++) {
        const int tag = (key - FIRST_MARK_KEY) / WIDTHS;
        doubted |= rows[key].mark.stride < 0 && row->store.phase == PHASE_OPEN &&
                   rows[tag_key(tag)].exists && !rules_have_stopped(database, tag);
    }
    if (doubted) {
        edit_to_resume(database, true);
    }
    return !doubted && row->store.phase == PHASE_OPEN && row->store.site == database->site;
}

static bool attend(void)
{
    bool well = rules_mend();
    well = attend_store(&primary) && splits_mend() && well;
    for (int i = 0; i < world.hosts; i++) {
        if (hosts[i].database == &offshoot) {
            well = attend_store(&offshoot) && well;
            break;
        }
    }
    return faults_mend() && well;
}

void recovery_check(void)
{
    world.latency_us = smaller(world.latency_us, MILLISECOND_US);
    const int64_t settled_us = larger(network.settled_at_us, now_us());
    /* A node that comes late may begin another hold. */
    for (int64_t calm_us = settled_us; now_us() < calm_us + NOTICE_US; fiber_sleep(POLL_US)) {
        calm_us = attend() ? calm_us : larger(calm_us, now_us());
        expect(calm_us < settled_us + 2 * OPENING_US,
               "the store does not open, or a node does not start");
    }
    trace("all has been well for five seconds");
    answers_end_resets();
    for (int i = 0; i < world.hosts; i++) {
        check_memory(&hosts[i]);
    }
    for (checking = 0; checking < world.hosts; checking++) {
        fiber_start("recovery", NULL, check_host, &hosts[checking]);
    }
    while (checking > 0) {
        fiber_sleep(50 * MILLISECOND_US);
    }
    sales_finish();
}
