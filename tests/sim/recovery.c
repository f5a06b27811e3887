#include "tests/sim/recovery.h"

#include "base/number.h"
#include "tests/sim/answers.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/spaces.h"

/* The time within which a deleted or advanced tag is promised to take effect. */
#define NOTICE_US (5 * SECOND_US)
/* A new span may start at the next tick, which is up to two seconds off while a clock is slowed. */
#define SNOWFLAKE_PATIENCE_US (3 * SECOND_US)

static bool is_spent(int tag, int digits)
{
    const int64_t next_plain =
        larger(primary.rows[tag_key(tag)].max_id, primary.rows[mark_key(tag, 0)].mark.high_water);
    if (digits == 0) {
        return next_plain == INT64_MAX;
    }
    const int64_t smallest = power_of_ten(digits - 1);
    return next_plain > smallest ||
           primary.rows[mark_key(tag, digits)].mark.high_water > 9 * smallest;
}

static void check_tag(const struct host *host, leaf_mode mode, int tag, int digits)
{
    const struct request *request =
        request_and_wait(host, (struct request){mode, tag, digits, .count = 1});
    const leaf_status status = request->status;
    if (!primary.rows[tag_key(tag)].exists) {
        expect(status == LEAF_UNKNOWN_TAG, "#%d does not find its tag deleted", request->number);
    } else if (status == LEAF_OK && mode == LEAF_OPAQUE) {
        expect(primary.rows[SECRET_KEY].exists, "the opaque key has not been put back");
        answers_expect_key(request, primary.rows[SECRET_KEY].text);
    } else if (status == LEAF_OK) {
        expect(request->first_id >= primary.rows[mark_key(tag, 0)].mark.drop_below,
               "#%d is below where its tag was advanced to", request->number);
    } else {
        bool two_keys = mode == LEAF_OPAQUE && world.company == FORGETFUL &&
                        primary.rows[SECRET_KEY].exists && losses_only_secret() == NULL;
        expect(status == LEAF_EXHAUSTED ? is_spent(tag, digits) : two_keys,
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
    for (int64_t worker = layout->lease_from; worker <= world_top_worker(); worker++) {
        if (primary.rows[worker_key(worker)].until_ms <= clock_ms - layout->tick_ms) {
            return false;
        }
    }
    return !host->pinned;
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
    for (int tag = 0; tag < world.tags; tag++) {
        for (int digits = 0; digits < WIDTHS; digits++) {
            int64_t shown =
                witness->has_reserved[tag][digits] ? witness->marks[tag][digits].high_water : 0;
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

void recovery_check(void)
{
    world.latency_us = smaller(world.latency_us, MILLISECOND_US);
    fiber_sleep(larger(network.settled_at_us - now_us(), 0) + NOTICE_US);
    trace("the faults stopped five seconds ago");
    answers_end_resets();
    /* By now no two nodes may still hold the same time of a worker. */
    for (int key = FIRST_WORKER_KEY; key < FIRST_WORKER_KEY + LEASES_MAX; key++) {
        if (space_of_row(key)->waived) {
            space_begin_anew(space_of_row(key));
        }
    }
    for (int i = 0; i < world.hosts; i++) {
        check_memory(&hosts[i]);
    }
    for (checking = 0; checking < world.hosts; checking++) {
        fiber_start("recovery", NULL, check_host, &hosts[checking]);
    }
    while (checking > 0) {
        fiber_sleep(50 * MILLISECOND_US);
    }
}
