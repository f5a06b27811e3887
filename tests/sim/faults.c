#include "tests/sim/faults.h"

#include "base/number.h"
#include "ids/permutation.h"
#include "tests/sim/dice.h"
#include "tests/sim/edits.h"
#include "tests/sim/host.h"
#include "tests/sim/losses.h"
#include "tests/sim/network.h"
#include "tests/sim/report.h"
#include "tests/sim/rules.h"
#include "tests/sim/script.h"
#include "tests/sim/splits.h"

#include <string.h>

#define GAP_MAX_US (700 * MILLISECOND_US)
#define POLL_US (100 * MILLISECOND_US)

static int under_way, releasing;

static struct host *any_host(void)
{
    return &hosts[dice_below(world.hosts)];
}

static struct database *any_store(void)
{
    return world.given_lanes != 0 && one_in(3) ? &offshoot : &primary;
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

static void empty_folder(struct host *host)
{
    if (host->process == NULL && !world.shared_folder) {
        trace("%c gets an empty data folder", 'a' + host->number);
        folder_empty(host->folder);
    }
}

static void start_again(struct host *host)
{
    fiber_sleep(any_duration_us() / 4);
    if (one_in(4)) {
        step_clock_of(host);
    }
    if (one_in(4)) {
        empty_folder(host);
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
    stop_and_wait(host);
    start_again(host);
}

static void end_either_way(struct host *host)
{
    if (one_in(2)) {
        stop_and_wait(host);
    }
    host_crash(host);
}

/* The operator releases a pin that a node is refused, if no other machine is given that worker. */
static void release_pin(struct host *host)
{
    for (int i = 0; i < world.hosts; i++) {
        const struct process *process = hosts[i].process;
        if (&hosts[i] != host &&
            (hosts[i].pin == host->pin || (process != NULL && process->pin == host->pin))) {
            return;
        }
    }
    if (host->pin_refused && host->pin >= 0) {
        host->pin_refused = false;
        host_crash(host);
        releasing++;
        edit_to_release(host->database, host->pin);
        releasing--;
    }
}

static void replace_host(void)
{
    struct host *host = any_host();
    host_crash(host);
    empty_folder(host);
    host_start(host);
    fiber_sleep(any_duration_us());
    release_pin(host);
    host_start(host);
}

/* One machine gets another's settings, and perhaps its folder, until somebody notices. */
static void copy_host(void)
{
    struct host *host = any_host(), *original = any_host();
    if (host == original || world.shared_folder) {
        return;
    }
    end_either_way(host);
    const int pin = host->pin == host->number ? host->pin : -1;
    if (releasing == 0) {
        host->pin = original->pin;
    }
    if (one_in(2) && !folder_is_foreign(original) && host->database == original->database) {
        trace("%c gets a copy of the folder of %c", 'a' + host->number, 'a' + original->number);
        folder_copy(host->folder, original->folder);
    }
    host_start(host);
    fiber_sleep(any_duration_us());
    end_either_way(host);
    host->pin = pin;
    host_start(host);
}

static void bring_foreign_folder(void)
{
    struct host *host = any_host();
    if (world.shared_folder) {
        return;
    }
    end_either_way(host);
    trace("%c gets the folder of another store", 'a' + host->number);
    folder_empty(host->folder);
    host->folder->home = (struct home){.address = "elsewhere", .key = "elsewhere"};
    snprintf(host->folder->home.identity, META_SIZE, "%032d", 7);
    memset(host->folder->secret, 'f', 2 * SECRET_BYTES);
    host_start(host);
    fiber_sleep(any_duration_us());
    if (folder_is_foreign(host)) {
        host_crash(host);
        folder_empty(host->folder);
    }
    host_start(host);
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
    struct database *database = any_store();
    if (database_is_embedded(database)) {
        database_hang_up(database);
    } else {
        database_restart(database);
    }
    impose(&network.refused_until_us, "the store is down");
}

static void optimize_tables(void)
{
    if (!world.config.db.embedded) {
        trace("the tables are rebuilt");
        database_remake_tables(&primary);
    }
}

static void update_replica(void)
{
    trace("the replica catches up");
    database_copy(&replica, &primary);
}

static void misdirect(void)
{
    if (!world.config.db.embedded) {
        database_hang_up(&primary);
        if (one_in(2)) {
            impose(&network.misdirected_until_us, "the address leads to the read-only replica");
        } else {
            impose(&network.estranged_until_us, "the address leads to another store");
        }
        database_hang_up(&stranger);
    }
}

static void lose_commits(void)
{
    losses_go_back();
    if (one_in(2)) {
        trace("the lagging replica is promoted");
        database_restart(&primary);
    } else {
        trace("a dump is restored");
        database_remake_tables(&primary);
    }
}

static void lose_recent_commits(void)
{
    update_replica();
    fiber_sleep(any_duration_us());
    lose_commits();
}

static void restore_everything(void)
{
    update_replica();
    fiber_sleep(any_duration_us());
    const bool folders_lost = one_in(2);
    for (int i = 0; i < world.hosts; i++) {
        host_crash(&hosts[i]);
        if (folders_lost || one_in(4)) {
            empty_folder(&hosts[i]);
        }
    }
    world.idled_us += PICK(0, 60, 3600, 200000) * SECOND_US;
    lose_commits();
    for (int i = 0; i < world.hosts; i++) {
        host_start(&hosts[i]);
    }
}

static void resume_store(void)
{
    edit_to_resume(&primary, one_in(2));
}

/* Its node is refused until the split is complete. */
static void move_host(void)
{
    struct host *host = any_host();
    if (host->number > 0 && host->database == &primary && offshoot.rows[ORIGIN_KEY].exists) {
        end_either_way(host);
        host_move(host, &offshoot);
        start_again(host);
    }
}

static bool always(void)
{
    return true;
}

static bool if_forgetful(void)
{
    return world.company == FORGETFUL;
}

static bool if_ruled(void)
{
    return world.ruled;
}

static bool if_split(void)
{
    return world.given_lanes != 0;
}

static const struct fault_kind {
    void (*happen)(void);
    int odds; /* of a run having it */
    bool (*may_happen)(void);
} kinds[] = {
    {crash, 1, always},
    {crash, 2, always},
    {restart, 2, always},
    {replace_host, 4, always},
    {copy_host, 3, always},
    {bring_foreign_folder, 8, always},
    {pause_process, 2, always},
    {step_clock, 2, always},
    {break_disk, 2, always},
    {cut_off_host, 2, always},
    {freeze_store, 2, always},
    {restart_store, 3, always},
    {optimize_tables, 8, always},
    {misdirect, 2, always},
    {edit_by_sql, 2, always},
    {edit_by_sql, 2, always},
    {edit_by_leafctl, 2, always},
    {lose_commits, 3, if_forgetful},
    {lose_recent_commits, 1, if_forgetful},
    {restore_everything, 4, if_forgetful},
    {resume_store, 4, if_forgetful},
    {rules_edit, 1, if_ruled},
    {rules_edit, 2, if_ruled},
    {splits_try, 3, if_split},
    {move_host, 2, if_split},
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
        if (kinds[i].may_happen() && one_in(kinds[i].odds)) {
            chosen[count++] = &kinds[i];
        }
    }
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
}

bool faults_mend(void)
{
    for (int i = 0; i < world.hosts; i++) {
        struct host *host = &hosts[i];
        const lane_set lanes =
            host->database == &offshoot ? world.given_lanes : database_lanes(&primary);
        if (host->pin >= 0 && !lanes_have(lanes, host->pin)) {
            host_crash(host);
            host->pin = -1;
        }
        release_pin(host);
    }
    return start_hosts();
}
