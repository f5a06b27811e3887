#ifndef SERVER_CTL_ARGUMENTS_H
#define SERVER_CTL_ARGUMENTS_H

#include "commands.h"

/* Sorts the arguments that are not settings into the invocation's options and operands. */
LEAF_CHECKED leaf_status arguments_read(struct invocation *invocation, int argc, char **argv,
                                        leaf_error *error);

/* Removes the command's words from the operands. NULL if they start with no command. */
const struct ctl_command *arguments_take_command(struct invocation *invocation);

/* Refuses a missing command, and operands or options that do not fit the command. */
LEAF_CHECKED leaf_status arguments_check(const struct invocation *invocation,
                                         const struct ctl_command *command, leaf_error *error);

#endif
