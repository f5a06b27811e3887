/* Every command and option of leafctl. */
#ifndef SERVER_CTL_COMMANDS_H
#define SERVER_CTL_COMMANDS_H

#include "invocation.h"

struct ctl_option {
    const char *flag;
    const char *argument; /* NULL for a switch */
    const char *help;
};

typedef leaf_status command_fn(struct invocation *invocation, leaf_error *error);

struct ctl_command {
    const char *name;     /* one word or two */
    const char *operands; /* a word for each; one that ends in "..." may be repeated */
    unsigned options;     /* a bit for each option_id that it takes */
    command_fn *run;
    const char *help;
};

extern const struct ctl_option ctl_options[OPTION_COUNT];
extern const struct ctl_command ctl_commands[]; /* ends with one that has no name */

command_fn run_tag_add, run_tag_list, run_tag_show, run_tag_set, run_tag_advance, run_tag_skip,
    run_tag_reset, run_tag_accept;
command_fn run_node_list, run_worker_list, run_worker_release, run_decode_snowflake,
    run_decode_opaque, run_decode_number;
command_fn run_store_show, run_store_resume, run_store_adopt, run_store_fork, run_store_split,
    run_store_fence, run_check, run_move;

#endif
