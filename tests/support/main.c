/* Runs the tests whose names contain $CASE and no word of $OMIT, and prints how each went. */
#include "tests/support/db.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TESTS_MAX = 512,
    TIMEOUT_S = 120,
    LOGS_SHOWN_MAX = 8,
    LOG_TAIL_BYTES = 6000,
};

static struct {
    const TTest *test;
    int count, kinds; /* of store, if it runs on each in turn */
} tests[TESTS_MAX];
static size_t test_count;

static struct deferred {
    void (*action)(void *);
    void *argument;
    struct deferred *earlier;
} * latest_deferred;

void test_register(const TTest *test, int count, const char *count_as_written)
{
    if (test_count == TESTS_MAX) {
        abort();
    }
    tests[test_count].test = test;
    tests[test_count].kinds = strstr(count_as_written, "DB_KINDS")     ? DB_KINDS
                              : strstr(count_as_written, "DB_SERVERS") ? DB_SERVERS
                                                                       : 0;
    tests[test_count++].count = count;
}

void test_defer(void (*action)(void *), void *argument)
{
    struct deferred *deferred = test_alloc(sizeof *deferred);
    *deferred = (struct deferred){action, argument, latest_deferred};
    latest_deferred = deferred;
}

static void run_deferred(void)
{
    while (latest_deferred) {
        struct deferred *deferred = latest_deferred;
        latest_deferred = deferred->earlier;
        deferred->action(deferred->argument);
    }
}

static void forget_user_settings(void)
{
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "LEAF_", strlen("LEAF_")) == 0) {
            unsetenv(textf("%.*s", (int)strcspn(*entry, "="), *entry));
            entry = environ;
        } else {
            entry++;
        }
    }
    unsetenv("STATE_DIRECTORY");
    unsetenv("NOTIFY_SOCKET");
}

static void allow_many_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void show_logs(void)
{
    glob_t logs;
    if (glob(temp_path("*.log"), 0, NULL, &logs) != 0) {
        return;
    }
    size_t shown = 0;
    for (size_t i = logs.gl_pathc; i-- > 0 && shown < LOGS_SHOWN_MAX;) {
        char *text = file_text(logs.gl_pathv[i]);
        size_t length = strlen(text);
        shown += length > 0;
        text += length > LOG_TAIL_BYTES ? length - LOG_TAIL_BYTES : 0;
        for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
            printf("# %s: %s\n", basename(logs.gl_pathv[i]), line);
        }
    }
    globfree(&logs);
}

static void run_failure_script(void)
{
    const char *script = temp_path(FAILURE_SCRIPT);
    const pid_t child = access(script, F_OK) == 0 ? fork() : -1;
    if (child == 0) {
        execlp("sh", "sh", script, NULL);
        _exit(EXIT_FAILURE);
    }
    if (child > 0) {
        waitpid(child, NULL, 0);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static bool run_test(const TTest *test, int index, const char *label)
{
    char folder[] = "/tmp/leafd-test.XXXXXX";
    if (!mkdtemp(folder)) {
        perror(folder);
        return false;
    }
    setenv("TEST_FOLDER", folder, true);
    setenv("XDG_STATE_HOME", temp_path("state"), true);

    TCase *tcase = tcase_create(test->name);
    tcase_set_timeout(tcase, TIMEOUT_S);
    tcase_add_checked_fixture(tcase, NULL, run_deferred);
    tcase_add_loop_test(tcase, test, index, index + 1);
    Suite *suite = suite_create(test->file);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);

    int64_t began_ms = steady_ms();
    srunner_run_all(runner, CK_SILENT);
    bool passed = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
    if (passed) {
        printf("ok %s (%.1fs)\n", label, (double)(steady_ms() - began_ms) / 1000);
    } else {
        TestResult **results = test_keep(srunner_results(runner));
        printf("not ok %s: %s:%d: %s\n", label, tr_lfile(results[0]), tr_lno(results[0]),
               tr_msg(results[0]));
        printf("# TEST_SEED=%s\n", getenv("TEST_SEED"));
        show_logs();
        run_failure_script();
    }
    srunner_free(runner);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed;
}

static const char *label_of(const char *name, int index, int count, int kinds)
{
    static const char *const stores[] = {
        [DB_MYSQL] = "mysql", [DB_POSTGRES] = "postgres", [DB_EMBEDDED] = "embedded"};
    if (kinds > 0) {
        name = textf("%s/%s", name, stores[index % kinds]);
        index /= kinds;
        count /= kinds;
    }
    return count > 1 ? textf("%s/%d", name, index) : name;
}

static bool is_omitted(const char *label)
{
    char words[256], *rest = words;
    snprintf(words, sizeof words, "%s", getenv("OMIT") ?: "");
    for (const char *word; (word = strsep(&rest, " ")) != NULL;) {
        if (*word != '\0' && strstr(label, word) != NULL) {
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : getenv("CASE");
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGPIPE, SIG_IGN);
    setenv("TEST_SEED", "1", false);
    setenv("BUILD", "build", false);
    check_set_max_msg_size(1 << 20);
    forget_user_settings();
    allow_many_descriptors();

    bool all_passed = true;
    for (size_t i = 0; i < test_count; i++) {
        const TTest *test = tests[i].test;
        for (int index = 0; index < tests[i].count; index++) {
            const char *label = label_of(test->name, index, tests[i].count, tests[i].kinds);
            if ((!wanted || strstr(label, wanted)) && !is_omitted(label)) {
                all_passed &= run_test(test, index, label);
            }
        }
    }
    return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
