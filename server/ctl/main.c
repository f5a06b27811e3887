/* leafctl administers a store directly, with no server between. */
#include "arguments.h"
#include "help.h"
#include "output.h"

#include <errno.h>
#include <string.h>

enum exit_code {
    EXIT_DONE,
    EXIT_FAILED,
    EXIT_USAGE,
    EXIT_TRY_AGAIN,
};

static void print_warning(void *context, leaf_log_level level, const char *message)
{
    (void)context;
    (void)level;
    output_line(stderr, "leafctl: %s", message);
}

static leaf_status run(struct invocation *invocation, int argc, char **argv, leaf_error *error)
{
    /* Bad settings are reported later, since help is what their author needs. */
    leaf_error bad_setting;
    bool loaded = leaf_settings_load(invocation->settings, &argc, argv, &bad_setting) == LEAF_OK;
    leaf_status status = arguments_read(invocation, argc, argv, error);
    const struct ctl_command *command = arguments_take_command(invocation);
    if (invocation_has(invocation, OPTION_HELP)) {
        help_print(command);
        return LEAF_OK;
    }
    if (invocation_has(invocation, OPTION_VERSION)) {
        printf("leafctl %s\n", leaf_version());
        return LEAF_OK;
    }
    if (!loaded) {
        *error = bad_setting;
        return LEAF_BAD_REQUEST;
    }
    if (status != LEAF_OK) {
        return status;
    }
    status = arguments_check(invocation, command, error);
    if (command == NULL) {
        help_list_commands(stderr);
        return status;
    }
    return status == LEAF_OK ? command->run(invocation, error) : status;
}

int main(int argc, char **argv)
{
    struct invocation invocation = {.settings = leaf_settings_new(print_warning, NULL)};
    leaf_error error;
    leaf_status status = run(&invocation, argc, argv, &error);
    leaf_store_close(invocation.store);
    leaf_settings_free(invocation.settings);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        output_line(stderr, "leafctl: cannot write the output: %s", strerror(errno));
        return EXIT_FAILED;
    }
    if (status == LEAF_OK) {
        return EXIT_DONE;
    }
    output_line(stderr, "leafctl: %s", error.message);
    if (status == LEAF_BAD_REQUEST) {
        return EXIT_USAGE;
    }
    return status == LEAF_UNAVAILABLE ? EXIT_TRY_AGAIN : EXIT_FAILED;
}
