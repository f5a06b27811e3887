#include "tests/support/leafd.h"

#include "tests/support/wire.h"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#define LISTENING "listening on "
#define LOOPBACK "http://127.0.0.1:"

void fake_clock_set(int64_t offset_ms)
{
    temp_file("clock", textf("%+.3f\n", (double)offset_ms / 1000));
}

/* ThreadSanitizer must come before libfaketime, or it misses waits on condition variables. */
static const char *sanitizer_runtime(void)
{
    Dl_info library;
    void *entry = dlsym(RTLD_DEFAULT, "__tsan_init");
    bool shared = entry && dladdr(entry, &library) && strstr(library.dli_fname, ".so");
    return shared ? library.dli_fname : "";
}

static const char *const *fake_clock_environment(bool this_build)
{
    if (access(temp_path("clock"), F_OK) != 0) {
        fake_clock_set(0);
    }
    glob_t found;
    ck_assert_msg(
        glob("/usr/{lib/*,lib64,lib}/faketime/libfaketimeMT.so.1", GLOB_BRACE, NULL, &found) == 0,
        "libfaketime is not installed");
    const char *preload =
        textf("LD_PRELOAD=%s %s", this_build ? sanitizer_runtime() : "", found.gl_pathv[0]);
    globfree(&found);
    return args_join(ARGS(preload, textf("FAKETIME_TIMESTAMP_FILE=%s", temp_path("clock")),
                          "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1",
                          "FAKETIME_FORCE_MONOTONIC_FIX=0", "NO_FAKE_STAT=1",
                          "ASAN_OPTIONS=verify_asan_link_order=0"),
                     NULL);
}

static const char *const *with_default(const char *const *args, const char *flag, const char *value)
{
    for (const char *const *arg = args; arg && *arg; arg++) {
        if (strncmp(*arg, flag, strlen(flag)) == 0) {
            return args;
        }
    }
    return value ? args_join(ARGS(flag, value), args) : args;
}

static void stop_with_the_test(void *argument)
{
    struct leafd *node = argument;
    if (!node->process->ended) {
        process_signal(node->process, SIGCONT);
        leafd_stop(node);
    }
}

struct leafd *leafd_spawn_with(struct leafd_options options)
{
    if (!options.data_dir) {
        options.data_dir =
            options.db && options.db->data_dir ? options.db->data_dir : temp_folder();
    }
    options.args = args_join(options.args, NULL);
    options.env = args_join(options.env, NULL);

    /* Reserved, so that a request to a node that has ended cannot reach another test's. */
    const char *const *args =
        with_default(options.args, "--listen", textf("127.0.0.1:%d", wire_reserve_port()));
    args = with_default(args, "--data-dir", options.data_dir);
    args = with_default(args, "--db-url", options.db ? options.db->url : NULL);

    struct leafd *node = test_alloc(sizeof *node);
    node->options = options;
    node->process = process_start(
        args_join(options.fake_clock ? fake_clock_environment(!options.program) : NULL,
                  options.env),
        args_join(ARGS(options.program ? options.program : build_path("leafd")), args));
    test_defer(stop_with_the_test, node);
    return node;
}

int leafd_port(struct leafd *node, const char *address_start)
{
    char *rest = process_wait_log(node->process, textf(LISTENING "%s", address_start));
    rest[strcspn(rest, " \"")] = '\0';
    const char *colon = strrchr(rest, ':');
    return (int)strtol(colon ? colon + 1 : rest, NULL, 10);
}

struct leafd *leafd_wait_listening(struct leafd *node)
{
    process_wait_log(node->process, LISTENING);
    if (strstr(process_log(node->process), LISTENING LOOPBACK)) {
        node->port = leafd_port(node, LOOPBACK);
        node->url = textf(LOOPBACK "%d", node->port);
    }
    return node;
}

struct leafd *leafd_wait_ready(struct leafd *node)
{
    if (leafd_wait_listening(node)->url) {
        WAIT_UNTIL(!process_running(node->process) || leafd_get(node, "/readyz").status == 200);
    }
    ck_assert_msg(process_running(node->process), "leafd ended with status %d",
                  node->process->status);
    return node;
}

const char *leafd_wait_refusal(struct leafd *node)
{
    ck_assert_int_ne(process_wait(node->process), 0);
    return process_log(node->process);
}

void leafd_stop(struct leafd *node)
{
    process_signal(node->process, SIGTERM);
    ck_assert_int_eq(process_wait(node->process), 0);
}

void leafd_kill(struct leafd *node)
{
    process_signal(node->process, SIGKILL);
    process_wait(node->process);
}

struct leafd *leafd_start_again(const struct leafd *node)
{
    return leafd_wait_ready(leafd_spawn_with(node->options));
}

struct reply leafd_get(const struct leafd *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *path = vtextf(format, arguments);
    va_end(arguments);
    ck_assert_ptr_nonnull(node->url);
    return fetch(.url = textf("%s%s", node->url, path));
}

struct reply leafd_get_with(const struct leafd *node, const char *path, const char *header)
{
    return fetch(.url = textf("%s%s", node->url, path), .headers = ARGS(header));
}

struct reply leafd_get_once(const struct leafd *node, const char *path, const char *key)
{
    return leafd_get_with(node, path, textf("Idempotency-Key: %s", key));
}

int64_t leafd_metric(const struct leafd *node, const char *series)
{
    const char *start = textf("\n%s ", series);
    const char *line = strstr(leafd_get(node, "/metrics").body, start);
    ck_assert_msg(line, "/metrics has no %s", series);
    return strtoll(line + strlen(start), NULL, 10);
}

struct process *leafctl_spawn(const struct db *db, const char *const *args)
{
    if (db) {
        args = with_default(with_default(args, "--db-url", db->url), "--data-dir", db->data_dir);
    }
    return process_start(NULL, args_join(ARGS(build_path("leafctl")), args));
}
