#include "tests/sim/schedule.h"

#include "tests/sim/answers.h"
#include "tests/sim/dice.h"
#include "tests/sim/edits.h"
#include "tests/sim/faults.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/recovery.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/sales.h"
#include "tests/sim/spaces.h"
#include "tests/sim/splits.h"

#define FAULTS_UNTIL_US (7 * SECOND_US)

static struct request any_request(leaf_mode mode)
{
    struct request request = {.mode = mode, .tag = (int)dice_below(world.tags)};
    request.count = PICK(1, 1, 1, 2, 5);
    if (mode == LEAF_OPAQUE) {
        request.digits = one_in(4) ? LEAF_DIGITS_MAX : LEAF_DIGITS_MIN;
    } else if (mode == LEAF_RANGE) {
        request.count = PICK(0, 1, 30);
    } else if (mode != LEAF_UUID7 && one_in(6)) {
        request.count = 1 + dice_below(mode == LEAF_SNOWFLAKE ? 60 : 300);
    }
    request.spelled = world.ruled && mode == LEAF_SEGMENT && request.tag == RULED_TAG && one_in(2);
    return request;
}

static leaf_mode any_mode(void)
{
    return (leaf_mode)PICK(LEAF_SEGMENT, LEAF_SEGMENT, LEAF_RANGE, LEAF_SEQUENCE, LEAF_SEQUENCE,
                           LEAF_HIGHEST, LEAF_OPAQUE, LEAF_SNOWFLAKE, LEAF_SNOWFLAKE,
                           LEAF_SNOWFLAKE, LEAF_UUID7);
}

/* Requests come in bursts of one mode, spread over the hosts, so that they meet each other. */
static void call_nodes(void *unused)
{
    (void)unused;
    const leaf_mode favourite = any_mode();
    while (now_us() < FAULTS_UNTIL_US) {
        const leaf_mode mode = one_in(3) ? favourite : any_mode();
        for (int64_t left = 1 + dice_below(5); left > 0; left--) {
            const struct host *host = &hosts[dice_below(world.hosts)];
            if (host_is_serving(host)) {
                request_send(host, any_request(mode));
            }
            if (one_in(2)) {
                fiber_sleep(dice_below(3 * world.latency_us));
            }
        }
        fiber_sleep(dice_below(PICK(20, 400) * MILLISECOND_US));
    }
}

static void run_java_leaf(void *unused)
{
    (void)unused;
    while (now_us() < FAULTS_UNTIL_US) {
        edit_as_java_leaf();
        fiber_sleep(dice_below(400 * MILLISECOND_US));
    }
}

static void make_sales(void *unused)
{
    (void)unused;
    while (now_us() < FAULTS_UNTIL_US) {
        for (int64_t left = 1 + dice_below(6); left > 0; left--) {
            sales_act();
            if (one_in(2)) {
                fiber_sleep(dice_below(3 * world.latency_us));
            }
        }
        fiber_sleep(dice_below(800 * MILLISECOND_US));
    }
}

static void split_store(void *unused)
{
    (void)unused;
    fiber_sleep(dice_below(2 * SECOND_US));
    splits_keep_trying(FAULTS_UNTIL_US);
}

static void random_script(void)
{
    for (int i = 0; i < world.hosts; i++) {
        hosts[i].pin = one_in(lanes_have(world.given_lanes, i) ? 12 : 4) ? i : -1;
        /* So that midnight comes to each at another moment. */
        hosts[i].wall_error_us = world.ruled && one_in(2) ? -dice_below(5 * SECOND_US) : 0;
    }
    if (world.ruled) {
        fiber_start("sales", NULL, make_sales, NULL);
    }
    if (world.given_lanes != 0) {
        fiber_start("split", NULL, split_store, NULL);
    }
    fiber_start("caller", NULL, call_nodes, NULL);
    if (world.company == JAVA_LEAF) {
        fiber_start("Java Leaf", NULL, run_java_leaf, NULL);
    }
    faults_run(FAULTS_UNTIL_US);
    recovery_check();
}

static void run_and_stop(void *script)
{
    (*(void (**)(void))script)();
    for (int i = 0; i < world.hosts; i++) {
        host_stop(&hosts[i]);
    }
}

static void run(uint64_t seed, void (*make_world)(void), void (*script)(void))
{
    report.seed = report.digest = seed;
    dice_seed(seed);
    make_world();
    network = (struct network){0};
    database_init();
    losses_init();
    spaces_init();
    answers_init();
    requests_init();
    hosts_init();
    sales_init();
    splits_init();
    edits_add_tags();
    rules_init();
    database_copy(&replica, &primary);

    report.totals.simulated_us += fibers_run(run_and_stop, (void *)&script);
    requests_expect_all_answered();
    hosts_free();
    report.totals.schedules++;
}

uint64_t schedule_run(uint64_t seed)
{
    run(seed, world_make_random, random_script);
    return report.digest;
}

void schedule_run_script(void (*script)(void))
{
    run(0, world_make_plain, script);
}
