#include "tests/sim/splits.h"

#include "admin/split.h"
#include "tests/sim/dice.h"
#include "tests/sim/edits.h"
#include "tests/sim/host.h"
#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"

#include <string.h>

enum {
    STEPS_MAX = 160 /* about as many as a whole split takes */
};

static int running;
static bool given_up;

void splits_init(void)
{
    given_up = false;
}

int64_t splits_head_start(void)
{
    if (world.given_lanes == 0) {
        return 0;
    }
    const int64_t edge = lanes_lowest(world.given_lanes) * (int64_t)LANE_BLOCK;
    const int64_t short_by = dice_below(PICK(20, 400));
    return PICK(0, edge - short_by, edge, edge, edge + LANE_BLOCK - short_by);
}

static bool rules_differ; /* as the last run found */

leaf_status splits_run(int steps, bool *killed)
{
    struct connection source = connection_to_store(database_config(&primary));
    struct connection target = connection_to_store(database_config(&offshoot));
    struct fiber *fiber = fiber_self();
    const bool was_open = database_lanes(&offshoot) != 0;
    leaf_moved moved;
    leaf_error error;
    trace("store split begins");
    running++;
    fiber->steps_left = steps;
    const leaf_status status = split_run(&source, &target, world.given_lanes, true, &moved, &error);
    connection_close(&source);
    connection_close(&target);
    running--;
    *killed = fiber->killed;
    fiber->killed = false;
    fiber->steps_left = 0;
    trace("store split: %s", *killed ? "killed" : status == LEAF_OK ? "done" : error.message);
    expect(status != LEAF_OK || database_lanes(&offshoot) == world.given_lanes,
           "a split succeeds, and its target lacks the lanes");
    rules_differ = status != LEAF_OK && strstr(error.message, "make them alike") != NULL;
    report.totals.killed_splits += *killed;
    report.totals.splits += status == LEAF_OK && !was_open;
    return status;
}

static bool run_or_kill(void)
{
    bool killed;
    return splits_run(one_in(2) ? 1 + (int)dice_below(STEPS_MAX) : 0, &killed) == LEAF_OK;
}

void splits_try(void)
{
    run_or_kill();
}

static void move_last_host(void)
{
    struct host *host = &hosts[world.hosts - 1];
    if (host->database != &offshoot) {
        host_move(host, &offshoot);
        host->pin = lanes_have(world.given_lanes, host->number) && one_in(2) ? host->number : -1;
        host_start(host);
    }
}

void splits_keep_trying(int64_t until_us)
{
    for (; now_us() < until_us; fiber_sleep(dice_below(SECOND_US))) {
        if (run_or_kill()) {
            move_last_host();
            return;
        }
    }
}

bool splits_mend(void)
{
    const bool open = database_lanes(&offshoot) != 0;
    const bool source_has_them = database_lanes(&primary) & world.given_lanes;
    if (world.given_lanes == 0 || given_up || running > 0 || (open && !source_has_them)) {
        return running == 0;
    }
    /* A doubt stays on record after `tag skip` has lifted the last of it. */
    if (primary.rows[STORE_KEY].store.evidence & EVIDENCE_SOME_IN_DOUBT) {
        edit_to_resume(&primary, true);
    }
    const int64_t revision = primary.rows[STORE_KEY].store.revision;
    bool killed;
    const leaf_status status = splits_run(0, &killed);
    if (status == LEAF_OK) {
        move_last_host();
    } else if (status == LEAF_MISCONFIGURED && primary.rows[STORE_KEY].store.revision == revision) {
        /* A pin or a max may stand in the way at first. Later, only a key or a rule that a loss or
         * an edit has made unlike, or a tag that stays in doubt for as long as its rule stops it.
         */
        const bool unlike =
            rules_differ || losses_only_secret() == NULL || (world.ruled && losses_have_happened());
        expect(database_lanes(&primary) & world.given_lanes || unlike ||
                   rules_have_stopped(&primary, RULED_TAG),
               "a split that has taken the lanes cannot be finished");
        given_up = true;
        for (int i = 0; i < world.hosts && !open; i++) {
            if (hosts[i].database == &offshoot) {
                host_move(&hosts[i], &primary);
            }
        }
    }
    return false;
}
