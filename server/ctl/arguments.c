#include "arguments.h"

#include "server/common/text.h"

#include <ctype.h>

/* Reads the option at `*at`, and moves to its last word. */
static leaf_status read_option(struct invocation *invocation, int argc, char **argv, int *at,
                               leaf_error *error)
{
    struct text value = text_of(strcmp(argv[*at], "-h") == 0 ? "--help" : argv[*at]);
    struct text flag = text_cut(&value, '=');
    enum option_id id = 0;
    while (id < OPTION_COUNT && !text_is(flag, ctl_options[id].flag)) {
        id++;
    }
    if (id == OPTION_COUNT) {
        return leaf_settings_refuse_flag(argv[*at], error);
    }
    const struct ctl_option *option = &ctl_options[id];
    if (option->argument == NULL) {
        invocation->options[id] = "";
        return value.data ? fail(error, LEAF_BAD_REQUEST, "%s takes no value", option->flag)
                          : LEAF_OK;
    }
    if (value.data == NULL && (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)) {
        return fail(error, LEAF_BAD_REQUEST, "%s needs a value", option->flag);
    }
    invocation->options[id] = value.data ? value.data : argv[++*at];
    return LEAF_OK;
}

leaf_status arguments_read(struct invocation *invocation, int argc, char **argv, leaf_error *error)
{
    invocation->operands = argv + 1;
    bool past_flags = false;
    for (int at = 1; at < argc; at++) {
        char *word = argv[at];
        /* A negative number is an operand, so that it is refused as a number. */
        if (past_flags || word[0] != '-' || isdigit((unsigned char)word[1])) {
            invocation->operands[invocation->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            past_flags = true;
        } else if (read_option(invocation, argc, argv, &at, error) != LEAF_OK) {
            error->status = LEAF_BAD_REQUEST;
            return LEAF_BAD_REQUEST;
        }
    }
    return LEAF_OK;
}

const struct ctl_command *arguments_take_command(struct invocation *invocation)
{
    for (const struct ctl_command *command = ctl_commands; command->name != NULL; command++) {
        struct text rest = text_of(command->name);
        size_t words = 0;
        while (words < invocation->operand_count &&
               text_is(text_cut(&rest, ' '), invocation->operands[words++])) {
            if (rest.data == NULL) {
                invocation->operands += words;
                invocation->operand_count -= words;
                return command;
            }
        }
    }
    return NULL;
}

static bool operands_fit(const struct invocation *invocation, const struct ctl_command *command)
{
    size_t wanted = 0;
    for (struct text rest = text_of(command->operands); text_cut(&rest, ' ').length > 0;) {
        wanted++;
    }
    return invocation->operand_count == wanted ||
           (invocation->operand_count > wanted && strstr(command->operands, "...") != NULL);
}

/* No error repeats an operand, since one out of place may be a URL with its password. */
leaf_status arguments_check(const struct invocation *invocation, const struct ctl_command *command,
                            leaf_error *error)
{
    if (command == NULL) {
        return fail(error, LEAF_BAD_REQUEST, "expected one of the commands above");
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (invocation->options[id] != NULL && (command->options >> id & 1) == 0) {
            return fail(error, LEAF_BAD_REQUEST, "%s does not take %s", command->name,
                        ctl_options[id].flag);
        }
    }
    if (!operands_fit(invocation, command)) {
        return fail(error, LEAF_BAD_REQUEST, "%s takes %s", command->name,
                    command->operands[0] != '\0' ? command->operands : "nothing more");
    }
    return LEAF_OK;
}
