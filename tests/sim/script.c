#include "tests/sim/script.h"

#include "tests/sim/losses.h"
#include "tests/sim/report.h"
#include "tests/sim/schedule.h"

int variant;

void start_and_wait(struct host *host)
{
    host_start(host);
    while (!host_is_serving(host)) {
        expect(host->process != NULL, "a node does not start");
        fiber_sleep(MILLISECOND_US);
    }
}

void stop_and_wait(struct host *host)
{
    const struct process *process = host->process;
    host_stop(host);
    while (process != NULL && host->process == process) {
        fiber_sleep(5 * MILLISECOND_US);
    }
}

const struct request *ask(const struct host *host, leaf_mode mode)
{
    const int digits = mode == LEAF_OPAQUE ? LEAF_DIGITS_MIN : 0;
    return request_and_wait(host, (struct request){mode, .digits = digits, .count = 1});
}

int64_t take(const struct host *host, leaf_mode mode)
{
    const struct request *request = ask(host, mode);
    expect(request->status == LEAF_OK, "#%d is refused", request->number);
    return request->first_id;
}

int64_t await_phase(enum phase phase)
{
    const struct row *row = &primary.rows[STORE_KEY];
    const int64_t since_us = now_us();
    while (row->store.phase != phase || row->store.site != primary.site) {
        expect(now_us() - since_us < 20 * SECOND_US, "the store does not reach phase %d", phase);
        fiber_sleep(10 * MILLISECOND_US);
    }
    return now_us() - since_us;
}

void back_up(void)
{
    database_copy(&replica, &primary);
}

void restore(void)
{
    losses_go_back();
    database_remake_tables(&primary);
}

void destroy(struct host *host)
{
    host_crash(host);
    folder_empty(host->folder);
}

void play(void (*script)(void), int which)
{
    variant = which;
    schedule_run_script(script);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        expect(report.totals.waived_ids[cause] == 0, "IDs may repeat: %s", cause_texts[cause]);
    }
}
