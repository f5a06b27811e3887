/* leafd: reads its settings, and serves IDs until it is told to stop. */
#include "base/error.h"
#include "server/net/capacity.h"
#include "service.h"

#include <glib.h>
#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void print_help(void)
{
    char *settings = leaf_settings_help();
    printf("Usage: leafd [--config FILE] [--SETTING VALUE]...\n"
           "       leafd --help | --version\n\n"
           "Serves unique IDs. SIGTERM drains and stops it. SIGHUP reloads tokens and the\n"
           "certificate.\n\n%s",
           settings);
    free(settings);
}

static bool flag_ends_with(const char *argument, const char *ending)
{
    size_t length = strcspn(argument, "=");
    return strncmp(argument, "--", 2) == 0 && length >= strlen(ending) &&
           strncmp(argument + length - strlen(ending), ending, strlen(ending)) == 0;
}

static void hide_if_secret(const char *flag, char *value)
{
    if (flag_ends_with(flag, "password") || (flag_ends_with(flag, "url") && strpbrk(value, "@?"))) {
        memset(value, '*', strlen(value));
    }
}

/* Anyone on the host can read a process's arguments, which are this very memory. */
static void hide_passwords(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *equals = strchr(argv[i], '=');
        if (equals) {
            hide_if_secret(argv[i], equals + 1);
        } else if (i + 1 < argc) {
            hide_if_secret(argv[i], argv[i + 1]);
        }
    }
}

static bool load_settings(leaf_settings *settings, int argc, char **argv, leaf_error *error)
{
    size_t size = ((size_t)argc + 1) * sizeof *argv;
    char **rest = memcpy(allocated(malloc(size)), argv, size);
    int rest_count = argc;
    bool loaded = leaf_settings_load(settings, &rest_count, rest, error) == LEAF_OK &&
                  (rest_count <= 1 || leaf_settings_refuse_flag(rest[1], error) == LEAF_OK);
    free(rest);
    hide_passwords(argc, argv);
    return loaded;
}

static int run(const leaf_settings *settings, char *const *arguments, struct log *log)
{
    signal(SIGPIPE, SIG_IGN);
    /* Otherwise large answers' buffers go back to the kernel, only to be faulted in again. */
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    capacity_prepare(settings);
    tzset(); /* reads a file, which an I/O thread must not have to */
    log_start(log, (leaf_log_level)leaf_settings_number(settings, "leaf.log.level"),
              (enum log_format)leaf_settings_number(settings, "leaf.log.format"));
    struct fault fault;
    bool served = service_run(settings, arguments, log, &fault);
    log_message(log, served ? LEAF_LOG_INFO : LEAF_LOG_ERROR, served ? "stopped" : fault.message);
    log_close(log);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    const char *const *words = (const char *const *)argv;
    if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h")) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (g_strv_contains(words, "--version")) {
        printf("leafd %s\n", leaf_version());
        return EXIT_SUCCESS;
    }
    json_object_seed(0); /* jansson wants this done before there are threads */
    struct log *log = log_new(STDERR_FILENO);
    leaf_settings *settings = leaf_settings_new(log_message, log);
    leaf_error error;
    int status = EXIT_FAILURE;
    if (load_settings(settings, argc, argv, &error)) {
        status = run(settings, argv, log);
    } else {
        log_start(log, LEAF_LOG_WARN, LOG_TEXT);
        log_close(log);
        fprintf(stderr, "leafd: %s\n", error.message);
    }
    leaf_settings_free(settings);
    return status;
}
