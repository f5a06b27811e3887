#include "tests/support/leafctl.h"

const char *assert_succeeded(struct outcome outcome)
{
    ck_assert_msg(outcome.status == 0, "status %d: %.900s%.900s", outcome.status, outcome.output,
                  outcome.log);
    return outcome.output;
}

json_t *json_of_output(const char *output)
{
    return reply_json((struct reply){.body = output, .size = strlen(output)});
}

void assert_failed(struct outcome outcome, int status, const char *cause)
{
    assert_contains(outcome.log, cause);
    ck_assert_msg(outcome.status == status, "status %d, not %d: %.900s", outcome.status, status,
                  outcome.log);
}

bool leafctl_kill_at_trap(struct process *run, struct proxy *proxy)
{
    WAIT_UNTIL(proxy_trapped(proxy) != NULL || !process_running(run));
    if (proxy_trapped(proxy) == NULL) {
        assert_succeeded(process_finish(run));
        return false;
    }
    process_kill(run);
    proxy_cut(proxy);
    return true;
}
