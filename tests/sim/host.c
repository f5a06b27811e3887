#include "tests/sim/host.h"

#include "base/error.h"
#include "ids/date.h"
#include "ids/zone.h"
#include "node/node.h"
#include "tests/sim/dice.h"
#include "tests/sim/report.h"

#include <stdlib.h>
#include <string.h>

struct host hosts[HOSTS_MAX];

static struct folder folders[HOSTS_MAX];
static struct process *latest;
static int started;

int64_t clock_steady_us(void)
{
    const struct process *process = fiber_self()->process;
    return now_us() + (process != NULL ? process->steady_offset_us : 0);
}

int64_t clock_steady_lately_us(void)
{
    return clock_steady_us();
}

int64_t clock_wall_us(void)
{
    const struct process *process = fiber_self()->process;
    return START_MS * MILLISECOND_US + now_us() + world.idled_us +
           (process != NULL ? process->host->wall_error_us : 0);
}

void clock_sleep_us(int64_t duration_us)
{
    fiber_sleep(duration_us);
}

/* Every zone is eight hours west, so its midnight is when the run starts. */
struct zone {
    int64_t offset_s;
};

leaf_status zone_open(const char *name, struct zone **zone, leaf_error *error)
{
    (void)name, (void)error;
    static struct zone west = {-8 * 3600};
    *zone = &west;
    return LEAF_OK;
}

void zone_close(struct zone *zone)
{
    (void)zone;
}

int zone_date(struct zone *zone, int64_t unix_us)
{
    return date_at(unix_us / SECOND_US + zone->offset_s);
}

void hosts_init(void)
{
    started = 0;
    for (int i = 0; i < HOSTS_MAX; i++) {
        folders[i] = (struct folder){.failed_us = -1};
        hosts[i] =
            (struct host){i, .pin = -1, .folder = &folders[world.shared_folder ? 0 : i], &primary};
    }
}

void hosts_free(void)
{
    while (latest != NULL) {
        struct process *earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
}

static void read_log(void *context, leaf_log_level level, const char *message)
{
    struct process *process = context;
    trace("logs: %s", message);
    if (level == LEAF_LOG_ERROR && !process->crashed) {
        process->host->pin_refused |= strstr(message, "worker release") != NULL;
        witness_note_error(process, message);
    }
}

/* As leafd does, it ends once its store has refused it. */
static void heed_state(void *context)
{
    struct process *process = context;
    leaf_error error;
    if (process->node != NULL && leaf_state(process->node, &error) == LEAF_MISCONFIGURED) {
        read_log(process, LEAF_LOG_ERROR, error.message);
        process->stopping = true;
        fiber_wake(process->main);
    }
}

static void serve_until_stopped(struct process *process, leaf_node *node)
{
    process->node = node;
    while (!process->stopping) {
        fiber_wait(NEVER);
    }
    process_sit_out_pause();
    leaf_node_stats stats;
    leaf_stats(node, &stats);
    expect(stats.repairs == 0 || world.company == FORGETFUL,
           "the node reports lost commits, and there were none");
    leaf_close(node);
    process->node = NULL;
}

static void run_process(void *argument)
{
    struct process *process = argument;
    struct host *host = process->host;
    leaf_options options = {.log = read_log,
                            .state_changed = heed_state,
                            .context = process,
                            .lease_at_once = !one_in(4)};
    struct config *config = database_config(process->database);
    config->snowflake.pinned_worker = process->pin;
    trace("starts%s%s", process->database == &offshoot ? " on the offshoot" : "",
          process->pin >= 0 ? ", pinned" : "");

    leaf_node *node;
    leaf_error error;
    if (node_open(config, &options, &node, &error) == LEAF_OK) {
        serve_until_stopped(process, node);
    } else {
        read_log(process, LEAF_LOG_ERROR, error.message);
    }
    process->stopping = true;
    if (host->process == process) {
        trace("has stopped");
        host->process = NULL;
    }
}

void host_start(struct host *host)
{
    if (host->process != NULL) {
        return;
    }
    struct process *process = allocated(malloc(sizeof *process));
    *process = (struct process){.host = host,
                                .database = host->database,
                                .folder = host->folder,
                                .pin = host->pin,
                                .troubled_until_us = now_us(),
                                .steady_offset_us = dice_below(1000 * SECOND_US),
                                .earlier = latest};
    snprintf(process->name, sizeof process->name, "%c%d", 'a' + host->number, ++started);
    process->main = fiber_start("main", process, run_process, process);
    latest = host->process = process;
}

void host_stop(struct host *host)
{
    if (host->process != NULL) {
        trace("%s is told to end", host->process->name);
        host->process->stopping = true;
        fiber_wake(host->process->main);
    }
}

void host_crash(struct host *host)
{
    if (host->process != NULL) {
        host_stop(host);
        trace("%s crashes", host->process->name);
        host->process->crashed = true;
        folder_note_crash(host->folder, host->process);
        host->process = NULL;
    }
}

void host_move(struct host *host, struct database *database)
{
    host_crash(host);
    host->database = database;
    host->folder = &folders[world.shared_folder && database == &primary ? 0 : host->number];
    if (host->folder != &folders[0]) {
        folder_empty(host->folder);
    }
}

void host_pause(struct host *host, int64_t duration_us)
{
    struct process *process = host->process;
    if (process != NULL) {
        trace("%s is paused for %" PRId64 " ms", process->name, duration_us / MILLISECOND_US);
        process->paused_until_us = larger(process->paused_until_us, now_us() + duration_us);
        process_note_trouble(process, process->paused_until_us);
    }
}

bool host_is_serving(const struct host *host)
{
    const struct process *process = host->process;
    return process != NULL && process->node != NULL && !process->stopping &&
           process->paused_until_us <= now_us();
}

int64_t process_clock_ms(const struct process *process)
{
    return id_clock_us(&process->node->clock, now_us() + process->steady_offset_us) /
           MILLISECOND_US;
}

void process_note_trouble(struct process *process, int64_t until_us)
{
    if (process != NULL) {
        process->troubled_until_us = larger(process->troubled_until_us, until_us);
    }
}

struct process *process_latest(void)
{
    return latest;
}

void process_sit_out_pause(void)
{
    const struct process *process = fiber_self()->process;
    while (process != NULL && process->paused_until_us > now_us()) {
        fiber_sleep(process->paused_until_us - now_us() + dice_below(MILLISECOND_US));
    }
}

bool process_has_crashed(void)
{
    const struct process *process = fiber_self()->process;
    return process != NULL && process->crashed;
}
