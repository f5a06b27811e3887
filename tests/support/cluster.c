#include "tests/support/cluster.h"

#include <sys/stat.h>
#include <unistd.h>

const char *cluster_run(const char *const *args)
{
    struct process *script =
        process_start(NULL, args_join(ARGS("scripts/throwaway-cluster"), args));
    WAIT_AT_MOST(3 * (int64_t)PATIENCE_MS, !process_running(script));
    ck_assert_msg(script->status == 0, "%s: %s", args[0], process_log(script));
    return process_output(script);
}

/* It fails unless every node stops cleanly, which a sanitizer's report prevents. */
static void stop(void *unused)
{
    (void)unused;
    cluster_do("stop");
}

bool cluster_is_patroni(void)
{
    return getenv("TEST_PATRONI") != NULL;
}

struct leafd *cluster_start(const char *const *options)
{
    if (cluster_is_patroni()) {
        options = args_join(ARGS("--patroni"), options);
        chmod(temp_path(""), 0711); /* under root, PostgreSQL runs as another user */
    }
    /* A new node's snowflake span is 10 s, which a failover on a loaded machine could outlast.
     * Borrowing adds to it what half a minute of uptime would. */
    setenv("CLUSTER_DIR", temp_path("cluster"), true);
    /* Patroni starts each server in a session of its own. */
    temp_file(FAILURE_SCRIPT,
              "CLUSTER_DIR=$TEST_FOLDER/cluster scripts/throwaway-cluster stop 2>/dev/null");
    const char *status =
        cluster_run(args_join(args_join(ARGS("start", "--fast"), options),
                              ARGS("--", "--segment-reserve-for=1s", "--snowflake-borrow=50s")));
    test_defer(stop, NULL);

    struct leafd *nodes = test_alloc(CLUSTER_NODES * sizeof *nodes);
    for (int i = 0; i < CLUSTER_NODES; i++) {
        status = strstr(status + 1, "http://");
        ck_assert_ptr_nonnull(status);
        nodes[i].url = textf("%.*s", (int)strcspn(status, "\n"), status);
        /* So that a failure shows it. */
        ck_assert_int_eq(link(temp_path(textf("cluster/node%d/log", i + 1)),
                              temp_path(textf("node%d.log", i + 1))),
                         0);
    }
    return nodes;
}

static const char *file_of(int node, const char *name)
{
    return file_text(temp_path(textf("cluster/node%d/%s", node + 1, name)));
}

const char *cluster_log(int node)
{
    return file_of(node, "log");
}

size_t cluster_times_logged(const char *text)
{
    size_t count = 0;
    for (int node = 0; node < CLUSTER_NODES; node++) {
        count += text_count(cluster_log(node), text);
    }
    return count;
}

void cluster_signal(int node, int signal_number)
{
    const pid_t pid = (pid_t)strtol(file_of(node, "pid"), NULL, 10);
    ck_assert_int_gt(pid, 1);
    ck_assert_int_eq(kill(pid, signal_number), 0);
}
