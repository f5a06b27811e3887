#include "tests/sim/faults.h"

#include "base/number.h"
#include "tests/sim/dice.h"
#include "tests/sim/edits.h"
#include "tests/sim/host.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"

#include <string.h>

#define GAP_MAX_US (700 * MILLISECOND_US)
#define POLL_US (100 * MILLISECOND_US)

static int under_way;

static struct host *any_host(void)
{
    return &hosts[dice_below(world.hosts)];
}

static int64_t any_duration_us(void)
{
    return dice_below(PICK(30, 300, 300, 1500, 1500, 5000) * MILLISECOND_US);
}

static void step_clock_of(struct host *host)
{
    int64_t step_ms = 1 + dice_below(PICK(3, 300, 3000, 3000, 30000, 3600000));
    int64_t step_us =
        PICK(-step_ms * MILLISECOND_US, step_ms * MILLISECOND_US, -host->wall_error_us);
    host->wall_error_us += step_us;
    trace("the clock of %c steps by %" PRId64 " ms", 'a' + host->number, step_us / MILLISECOND_US);
}

static void step_clock(void)
{
    step_clock_of(any_host());
}

static void start_again(struct host *host)
{
    fiber_sleep(any_duration_us() / 4);
    if (one_in(4)) {
        step_clock_of(host);
    }
    /* A pinned worker has to keep its folder. */
    if (host->process == NULL && !host->pinned && !world.shared_folder && one_in(4)) {
        trace("%c gets an empty data folder", 'a' + host->number);
        *host->folder = (struct folder){0};
    }
    host_start(host);
}

static void crash(void)
{
    struct host *host = any_host();
    host_crash(host);
    start_again(host);
}

static void restart(void)
{
    struct host *host = any_host();
    const struct process *process = host->process;
    host_stop(host);
    while (process != NULL && host->process == process) {
        fiber_sleep(POLL_US / 4);
    }
    start_again(host);
}

static void pause_process(void)
{
    int64_t duration_us = one_in(16) ? 12 * SECOND_US : any_duration_us();
    host_pause(any_host(), duration_us);
    fiber_sleep(duration_us);
}

/* Makes a condition last for a while. */
static void impose(int64_t *until_us, const char *condition)
{
    int64_t duration_us = any_duration_us();
    trace("%s for %" PRId64 " ms", condition, duration_us / MILLISECOND_US);
    *until_us = larger(*until_us, now_us() + duration_us);
    fiber_sleep(duration_us);
}

static void break_disk(void)
{
    impose(&any_host()->folder->broken_until_us, "a disk fails");
}

static void cut_off_host(void)
{
    impose(&any_host()->cut_off_until_us, "a host is cut off");
}

static void freeze_store(void)
{
    impose(&network.frozen_until_us, "the store freezes");
}

static void restart_store(void)
{
    database_restart(&primary);
    impose(&network.refused_until_us, "the store is down");
}

static void update_replica(void)
{
    trace("the replica catches up");
    database_restart(&replica);
    memcpy(replica.rows, primary.rows, sizeof replica.rows);
}

static void misdirect(void)
{
    if (!world.config.db.embedded) {
        database_restart(&primary);
        impose(&network.misdirected_until_us, "the address leads to the read-only replica");
    }
}

static void lose_commits(void)
{
    trace("the lagging replica is promoted");
    losses_promote_replica();
}

static void lose_recent_commits(void)
{
    update_replica();
    fiber_sleep(any_duration_us());
    lose_commits();
}

static const struct fault_kind {
    void (*happen)(void);
    bool loses_commits;
} kinds[] = {
    {crash, false},           {crash, false},        {restart, false},
    {pause_process, false},   {step_clock, false},   {break_disk, false},
    {cut_off_host, false},    {freeze_store, false}, {restart_store, false},
    {misdirect, false},       {edit_by_sql, false},  {edit_by_sql, false},
    {edit_by_leafctl, false}, {lose_commits, true},  {lose_recent_commits, true},
};

static void run_fault(void *kind)
{
    ((const struct fault_kind *)kind)->happen();
    under_way--;
}

static bool start_hosts(void)
{
    bool all_serve = true;
    for (int i = 0; i < world.hosts; i++) {
        host_start(&hosts[i]);
        all_serve = all_serve && host_is_serving(&hosts[i]);
    }
    return all_serve;
}

void faults_run(int64_t until_us)
{
    /* Each run has some kinds only, so that those come often enough to meet each other. */
    const struct fault_kind *chosen[COUNT_OF(kinds)];
    int count = 0;
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].loses_commits ? world.company == FORGETFUL : i == 0 || one_in(2)) {
            chosen[count++] = &kinds[i];
        }
    }
    update_replica();
    start_hosts();
    while (now_us() < until_us) {
        fiber_sleep(dice_below(GAP_MAX_US));
        report.totals.faults++;
        under_way++;
        fiber_start("fault", NULL, run_fault, (void *)chosen[dice_below(count)]);
    }

    world.mishap_odds = 0;
    while (under_way > 0) {
        fiber_sleep(POLL_US);
    }
    const int64_t deadline_us = now_us() + 10 * SECOND_US;
    while (!start_hosts()) {
        expect(now_us() < deadline_us, "a node does not start");
        fiber_sleep(POLL_US);
    }
}
